//! The profile `paper`.

use super::IV_LEN;
use super::body::Profile;
use super::keys::{Keys, release, sealed_len};
use crate::{Backend, Error};

/// Keys for the format of the paper's Figure 11. They are wiped when dropped.
///
/// There is no associated data or sequence number, so nothing stops a replay.
///
/// ```
/// use sealwright_core::mee_cbc::Paper;
///
/// # let (enc_key, mac_key, random_iv) = ([1; 16], [2; 32], [3; 16]);
/// let keys = Paper::new(&enc_key, &mac_key);
///
/// let mut sealed = [0; Paper::sealed_len(5)];
/// keys.seal(&random_iv, b"hello", &mut sealed)?;
///
/// assert_eq!(keys.open_in_place(&mut sealed)?, b"hello");
/// # Ok::<(), sealwright_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Paper(Keys);

impl Paper {
    /// Takes independent random keys for AES-128 and HMAC-SHA256.
    pub fn new(enc_key: &[u8; 16], mac_key: &[u8; 32]) -> Self {
        Self::with_backend(Backend::best(), enc_key, mac_key)
    }

    /// Like [`Paper::new`], with AES on a back end of your choice.
    pub fn with_backend(backend: Backend, enc_key: &[u8; 16], mac_key: &[u8; 32]) -> Self {
        Self(Keys::new(backend, enc_key, mac_key))
    }

    /// The length of a message's ciphertext: 49 to 64 bytes more.
    pub const fn sealed_len(message_len: usize) -> usize {
        sealed_len(message_len)
    }

    /// Encrypts `message` into the start of `out`, and returns the length of the ciphertext.
    ///
    /// `iv` must be fresh and unpredictable.
    ///
    /// # Errors
    ///
    /// [`Error::BufferLength`] if `out` is shorter than [`Paper::sealed_len`]. It is then unchanged.
    pub fn seal(&self, iv: &[u8; IV_LEN], message: &[u8], out: &mut [u8]) -> Result<usize, Error> {
        let len = sealed_len(message.len());
        let out = out.get_mut(..len).ok_or(Error::BufferLength)?;
        self.0.seal(Profile::Paper, iv, message, out);
        Ok(len)
    }

    /// Decrypts the ciphertext in `buffer`, and returns the part that now holds the message.
    ///
    /// # Errors
    ///
    /// [`Error::Rejected`] for a wrong length, padding or tag. The whole buffer is then zeroed.
    pub fn open_in_place<'a>(&self, buffer: &'a mut [u8]) -> Result<&'a mut [u8], Error> {
        let message = self.0.open(Profile::Paper, buffer);
        release(buffer, message)
    }
}
