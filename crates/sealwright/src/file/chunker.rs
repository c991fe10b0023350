//! Cutting a file's data into pieces, and sealing each as a chunk.

use std::io::{self, Read};

use super::chunk::{self, Cipher};
use super::pipeline::{self, Cutter};
use crate::Result;
use crate::buffer::Buffer;

/// Each method gives the chunks that it makes to `put`.
pub(super) struct Chunker {
    cipher: Cipher,
    /// Holds the piece that is not yet full.
    cutter: Cutter,
    /// Chunks on their way out.
    chunks: Buffer,
    /// The chunks that have been made since the data ended.
    tail: u64,
}

impl Chunker {
    pub(super) fn new(cipher: Cipher) -> Self {
        let cutter = Cutter::new(cipher.prefix.piece_len(), cipher.prefix.chunk_len());
        Self {
            cipher,
            cutter,
            chunks: Buffer::default(),
            tail: 0,
        }
    }

    fn data_len(&self) -> u64 {
        self.cipher.prefix.piece_start(self.cutter.next) + self.cutter.held as u64
    }

    /// Whether `data` completes no chunk, and so is for [`hold`](Self::hold).
    pub(super) fn only_holds(&self, data: &[u8]) -> bool {
        self.cutter.held + data.len() < self.cipher.prefix.piece_len()
    }

    pub(super) fn hold(&mut self, data: &[u8]) -> io::Result<()> {
        self.cutter.hold(data)
    }

    /// Makes the chunks that `data` completes, up to a batch of them, and returns how much it took. A
    /// rest that completes no further chunk is taken too, and held.
    pub(super) fn write(
        &mut self,
        data: &[u8],
        put: impl FnOnce(&[u8]) -> io::Result<()>,
    ) -> Result<usize> {
        let (prefix, mut rest) = (self.cipher.prefix, data);
        let pieces = (self.cutter.held + data.len()) / prefix.piece_len();
        let len = pieces.min(self.cutter.max_units) * prefix.chunk_len();
        self.chunks.try_grow(len)?;
        for chunk in self.chunks[..len].chunks_exact_mut(prefix.chunk_len()) {
            let (index, piece) = self.cutter.take(&mut rest)?;
            self.cipher
                .seal(index, prefix.piece_start(index + 1), piece, chunk);
        }
        if rest.len() < prefix.piece_len() {
            self.cutter.hold(std::mem::take(&mut rest))?;
        }
        put(&self.chunks[..len])?;
        Ok(data.len() - rest.len())
    }

    /// Takes all of `input` on several threads, and returns its length.
    pub(super) fn copy_from(
        &mut self,
        input: &mut (impl Read + Send),
        threads: usize,
        mut put: impl FnMut(&[u8]) -> io::Result<()> + Send,
    ) -> Result<u64> {
        let (before, cipher) = (self.data_len(), &self.cipher);
        let chunk_len = cipher.prefix.chunk_len();
        pipeline::run(
            threads,
            &mut self.cutter,
            input,
            |batch| cipher.seal_run(batch),
            |batch, ()| Ok(put(&batch.buffer[..batch.units * chunk_len])?),
        )?;
        Ok(self.data_len() - before)
    }

    fn payload_len(&self) -> u64 {
        if self.cipher.prefix.padded {
            chunk::padded_len(self.data_len())
        } else {
            self.data_len()
        }
    }

    /// Whether the next chunk is the last, now that the data has ended.
    pub(super) fn is_at_last(&self) -> bool {
        self.cutter.next + self.tail == self.payload_len() >> self.cipher.prefix.chunk_bits
    }

    /// Makes the next chunk after the data has ended.
    pub(super) fn seal_tail(&mut self, put: impl FnOnce(&[u8]) -> io::Result<()>) -> Result<()> {
        let (prefix, count, index) = (
            self.cipher.prefix,
            self.data_len(),
            self.cutter.next + self.tail,
        );
        let piece_len =
            (self.payload_len() - prefix.piece_start(index)).min(prefix.piece_len() as u64);
        let data = &self.cutter.partial[..if self.tail == 0 { self.cutter.held } else { 0 }];
        self.tail += 1;

        let chunk_len = piece_len as usize + prefix.overhead();
        self.chunks.try_grow(chunk_len)?;
        let chunk = &mut self.chunks[..chunk_len];
        self.cipher.seal(index, count, data, chunk);
        Ok(put(chunk)?)
    }
}
