//! The core's encryption on several threads.
//!
//! Threads take pieces in order. Each runs the first layer on its piece, waits for the state that
//! the piece before ends in, passes its own on, and runs the second layer while the piece is still
//! in its cache. A thread only ever waits for a piece that another is working on.

extern crate std;

use core::num::NonZeroUsize;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;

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

/// The pieces that no thread has yet.
struct Queue<'a> {
    blocks: &'a mut [[u8; 16]],
    index: usize,
    mask: Block,
}

/// The pieces that are through the first layer, and where they end.
struct Relay {
    pieces: usize,
    progress: Progress,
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
        let progress = self.origin();
        let queue = Mutex::new(Queue {
            blocks,
            index: 0,
            mask: progress.mask,
        });
        let relay = Mutex::new(Relay {
            pieces: 0,
            progress,
        });
        thread::scope(|scope| {
            let work = || while self.take_piece(&queue, &relay).is_some() {};
            for _ in 1..threads {
                // If the system has no more threads, those that run do all the work.
                if thread::Builder::new().spawn_scoped(scope, work).is_err() {
                    break;
                }
            }
            work();
        });
        lock(&relay).progress
    }

    fn take_piece(&self, queue: &Mutex<Queue>, relay: &Mutex<Relay>) -> Option<()> {
        let (piece, index, mask) = lock(queue).next()?;
        let masks = Masks::starting_at(mask);
        let mut chain = Chain::new(self.key, masks.clone(), 0, self.ending != Ending::Cope);
        chain.first_layer(piece);
        let own = chain.progress();

        let before = loop {
            let mut relay = lock(relay);
            if relay.pieces == index {
                let before = relay.progress;
                relay.pieces += 1;
                relay.progress = Progress {
                    mask: own.mask,
                    state: before.state ^ own.state,
                    sum: before.sum ^ own.sum,
                };
                break before;
            }
            // The wait is a few microseconds, less than it takes to sleep and wake.
            drop(relay);
            thread::yield_now();
        };
        Chain::new(self.key, masks, before.state, false).second_layer(piece);
        Some(())
    }
}

impl<'a> Queue<'a> {
    fn next(&mut self) -> Option<(&'a mut [[u8; 16]], usize, Block)> {
        let len = self.blocks.len().min(PIECE);
        let piece = self.blocks.split_off_mut(..len).filter(|_| len > 0)?;
        let next = (piece, self.index, self.mask);
        self.index += 1;
        self.mask = times(self.mask, STRIDE);
        Some(next)
    }
}

/// Nothing panics while it holds one of these locks.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
