//! Taking off armor in which some bytes were overwritten, so that the later ones keep their offsets.

use std::collections::VecDeque;
use std::io::{self, Read};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::file::armor::{COLUMNS, Decoder, END, LINE_BYTES};
use crate::file::header::BASE64_MAGIC;
use crate::keys::classify::ARMOR as BEGIN;
use crate::text;

const READ_LEN: usize = 1 << 16;
/// A longer line is taken in parts.
const MAX_LINE_LEN: usize = 4096;
/// As much of the END line as tells it.
const END_START: usize = 8;
/// Base64 on other lines than regular ones is held back up to this length, in case it is damage.
const MAX_RUN_LEN: usize = 1 << 20;

/// A regular line, which has 64 columns, is taken as it is. What lies between two of those is a run. If
/// a run looks like lines that were overwritten, zeros stand for them. If not, its Base64 is taken too.
pub(super) struct Mender {
    /// The ordinary decoder, until it finds a fault. It only judges.
    strict: Option<Decoder>,
    text: Vec<u8>,
    /// How much of `text` has been used.
    used: usize,
    text_has_ended: bool,
    /// The bytes in the last regular line, with its end.
    width: usize,
    /// Whether there has been one.
    is_regular: bool,
    /// The bytes in the run, and their Base64, unless they hold other things.
    run_len: usize,
    run: Option<Vec<u8>>,
    /// What is due: zeros, then bytes, and then less than four characters of Base64.
    zeros: usize,
    bytes: VecDeque<u8>,
    symbols: Vec<u8>,
    is_done: bool,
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

impl Mender {
    /// Takes the start of the text.
    pub(super) fn new(text: Vec<u8>) -> Self {
        let first = find(&text, BEGIN).map(|at| at + BEGIN.len());
        let mut used = first.or_else(|| find(&text, BASE64_MAGIC)).unwrap_or(0);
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
        if end == line_end || rest.starts_with(BASE64_MAGIC.as_bytes()) {
            used += line_end.len();
        }
        let mut mender = Self {
            strict: Some(Decoder::new()),
            text,
            used,
            text_has_ended: false,
            width: COLUMNS + line_end.len(),
            is_regular: false,
            run_len: 0,
            run: Some(Vec::new()),
            zeros: 0,
            bytes: VecDeque::new(),
            symbols: Vec::new(),
            is_done: false,
        };
        mender.judge(0);
        mender
    }

    /// Whether an ordinary reader would refuse the armor. Ask at the end of the file.
    pub(super) fn is_damaged(&self) -> bool {
        self.strict.is_none()
    }

    /// Shows the ordinary decoder the text from `start` on.
    fn judge(&mut self, start: usize) {
        let (text, is_last) = (&self.text[start..], self.text_has_ended);
        self.strict.take_if(|it| it.push(text, is_last).is_err());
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
                filled += self.bytes.read(room)?;
            } else if !self.is_done {
                self.refill(&mut more)?;
                self.take_line();
            } else if self.text_has_ended || self.is_damaged() {
                break;
            } else {
                // What follows the END line is only for the verdict.
                self.used = self.text.len();
                self.refill(&mut more)?;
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
            self.judge(held);
        }
        Ok(())
    }

    fn take_line(&mut self) {
        let rest = &self.text[self.used..];
        let is_end = |at: usize| rest[at..].starts_with(&END.as_bytes()[..END_START]);
        let is_damaged_end =
            rest.len() <= END.len() + 2 && symbols(rest).is_none() && !(0..rest.len()).any(is_end);
        if rest.is_empty() || is_end(0) || is_damaged_end {
            self.is_done = true;
            return self.take_run();
        }
        let is_inside_character = |at: usize| rest.get(at).is_some_and(|byte| byte & 0xc0 == 0x80);
        let limit = (MAX_LINE_LEN..MAX_LINE_LEN + 3).find(|&at| !is_inside_character(at));
        let limit = rest.len().min(limit.unwrap_or(MAX_LINE_LEN));
        let len = (1..limit).find(|&at| rest[at - 1] == b'\n' || is_end(at));
        let len = len.unwrap_or(limit);
        let line = symbols(&rest[..len]);
        self.used += len;
        if let Some(line) = line.as_ref().filter(|line| line.len() == COLUMNS) {
            self.settle();
            (self.width, self.is_regular) = (len, true);
            return self.decode(line);
        }
        // So much Base64 before the damage is no part of it.
        let enough = if line.is_some() {
            MAX_RUN_LEN
        } else {
            MAX_LINE_LEN
        };
        if self.run.as_ref().is_some_and(|run| run.len() > enough) {
            self.take_run();
        }
        self.run_len += len;
        match (line, &mut self.run) {
            (Some(line), Some(run)) => run.extend(line),
            _ => self.run = None,
        }
    }

    /// Ends a run at a regular line.
    fn settle(&mut self) {
        let lines = (self.run_len + self.width / 2) / self.width;
        let is_sound = |run: &Vec<u8>| match self.run_len.abs_diff(lines * self.width) {
            _ if lines == 0 => true,
            // In armor with other line lengths, the last line can have 64 columns by chance.
            _ if !self.is_regular && self.run_len > MAX_LINE_LEN => true,
            0 => run.len() == lines * COLUMNS,
            // A character may have been put in or taken out.
            1..4 => run.len().is_multiple_of(4),
            _ => true,
        };
        if !self.run.as_ref().is_some_and(is_sound) {
            (self.zeros, self.run) = (lines * LINE_BYTES, None);
        }
        self.take_run();
    }

    fn take_run(&mut self) {
        self.run_len = 0;
        if let Some(run) = self.run.replace(Vec::new()) {
            self.decode(&run);
        }
    }

    fn decode(&mut self, symbols: &[u8]) {
        self.symbols.extend(symbols);
        let len = self.symbols.len() / 4 * 4;
        let bytes = STANDARD.decode(self.symbols.drain(..len));
        self.bytes
            .extend(bytes.unwrap_or_else(|_| vec![0; len / 4 * 3]));
    }
}
