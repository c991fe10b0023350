//! Editing a keyring's text. Every line that stays keeps its bytes, whatever their encoding.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::UNIX_EPOCH;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use zeroize::Zeroizing;

use crate::keys::classify::KEY_COMMENT;
use crate::keys::keyring::entry;
use crate::{Key, KeyId, Result, platform, text};

const ADDED: &str = ", added ";
const DATE: &str = "0000-00-00";

type Bytes = Zeroizing<Vec<u8>>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Blank,
    Comment,
    /// The comment that we wrote for this key, unchanged.
    Label(KeyId),
    Key(KeyId),
}

/// The lines of a text that parses as a keyring.
pub(super) struct Lines {
    encoding: &'static Encoding,
    mark: Vec<u8>,
    /// The line end that the text uses first.
    end: &'static str,
    /// Each with its end, which only the last may lack.
    lines: Vec<(Role, Bytes)>,
    is_terminated: bool,
}

impl Lines {
    pub(super) fn new(contents: &[u8]) -> Result<Self> {
        let (encoding, mark_len) = Encoding::for_bom(contents).unwrap_or((UTF_8, 0));
        let ((mark, mut rest), text) = (
            contents.split_at(mark_len),
            text::decode_key_file(contents)?,
        );
        let ends = ["\r\n", "\r", "\n"].map(|end| (end, encode(encoding, end)));
        let width = ends[2].1.len();
        let (mut lines, mut first_end, mut is_terminated) = (Vec::new(), None, true);
        for line in text::lines(&text) {
            if rest.is_empty() {
                break;
            }
            let found = (0..rest.len()).step_by(width).find_map(|at| {
                let (end, bytes) = ends
                    .iter()
                    .find(|(_, bytes)| rest[at..].starts_with(bytes))?;
                Some((*end, at + bytes.len()))
            });
            let bytes;
            (bytes, rest) = rest.split_at(found.map_or(rest.len(), |(_, len)| len));
            (first_end, is_terminated) = (first_end.or(found.map(|(end, _)| end)), found.is_some());
            lines.push((role(line)?, Zeroizing::new(bytes.to_vec())));
        }
        Ok(Self {
            encoding,
            mark: mark.to_vec(),
            end: first_end.unwrap_or("\n"),
            lines,
            is_terminated,
        })
    }

    pub(super) fn to_bytes(&self) -> Bytes {
        let lines = self.lines.iter().map(|(_, bytes)| &bytes[..]);
        let parts: Vec<_> = [&self.mark[..]].into_iter().chain(lines).collect();
        Zeroizing::new(parts.concat())
    }

    /// Adds `key` before all others.
    pub(super) fn prepend(&mut self, key: &Key) {
        self.lines.insert(self.first_entry(), self.entry(key));
    }

    pub(super) fn append(&mut self, key: &Key) {
        self.terminate();
        self.lines.push(self.entry(key));
    }

    /// Moves the key, with the comments right above it, before all others.
    pub(super) fn promote(&mut self, id: KeyId) {
        let first = self.first_entry();
        if let Some(entry) = self
            .entry_of(|role| role == Role::Key(id))
            .filter(|entry| entry.start != first)
        {
            if entry.end == self.lines.len() {
                self.terminate();
            }
            self.lines[first..entry.end].rotate_right(entry.len());
        }
    }

    /// Removes every copy of the key, and our comment on it. The user's comments stay, and a blank
    /// line keeps them from passing to the next key.
    pub(super) fn retire(&mut self, id: KeyId) {
        let mut kept = Vec::new();
        for line in std::mem::take(&mut self.lines) {
            match (line.0, kept.last()) {
                (Role::Key(key), Some((Role::Comment, _))) if key == id => {
                    kept.push((Role::Blank, encode(self.encoding, self.end)))
                }
                (Role::Key(key) | Role::Label(key), _) if key == id => {}
                _ => kept.push(line),
            }
        }
        self.lines = kept;
    }

    fn first_entry(&self) -> usize {
        self.entry_of(|role| matches!(role, Role::Key(_)))
            .map_or(0, |entry| entry.start)
    }

    /// The first line that `is_wanted`, and the comments right above it.
    fn entry_of(&self, is_wanted: impl Fn(Role) -> bool) -> Option<Range<usize>> {
        let key = self.lines.iter().position(|(role, _)| is_wanted(*role))?;
        let above = self.lines[..key]
            .iter()
            .rposition(|(role, _)| matches!(role, Role::Blank | Role::Key(_)));
        Some(above.map_or(0, |above| above + 1)..key + 1)
    }

    fn entry(&self, key: &Key) -> (Role, Bytes) {
        let now =
            humantime::format_rfc3339_seconds(UNIX_EPOCH + platform::since_epoch()).to_string();
        let text = entry(key, &[ADDED, &now[..DATE.len()]].concat(), self.end);
        (Role::Key(key.id()), encode(self.encoding, &text))
    }

    fn terminate(&mut self) {
        if let (Some((_, last)), false) = (self.lines.last_mut(), self.is_terminated) {
            *last = Zeroizing::new([&last[..], &encode(self.encoding, self.end)].concat());
        }
        self.is_terminated = true;
    }
}

fn role(line: &str) -> Result<Role> {
    Ok(match line {
        "" => Role::Blank,
        _ if line.starts_with('#') => label(line).map_or(Role::Comment, |(id, _)| Role::Label(id)),
        _ => Role::Key(line.parse::<Key>()?.id()),
    })
}

/// The id and any date in a comment that we wrote.
fn label(line: &str) -> Option<(KeyId, Option<&str>)> {
    let rest = line.strip_prefix(KEY_COMMENT)?;
    let (id, date) = rest
        .split_once(ADDED)
        .map_or((rest, None), |(id, date)| (id, Some(date)));
    let is_date = |date: &str| date.replace(|c: char| c.is_ascii_digit(), "0") == DATE;
    date.is_none_or(is_date).then_some((id.parse().ok()?, date))
}

/// When each key was added, as far as the comments tell.
pub(super) fn dates(contents: &[u8]) -> Result<BTreeMap<KeyId, String>> {
    let text = text::decode_key_file(contents)?;
    Ok(text::lines(&text)
        .filter_map(label)
        .filter_map(|(id, date)| Some((id, date?.into())))
        .collect())
}

/// Stores ASCII text. encoding_rs has no encoder for UTF-16.
fn encode(encoding: &'static Encoding, ascii: &str) -> Bytes {
    let mut bytes = Zeroizing::new(Vec::with_capacity(2 * ascii.len()));
    for byte in ascii.bytes() {
        match encoding {
            _ if encoding == UTF_16LE => bytes.extend([byte, 0]),
            _ if encoding == UTF_16BE => bytes.extend([0, byte]),
            _ => bytes.push(byte),
        }
    }
    bytes
}
