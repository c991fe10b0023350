//! The text form of a file: Base64 between two marker lines.

use std::io::{self, Read};
use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::Format;
use crate::buffer::{copy_some, read_at_least, zeros};
use crate::keys::classify::{AGE_ARMOR, ARMOR as BEGIN};
use crate::{Error, Result, text};

pub(super) const END: &str = "-----END SEALWRIGHT FILE-----";
pub(super) const COLUMNS: usize = 64;
pub(super) const LINE_BYTES: usize = COLUMNS / 4 * 3;
pub(super) const READ_LEN: usize = 1 << 17;

/// The first and the last line.
pub(super) fn markers(format: Format) -> (&'static str, &'static str) {
    match format {
        Format::Sealwright => (BEGIN, END),
        Format::Age => (AGE_ARMOR, "-----END AGE ENCRYPTED FILE-----"),
    }
}

/// Makes the lines between the markers.
#[derive(Default)]
pub(super) struct Encoder {
    /// Less than a line's worth, between calls.
    pending: Vec<u8>,
    base64: String,
    lines: String,
}

impl Encoder {
    /// The whole lines that `data` completes.
    pub(super) fn push(&mut self, data: &[u8]) -> io::Result<&[u8]> {
        self.pending.try_reserve(data.len())?;
        self.pending.extend_from_slice(data);
        self.encode(self.pending.len() / LINE_BYTES * LINE_BYTES)
    }

    /// The last, short line.
    pub(super) fn finish(&mut self) -> io::Result<&[u8]> {
        self.encode(self.pending.len())
    }

    /// Encodes the first `len` pending bytes.
    fn encode(&mut self, len: usize) -> io::Result<&[u8]> {
        self.base64.clear();
        self.lines.clear();
        let lines = len.div_ceil(LINE_BYTES);
        self.base64.try_reserve(lines * COLUMNS)?;
        self.lines.try_reserve(lines * (COLUMNS + 1))?;
        STANDARD.encode_string(&self.pending[..len], &mut self.base64);
        self.pending.drain(..len);
        for start in (0..self.base64.len()).step_by(COLUMNS) {
            self.lines
                .push_str(&self.base64[start..self.base64.len().min(start + COLUMNS)]);
            self.lines.push('\n');
        }
        Ok(self.lines.as_bytes())
    }
}

/// Takes armor off the text that is pushed to it.
pub(super) struct Decoder {
    decoder: text::Decoder,
    text: String,
    parser: Parser,
}

impl Decoder {
    pub(super) fn new() -> Self {
        Self {
            decoder: text::Decoder::new(),
            text: String::new(),
            parser: Parser::default(),
        }
    }

    /// The part of the file that `bytes` complete. If they are the `last`, the closing marker and
    /// nothing but blanks after it must have come.
    pub(super) fn push(&mut self, bytes: &[u8], last: bool) -> Result<&[u8]> {
        self.text.clear();
        self.parser.output.clear();
        self.decoder.push(bytes, last, &mut self.text)?;
        for room in [&mut self.parser.base64, &mut self.parser.output] {
            room.try_reserve(self.text.len() + 4)
                .map_err(io::Error::from)?;
        }
        self.parser.feed(&self.text)?;
        if last {
            self.parser.finish()?;
        }
        Ok(&self.parser.output)
    }
}

/// Reads the file inside armor. It reports the end only once the armor is known to be whole.
pub(super) struct Unarmored<R> {
    inner: R,
    raw: Vec<u8>,
    decoder: Decoder,
    /// The part of the decoder's output that has not been read.
    unread: Range<usize>,
    ended: bool,
}

impl<R: Read> Unarmored<R> {
    pub(super) fn new(inner: R) -> io::Result<Self> {
        Ok(Self {
            inner,
            raw: zeros(READ_LEN)?,
            decoder: Decoder::new(),
            unread: 0..0,
            ended: false,
        })
    }
}

impl<R: Read> Read for Unarmored<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.unread.is_empty() && !self.ended {
            let count = read_at_least(&mut self.inner, &mut self.raw, 1)?;
            self.unread = 0..0;
            self.unread.end = self.decoder.push(&self.raw[..count], count == 0)?.len();
            self.ended = count == 0;
        }
        let count = copy_some(&self.decoder.parser.output[self.unread.clone()], buffer);
        self.unread.start += count;
        Ok(count)
    }
}

#[derive(Clone, Copy)]
enum State {
    /// Inside the opening marker, of which this much is still to come.
    Begin(&'static str),
    Base64,
    /// Inside the closing marker, of which this much is still to come.
    End(&'static str),
}

struct Parser {
    state: State,
    /// Base64 that is not yet decoded: less than four characters, between calls.
    base64: Vec<u8>,
    /// Whether a group with `=` has been decoded, after which none may follow.
    closed: bool,
    output: Vec<u8>,
}

impl Default for Parser {
    fn default() -> Self {
        Self {
            state: State::Begin(BEGIN),
            base64: Vec::new(),
            closed: false,
            output: Vec::new(),
        }
    }
}

impl Parser {
    const NOT_BASE64: &str = "it holds something other than Base64";

    fn feed(&mut self, mut text: &str) -> Result<()> {
        while !text.is_empty() {
            self.state = match self.state {
                State::Begin(rest) => match expect(BEGIN, rest, &mut text) {
                    Some("") => State::Base64,
                    Some(rest) => State::Begin(rest),
                    None => return Err(Error::NotSealwright("it is text, but not our armor")),
                },
                State::Base64 => {
                    let (body, rest) = text.split_at(text.find('-').unwrap_or(text.len()));
                    self.decode(body)?;
                    text = rest;
                    if text.is_empty() {
                        State::Base64
                    } else {
                        State::End(END)
                    }
                }
                State::End("") if text::trim(text).is_empty() => break,
                State::End("") => return Err(Error::BadArmor("text follows its END line")),
                State::End(rest) => State::End(
                    expect(END, rest, &mut text).ok_or(Error::BadArmor("its END line is wrong"))?,
                ),
            };
        }
        Ok(())
    }

    fn decode(&mut self, body: &str) -> Result<()> {
        for line in body.split('\n').map(text::trim) {
            // Written so that it compiles to vector code; nearly every line passes.
            if line
                .bytes()
                .fold(true, |plain, byte| plain & byte.is_ascii_graphic())
            {
                self.base64.extend_from_slice(line.as_bytes());
            } else {
                line.split(text::is_blank)
                    .for_each(|word| self.base64.extend(word.as_bytes()));
            }
        }
        let groups = &self.base64[..self.base64.len() / 4 * 4];
        if !groups.is_empty() {
            if self.closed || STANDARD.decode_vec(groups, &mut self.output).is_err() {
                return Err(Error::BadArmor(Self::NOT_BASE64));
            }
            self.closed = groups.ends_with(b"=");
            self.base64.drain(..groups.len());
        }
        Ok(())
    }

    fn finish(&self) -> Result<()> {
        match self.state {
            State::End("") if self.base64.is_empty() => Ok(()),
            State::End("") => Err(Error::BadArmor("its Base64 has lost or gained characters")),
            State::Begin(BEGIN) => Err(Error::NotSealwright("it is blank")),
            _ => Err(Error::BadArmor("its END line is missing")),
        }
    }
}

/// Consumes from `text` as much as it has of `rest`, the unread part of `marker`, and returns what
/// is then unread. Blanks may precede the marker.
fn expect(marker: &str, rest: &'static str, text: &mut &str) -> Option<&'static str> {
    if rest == marker {
        *text = text.trim_start_matches(text::is_blank);
    }
    let (now, later) = rest.split_at(rest.len().min(text.len()));
    *text = text.strip_prefix(now)?;
    Some(later)
}
