//! Cuts messages into chunks and seals them.

use std::fmt;

use sealwright_core::_with_fixed_timing as with_fixed_timing;
use zeroize::Zeroize;

use super::counters::Direction;
use super::{CHUNK_OVERHEAD, ChunkCipher, Cipher, Counters, Error, keyed, padding, take_into};

/// The sending end of one direction. It does no I/O and allocates nothing once made.
///
/// It is not `Clone`, because a copy would repeat nonces. It does not notice a fork.
pub struct Sender {
    direction: Direction,
    failed: bool,
}

impl Sender {
    /// A sender with a [`Cipher`] and `chunk_len` data bytes in each chunk.
    ///
    /// # Errors
    /// [`Error::KeyLength`] unless the key has [`Cipher::key_len`] bytes, and
    /// [`Error::ChunkLength`] unless 3 ≤ `chunk_len` < 2^32.
    pub fn new(cipher: Cipher, key: &[u8], chunk_len: usize) -> Result<Self, Error> {
        Self::with_cipher(keyed(cipher, key)?, chunk_len)
    }

    /// As [`Sender::new`], with a cipher of the caller's.
    ///
    /// # Errors
    /// [`Error::ChunkLength`] unless 3 ≤ `chunk_len` < 2^32.
    pub fn with_cipher(cipher: Box<dyn ChunkCipher>, chunk_len: usize) -> Result<Self, Error> {
        Ok(Self {
            direction: Direction::new(cipher, chunk_len)?,
            failed: false,
        })
    }

    /// How many bytes a message of `message_len` bytes takes on the wire.
    ///
    /// # Errors
    /// [`Error::MessageTooLong`] if that does not fit a `usize`.
    pub fn sealed_len(&self, message_len: usize) -> Result<usize, Error> {
        let chunk_len = self.direction.chunk_len;
        let chunks = message_len.div_ceil(chunk_len);
        chunks
            .checked_mul(chunk_len + CHUNK_OVERHEAD)
            .ok_or(Error::MessageTooLong)
    }

    /// Seals `message` into the start of `out`, and returns how many bytes it wrote.
    ///
    /// # Errors
    /// [`Error::EmptyMessage`], [`Error::BufferLength`], [`Error::MessageTooLong`] (2^32 chunks
    /// or more) and [`Error::KeyExhausted`] write nothing and change nothing.
    /// [`Error::Cipher`] is permanent.
    pub fn seal(&mut self, message: &[u8], out: &mut [u8]) -> Result<usize, Error> {
        self.seal_parts(&[], message, out)
    }

    /// Seals `head ‖ body` as one message, which saves joining them first.
    pub(crate) fn seal_parts(
        &mut self,
        head: &[u8],
        body: &[u8],
        out: &mut [u8],
    ) -> Result<usize, Error> {
        with_fixed_timing(|| self.seal_chunks(head, body, out))
    }

    fn seal_chunks(
        &mut self,
        mut head: &[u8],
        mut body: &[u8],
        out: &mut [u8],
    ) -> Result<usize, Error> {
        if self.failed {
            return Err(Error::Cipher);
        }
        let fill = padding::fill_after(*body.last().or(head.last()).ok_or(Error::EmptyMessage)?);
        let chunk_len = self.direction.chunk_len;
        let message_len = head.len() + body.len();
        self.direction.check_room(message_len.div_ceil(chunk_len))?;
        let out = out
            .get_mut(..self.sealed_len(message_len)?)
            .ok_or(Error::BufferLength)?;

        for chunk in out.chunks_exact_mut(chunk_len + CHUNK_OVERHEAD) {
            let (plaintext, tag) = chunk.split_at_mut(chunk_len + 1);
            let spare = take_into(&mut body, take_into(&mut head, &mut plaintext[..chunk_len]));
            spare.fill(fill);
            let (last, padded) = (head.is_empty() & body.is_empty(), !spare.is_empty());
            plaintext[chunk_len] = u8::from(last) + u8::from(padded);

            let nonce = self.direction.next_nonce();
            let Ok(sealed) = self.direction.cipher.seal(&nonce, plaintext) else {
                self.failed = true;
                out.zeroize();
                return Err(Error::Cipher);
            };
            tag.copy_from_slice(&sealed);
        }
        self.direction.end_message();
        Ok(out.len())
    }

    /// Whether half of the key's life is spent. The other half leaves time to agree on a new key.
    pub fn needs_rekey(&self) -> bool {
        self.direction.needs_rekey()
    }

    /// Lowers the number of chunks that this key may seal in all. It is never raised.
    ///
    /// This is a setting, like the chunk length, and is not part of [`Counters`].
    pub fn lower_chunk_limit(&mut self, chunks: u64) {
        self.direction.lower_chunk_limit(chunks);
    }

    /// The counters, for [`Sender::restore`] in another process.
    ///
    /// # Errors
    /// [`Error::Cipher`] if the sender has failed, since part of a message's nonces are spent.
    pub fn counters(&self) -> Result<Counters, Error> {
        if self.failed {
            Err(Error::Cipher)
        } else {
            Ok(self.direction.counters())
        }
    }

    /// Carries on from where another sender with the same key stopped for good.
    ///
    /// # Errors
    /// [`Error::Counters`] if either counter would go back.
    pub fn restore(&mut self, counters: Counters) -> Result<(), Error> {
        self.counters()?;
        self.direction.restore(counters)
    }
}

impl fmt::Debug for Sender {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sender").finish_non_exhaustive()
    }
}
