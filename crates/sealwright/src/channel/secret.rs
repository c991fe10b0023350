//! The chain of secrets from the shared key to each direction's keys.

use zeroize::Zeroizing;

use super::{Cipher, Error};
use crate::Key;
use crate::intermac::{self, ChunkCipher};

/// Boxed, so that moving a channel leaves no copies behind.
pub(super) struct Secret(Box<Zeroizing<[u8; Key::LEN]>>);

impl Secret {
    /// The shared key, at the root of the chain.
    pub(super) fn shared(key: &Key) -> Self {
        Self(Box::new(Zeroizing::new(*key.expose_bytes())))
    }

    /// The first secret of the direction that `parameters` describes.
    pub(super) fn first(&self, parameters: &[u8]) -> Self {
        self.derive(b"sealwright channel\0", parameters)
    }

    /// The secret that follows a rekey.
    pub(super) fn next(&self) -> Self {
        self.derive(b"sealwright channel next\0", &[])
    }

    /// The cipher that this secret keys.
    pub(super) fn cipher(&self, cipher: Cipher) -> Result<Box<dyn ChunkCipher>, Error> {
        let key = self.derive(b"sealwright channel key\0", &[]);
        intermac::keyed(cipher, &key.0[..cipher.key_len()])
    }

    fn derive(&self, setup: &[u8], input: &[u8]) -> Self {
        Self(Box::new(crate::derive::derive(&self.0, setup, input)))
    }
}
