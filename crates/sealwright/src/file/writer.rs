//! Encrypting a stream.

use std::fmt;
use std::io::{self, Read, Write};

use super::Sealer;
use crate::Result;

/// Encrypts what is written to it. [`Encryptor::writer`](super::Encryptor::writer) makes one.
///
/// Only [`finish`](Self::finish) completes the file. A writer that is dropped leaves one that
/// readers refuse as cut, and after any error it refuses all further work. It also refuses to work
/// in a forked process, where two copies would encrypt different data under the same nonces.
#[must_use = "a file is complete only after `finish`"]
pub struct Writer<W> {
    sealer: Sealer,
    inner: W,
    threads: usize,
}

impl<W: Write> Writer<W> {
    pub(super) fn new(sealer: Sealer, inner: W, threads: usize) -> Self {
        Self {
            sealer,
            inner,
            threads,
        }
    }

    /// Encrypts all of `input` on several threads, and returns its length. The file is not
    /// finished, so the caller can first check that whatever produced the input succeeded.
    ///
    /// # Errors
    /// [`Error::Io`](crate::Error::Io) if reading or writing fails, or a write failed before.
    /// [`Error::Usage`](crate::Error::Usage) in a forked process.
    pub fn copy_from(&mut self, input: impl Read + Send) -> Result<u64>
    where
        W: Send,
    {
        self.sealer.copy_from(input, self.threads, &mut self.inner)
    }

    /// Writes any padding and the last chunk, flushes the inner writer and returns it.
    ///
    /// # Errors
    /// Those of [`copy_from`](Self::copy_from).
    pub fn finish(mut self) -> Result<W> {
        self.sealer.finish_into(&mut self.inner)?;
        self.inner.flush()?;
        Ok(self.inner)
    }
}

impl<W: Write> Write for Writer<W> {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        Ok(self.sealer.write(data, &mut self.inner)?)
    }

    /// Flushes the inner writer. Data that does not fill a chunk stays here until `finish`.
    fn flush(&mut self) -> io::Result<()> {
        Ok(self.sealer.flush(&mut self.inner)?)
    }
}

impl<W> fmt::Debug for Writer<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Writer")
            .field("sealer", &self.sealer)
            .finish_non_exhaustive()
    }
}
