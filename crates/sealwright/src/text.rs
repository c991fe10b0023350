//! Text as editors and shells save it: UTF-8 or UTF-16, with any line ends and stray blanks.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use zeroize::Zeroizing;

use crate::buffer::{Buffer, read_at_least};
use crate::{Error, Result};

/// The most bytes in a keyring, an identity file or a list of recipients.
pub(crate) const MAX_FILE_LEN: usize = 1 << 20;

pub(crate) const BOM: char = '\u{feff}';

/// How a text's characters are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Encoding {
    Utf8,
    Utf16Le,
    Utf16Be,
}

impl Encoding {
    /// Goes by the byte order mark at the start of a text.
    pub(crate) fn detect(start: &[u8]) -> Self {
        match start {
            [0xff, 0xfe, ..] => Self::Utf16Le,
            [0xfe, 0xff, ..] => Self::Utf16Be,
            _ => Self::Utf8,
        }
    }

    /// The length of a code unit in bytes.
    fn width(self) -> usize {
        if self == Self::Utf8 { 1 } else { 2 }
    }

    fn units(self, bytes: &[u8]) -> impl Iterator<Item = u16> {
        bytes
            .chunks_exact(self.width())
            .map(move |unit| match self {
                Self::Utf8 => unit[0].into(),
                Self::Utf16Le => u16::from_le_bytes([unit[0], unit[1]]),
                Self::Utf16Be => u16::from_be_bytes([unit[0], unit[1]]),
            })
    }

    /// How much of `bytes` can be decoded without splitting a blank that the next read completes.
    pub(crate) fn whole_len(self, bytes: &[u8]) -> usize {
        bytes.len()
            - match (self, bytes) {
                (Self::Utf8, [.., 0xc2..=0xef]) => 1,
                (Self::Utf8, [.., 0xe0..=0xef, 0x80..=0xbf]) => 2,
                _ => bytes.len() % self.width(),
            }
    }

    /// Appends `bytes` to `text`. Whatever is malformed becomes U+FFFD, so that a comment in some
    /// other encoding does no harm.
    pub(crate) fn decode_into(self, bytes: &[u8], text: &mut String) {
        if self == Self::Utf8 {
            if let Ok(valid) = str::from_utf8(bytes) {
                return text.push_str(valid);
            }
            for chunk in bytes.utf8_chunks() {
                text.push_str(chunk.valid());
                if !chunk.invalid().is_empty() {
                    text.push(char::REPLACEMENT_CHARACTER);
                }
            }
        } else {
            let chars = char::decode_utf16(self.units(bytes));
            text.extend(chars.map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER)));
            if !bytes.len().is_multiple_of(2) {
                text.push(char::REPLACEMENT_CHARACTER);
            }
        }
    }

    /// Stores ASCII text in this encoding.
    pub(crate) fn encode_ascii(self, text: &str) -> Zeroizing<Vec<u8>> {
        let mut bytes = Zeroizing::new(Vec::with_capacity(text.len() * self.width()));
        for byte in text.bytes() {
            match self {
                Self::Utf8 => bytes.push(byte),
                Self::Utf16Le => bytes.extend([byte, 0]),
                Self::Utf16Be => bytes.extend([0, byte]),
            }
        }
        bytes
    }
}

/// Decodes a whole text and drops its byte order mark.
pub(crate) fn decode(bytes: &[u8]) -> Zeroizing<String> {
    // Room for the worst case, so that the string never moves and leaves no copy.
    decode_in(String::with_capacity(3 * bytes.len()), bytes)
}

fn decode_in(room: String, bytes: &[u8]) -> Zeroizing<String> {
    let mut text = Zeroizing::new(room);
    Encoding::detect(bytes).decode_into(bytes, &mut text);
    let marks = text.len() - text.trim_start_matches(BOM).len();
    text.drain(..marks);
    text
}

/// Decodes a file of keys, within the size limit.
pub(crate) fn decode_key_file(bytes: &[u8]) -> Result<Zeroizing<String>> {
    if bytes.len() > MAX_FILE_LEN {
        return Err(Error::bad_key(
            "larger than the 1 MiB that a key file may have",
        ));
    }
    let mut room = String::new();
    room.try_reserve_exact(3 * bytes.len())
        .map_err(io::Error::from)?;
    let text = decode_in(room, bytes);
    if text.contains('\0') {
        return Err(Error::bad_key(
            "not a text file of keys; save it as UTF-8, or as UTF-16 with a byte order mark",
        ));
    }
    Ok(text)
}

/// Reads a file of keys, stopping just past the size limit.
pub(crate) fn read_key_file(input: impl Read) -> Result<Zeroizing<Vec<u8>>> {
    read_until(input, MAX_FILE_LEN, |_| false)
}

/// The same for the file at `path`.
pub(crate) fn load_key_file(path: &Path) -> Result<Zeroizing<Vec<u8>>> {
    read_key_file(File::open(path)?)
}

/// Reads until `enough` holds, the input ends or more than `limit` bytes have come.
pub(crate) fn read_until(
    mut input: impl Read,
    limit: usize,
    enough: impl Fn(&[u8]) -> bool,
) -> Result<Zeroizing<Vec<u8>>> {
    let mut buffer = Buffer::default();
    let mut len = 0;
    while len <= limit && !enough(&buffer[..len]) {
        if len == buffer.len() {
            buffer.try_grow((2 * len).max(1024).min(limit + 1))?;
        }
        match read_at_least(&mut input, &mut buffer[len..], 1)? {
            0 => break,
            count => len += count,
        }
    }
    let mut bytes = Zeroizing::new(Vec::new());
    bytes.try_reserve_exact(len).map_err(io::Error::from)?;
    bytes.extend_from_slice(&buffer[..len]);
    Ok(bytes)
}

/// White space, and the invisible characters that pasting or joining files leaves.
pub(crate) fn is_blank(c: char) -> bool {
    c.is_whitespace() || c == BOM || c == '\u{200b}'
}

pub(crate) fn trim(text: &str) -> &str {
    text.trim_matches(is_blank)
}

/// Whether `text` starts with `prefix` in any letter case.
pub(crate) fn starts_with(text: &str, prefix: &str) -> bool {
    text.get(..prefix.len())
        .is_some_and(|start| start.eq_ignore_ascii_case(prefix))
}

/// The lines of `text`, trimmed. LF, CRLF and CR each end one.
pub(crate) fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.split('\n')
        .flat_map(|line| line.strip_suffix('\r').unwrap_or(line).split('\r'))
        .map(trim)
}

/// The lines that are neither blank nor comments, with their numbers from 1.
pub(crate) fn entries(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..)
        .zip(lines(text))
        .filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
}

/// The line end that `text` uses first.
pub(crate) fn line_end(text: &str) -> &'static str {
    match text.find(['\r', '\n']).map(|at| &text.as_bytes()[at..]) {
        Some([b'\r', b'\n', ..]) => "\r\n",
        Some([b'\r', ..]) => "\r",
        _ => "\n",
    }
}

/// Where line `index`, counted from 0, starts in the undecoded `bytes`.
pub(crate) fn line_offset(bytes: &[u8], index: usize) -> usize {
    const CR: u16 = b'\r' as u16;
    const LF: u16 = b'\n' as u16;
    let encoding = Encoding::detect(bytes);
    let mut offset = match bytes {
        [0xef, 0xbb, 0xbf, ..] => 3,
        _ if encoding == Encoding::Utf8 => 0,
        _ => 2,
    };
    let mut units = encoding.units(&bytes[offset..]).peekable();
    let mut line = 0;
    while line < index
        && let Some(unit) = units.next()
    {
        offset += encoding.width();
        line += usize::from(unit == LF || (unit == CR && units.peek() != Some(&LF)));
    }
    offset
}
