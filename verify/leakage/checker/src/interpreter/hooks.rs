//! The functions that are modelled and not interpreted: the C library's, and the subject's marks.

use std::collections::{HashMap, VecDeque};

use iced_x86::Register;

use super::state::{MEMORY_LEN, State, Step};
use super::word::Word;
use crate::finding::Problem;

const HEAP: std::ops::Range<u64> = MEMORY_LEN as u64 / 2..MEMORY_LEN as u64 - (8 << 20);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Hook {
    Copy,
    Fill,
    Compare,
    Length,
    Malloc,
    Calloc,
    Realloc,
    AlignedAlloc,
    Free,
    Panic,
    MakeSecret,
    IsSecret,
    Announce,
    AnnounceTag,
    Pending,
    /// The first argument becomes public, and the function then runs.
    Publish,
}

impl Hook {
    pub fn of(function: &str) -> Option<Self> {
        Some(match function {
            "memcpy" | "memmove" => Self::Copy,
            "memset" => Self::Fill,
            "memcmp" | "bcmp" => Self::Compare,
            "strlen" => Self::Length,
            "malloc" => Self::Malloc,
            "calloc" => Self::Calloc,
            "realloc" => Self::Realloc,
            "posix_memalign" => Self::AlignedAlloc,
            "free" => Self::Free,
            "core::panicking::panic_fmt" => Self::Panic,
            "leakage_make_secret" => Self::MakeSecret,
            "leakage_is_secret" => Self::IsSecret,
            "leakage_announce" => Self::Announce,
            "leakage_announce_tag" => Self::AnnounceTag,
            "leakage_pending" => Self::Pending,
            "sealwright_core::secret::declassify"
            | "sealwright::intermac::cipher::publish"
            | "sealwright::intermac::padding::publish" => Self::Publish,
            _ => return None,
        })
    }
}

/// What a case says will become public next.
pub enum Announcement {
    Value(u64),
    Tag { accepted: bool },
}

/// What the modelled functions remember.
#[derive(Default)]
pub struct Library {
    pub announced: VecDeque<Announcement>,
    heap_len: u64,
    /// The length of each allocation in use, by its address.
    lens: HashMap<u64, u64>,
    /// The addresses of freed allocations, by their length.
    freed: HashMap<u64, Vec<u64>>,
}

impl Library {
    /// Does the work of a function, and returns its result.
    pub fn call(&mut self, hook: Hook, state: &mut State) -> Step<Word> {
        let [a, b, c] = [Register::RDI, Register::RSI, Register::RDX].map(|r| state.get(r));
        // The real functions branch on their lengths.
        let public = |word: Word| word.known().ok_or(Problem::Branch);
        match hook {
            Hook::Copy => copy(state, a, b, public(c)?)?,
            Hook::Fill => state
                .memory
                .fill(state.range(a, Word::public(public(c)?))?, b),
            Hook::Compare => {
                let len = Word::public(public(c)?);
                for (x, y) in state.range(a, len)?.zip(state.range(b, len)?) {
                    let [x, y] = [x, y].map(|at| public(state.memory.get(at, 1)));
                    if x? != y? {
                        return Ok(Word::public(x?.wrapping_sub(y?)));
                    }
                }
                return Ok(Word::public(0));
            }
            Hook::Length => {
                let (start, mut len) = (state.range(a, Word::public(1))?.start, 0);
                while public(state.memory.get(start + len, 1))? != 0 {
                    len += 1;
                }
                return Ok(Word::public(len as u64));
            }
            Hook::Malloc => return self.allocate(state, public(a)?),
            Hook::Calloc => return self.allocate(state, public(a)? * public(b)?),
            Hook::Realloc => {
                let (new, old_len) = (self.allocate(state, public(b)?)?, self.free(public(a)?)?);
                copy(state, new, a, old_len.min(b.value))?;
                return Ok(new);
            }
            Hook::AlignedAlloc => {
                let address = self.allocate(state, public(c)?)?;
                let slot = state.range(a, Word::public(8))?;
                state.memory.set(slot.start, 8, address);
                return Ok(Word::public(0));
            }
            Hook::Free => drop(self.free(public(a)?)?),
            Hook::Panic => return Err(Problem::Broken("the case panicked")),
            Hook::MakeSecret => state.memory.fill(state.range(a, b)?, Word::SECRET),
            Hook::IsSecret => {
                let byte = state.memory.get(state.range(a, Word::public(1))?.start, 1);
                return Ok(Word::public((byte.secret != 0).into()));
            }
            Hook::Announce => self.announced.push_back(Announcement::Value(public(a)?)),
            Hook::AnnounceTag => {
                let accepted = public(a.truncate(1))? != 0;
                self.announced.push_back(Announcement::Tag { accepted });
            }
            Hook::Pending => return Ok(Word::public(self.announced.len() as u64)),
            Hook::Publish => match self.announced.pop_front() {
                Some(Announcement::Value(value)) if value & !a.secret == a.value => {
                    state.set(Register::RDI, Word::public(value));
                }
                _ => return Err(Problem::Unannounced),
            },
        }
        Ok(a)
    }

    /// Zeroed memory, aligned for any vector.
    fn allocate(&mut self, state: &mut State, len: u64) -> Step<Word> {
        let len = len.max(1).next_multiple_of(64);
        let reused = self.freed.get_mut(&len).and_then(Vec::pop);
        let address = reused.unwrap_or_else(|| {
            self.heap_len += len;
            HEAP.start + self.heap_len - len
        });
        if address + len > HEAP.end {
            return Err(Problem::Broken("the heap is full"));
        }
        self.lens.insert(address, len);
        let range = address as usize..(address + len) as usize;
        state.memory.fill(range, Word::public(0));
        Ok(Word::public(address))
    }

    /// Returns the length that was freed.
    fn free(&mut self, address: u64) -> Step<u64> {
        let len = self.lens.remove(&address);
        let len = len.ok_or(Problem::Broken("what was freed is not an allocation"))?;
        self.freed.entry(len).or_default().push(address);
        Ok(len)
    }
}

fn copy(state: &mut State, target: Word, source: Word, len: u64) -> Step {
    let target = state.range(target, Word::public(len))?.start;
    let source = state.range(source, Word::public(len))?;
    state.memory.value.copy_within(source.clone(), target);
    state.memory.secret.copy_within(source, target);
    Ok(())
}
