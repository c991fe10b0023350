//! What each side of a Noise channel chooses.

use std::ops::RangeInclusive;
use std::time::Duration;

use crate::channel::{self, Cipher, Error};

const CIPHERS: [Cipher; 2] = [Cipher::ChaChaPoly, Cipher::Aes256Gcm];
const CHUNK_LENS: RangeInclusive<usize> = 3..=1 << 16;

/// A Noise channel's settings. The two sides need not agree on any of them.
///
/// | setting | default | counts for |
/// |---|---|---|
/// | cipher | `im-aes256-gcm` | an initiator |
/// | chunk length | 1,023 | an initiator |
/// | allowed ciphers and chunk lengths | all | a responder |
/// | longest message to receive | 1 MiB | both |
/// | change of key | after 1 GiB or an hour | both |
/// | time for the handshake | 10 s | both |
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// Its cap is for receiving only.
    pub(super) chosen: channel::Options,
    pub(super) rekey_period: Duration,
    pub(super) handshake_timeout: Option<Duration>,
    /// One for each of [`CIPHERS`].
    allowed_ciphers: [bool; CIPHERS.len()],
    allowed_chunk_lens: (usize, usize),
}

impl Default for Options {
    fn default() -> Self {
        Self {
            chosen: channel::Options {
                cipher: Cipher::Aes256Gcm,
                // With its delimiter, a chunk is then a whole number of the cipher's blocks.
                chunk_len: 1023,
                max_message_len: 1 << 20,
                rekey_interval: 1 << 30,
            },
            rekey_period: Duration::from_secs(3600),
            handshake_timeout: Some(Duration::from_secs(10)),
            allowed_ciphers: [true; _],
            allowed_chunk_lens: CHUNK_LENS.into_inner(),
        }
    }
}

impl Options {
    /// Sets the cipher that an initiator asks for.
    ///
    /// # Errors
    /// [`Error::NoiseCipher`] for [`Cipher::Aes128Gcm`].
    pub fn with_cipher(mut self, cipher: Cipher) -> Result<Self, Error> {
        check_ciphers(&[cipher])?;
        self.chosen.cipher = cipher;
        Ok(self)
    }

    /// Sets the N that an initiator asks for. A message of `len` bytes takes `len / N + 1` chunks
    /// of N + 17 bytes.
    ///
    /// # Errors
    /// [`Error::ChunkLength`] unless it is from 3 to 65,536.
    pub fn with_chunk_len(mut self, chunk_len: usize) -> Result<Self, Error> {
        check_chunk_lens(&(chunk_len..=chunk_len))?;
        self.chosen.chunk_len = chunk_len;
        Ok(self)
    }

    /// Makes a responder refuse every other cipher.
    ///
    /// # Errors
    /// [`Error::NoiseCipher`] if there is none, or one that [`Options::with_cipher`] refuses.
    pub fn with_allowed_ciphers(mut self, ciphers: &[Cipher]) -> Result<Self, Error> {
        check_ciphers(ciphers)?;
        self.allowed_ciphers = CIPHERS.map(|cipher| ciphers.contains(&cipher));
        Ok(self)
    }

    /// Makes a responder refuse every other N. A small one shows more about lengths and costs more
    /// time, and a large one costs memory.
    ///
    /// # Errors
    /// [`Error::ChunkLength`] if the range is empty, or not within 3 to 65,536.
    pub fn with_allowed_chunk_lens(mut self, range: RangeInclusive<usize>) -> Result<Self, Error> {
        check_chunk_lens(&range)?;
        self.allowed_chunk_lens = range.into_inner();
        Ok(self)
    }

    /// Sets the longest message that this side receives. The peer is told, and sends none longer.
    /// That much is allocated once the peer has shown its key.
    ///
    /// # Errors
    /// [`Error::MessageCap`] unless it is from 1 byte to 1 GiB.
    pub fn with_max_message_len(mut self, max_message_len: usize) -> Result<Self, Error> {
        self.chosen = self.chosen.with_max_message_len(max_message_len)?;
        Ok(self)
    }

    /// Changes the sending key once it has sealed this many bytes on the wire, and ahead of the
    /// cipher's own limit in any case.
    #[must_use]
    pub fn with_rekey_interval(mut self, bytes: u64) -> Self {
        self.chosen.rekey_interval = bytes;
        self
    }

    /// Changes a sending key of this age before the next message or filler.
    #[must_use]
    pub fn with_rekey_period(mut self, period: Duration) -> Self {
        self.rekey_period = period;
        self
    }

    /// Limits the whole handshake's time. With `None`, a responder's caller must do that, since
    /// anyone can make it wait.
    #[must_use]
    pub fn with_handshake_timeout(mut self, timeout: Option<Duration>) -> Self {
        self.handshake_timeout = timeout;
        self
    }

    /// A responder's settings under the initiator's choices.
    pub(super) fn adopt(&self, cipher_id: u8, chunk_len: usize) -> Result<channel::Options, Error> {
        let (least, most) = self.allowed_chunk_lens;
        let mut ciphers = CIPHERS.into_iter().zip(self.allowed_ciphers);
        match ciphers.find(|(cipher, _)| cipher.id() == cipher_id) {
            Some((cipher, true)) if (least..=most).contains(&chunk_len) => Ok(channel::Options {
                cipher,
                chunk_len,
                ..self.chosen
            }),
            _ => Err(Error::Forbidden),
        }
    }
}

fn check_ciphers(ciphers: &[Cipher]) -> Result<(), Error> {
    let fit = !ciphers.is_empty() && ciphers.iter().all(|cipher| CIPHERS.contains(cipher));
    fit.then_some(()).ok_or(Error::NoiseCipher)
}

fn check_chunk_lens(range: &RangeInclusive<usize>) -> Result<(), Error> {
    let ends = [range.start(), range.end()];
    let fit = !range.is_empty() && ends.iter().all(|end| CHUNK_LENS.contains(end));
    fit.then_some(()).ok_or(Error::ChunkLength)
}
