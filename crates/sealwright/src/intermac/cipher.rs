//! The nonce-based scheme that seals each chunk.

use sealwright_core::_with_fixed_timing as with_fixed_timing;

use super::chacha::ChaChaPoly;
use super::gcm::Gcm;
use super::{Error, NONCE_LEN, TAG_LEN};

/// The cipher that seals each chunk.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cipher {
    /// `im-aes128-gcm`, the fastest wherever the CPU has AES instructions.
    ///
    /// Its key has 128 bits and every connection uses the same nonces, so a search for any one key
    /// gets a bit easier with each doubling of the connections that were recorded.
    #[default]
    Aes128Gcm,
    /// `im-chacha-poly`: ChaCha20 and Poly1305, joined as libInterMAC joins them, with a 256-bit key.
    ChaChaPoly,
    /// `im-aes256-gcm`: the same as `im-aes128-gcm` with a 256-bit key. libInterMAC lacks it.
    Aes256Gcm,
}

impl Cipher {
    /// Every cipher.
    pub const ALL: &[Self] = &[Self::Aes128Gcm, Self::ChaChaPoly, Self::Aes256Gcm];

    /// Its name, which is libInterMAC's where that has the cipher.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Aes128Gcm => "im-aes128-gcm",
            Self::ChaChaPoly => "im-chacha-poly",
            Self::Aes256Gcm => "im-aes256-gcm",
        }
    }

    /// The length of a raw key for [`hazmat`](crate::channel::hazmat).
    pub const fn key_len(self) -> usize {
        match self {
            Self::Aes128Gcm => 16,
            Self::ChaChaPoly | Self::Aes256Gcm => 32,
        }
    }

    /// The byte that stands for it in both kinds of channel.
    pub(crate) const fn id(self) -> u8 {
        match self {
            Self::Aes128Gcm => 0,
            Self::ChaChaPoly => 1,
            Self::Aes256Gcm => 2,
        }
    }
}

/// A keyed, nonce-based authenticated cipher, for plugging another scheme into InterMAC.
///
/// Boundaries stay hidden only if its ciphertexts and tags look random and its running time does
/// not depend on the plaintext.
pub trait ChunkCipher: Send + Sync {
    /// Encrypts `chunk` in place and returns its tag.
    ///
    /// # Errors
    /// [`Error::Cipher`] if it cannot. The sender then wipes its output and stays failed.
    fn seal(&self, nonce: &[u8; NONCE_LEN], chunk: &mut [u8]) -> Result<[u8; TAG_LEN], Error>;

    /// Checks `tag` and decrypts `chunk` into `out`, which has the same length.
    ///
    /// # Errors
    /// [`Error::Rejected`] if the tag is wrong. The receiver then wipes `out`.
    fn open(
        &self,
        nonce: &[u8; NONCE_LEN],
        chunk: &[u8],
        tag: &[u8; TAG_LEN],
        out: &mut [u8],
    ) -> Result<(), Error>;

    /// How many chunks of `chunk_len` data bytes one key may protect in its whole life.
    fn chunk_limit(&self, chunk_len: usize) -> u64;
}

/// The point where the verdict on a tag, 1 or 0, becomes public. It stays out of line so that a
/// leakage checker can find it in a release build.
#[inline(never)]
pub(super) fn publish(accepted: usize) -> Result<(), Error> {
    match std::hint::black_box(accepted) {
        0 => Err(Error::Rejected),
        _ => Ok(()),
    }
}

/// One of our own ciphers under `key`.
pub(crate) fn keyed(cipher: Cipher, key: &[u8]) -> Result<Box<dyn ChunkCipher>, Error> {
    with_fixed_timing(|| -> Result<Box<dyn ChunkCipher>, _> {
        Ok(match cipher {
            Cipher::Aes128Gcm => Box::new(Gcm::aes128(key)?),
            Cipher::Aes256Gcm => Box::new(Gcm::aes256(key)?),
            Cipher::ChaChaPoly => Box::new(ChaChaPoly::new(key)?),
        })
    })
}
