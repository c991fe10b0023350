//! The header of an age file, which is a whole file's or a slot's.
//!
//! The age crate does all of the cryptography. Its own parser would accept stanzas that the format
//! forbids and a header of any length, so a header comes through here first.

use std::io::{self, BufRead, Read, Seek, SeekFrom};

use age::secrecy::ExposeSecret;
use age::stream::StreamReader;
use age_core::format::read::age_stanza;
pub(crate) use age_core::format::{FileKey as AgeKey, Stanza};

use super::classify::AGE_MAGIC;
use crate::{Error, Result, threads};

/// Room for 1,024 post-quantum recipients, twice over.
const MAX_LEN: usize = 4 << 20;
const MAX_STANZAS: usize = 2048;
/// Each takes far more memory than its two bytes. A stanza has about three.
const MAX_WORDS: usize = 16 * MAX_STANZAS;
/// The payload's nonce follows the header.
const NONCE_LEN: usize = 16;
pub(crate) const SCRYPT: &str = "scrypt";

const MALFORMED: Error = Error::BadHeader("it is an age file's, and breaks age's format");

/// A header that is well formed, but not yet known to be authentic.
pub(crate) struct AgeHeader {
    /// All that precedes the first chunk.
    bytes: Vec<u8>,
    pub(crate) stanzas: Vec<Stanza>,
}

impl AgeHeader {
    /// Reads up to the first chunk.
    pub(crate) fn read(input: &mut impl BufRead) -> Result<Self> {
        let mut bytes = Vec::new();
        match read_line(input, &mut bytes)?.strip_prefix(AGE_MAGIC.as_bytes()) {
            Some(b"v1\n") => {}
            Some(b"v1\r\n") => {
                return Err(Error::BadHeader(
                    "it is an age file's, with line ends that a transfer in text mode has changed",
                ));
            }
            Some(_) => {
                return Err(Error::BadHeader(
                    "it is an age file's, but not of version 1",
                ));
            }
            None => return Err(MALFORMED),
        }
        let start = bytes.len();
        let mut end = start;
        loop {
            match read_line(input, &mut bytes)? {
                [b'-', b'-', b'-', ..] => break,
                line => end += line.len(),
            }
        }
        let stanzas = parse_stanzas(&bytes[start..end])?;
        let mut nonce = Vec::new();
        input.take(NONCE_LEN as u64).read_to_end(&mut nonce)?;
        bytes.try_reserve(nonce.len()).map_err(io::Error::from)?;
        bytes.extend(&nonce);
        if nonce.len() < NONCE_LEN {
            return Err(cut(&bytes));
        }
        let header = Self { bytes, stanzas };
        header.decryptor(io::empty())?;
        Ok(header)
    }

    /// Stands for `stanza` alone in a search for its key. Only its own header can check that key.
    pub(crate) fn part(stanza: &Stanza) -> Self {
        let (tag, args, body) = (stanza.tag.clone(), stanza.args.clone(), stanza.body.clone());
        Self {
            bytes: Vec::new(),
            stanzas: vec![Stanza { tag, args, body }],
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.bytes.len()
    }

    /// Whether a passphrase locks the file. Its stanza is then the only one.
    pub(crate) fn is_scrypt(&self) -> bool {
        self.stanzas[0].tag == SCRYPT
    }

    /// Checks the header under `key`, and returns a reader of the chunks in `payload`.
    pub(crate) fn open<R: Read>(
        &self,
        key: &AgeKey,
        payload: R,
    ) -> Result<StreamReader<Joined<R>>> {
        let known = Known(key);
        (self
            .decryptor(payload)?
            .decrypt(std::iter::once(&known as _)))
        .map_err(|_| Error::BadHeader("it is an age file's, and its MAC does not match"))
    }

    fn decryptor<R: Read>(&self, payload: R) -> Result<age::Decryptor<Joined<R>>> {
        check_memory(&self.bytes)?;
        let header = io::Cursor::new(self.bytes.clone());
        age::Decryptor::new_buffered(Joined { header, payload }).map_err(|_| MALFORMED)
    }
}

/// `None` if a header is malformed or does not open. A lack of memory says neither, and stays an error.
pub(crate) fn if_sound<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(Error::Io(error)) if error.kind() == io::ErrorKind::OutOfMemory => Err(error.into()),
        result => Ok(result.ok()),
    }
}

/// Appends a line with its end to `bytes`, and returns it.
fn read_line<'a>(input: &mut impl BufRead, bytes: &'a mut Vec<u8>) -> Result<&'a [u8]> {
    const STEP: usize = 1024;
    let start = bytes.len();
    while !bytes[start..].ends_with(b"\n") {
        let step = STEP.min(MAX_LEN - bytes.len());
        bytes.try_reserve(step).map_err(io::Error::from)?;
        if input.take(step as u64).read_until(b'\n', bytes)? == 0 {
            break;
        }
    }
    match &bytes[start..] {
        line @ [.., b'\n'] => Ok(line),
        _ if bytes.len() == MAX_LEN => Err(Error::BadHeader(
            "it is an age file's, and longer than 4 MiB",
        )),
        _ => Err(cut(bytes)),
    }
}

fn cut(bytes: &[u8]) -> Error {
    Error::Damaged {
        offset: bytes.len() as u64,
        skipped: false,
    }
}

/// Fails where parsing `bytes` would abort the process. The factors are generous.
fn check_memory(bytes: &[u8]) -> io::Result<()> {
    let words = bytes.iter().filter(|byte| b" \n".contains(byte)).count();
    match threads::can_allocate(6 * bytes.len() + 160 * words) {
        true => Ok(()),
        false => Err(io::ErrorKind::OutOfMemory.into()),
    }
}

fn parse_stanzas(mut bytes: &[u8]) -> Result<Vec<Stanza>> {
    if bytes.iter().filter(|&&byte| byte == b' ').count() > MAX_WORDS {
        return Err(Error::BadHeader(
            "it is an age file's, with more than 32,768 arguments",
        ));
    }
    check_memory(bytes)?;
    let mut stanzas = Vec::new();
    while !bytes.is_empty() || stanzas.is_empty() {
        if stanzas.len() == MAX_STANZAS {
            return Err(Error::BadHeader(
                "it is an age file's, with more than 2048 stanzas",
            ));
        }
        let stanza;
        (bytes, stanza) = age_stanza(bytes).map_err(|_| MALFORMED)?;
        stanzas.push(stanza.into());
    }
    Ok(stanzas)
}

/// Gives the age crate a file key that has been found already.
struct Known<'a>(&'a AgeKey);

impl age::Identity for Known<'_> {
    fn unwrap_stanza(&self, _: &Stanza) -> Option<Result<AgeKey, age::DecryptError>> {
        Some(Ok(AgeKey::init_with_mut(|key| {
            *key = *self.0.expose_secret()
        })))
    }
}

/// A header that has been read, in front of its payload again. It is buffered within the header, and
/// seeks within the payload.
pub(crate) struct Joined<R> {
    header: io::Cursor<Vec<u8>>,
    payload: R,
}

impl<R: Read> Read for Joined<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.header.read(buffer)? {
            0 => self.payload.read(buffer),
            count => Ok(count),
        }
    }
}

impl<R: Read> BufRead for Joined<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.header.fill_buf()
    }

    fn consume(&mut self, count: usize) {
        self.header.consume(count);
    }

    /// Gives all lines at once. The age crate parses a header anew after each call, which line by
    /// line takes quadratic time.
    fn read_until(&mut self, _: u8, lines: &mut Vec<u8>) -> io::Result<usize> {
        let len = self.header.fill_buf()?.len().saturating_sub(NONCE_LEN);
        self.header.by_ref().take(len as u64).read_to_end(lines)
    }
}

impl<R: Seek> Seek for Joined<R> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.payload.seek(to)
    }
}
