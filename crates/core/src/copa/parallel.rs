//! The core's encryption on several threads.
//!
//! Threads take pieces in order and run the first layer on them. Once that is done for a piece and
//! for all before it, the state that it starts in is known, and it is ready for the second layer.
//! No thread waits for another until the end.

extern crate std;

use core::num::NonZeroUsize;
use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::vec::Vec;

use super::call::Call;
use super::chain::{Chain, Progress};
use super::ending::Ending;
use super::key::Block;
use super::masks::{Masks, times};
use crate::Error;

/// A piece has 2^14 blocks, or 256 KiB, which fits a second-level cache.
const PIECE_BITS: u32 = 14;
const PIECE: usize = 1 << PIECE_BITS;

/// The pieces that make starting a thread worth its cost.
const PIECES_PER_THREAD: usize = 2;

/// 2^PIECE in the field: from the first mask of a piece to that of the next.
const STRIDE: Block = {
    let (mut value, mut squarings) = (2, 0);
    while squarings < PIECE_BITS {
        (value, squarings) = (times(value, value), squarings + 1);
    }
    value
};

struct Piece<'a> {
    blocks: &'a mut [[u8; 16]],
    index: usize,
    first_mask: Block,
    /// The thread that took it, and has it in its cache.
    thread: usize,
}

enum Task<'a> {
    FirstLayer(Piece<'a>),
    /// With the state that the piece starts in.
    SecondLayer(Piece<'a>, Block),
}

struct Board<'a> {
    /// What no thread has taken, with its first index and its first mask.
    fresh: &'a mut [[u8; 16]],
    fresh_index: usize,
    fresh_mask: Block,
    /// Pieces that are through the first layer before an earlier one, and what each adds.
    early: BTreeMap<usize, (Piece<'a>, Progress)>,
    /// How many pieces are through it with no gap, and where they end.
    linked: usize,
    progress: Progress,
    ready: Vec<(Piece<'a>, Block)>,
}

impl<'a> Board<'a> {
    /// A ready piece of this thread's, or else a fresh one, or else a ready piece of another's.
    /// If there is none, whoever is still in the first layer will see to the rest.
    fn task(&mut self, thread: usize) -> Option<Task<'a>> {
        let own = self
            .ready
            .iter()
            .position(|(piece, _)| piece.thread == thread);
        if own.is_some() || self.fresh.is_empty() {
            let at = own.or(self.ready.len().checked_sub(1))?;
            let (piece, state) = self.ready.swap_remove(at);
            return Some(Task::SecondLayer(piece, state));
        }
        let len = self.fresh.len().min(PIECE);
        let piece = Piece {
            blocks: self.fresh.split_off_mut(..len)?,
            index: self.fresh_index,
            first_mask: self.fresh_mask,
            thread,
        };
        self.fresh_index += 1;
        self.fresh_mask = times(self.fresh_mask, STRIDE);
        Some(Task::FirstLayer(piece))
    }

    /// Takes back a piece that is through the first layer.
    fn link(&mut self, piece: Piece<'a>, added: Progress) {
        self.early.insert(piece.index, (piece, added));
        while let Some((piece, added)) = self.early.remove(&self.linked) {
            self.ready.push((piece, self.progress.state));
            self.linked += 1;
            self.progress.mask = added.mask;
            self.progress.state ^= added.state;
            self.progress.sum ^= added.sum;
        }
    }
}

impl Call<'_> {
    pub(super) fn seal_in_parallel(
        &self,
        buffer: &mut [u8],
        len: usize,
        threads: NonZeroUsize,
    ) -> Result<usize, Error> {
        self.seal_with(buffer, len, |body| {
            match threads.get().min(body.len() / (PIECES_PER_THREAD * PIECE)) {
                0 | 1 => self.run(Chain::encrypt, body),
                threads => self.share(body, threads),
            }
        })
    }

    fn share(&self, blocks: &mut [[u8; 16]], threads: usize) -> Progress {
        let board = &Mutex::new(Board {
            fresh: blocks,
            fresh_index: 0,
            fresh_mask: self.key.l(),
            early: BTreeMap::new(),
            linked: 0,
            progress: self.origin(),
            ready: Vec::new(),
        });
        thread::scope(|scope| {
            let work = move |thread| while self.do_task(board, thread).is_some() {};
            for thread in 1..threads {
                // If the system has no more threads, those that run do all the work.
                let spawned = thread::Builder::new().spawn_scoped(scope, move || work(thread));
                if spawned.is_err() {
                    break;
                }
            }
            work(0);
        });
        lock(board).progress
    }

    fn do_task(&self, board: &Mutex<Board>, thread: usize) -> Option<()> {
        let task = lock(board).task(thread)?;
        match task {
            Task::FirstLayer(piece) => {
                let masks = Masks::starting_at(piece.first_mask);
                let mut chain = Chain::new(self.key, masks, 0, self.ending != Ending::Cope);
                chain.first_layer(piece.blocks);
                lock(board).link(piece, chain.progress());
            }
            Task::SecondLayer(piece, state) => {
                let masks = Masks::starting_at(piece.first_mask);
                Chain::new(self.key, masks, state, false).second_layer(piece.blocks);
            }
        }
        Some(())
    }
}

/// Nothing panics while it holds one of these locks.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
