//! Text as editors and shells save it: UTF-8 or UTF-16, with any line ends and stray blanks.

use std::io::{self, Read};

use zeroize::Zeroizing;

use crate::buffer::{Buffer, read_at_least};
use crate::{Error, Result};

/// The most bytes in a keyring, an identity file or a list of recipients.
pub(crate) const MAX_FILE_LEN: usize = 1 << 20;

pub(crate) const BOM: char = '\u{feff}';

/// Decodes UTF-8, or UTF-16 if a byte order mark says so, piece by piece. Whatever is malformed
/// becomes U+FFFD, so that a comment in some other encoding does no harm.
pub(crate) struct Decoder(encoding_rs::Decoder);

impl Decoder {
    pub(crate) fn new() -> Self {
        Self(encoding_rs::UTF_8.new_decoder())
    }

    /// Appends `bytes` to `text`, which grows once at most. Unless they are the `last`, a character
    /// that they cut waits for the next call.
    pub(crate) fn push(&mut self, bytes: &[u8], last: bool, text: &mut String) -> io::Result<()> {
        let room = self.0.max_utf8_buffer_length(bytes.len());
        text.try_reserve_exact(room.ok_or(io::ErrorKind::OutOfMemory)?)?;
        let _all_read = self.0.decode_to_string(bytes, text, last);
        Ok(())
    }
}

/// Decodes a text, or unless it is `whole` its start, and drops its byte order marks.
pub(crate) fn decode(bytes: &[u8], whole: bool) -> io::Result<Zeroizing<String>> {
    let mut text = Zeroizing::new(String::new());
    Decoder::new().push(bytes, whole, &mut text)?;
    let marks = text.len() - text.trim_start_matches(BOM).len();
    text.drain(..marks);
    Ok(text)
}

/// Decodes a file of keys, within the size limit.
pub(crate) fn decode_key_file(bytes: &[u8]) -> Result<Zeroizing<String>> {
    if bytes.len() > MAX_FILE_LEN {
        return Err(Error::bad_key(
            "larger than the 1 MiB that a key file may have",
        ));
    }
    let text = decode(bytes, true)?;
    if text.contains('\0') {
        return Err(Error::bad_key(
            "not a text file of keys; save it as UTF-8, or as UTF-16 with a byte order mark",
        ));
    }
    Ok(text)
}

/// Reads a file of keys, stopping just past the size limit.
#[cfg(feature = "age")]
pub(crate) fn read_key_file(input: impl Read) -> Result<Zeroizing<Vec<u8>>> {
    read_until(input, MAX_FILE_LEN, |_| false)
}

/// The same for the file at `path`.
#[cfg(feature = "age")]
pub(crate) fn load_key_file(path: &std::path::Path) -> Result<Zeroizing<Vec<u8>>> {
    read_key_file(std::fs::File::open(path)?)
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

/// Another program's text without the codes that would steer a terminal.
#[cfg(feature = "age")]
pub(crate) fn printable(text: &str) -> String {
    let is_code = |c: char| c.is_control() && c != '\n';
    text.replace('\t', " ").replace(is_code, "")
}
