use std::io::{self, Read};

use sealwright::file::{Decryptor, Encryptor, PassphraseCost};
use sealwright::{Error, Key, Passphrase};

/// The chunk size of most tests' files.
pub const C: usize = 4096;
/// The length of a header with one key slot.
pub const HEADER: usize = 121;
pub const BOUNDARIES: [usize; 9] = [0, 1, 255, C - 1, C, C + 1, 2 * C - 1, 2 * C, 2 * C + 1];

pub fn key(number: u8) -> Key {
    Key::from_bytes(&[number; 32])
}

pub fn data(len: usize) -> Vec<u8> {
    let mut data = vec![0; len];
    fastrand::Rng::with_seed(len as u64).fill(&mut data);
    data
}

pub fn encryptor() -> Encryptor {
    Encryptor::new().key(&key(1)).chunk_size(C)
}

pub fn decryptor() -> Decryptor {
    Decryptor::new().key(&key(1))
}

pub fn passphrase(text: &str) -> Passphrase {
    Passphrase::new(text).unwrap()
}

pub fn cheaply(encryptor: Encryptor, text: &str) -> Encryptor {
    encryptor
        .passphrase(&passphrase(text))
        .passphrase_cost(PassphraseCost::new(64, 2, 2).unwrap())
}

pub fn seal(encryptor: &Encryptor, data: &[u8]) -> Vec<u8> {
    let mut file = Vec::new();
    assert_eq!(
        encryptor.encrypt(data, &mut file).unwrap(),
        data.len() as u64
    );
    file
}

pub fn open(decryptor: &Decryptor, file: impl Read + Send) -> Result<Vec<u8>, Error> {
    let mut data = Vec::new();
    assert_eq!(decryptor.decrypt(file, &mut data)?, data.len() as u64);
    Ok(data)
}

/// The message with which `decryptor` refuses `file`.
pub fn refusal(decryptor: &Decryptor, file: &[u8]) -> String {
    open(decryptor, file)
        .expect_err("the file should be refused")
        .to_string()
}

/// Gives out at most `limit` bytes a read, in seeded amounts, and is sometimes interrupted.
pub struct Trickle<'a> {
    data: &'a [u8],
    limit: usize,
    rng: fastrand::Rng,
}

pub fn trickle(data: &[u8], limit: usize) -> Trickle<'_> {
    Trickle {
        data,
        limit,
        rng: fastrand::Rng::with_seed(limit as u64),
    }
}

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.rng.u8(..8) == 0 {
            return Err(io::ErrorKind::Interrupted.into());
        }
        let len = buffer.len().min(self.rng.usize(1..=self.limit));
        self.data.read(&mut buffer[..len])
    }
}

pub fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    "\u{feff}"
        .encode_utf16()
        .chain(text.encode_utf16())
        .flat_map(unit)
        .collect()
}

/// `text` in each encoding and with each line end that readers accept.
pub fn encodings(text: &str) -> Vec<Vec<u8>> {
    let forms = ["\n", "\r\n", "\r"].map(|end| text.replace('\n', end));
    let encode = |text: String| {
        let with_mark = format!("\u{feff}{text}").into_bytes();
        [
            utf16(&text, u16::to_le_bytes),
            utf16(&text, u16::to_be_bytes),
            with_mark,
            text.into(),
        ]
    };
    forms.into_iter().flat_map(encode).collect()
}

/// The same, and also with stray blanks and blank lines, and without the last line end.
pub fn as_people_save_it(text: &str) -> Vec<Vec<u8>> {
    let loose = format!("\n \n\t{}\n", text.replace('\n', " \u{a0}\n\n\u{3000} "));
    [text, &loose, text.trim_end()]
        .into_iter()
        .flat_map(encodings)
        .collect()
}
