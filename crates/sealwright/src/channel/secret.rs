//! The chain of secrets from a handshake to each direction's keys.

use zeroize::Zeroizing;

use super::{Cipher, Error};
use crate::Key;
use crate::intermac::{self, ChunkCipher};

/// The stack that a step of a Noise handshake may leave secrets on, and that any other call may.
#[cfg(feature = "noise")]
pub(super) const HANDSHAKE_STACK: usize = 64 * KIB;
pub(super) const CIPHER_STACK: usize = 16 * KIB;
/// Unoptimised code takes several times as much.
const KIB: usize = if cfg!(debug_assertions) { 4096 } else { 1024 };

/// Runs `work`, and wipes `DEPTH` bytes of the stack that it ran on. Keys are made there before they
/// are boxed, and a copy that stayed would open a connection that is long over.
pub(super) fn scrubbed<const DEPTH: usize, T>(work: impl FnOnce() -> T) -> T {
    #[inline(never)]
    fn apart<T>(work: impl FnOnce() -> T) -> T {
        work()
    }
    let result = apart(work);
    zeroize::zeroize_stack::<DEPTH>();
    result
}

/// Which channel a secret belongs to. That decides how it derives others, and the types of message.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Plain,
    #[cfg(feature = "noise")]
    Noise,
}

pub(super) struct Secret {
    /// Boxed, so that moving a channel leaves no copies behind.
    bytes: Box<Zeroizing<[u8; Key::LEN]>>,
    kind: Kind,
}

impl Secret {
    /// The first secret of the plain channel's direction that `parameters` describes.
    pub(super) fn plain(key: &Key, context: &[u8], parameters: &[u8]) -> Self {
        let setup = [b"sealwright channel\0", context].concat();
        Self::by_flex(key.expose_bytes(), &setup, parameters)
    }

    /// What HKDF-Expand gives for `info`, as a secret of a Noise channel.
    #[cfg(feature = "noise")]
    pub(super) fn by_hkdf(hkdf: &hkdf::Hkdf<sha2::Sha256>, info: &[u8]) -> Self {
        let mut bytes = Box::new(Zeroizing::new([0; Key::LEN]));
        hkdf.expand(info, &mut **bytes)
            .expect("HKDF gives 32 bytes");
        Self {
            bytes,
            kind: Kind::Noise,
        }
    }

    #[cfg(feature = "noise")]
    pub(super) fn bytes(&self) -> &[u8; Key::LEN] {
        &self.bytes
    }

    /// Whether the channel knows the type of message that is ignored.
    pub(super) fn has_filler(&self) -> bool {
        self.kind != Kind::Plain
    }

    /// Runs `work`, which seals or opens chunks under this secret. Only `ring`'s GCM uses its key
    /// where it lies. The other ciphers copy theirs to the stack, which a Noise channel then wipes.
    pub(super) fn using<T>(&self, cipher: Cipher, work: impl FnOnce() -> T) -> T {
        let copies = cipher == Cipher::ChaChaPoly || !cfg!(feature = "ring");
        if copies && self.kind != Kind::Plain {
            scrubbed::<CIPHER_STACK, _>(work)
        } else {
            work()
        }
    }

    /// The secret that follows a rekey.
    pub(super) fn next(&self) -> Self {
        self.derive("next")
    }

    /// The cipher that this secret keys.
    pub(super) fn cipher(&self, cipher: Cipher) -> Result<Box<dyn ChunkCipher>, Error> {
        intermac::keyed(cipher, &self.derive("key").bytes[..cipher.key_len()])
    }

    fn derive(&self, label: &str) -> Self {
        match self.kind {
            Kind::Plain => {
                let setup = format!("sealwright channel {label}\0");
                Self::by_flex(&self.bytes, setup.as_bytes(), &[])
            }
            #[cfg(feature = "noise")]
            Kind::Noise => {
                let hkdf = hkdf::Hkdf::from_prk(&**self.bytes).expect("a secret has 32 bytes");
                Self::by_hkdf(&hkdf, label.as_bytes())
            }
        }
    }

    fn by_flex(key: &[u8; Key::LEN], setup: &[u8], input: &[u8]) -> Self {
        Self {
            bytes: Box::new(crate::derive::derive(key, setup, input)),
            kind: Kind::Plain,
        }
    }
}
