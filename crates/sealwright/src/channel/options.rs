//! What a channel's two sides choose.

use crate::intermac::{self, Cipher, Error};

/// The largest cap on message size. It keeps every message far below half of a key's life.
pub(super) const MAX_MESSAGE_CAP: usize = 1 << 30;

/// A plain channel's settings. Nothing is negotiated: both sides need the same cipher and chunk length.
///
/// The defaults are AES-128-GCM, chunks of 1,024 bytes and messages of up to 1 MiB. The first two
/// will not change, since peers would stop understanding each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    pub(super) cipher: Cipher,
    pub(super) chunk_len: usize,
    pub(super) max_message_len: usize,
    pub(super) rekey_interval: u64,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            cipher: Cipher::default(),
            chunk_len: 1024,
            max_message_len: 1 << 20,
            rekey_interval: u64::MAX,
        }
    }
}

impl Options {
    /// Sets the cipher.
    #[must_use]
    pub fn with_cipher(self, cipher: Cipher) -> Self {
        Self { cipher, ..self }
    }

    /// Sets N, the data bytes in each chunk. A message of `len` bytes takes `len / N + 1` chunks
    /// of N + 17 bytes.
    ///
    /// # Errors
    /// [`Error::ChunkLength`] unless 3 ≤ N < 2^32.
    pub fn with_chunk_len(self, chunk_len: usize) -> Result<Self, Error> {
        intermac::check_chunk_len(chunk_len)?;
        Ok(Self { chunk_len, ..self })
    }

    /// Sets the longest message that this side sends or accepts. The receiver allocates that much
    /// when the channel opens.
    ///
    /// # Errors
    /// [`Error::MessageCap`] unless it is from 1 byte to 1 GiB.
    pub fn with_max_message_len(self, max_message_len: usize) -> Result<Self, Error> {
        if !(1..=MAX_MESSAGE_CAP).contains(&max_message_len) {
            return Err(Error::MessageCap);
        }
        Ok(Self {
            max_message_len,
            ..self
        })
    }

    /// Also changes the sending key once it has sealed this many bytes on the wire. Keys change
    /// ahead of the cipher's own limit in any case, and the peer need not be told this setting.
    #[must_use]
    pub fn with_rekey_interval(self, bytes: u64) -> Self {
        Self {
            rekey_interval: bytes,
            ..self
        }
    }
}
