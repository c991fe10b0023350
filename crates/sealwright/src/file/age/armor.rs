//! The armor of an age file: strict, as age has it, but in any encoding that ours may have.

use std::io::{self, BufRead, BufReader, Read};

use age::armor::{ArmoredReadError, ArmoredReader};

use super::mark;
use crate::buffer::{copy_some, read_at_least, zeros};
use crate::{Error, Result, text};

const READ_LEN: usize = 1 << 16;

/// Reads the file inside the armor.
pub(in crate::file) struct Unarmored<R>(ArmoredReader<BufReader<Text<R>>>);

impl<R: Read> Unarmored<R> {
    pub(super) fn new(inner: R) -> io::Result<Self> {
        Ok(Self(ArmoredReader::new(Text {
            inner,
            decoder: text::Decoder::new(),
            raw: zeros(READ_LEN)?,
            text: String::new(),
            served: 0,
            column: None,
            ended: false,
        })))
    }
}

fn explain(error: io::Error) -> io::Error {
    let reason = match error.get_ref() {
        Some(inner) if inner.is::<Error>() => return error,
        Some(inner) => inner.downcast_ref(),
        None => None,
    };
    let reason = match reason {
        Some(ArmoredReadError::InvalidBeginMarker) => "its BEGIN line does not end where it should",
        Some(ArmoredReadError::TrailingGarbage) => "text follows its END line",
        Some(ArmoredReadError::Base64(_)) => "it holds something other than Base64",
        _ => {
            "age's armor is full lines of 64 characters, one that may be shorter, and the END line, with no blanks"
        }
    };
    Error::BadArmor(reason).into()
}

impl<R: Read> Read for Unarmored<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(explain)
    }
}

impl<R: Read> BufRead for Unarmored<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.0.fill_buf().map_err(explain)
    }

    fn consume(&mut self, count: usize) {
        self.0.consume(count);
    }
}

/// The text as UTF-8, from its first character that is not blank.
struct Text<R> {
    inner: R,
    decoder: text::Decoder,
    raw: Vec<u8>,
    text: String,
    served: usize,
    /// The length of the line so far, or `None` while all has been blank.
    column: Option<usize>,
    ended: bool,
}

impl<R: Read> Text<R> {
    fn refill(&mut self) -> Result<()> {
        let count = read_at_least(&mut self.inner, &mut self.raw, 1)?;
        (self.served, self.ended) = (0, count == 0);
        self.text.clear();
        self.decoder
            .push(&self.raw[..count], self.ended, &mut self.text)?;

        if self.column.is_none() {
            self.served = self.text.len() - self.text.trim_start_matches(text::is_blank).len();
        }
        let new = &self.text[self.served..];
        let before = self.column.unwrap_or(0);
        // The age crate would hold a line of any length.
        if before > READ_LEN {
            return Err(Error::BadArmor("a line is far longer than 64 characters"));
        }
        if !new.is_empty() {
            self.column = Some(
                new.rfind('\n')
                    .map_or(before + new.len(), |at| new.len() - at - 1),
            );
        }
        Ok(())
    }
}

impl<R: Read> Read for Text<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.served == self.text.len() && !self.ended {
            self.refill().map_err(|error| mark(error.into()))?;
        }
        let count = copy_some(&self.text.as_bytes()[self.served..], buffer);
        self.served += count;
        Ok(count)
    }
}
