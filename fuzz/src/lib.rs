//! What several targets share: the sample secrets, long files, and a source that trickles.

use std::io::{self, Read, Seek, SeekFrom};

use sealwright::file::{Decryptor, Encryptor, Wrapper};
use sealwright::{Identity, Keyring, Passphrase};

macro_rules! sample {
    ($name:literal) => {
        include_bytes!(concat!(
            "../../crates/sealwright/tests/files/samples/",
            $name
        ))
    };
}

/// The plaintext of every sample and seed.
pub const PLAIN: &[u8] = sample!("plain.txt");

pub fn keyring() -> Keyring {
    Keyring::parse(sample!("sample.keys")).unwrap()
}

pub fn passphrase() -> Passphrase {
    Passphrase::new("x").unwrap()
}

/// Opens the seeds, and refuses a passphrase that would take long.
pub fn decryptor() -> Decryptor {
    Decryptor::new()
        .keyring(&keyring())
        .identity(&Identity::parse(sample!("x25519.identity")).unwrap())
        .passphrase(&passphrase())
        .max_passphrase_memory(64 << 10)
        .threads(1)
}

/// [`PLAIN`] over and over, up to `len` bytes. Neighbouring chunks of it differ.
pub fn plaintext(len: usize) -> Vec<u8> {
    let mut data = PLAIN.repeat(len.div_ceil(PLAIN.len()));
    data.truncate(len);
    data
}

pub fn encrypt(with: Encryptor, len: usize) -> Vec<u8> {
    let mut file = Vec::new();
    with.encrypt(&plaintext(len)[..], &mut file).unwrap();
    file
}

/// The file that `input` stands for, so that a short input can reach a file of several chunks.
///
/// If its first byte is an index into `files`, each further 8 bytes are an edit of that file: a
/// kind, a distance from the end, and an argument. Any other input is the file itself.
pub fn edited(input: &[u8], files: &[Vec<u8>]) -> Vec<u8> {
    let Some(file) = input.first().and_then(|&at| files.get(usize::from(at))) else {
        return input.to_vec();
    };
    let mut file = file.clone();
    for &[kind, a, b, c, d, e, f, byte] in input[1..].as_chunks().0.iter().take(4) {
        let within = |a, b, c| u32::from_le_bytes([a, b, c, 0]) as usize % (file.len() + 1);
        let (at, len) = (file.len() - within(a, b, c), within(d, e, f));
        let end = file.len().min(at + len);
        match kind % 6 {
            0 => file.truncate(at),
            1 => file.insert(at, byte),
            2 => file[at..].iter_mut().take(1).for_each(|old| *old ^= byte),
            3 => drop(file.drain(at..end)),
            4 => file.extend_from_within(at..end),
            _ => file[at..].rotate_left(end - at),
        }
    }
    file
}

/// Gives at most so many bytes to a read, and cannot seek.
pub struct Pipe<'a>(pub &'a [u8], pub usize);

impl Read for Pipe<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = buffer.len().min(self.1);
        self.0.read(&mut buffer[..len])
    }
}

impl Seek for Pipe<'_> {
    fn seek(&mut self, _: SeekFrom) -> io::Result<u64> {
        Err(io::ErrorKind::NotSeekable.into())
    }
}

/// An outside key that hides nothing, so that the fuzzer chooses what it returns.
pub struct Clear;

impl Wrapper for Clear {
    fn encrypt(&self, plaintext: &[u8]) -> io::Result<Vec<u8>> {
        Ok(plaintext.to_vec())
    }

    fn decrypt(&self, blob: &[u8]) -> io::Result<Vec<u8>> {
        Ok(blob.to_vec())
    }
}

/// Asserts that `text` could go to a terminal.
pub fn assert_printable(text: impl ToString) {
    let text = text.to_string();
    assert!(!text.contains(char::is_control), "{text:?}");
}
