//! Telling a binary file from an armored one, and both from everything else.

use std::io::{self, Chain, Cursor, Read};

use super::armor::{self, Decoder};
use super::header::{Header, MAGIC};
use crate::buffer::read_at_least;
use crate::text::{self, Encoding};
use crate::{Error, Result};

/// How much of an input that is not binary is looked at to say what it is.
const SNIFF_LEN: usize = 256;

/// A file's bytes after its header, with any armor taken off.
pub(super) enum Input<R> {
    Binary(R),
    Armored(Box<Decoder<Chain<Cursor<Vec<u8>>, R>>>),
}

impl<R: Read> Input<R> {
    /// Reads the header. Of a binary file it reads nothing more.
    pub(super) fn open(mut inner: R) -> Result<(Header, Self)> {
        let mut start = vec![0; SNIFF_LEN];
        let mut len = read_at_least(&mut inner, &mut start[..MAGIC.len()], MAGIC.len())?;
        if len > 0 && MAGIC.starts_with(&start[..len]) {
            return Ok((
                Header::read(start[..len].chain(&mut inner))?,
                Self::Binary(inner),
            ));
        }
        if len == MAGIC.len() {
            len += read_at_least(&mut inner, &mut start[len..], SNIFF_LEN - len)?;
        }
        start.truncate(len);

        let encoding = Encoding::detect(&start);
        let text = text::decode(&start[..encoding.whole_len(&start)]);
        let text = text::trim(&text);
        if len == 0 || !(text.starts_with(armor::BEGIN) || armor::BEGIN.starts_with(text)) {
            return Err(Error::NotSealwright(describe(&start, text)));
        }
        let mut decoder = Box::new(Decoder::new(Cursor::new(start).chain(inner), encoding)?);
        Ok((Header::read(&mut decoder)?, Self::Armored(decoder)))
    }

    pub(super) fn is_armored(&self) -> bool {
        matches!(self, Self::Armored(_))
    }
}

impl<R: Read> Read for Input<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::Binary(inner) => inner.read(buffer),
            Self::Armored(decoder) => decoder.read(buffer),
        }
    }
}

/// Says what an input is from its first bytes, and from the same bytes as trimmed text.
fn describe(start: &[u8], text: &str) -> &'static str {
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| text.starts_with(prefix));
    // A text conversion turns the magic number's first byte into at most a few characters, and
    // changes its line ends, but the letters and the control character between those survive.
    let converted = text.find("SWR").is_some_and(|at| at <= 8) && text.contains('\x1a');
    if start.is_empty() {
        "it is empty"
    } else if converted {
        "it was one, but its first bytes show that it was re-encoded as text, as by PowerShell's \
         `>` or a transfer in text mode; copy the original as binary, or use armor on that route"
    } else if starts(&["age-encryption.org/", "-----BEGIN AGE ENCRYPTED FILE-----"]) {
        "it is an age file; open it with `age --decrypt`"
    } else if starts(&["Salted__", "U2FsdGVkX1"]) {
        "it is an OpenSSL file; open it with `openssl enc -d`"
    } else if starts(&["-----BEGIN PGP"]) {
        "it is OpenPGP data; open it with `gpg`"
    } else if text::entries(text).any(|(_, line)| text::starts_with(line, "sealwright-key-1")) {
        "it is a keyring"
    } else if text.contains(armor::BEGIN) {
        "other text comes before the armor's BEGIN line"
    } else if starts(&["iVNXUg0KGg"]) {
        "it is one in Base64, without the armor's BEGIN and END lines"
    } else {
        "it does not start with Sealwright's magic number"
    }
}
