//! Taking off armor in which some bytes were overwritten, so that the later ones keep their offsets.

use std::io;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::buffer::copy_some;
use crate::file::armor::{COLUMNS, END, LINE_BYTES};
use crate::keys::classify::ARMOR as BEGIN;
use crate::text;

const READ_LEN: usize = 1 << 16;
/// A longer line is taken in parts.
const MAX_LINE_LEN: usize = 4096;
/// As much of the END line as tells it.
const END_START: usize = 8;
/// The magic number in Base64.
pub(super) const BASE64_START: &str = "iVNXUg0KGg";

/// A regular line, which has 64 columns, is taken as it is. So is other Base64 between two such lines. If there is
/// anything else between them, zeros stand for as many lines as would take that room.
pub(super) struct Mender {
    text: Vec<u8>,
    /// How much of `text` has been used.
    used: usize,
    text_has_ended: bool,
    /// The bytes in the last regular line, with its end.
    width: usize,
    /// Whether there has been one.
    is_regular: bool,
    /// The bytes since then, and the Base64 in them that is not yet decoded, unless they held other things.
    run_len: usize,
    run: Option<Vec<u8>>,
    /// What is due: first zeros, and then bytes.
    zeros: usize,
    bytes: Vec<u8>,
    is_done: bool,
    pub(super) is_damaged: bool,
}

pub(super) fn find(text: &[u8], marker: &str) -> Option<usize> {
    (text.windows(marker.len())).position(|it| it == marker.as_bytes())
}

fn is_symbol(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"+/=".contains(byte)
}

/// The Base64 in `line`, if it has nothing else but blanks.
fn symbols(line: &[u8]) -> Option<Vec<u8>> {
    let words = str::from_utf8(line).ok()?.split(text::is_blank);
    Some(words.flat_map(str::bytes).collect::<Vec<_>>()).filter(|it| it.iter().all(is_symbol))
}

fn is_blank(text: &[u8]) -> bool {
    symbols(text).is_some_and(|it| it.is_empty())
}

impl Mender {
    /// Takes the start of the text.
    pub(super) fn new(text: Vec<u8>) -> Self {
        let begin = find(&text, BEGIN);
        let first = begin.map(|at| at + BEGIN.len());
        let mut used = first.or_else(|| find(&text, BASE64_START)).unwrap_or(0);
        let mut pairs = text.windows(2).take(used + COLUMNS + 2);
        let line_end: &[u8] = if pairs.any(|it| it == b"\r\n") {
            b"\r\n"
        } else {
            b"\n"
        };
        // The BEGIN line's end goes with it, even if it is damaged.
        let (end, rest) = text[used..]
            .split_at_checked(line_end.len())
            .unwrap_or_default();
        if end == line_end || rest.starts_with(BASE64_START.as_bytes()) {
            used += line_end.len();
        }
        Self {
            is_damaged: begin.is_none_or(|at| {
                !is_blank(&text[..at]) || !is_blank(&text[at + BEGIN.len()..used])
            }),
            text,
            used,
            text_has_ended: false,
            width: COLUMNS + line_end.len(),
            is_regular: false,
            run_len: 0,
            run: Some(Vec::new()),
            zeros: 0,
            bytes: Vec::new(),
            is_done: false,
        }
    }

    /// Fills `room`, unless the file ends. `more` does the same for the text.
    pub(super) fn fill(
        &mut self,
        room: &mut [u8],
        mut more: impl FnMut(&mut [u8]) -> io::Result<usize>,
    ) -> io::Result<usize> {
        let mut filled = 0;
        while filled < room.len() {
            let room = &mut room[filled..];
            if self.zeros > 0 {
                let len = self.zeros.min(room.len());
                room[..len].fill(0);
                (self.zeros, filled) = (self.zeros - len, filled + len);
            } else if !self.bytes.is_empty() {
                filled += self.bytes.drain(..copy_some(&self.bytes, room)).len();
            } else if self.is_done {
                break;
            } else {
                self.refill(&mut more)?;
                self.take_line();
            }
        }
        Ok(filled)
    }

    /// Sees to it that a whole line is there, and any marker that starts in it.
    fn refill(&mut self, more: impl FnOnce(&mut [u8]) -> io::Result<usize>) -> io::Result<()> {
        let held = self.text.len() - self.used;
        if held < MAX_LINE_LEN + 2 * END.len() && !self.text_has_ended {
            self.text.drain(..std::mem::take(&mut self.used));
            self.text.try_reserve(READ_LEN)?;
            self.text.resize(held + READ_LEN, 0);
            let len = more(&mut self.text[held..])?;
            self.text.truncate(held + len);
            self.text_has_ended = len < READ_LEN;
        }
        Ok(())
    }

    fn take_line(&mut self) {
        let rest = &self.text[self.used..];
        let is_end = |at: usize| rest[at..].starts_with(&END.as_bytes()[..END_START]);
        let is_damaged_end =
            rest.len() <= END.len() + 2 && symbols(rest).is_none() && !(0..rest.len()).any(is_end);
        if rest.is_empty() || is_end(0) || is_damaged_end {
            self.is_damaged |= !rest.strip_prefix(END.as_bytes()).is_some_and(is_blank);
            return self.finish();
        }
        let is_inside_character = |at: usize| rest.get(at).is_some_and(|byte| byte & 0xc0 == 0x80);
        let limit = (MAX_LINE_LEN..MAX_LINE_LEN + 3).find(|&at| !is_inside_character(at));
        let limit = rest.len().min(limit.unwrap_or(MAX_LINE_LEN));
        let len = (1..limit).find(|&at| rest[at - 1] == b'\n' || is_end(at));
        let len = len.unwrap_or(limit);
        let line = symbols(&rest[..len]);
        self.used += len;
        // In armor with other line lengths, the last line can have 64 columns by chance.
        let may_be_regular = self.is_regular
            || self.run_len <= MAX_LINE_LEN && self.run_len.is_multiple_of(self.width);
        match (line, &mut self.run) {
            (Some(line), run)
                if line.len() == COLUMNS
                    && (may_be_regular || run.as_ref().is_none_or(Vec::is_empty)) =>
            {
                self.settle();
                (self.width, self.is_regular) = (len, true);
                self.decode(&line);
            }
            (Some(line), Some(run)) if run.len() < MAX_LINE_LEN => {
                self.run_len += len;
                run.extend(line);
            }
            (Some(line), Some(run)) if !self.is_regular => {
                let groups: Vec<_> = run.drain(..run.len() / 4 * 4).collect();
                self.run_len += len;
                run.extend(line);
                self.decode(&groups);
            }
            _ => (self.run_len, self.run) = (self.run_len + len, None),
        }
    }

    /// Ends a run at a regular line.
    fn settle(&mut self) {
        let len = std::mem::take(&mut self.run_len);
        let lines = (len + self.width / 2) / self.width;
        // If it takes the room of whole lines, it stands for as much as those held.
        let is_sound = |run: &Vec<u8>| match len % self.width {
            0 => run.len() == lines * COLUMNS,
            _ => run.len().is_multiple_of(4),
        };
        match self.run.replace(Vec::new()).filter(is_sound) {
            Some(run) => self.decode(&run),
            None => (self.zeros, self.is_damaged) = (lines * LINE_BYTES, true),
        }
    }

    fn finish(&mut self) {
        self.is_done = true;
        let run = self.run.take();
        self.is_damaged |= run.as_ref().is_none_or(|run| run.len() % 4 != 0);
        let run = run.unwrap_or_default();
        self.decode(&run[..run.len() / 4 * 4]);
    }

    fn decode(&mut self, symbols: &[u8]) {
        let len = self.bytes.len();
        if STANDARD.decode_vec(symbols, &mut self.bytes).is_err() {
            self.is_damaged = true;
            self.bytes.resize(len + symbols.len() / 4 * 3, 0);
        }
    }
}
