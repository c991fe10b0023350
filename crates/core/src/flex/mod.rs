//! Flex (Menda, Len, Hoang, Bellare and Ristenpart, 2023): one AEAD whose properties are picked by
//! a [`Config`], all under one key.
//!
//! The paper leaves much open. `docs/spec/flex.md` fixes the bytes, and no outside cryptographer
//! has reviewed them.
//!
//! ```
//! use sealwright_core::flex::{Config, Flex};
//!
//! # let key = [7; 32];
//! let flex = Flex::new(Config::CIV, &key, b"example.com session cookies")?;
//!
//! let mut sealed = [0; 5 + Config::CIV.overhead()];
//! flex.seal(b"nonce", b"user 42", b"hello", &mut sealed)?;
//!
//! assert_eq!(flex.open_in_place(b"nonce", b"user 42", &mut sealed)?, b"hello");
//! # Ok::<(), sealwright_core::Error>(())
//! ```

mod batch;
mod bulk;
mod civ;
mod config;
mod conveyed;
mod drop_in;
mod engine;
mod feistel;
mod framing;
mod hash;
pub mod hazmat;
mod incremental;
mod known_answer;
mod lanes;
mod och;
mod pass;
mod permutation;
mod piv;
mod subkey;

use core::fmt;

pub use self::batch::Message;
pub use self::config::{Config, Mode, Permutation, TAG_LEN};
pub use self::drop_in::{FlexCiv, FlexCivShortTag, FlexOch};
use self::framing::{read_tag, write_tag};
pub use self::incremental::Sealer;
pub(crate) use self::known_answer::known_answer;
use self::subkey::{INDEX_BITS, Subkey};
use crate::secret::wipe;
use crate::{Backend, Error};

/// The shortest key. Generate 32 bytes: security falls with the logarithm of the number of users.
pub const MIN_KEY_LEN: usize = 16;

/// The longest message: 8 TiB.
pub const MAX_MESSAGE_LEN: u64 = 64 << (INDEX_BITS - 1);

/// A subkey: the result of the paper's Init. It is wiped when dropped.
///
/// Subkeys that differ in configuration or setup data are independent, so one key can serve many.
#[derive(Clone)]
pub struct Flex(Subkey);

impl Flex {
    /// Derives the subkey for `config` and `setup`, which is associated data for all its messages.
    ///
    /// `key` must be random bytes, never a passphrase.
    ///
    /// # Errors
    ///
    /// [`Error::KeyLength`] if the key is shorter than [`MIN_KEY_LEN`].
    pub fn new(config: Config, key: &[u8], setup: &[u8]) -> Result<Self, Error> {
        Self::with_backend(Backend::best(), config, key, setup)
    }

    /// Like [`Flex::new`], on a back end of your choice.
    pub fn with_backend(
        backend: Backend,
        config: Config,
        key: &[u8],
        setup: &[u8],
    ) -> Result<Self, Error> {
        if key.len() < MIN_KEY_LEN {
            return Err(Error::KeyLength);
        }
        Ok(Self(Subkey::new(backend, config, key, setup)))
    }

    /// The configuration.
    pub fn config(&self) -> Config {
        self.0.config
    }

    /// Encrypts `message` into the start of `out`, and returns the length of the ciphertext:
    /// that of the message plus [`Config::overhead`].
    ///
    /// # Errors
    ///
    /// [`Error::BufferLength`] if `out` is shorter than that, and those of
    /// [`Flex::seal_in_place`]. `out` is then unchanged.
    pub fn seal(
        &self,
        nonce: &[u8],
        ad: &[u8],
        message: &[u8],
        out: &mut [u8],
    ) -> Result<usize, Error> {
        self.0.check_seal(nonce, message.len())?;
        let out = out
            .get_mut(..message.len() + self.config().overhead())
            .ok_or(Error::BufferLength)?;
        out[self.config().hidden_nonce_len()..][..message.len()].copy_from_slice(message);
        self.seal_in_place(nonce, ad, out)?;
        Ok(out.len())
    }

    /// Turns all of `buffer` into a ciphertext. It holds [`Config::hidden_nonce_len`] spare bytes,
    /// the message, and [`Config::stretch`] spare bytes.
    ///
    /// # Errors
    ///
    /// [`Error::BufferLength`] if the buffer lacks the spare bytes, [`Error::NonceLength`] for a
    /// hidden nonce of the wrong length, and [`Error::TooLong`] past [`MAX_MESSAGE_LEN`]. The buffer
    /// is then unchanged.
    pub fn seal_in_place(&self, nonce: &[u8], ad: &[u8], buffer: &mut [u8]) -> Result<(), Error> {
        self.0.prepare_seal(nonce, buffer)?;
        let (payload, tag) = self.0.split(buffer);
        let computed = self.0.run::<false>(nonce, ad, payload, [0; TAG_LEN]);
        write_tag(&computed, tag);
        Ok(())
    }

    /// Decrypts `ciphertext` into the start of `out`, and returns the length of the message.
    ///
    /// `out` is also the working space. With OCH or CIV it needs the length of the ciphertext less
    /// its tag ([`Config::stretch`]), and in the robust mode the whole length.
    ///
    /// # Errors
    ///
    /// [`Error::BufferLength`] if `out` is shorter than that, and those of
    /// [`Flex::open_in_place`]. No plaintext is left in `out`.
    pub fn open(
        &self,
        nonce: &[u8],
        ad: &[u8],
        ciphertext: &[u8],
        out: &mut [u8],
    ) -> Result<usize, Error> {
        let len = self.0.check_open(nonce, ciphertext.len())?;
        let (body, tag) = ciphertext.split_at(self.0.payload_len(ciphertext.len()));
        let payload = out.get_mut(..body.len()).ok_or(Error::BufferLength)?;
        payload.copy_from_slice(body);
        self.open_payload(nonce, ad, payload, tag)?;
        let hidden = self.config().hidden_nonce_len();
        if hidden > 0 {
            payload.copy_within(hidden..hidden + len, 0);
            wipe(&mut payload[len..]);
        }
        Ok(len)
    }

    /// Decrypts the ciphertext in `buffer`, and returns the part that now holds the message.
    ///
    /// If nonces are hidden, `nonce` must be empty.
    ///
    /// # Errors
    ///
    /// [`Error::Rejected`] if the ciphertext is not authentic; the whole buffer is then zeroed.
    /// [`Error::NonceLength`] if a hidden nonce is given; the buffer is then unchanged.
    pub fn open_in_place<'a>(
        &self,
        nonce: &[u8],
        ad: &[u8],
        buffer: &'a mut [u8],
    ) -> Result<&'a mut [u8], Error> {
        let opened = self.0.check_open(nonce, buffer.len()).and_then(|len| {
            let (payload, tag) = self.0.split(buffer);
            self.open_payload(nonce, ad, payload, tag).map(|()| len)
        });
        match opened {
            Ok(len) => Ok(&mut buffer[self.config().hidden_nonce_len()..][..len]),
            Err(error) => {
                if error == Error::Rejected {
                    wipe(buffer);
                }
                Err(error)
            }
        }
    }

    fn open_payload(
        &self,
        nonce: &[u8],
        ad: &[u8],
        payload: &mut [u8],
        tag: &[u8],
    ) -> Result<(), Error> {
        let mut computed = self.0.run::<true>(nonce, ad, payload, read_tag(tag));
        self.0.judge(payload, tag, &mut computed)
    }
}

impl fmt::Debug for Flex {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Flex")
            .field("config", &self.0.config)
            .field("backend", &self.0.pi.backend)
            .finish_non_exhaustive()
    }
}
