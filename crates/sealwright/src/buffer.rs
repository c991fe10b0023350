//! Heap memory for plaintext and key files, and the one way it is filled from a reader.

use std::io::{self, Read};
use std::ops::{Deref, DerefMut};

/// Bytes that are wiped when dropped, and that leave no copy behind when they grow.
#[derive(Default)]
pub(crate) struct Buffer(Vec<u8>);

impl Buffer {
    /// Makes the buffer at least `len` bytes long, keeping its contents.
    pub(crate) fn grow(&mut self, len: usize) {
        if len > self.len() {
            let mut larger = Self(vec![0; len]);
            larger[..self.len()].copy_from_slice(self);
            *self = larger;
        }
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // `Zeroize` stores a byte at a time, which would cost more than encrypting the buffer.
        self.0.fill(0);
        zeroize::optimization_barrier(self.0.as_slice());
    }
}

impl Deref for Buffer {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl DerefMut for Buffer {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.0
    }
}

/// Reads until `buffer` holds at least `least` bytes or the input ends, and returns how many it
/// holds. It never waits for more than `least`.
pub(crate) fn read_at_least(
    input: &mut impl Read,
    buffer: &mut [u8],
    least: usize,
) -> io::Result<usize> {
    let mut filled = 0;
    while filled < least {
        match input.read(&mut buffer[filled..]) {
            Ok(0) => break,
            Ok(count) => filled += count,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(filled)
}

/// Moves as much of `source` as fits into `target`, and returns how much that was.
pub(crate) fn copy_some(source: &[u8], target: &mut [u8]) -> usize {
    let count = source.len().min(target.len());
    target[..count].copy_from_slice(&source[..count]);
    count
}
