//! Puts fragments together into chunks, and chunks into messages.

use std::fmt;

use sealwright_core::_with_fixed_timing as with_fixed_timing;
use zeroize::Zeroize;

use super::counters::Direction;
use super::padding::{self, Verdict};
use super::{CHUNK_OVERHEAD, ChunkCipher, Cipher, Counters, Error, grow, keyed, take_into};
use crate::Backend;
use crate::buffer::Buffer;

/// The receiving end of one direction. It does no I/O and allocates nothing once made.
///
/// Damage is reported as soon as the chunk that holds it is complete, so within N + 17 bytes.
/// After an error every call gives the same error.
pub struct Receiver {
    assembler: Assembler,
    /// Room for one chunk that arrives in pieces, of which `partial_len` bytes are here.
    partial: Vec<u8>,
    partial_len: usize,
    failure: Option<Error>,
}

impl Receiver {
    /// A receiver of messages of up to `max_message_len` bytes.
    ///
    /// It allocates that much, and up to two chunks more, now: a buffer that grew would show
    /// in its timing how long a message is.
    ///
    /// # Errors
    /// Those of [`Sender::new`](super::Sender::new), [`Error::MessageCap`] for a cap of 0, and
    /// [`Error::OutOfMemory`].
    pub fn new(
        cipher: Cipher,
        key: &[u8],
        chunk_len: usize,
        max_message_len: usize,
    ) -> Result<Self, Error> {
        Self::with_cipher(keyed(cipher, key)?, chunk_len, max_message_len)
    }

    /// As [`Receiver::new`], with a cipher of the caller's.
    ///
    /// # Errors
    /// Those of [`Receiver::new`] that do not concern the key.
    pub fn with_cipher(
        cipher: Box<dyn ChunkCipher>,
        chunk_len: usize,
        max_message_len: usize,
    ) -> Result<Self, Error> {
        let assembler = Assembler::new(Direction::new(cipher, chunk_len)?, max_message_len)?;
        let mut partial = Vec::new();
        grow(&mut partial, chunk_len + CHUNK_OVERHEAD)?;
        Ok(Self {
            assembler,
            partial,
            partial_len: 0,
            failure: None,
        })
    }

    /// Takes bytes from the front of `input` until a message is complete or none are left.
    ///
    /// It stops right after a message and leaves the rest in `input`, so keys can change there.
    /// Whole chunks are decrypted straight from `input`.
    ///
    /// # Errors
    /// [`Error::Rejected`], [`Error::MessageTooLong`] as soon as a message is known to pass the
    /// cap, and [`Error::KeyExhausted`]. All are permanent, and wipe the unfinished message.
    pub fn feed(&mut self, input: &mut &[u8]) -> Result<Option<&[u8]>, Error> {
        self.check()?;
        self.assembler.complete = None;
        with_fixed_timing(|| self.open_chunks(input)).map_err(|error| self.fail(error))?;
        Ok(self.message())
    }

    /// The message that the latest [`Receiver::feed`] completed, if it did.
    pub fn message(&self) -> Option<&[u8]> {
        self.assembler
            .complete
            .map(|len| &self.assembler.buffer[..len])
    }

    /// Call this at the end of the stream.
    ///
    /// # Errors
    /// [`Error::Truncated`] if it ended inside a message. A cut between messages cannot be seen.
    pub fn finish(&mut self) -> Result<(), Error> {
        self.check()?;
        if self.between_messages() {
            Ok(())
        } else {
            Err(self.fail(Error::Truncated))
        }
    }

    /// Whether half of the key's life is spent, so that the peer should be asked for a new one.
    pub fn needs_rekey(&self) -> bool {
        self.assembler.direction.needs_rekey()
    }

    /// As [`Sender::lower_chunk_limit`](super::Sender::lower_chunk_limit), for chunks accepted.
    pub fn lower_chunk_limit(&mut self, chunks: u64) {
        self.assembler.direction.lower_chunk_limit(chunks);
    }

    /// The counters, for [`Receiver::restore`] in another process. Hand over the unread input too.
    ///
    /// # Errors
    /// [`Error::Counters`] if part of a message has been fed, since it would be lost.
    pub fn counters(&self) -> Result<Counters, Error> {
        self.check()?;
        if !self.between_messages() {
            return Err(Error::Counters);
        }
        Ok(self.assembler.direction.counters())
    }

    /// Carries on from where another receiver with the same key stopped.
    ///
    /// # Errors
    /// [`Error::Counters`] if part of a message has been fed, or if a counter would go back.
    pub fn restore(&mut self, counters: Counters) -> Result<(), Error> {
        self.counters()?;
        self.assembler.direction.restore(counters)
    }

    /// Starts again under a new key, right after a message, and keeps the buffers.
    pub(crate) fn rekey(&mut self, cipher: Box<dyn ChunkCipher>) -> Result<(), Error> {
        let direction = &mut self.assembler.direction;
        *direction = Direction::new(cipher, direction.chunk_len)?;
        Ok(())
    }

    /// Takes messages of up to `max_len` bytes from now on. Call it right after a message.
    #[cfg(feature = "noise")]
    pub(crate) fn set_cap(&mut self, max_len: usize) -> Result<(), Error> {
        let assembler = &mut self.assembler;
        assembler.wipe();
        assembler.buffer = Assembler::room(assembler.direction.chunk_len, max_len)?;
        assembler.max_len = max_len;
        Ok(())
    }

    /// Makes `error` permanent, unless there was an earlier one, and returns the one that stands.
    pub(crate) fn fail(&mut self, error: Error) -> Error {
        self.assembler.wipe();
        *self.failure.get_or_insert(error)
    }

    fn check(&self) -> Result<(), Error> {
        self.failure.map_or(Ok(()), Err)
    }

    fn between_messages(&self) -> bool {
        self.partial_len == 0 && self.assembler.len == 0
    }

    fn open_chunks(&mut self, input: &mut &[u8]) -> Result<(), Error> {
        let wire_len = self.partial.len();
        while !input.is_empty() && self.assembler.complete.is_none() {
            if self.partial_len == 0
                && let Some(chunk) = input.split_off(..wire_len)
            {
                self.assembler.open(chunk)?;
                continue;
            }
            let missing = take_into(input, &mut self.partial[self.partial_len..]).len();
            self.partial_len = wire_len - missing;
            if missing == 0 {
                self.partial_len = 0;
                self.assembler.open(&self.partial)?;
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Receiver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Receiver").finish_non_exhaustive()
    }
}

/// Decrypts whole chunks, each over the delimiter of the one before.
struct Assembler {
    backend: Backend,
    direction: Direction,
    /// The cap rounded up to whole chunks, and one byte for a delimiter.
    buffer: Buffer,
    max_len: usize,
    /// The bytes of the unfinished message: a multiple of N, below `max_len`.
    len: usize,
    /// The length of the finished message at the start of `buffer`.
    complete: Option<usize>,
    /// How much of `buffer` has ever held plaintext.
    used: usize,
}

impl Assembler {
    fn new(direction: Direction, max_len: usize) -> Result<Self, Error> {
        Ok(Self {
            backend: Backend::best(),
            buffer: Self::room(direction.chunk_len, max_len)?,
            direction,
            max_len,
            len: 0,
            complete: None,
            used: 0,
        })
    }

    fn room(chunk_len: usize, max_len: usize) -> Result<Buffer, Error> {
        if max_len == 0 {
            return Err(Error::MessageCap);
        }
        let data_len = max_len.checked_next_multiple_of(chunk_len);
        let buffer = data_len.and_then(|len| Buffer::try_zeros(len.saturating_add(1)));
        buffer.ok_or(Error::OutOfMemory)
    }

    fn open(&mut self, chunk: &[u8]) -> Result<(), Error> {
        self.direction.check_room(1)?;
        let (ciphertext, tag) = chunk.split_last_chunk().ok_or(Error::Rejected)?;
        let end = self.len + ciphertext.len();
        self.used = self.used.max(end);
        let plaintext = &mut self.buffer[self.len..end];
        let nonce = self.direction.next_nonce();
        self.direction
            .cipher
            .open(&nonce, ciphertext, tag, plaintext)?;

        let chunk_len = self.direction.chunk_len;
        match padding::publish(padding::unpad(
            self.backend,
            &plaintext[..chunk_len],
            plaintext[chunk_len],
        )) {
            // A message that continues has at least one more byte.
            Verdict::Continues if self.len + chunk_len < self.max_len => self.len += chunk_len,
            Verdict::Ends { kept } if self.len + kept <= self.max_len => {
                self.complete = Some(self.len + kept);
                self.len = 0;
                self.direction.end_message();
            }
            Verdict::Continues | Verdict::Ends { .. } => return Err(Error::MessageTooLong),
            Verdict::Malformed => return Err(Error::Rejected),
        }
        Ok(())
    }

    fn wipe(&mut self) {
        self.buffer[..self.used].zeroize();
        self.used = 0;
        self.complete = None;
    }
}
