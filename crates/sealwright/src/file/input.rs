//! Telling the forms of a file from each other, and from everything else.

use std::io::{self, Chain, Cursor, Read};

use super::armor::Unarmored;
use super::header::{BASE64_MAGIC, Header, MAGIC};
use crate::buffer::read_at_least;
use crate::keys::classify::{AGE_ARMOR, AGE_MAGIC, ARMOR, Kind, classify};
use crate::{Error, Result, text};

/// How much of an input that is none of ours is looked at to say what it is.
const SNIFF_LEN: usize = 256;
/// How far into blanks an age file's armor is looked for. Ours may come after any number.
pub(super) const MAX_START_LEN: usize = 4096;

pub(super) const IS_AGE: Error =
    Error::NotSealwright("it is an age file; decrypt it, or convert it with `rekey`");

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Binary,
    Armored,
    Age,
    ArmoredAge,
}

/// The form of a file that begins with `start`, or `None` if more bytes are needed to tell.
pub(super) fn sniff(start: &[u8], ended: bool) -> Result<Option<Form>> {
    if start.starts_with(&MAGIC) || ended && !start.is_empty() && MAGIC.starts_with(start) {
        return Ok(Some(Form::Binary));
    }
    if start.starts_with(AGE_MAGIC.as_bytes()) {
        return Ok(Some(Form::Age));
    }
    let text = text::decode(start, false)?;
    let text = text::trim(&text);
    let may_become = |marker: &str| marker.starts_with(text) && !start.is_empty();
    let enough = if may_become(ARMOR) || may_become(AGE_ARMOR) {
        MAX_START_LEN
    } else {
        SNIFF_LEN
    };
    if text.starts_with(ARMOR) {
        Ok(Some(Form::Armored))
    } else if text.starts_with(AGE_ARMOR) {
        Ok(Some(Form::ArmoredAge))
    } else if !ended && start.len() < enough {
        Ok(None)
    } else if may_become(ARMOR) {
        Ok(Some(Form::Armored))
    } else {
        // The same part however the bytes came, so that the message is the same too.
        let start = &start[..start.len().min(SNIFF_LEN)];
        Err(Error::NotSealwright(describe(
            start,
            text::trim(&text::decode(start, false)?),
        )))
    }
}

/// An input behind the bytes that were taken from it.
pub(super) type Replayed<R> = Chain<Cursor<Vec<u8>>, R>;

/// An input whose form is known.
pub(super) struct Detected<R> {
    pub(super) form: Form,
    start: Vec<u8>,
    inner: R,
}

impl<R: Read> Detected<R> {
    /// Of a binary file of ours it reads only the magic number.
    pub(super) fn new(mut inner: R) -> Result<Self> {
        let (mut start, mut wanted) = (Vec::new(), MAGIC.len());
        loop {
            let len = start.len();
            start.resize(wanted, 0);
            let count = read_at_least(&mut inner, &mut start[len..], wanted - len)?;
            start.truncate(len + count);
            if let Some(form) = sniff(&start, start.len() < wanted)? {
                return Ok(Self { form, start, inner });
            }
            wanted *= 2;
        }
    }

    pub(super) fn is_age(&self) -> bool {
        matches!(self.form, Form::Age | Form::ArmoredAge)
    }

    pub(super) fn replayed(self) -> Replayed<R> {
        Cursor::new(self.start).chain(self.inner)
    }

    /// Reads the header of a file of ours. Of a binary one it reads nothing more.
    pub(super) fn ours(mut self) -> Result<(Header, Input<R>)> {
        if self.is_age() {
            return Err(IS_AGE);
        }
        if self.form == Form::Binary {
            let header = Header::read(self.start.chain(&mut self.inner))?;
            return Ok((header, Input::Binary(self.inner)));
        }
        let mut input = Box::new(Unarmored::new(self.replayed())?);
        Ok((Header::read(&mut input)?, Input::Armored(input)))
    }
}

/// A file's bytes after its header, with any armor taken off.
pub(super) enum Input<R> {
    Binary(R),
    Armored(Box<Unarmored<Replayed<R>>>),
}

impl<R: Read> Input<R> {
    /// Reads the header, and refuses an age file.
    pub(super) fn open(inner: R) -> Result<(Header, Self)> {
        Detected::new(inner)?.ours()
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
    } else if classify(text) == Kind::AgeFile {
        "it was an age file, but it was re-encoded as text, as by PowerShell's `>`, or has blanks in front; \
         copy the original as binary"
    } else if starts(&["Salted__", "U2FsdGVkX1"]) {
        "it is an OpenSSL file; open it with `openssl enc -d`"
    } else if starts(&["-----BEGIN PGP"]) {
        "it is OpenPGP data; open it with `gpg`"
    } else if text::entries(text).any(|(_, line)| classify(line) == Kind::Key) {
        "it is a keyring"
    } else if text.contains(ARMOR) || text.contains(AGE_ARMOR) {
        "other text comes before the armor's BEGIN line"
    } else if starts(&[BASE64_MAGIC]) {
        "it is one in Base64, without the armor's BEGIN and END lines"
    } else {
        "it does not start with Sealwright's magic number"
    }
}
