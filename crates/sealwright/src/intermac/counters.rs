//! The nonce sequence of one key, and how much of the key's life is spent.

use super::{ChunkCipher, Error, NONCE_LEN, check_chunk_len};

/// All that changes in a sender or a receiver from one message to the next.
///
/// With the key, it lets another process take over a direction. The one that exported it must
/// never send again, and it must be imported only once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counters {
    messages: u64,
    chunks: u64,
}

impl Counters {
    /// Counters whose next message has the index `messages`, after `chunks` chunks in all.
    pub const fn new(messages: u64, chunks: u64) -> Self {
        Self { messages, chunks }
    }

    /// The index of the next message.
    pub const fn messages(self) -> u64 {
        self.messages
    }

    /// How many chunks the key has protected.
    pub const fn chunks(self) -> u64 {
        self.chunks
    }
}

/// What a sender and a receiver share: a keyed cipher, its counters and its limit.
pub(super) struct Direction {
    pub(super) cipher: Box<dyn ChunkCipher>,
    pub(super) chunk_len: usize,
    counters: Counters,
    /// The index of the next chunk within its message.
    chunk_index: u32,
    chunk_limit: u64,
}

impl Direction {
    pub(super) fn new(cipher: Box<dyn ChunkCipher>, chunk_len: usize) -> Result<Self, Error> {
        check_chunk_len(chunk_len)?;
        let chunk_limit = cipher.chunk_limit(chunk_len);
        Ok(Self {
            cipher,
            chunk_len,
            counters: Counters::default(),
            chunk_index: 0,
            chunk_limit,
        })
    }

    /// Checks that the current message may have `chunks` more chunks, with no counter wrapping.
    pub(super) fn check_room(&self, chunks: usize) -> Result<(), Error> {
        let chunks = chunks as u64;
        if chunks > u64::from(u32::MAX - self.chunk_index) {
            return Err(Error::MessageTooLong);
        }
        let left = self.chunk_limit.saturating_sub(self.counters.chunks);
        if chunks > left || self.counters.messages == u64::MAX {
            return Err(Error::KeyExhausted);
        }
        Ok(())
    }

    /// Spends the next nonce. [`Self::check_room`] must have allowed it.
    pub(super) fn next_nonce(&mut self) -> [u8; NONCE_LEN] {
        let mut nonce = [0; NONCE_LEN];
        nonce[..4].copy_from_slice(&self.chunk_index.to_be_bytes());
        nonce[4..].copy_from_slice(&self.counters.messages.to_be_bytes());
        self.chunk_index += 1;
        self.counters.chunks += 1;
        nonce
    }

    pub(super) fn end_message(&mut self) {
        self.chunk_index = 0;
        self.counters.messages += 1;
    }

    pub(super) fn counters(&self) -> Counters {
        self.counters
    }

    pub(super) fn restore(&mut self, counters: Counters) -> Result<(), Error> {
        if counters.messages < self.counters.messages || counters.chunks < self.counters.chunks {
            return Err(Error::Counters);
        }
        self.counters = counters;
        Ok(())
    }

    pub(super) fn needs_rekey(&self) -> bool {
        self.counters.chunks >= self.chunk_limit / 2 || self.counters.messages > u64::MAX / 2
    }

    pub(super) fn lower_chunk_limit(&mut self, chunks: u64) {
        self.chunk_limit = self.chunk_limit.min(chunks);
    }
}
