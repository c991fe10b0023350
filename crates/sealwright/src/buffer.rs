//! Heap memory for plaintext and key files, and the one way it is filled from a reader.

use std::collections::TryReserveError;
use std::io::{self, Read};
use std::ops::{Deref, DerefMut};

const PAGE: usize = 4096;
/// From this length on a buffer starts on a page. The allocator would put it 16 bytes past one, and
/// on AMD Zen 3 the kernel copies four times as slowly to an address that is 1 to 31 bytes further
/// into its page than the source.
const LARGE: usize = 8 * PAGE;

/// Bytes that are wiped when dropped, and that leave no copy behind when they grow.
#[derive(Default)]
pub(crate) struct Buffer {
    memory: Vec<u8>,
    /// The bytes before this are there for alignment only.
    start: usize,
}

impl Buffer {
    /// Makes the buffer at least `len` bytes long, keeping its contents.
    pub(crate) fn try_grow(&mut self, len: usize) -> io::Result<()> {
        if len > self.len() {
            let mut grown = Self::try_zeros(len).ok_or(io::ErrorKind::OutOfMemory)?;
            grown[..self.len()].copy_from_slice(self);
            *self = grown;
        }
        Ok(())
    }

    /// `len` zeros whose pages have all been touched, or `None` if there is no memory.
    pub(crate) fn try_zeros(len: usize) -> Option<Self> {
        let memory = zeros(len.checked_add(slack(len))?).ok()?;
        Some(Self::aligned(memory, len))
    }

    fn aligned(mut memory: Vec<u8>, len: usize) -> Self {
        let start = memory.as_ptr().addr().wrapping_neg() & slack(len);
        memory.truncate(start + len);
        Self { memory, start }
    }
}

/// The most bytes that alignment can cost a buffer of `len`.
fn slack(len: usize) -> usize {
    if len < LARGE { 0 } else { PAGE - 1 }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // `Zeroize` stores a byte at a time, which would cost more than encrypting the buffer.
        self.fill(0);
        zeroize::optimization_barrier(&**self);
    }
}

impl Deref for Buffer {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.memory[self.start..]
    }
}

impl DerefMut for Buffer {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.memory[self.start..]
    }
}

/// `len` zeros, or an error where `vec!` would abort. Unlike a [`Buffer`], they are not wiped.
#[inline]
pub(crate) fn zeros(len: usize) -> Result<Vec<u8>, TryReserveError> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(len)?;
    bytes.resize(len, 0);
    Ok(bytes)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_buffer_keeps_its_contents_and_a_large_one_starts_on_a_page() {
        let mut buffer = Buffer::default();
        buffer.try_grow(3).unwrap();
        buffer.copy_from_slice(b"abc");
        for len in [LARGE, LARGE + 1, 1 << 20] {
            buffer.try_grow(len).unwrap();
            assert_eq!((buffer.len(), &buffer[..4]), (len, &b"abc\0"[..]));
            assert_eq!(buffer.as_ptr().addr() % PAGE, 0);
        }
    }
}
