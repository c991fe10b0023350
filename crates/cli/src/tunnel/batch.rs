//! Buffers that belong to a thread, so that an idle connection holds none.

use std::cell::RefCell;
use std::ops::{Deref, DerefMut};
use std::pin::Pin;
use std::task::{Context, Poll};
use std::{io, mem};

use tokio::io::{AsyncRead, ReadBuf};

use super::socket::Reader;

/// The most that one system call reads.
pub const READ_LEN: usize = 256 << 10;

/// How many batches a thread keeps for use again.
const KEPT: usize = 2;

thread_local! {
    static INPUT: RefCell<Vec<u8>> = RefCell::new(vec![0; READ_LEN]);
    static SPARE: RefCell<Vec<Vec<u8>>> = const { RefCell::new(Vec::new()) };
}

/// Reads at most `limit` bytes, which must not be 0, and lends them to `take`. None is the end.
pub fn poll_read<T>(
    reader: &mut Reader<'_>,
    cx: &mut Context<'_>,
    limit: usize,
    take: impl FnOnce(&[u8]) -> T,
) -> Poll<io::Result<T>> {
    INPUT.with_borrow_mut(|input| {
        let mut input = ReadBuf::new(&mut input[..limit.min(READ_LEN)]);
        let read = Pin::new(reader).poll_read(cx, &mut input);
        read.map_ok(|()| take(input.filled()))
    })
}

/// What came of one read, until it has been written.
pub struct Batch(Vec<u8>);

impl Batch {
    pub fn new() -> Self {
        Self(SPARE.with_borrow_mut(Vec::pop).unwrap_or_default())
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        self.0.clear();
        // A thread that is ending has no spares.
        let _ = SPARE.try_with(|spare| {
            let mut spare = spare.borrow_mut();
            if spare.len() < KEPT {
                spare.push(mem::take(&mut self.0));
            }
        });
    }
}

impl Deref for Batch {
    type Target = Vec<u8>;

    fn deref(&self) -> &Vec<u8> {
        &self.0
    }
}

impl DerefMut for Batch {
    fn deref_mut(&mut self) -> &mut Vec<u8> {
        &mut self.0
    }
}
