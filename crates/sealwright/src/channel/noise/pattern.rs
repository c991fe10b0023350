//! Noise itself, from `snow`.
//!
//! `snow` wipes nothing, so it gets an X25519 that does, and its copy of the pre-shared key is
//! overwritten. Its chaining key and the results of Split stay in freed memory. They give no key of
//! the channel without the ML-KEM secret, which it never sees.

use snow::params::{CipherChoice, DHChoice, HashChoice};
use snow::resolvers::{CryptoResolver, DefaultResolver};
use snow::types::{Cipher, Dh, Hash, Random};
use snow::{Builder, HandshakeState};
use x25519_dalek::{PublicKey, StaticSecret};
use zeroize::Zeroizing;

use crate::channel::secret::Secret;
use crate::channel::{Error, Role};
use crate::intermac::{self, TAG_LEN};

const NAME: &str = "Noise_NNpsk0_25519_ChaChaPoly_SHA256";
pub(super) const SEED_LEN: usize = 32;
/// What a handshake message adds to its payload: an ephemeral key and a tag.
pub(super) const OVERHEAD: usize = SEED_LEN + TAG_LEN;

/// One side's state. Boxed, so that moving it leaves no copies behind.
pub(super) struct Pattern(Box<HandshakeState>);

impl Pattern {
    /// `seed` becomes the ephemeral private key, when this side writes its message.
    pub(super) fn new(
        role: Role,
        psk: &Secret,
        prologue: &[u8],
        seed: &[u8; SEED_LEN],
    ) -> Result<Self, Error> {
        let build = || {
            let resolver = Box::new(Resolver(Zeroizing::new(*seed)));
            let builder = Builder::with_resolver(NAME.parse()?, resolver);
            let builder = builder.psk(0, psk.bytes())?.prologue(prologue)?;
            match role {
                Role::Initiator => builder.build_initiator(),
                Role::Responder => builder.build_responder(),
            }
        };
        Ok(Self(Box::new(build().map_err(|_| Error::Cipher)?)))
    }

    /// Appends this side's message to `out`, or nothing if that fails.
    pub(super) fn write(&mut self, payload: &[u8], out: &mut Vec<u8>) -> Result<(), Error> {
        let start = out.len();
        intermac::grow(out, payload.len() + OVERHEAD)?;
        let written = self.0.write_message(payload, &mut out[start..]);
        written.map(drop).map_err(|_| {
            out.truncate(start);
            Error::Cipher
        })
    }

    /// The payload of the peer's message, if that is authentic.
    pub(super) fn read<const LEN: usize>(&mut self, message: &[u8]) -> Option<[u8; LEN]> {
        let mut payload = [0; LEN];
        let read = self.0.read_message(message, &mut payload);
        (read == Ok(LEN)).then_some(payload)
    }

    /// The first secrets of what the initiator and the responder send, after both messages.
    pub(super) fn secrets(mut self, kem_secret: &[u8]) -> [Secret; 2] {
        let split = Zeroizing::new(self.0.dangerously_get_raw_split());
        let mut extract = hkdf::HkdfExtract::new(Some(self.0.get_handshake_hash()));
        for part in [&split.0, &split.1, kem_secret] {
            extract.input_ikm(part);
        }
        let (mut prk, hkdf) = extract.finalize();
        zeroize::Zeroize::zeroize(&mut prk[..]);
        [b"initiator", b"responder"].map(|info| Secret::by_hkdf(&hkdf, info))
    }
}

impl Drop for Pattern {
    fn drop(&mut self) {
        // It fails only for another length or position.
        let _ = self.0.set_psk(0, &[0; 32]);
        zeroize::optimization_barrier(&*self.0);
    }
}

/// Gives `snow` its primitives, and this seed as all of its randomness.
#[derive(Clone)]
struct Resolver(Zeroizing<[u8; SEED_LEN]>);

impl CryptoResolver for Resolver {
    fn resolve_rng(&self) -> Option<Box<dyn Random>> {
        Some(Box::new(self.clone()))
    }

    fn resolve_dh(&self, _: &DHChoice) -> Option<Box<dyn Dh>> {
        Some(Box::new(X25519 {
            private: [0; SEED_LEN].into(),
            public: [0; SEED_LEN].into(),
        }))
    }

    fn resolve_hash(&self, choice: &HashChoice) -> Option<Box<dyn Hash>> {
        DefaultResolver.resolve_hash(choice)
    }

    fn resolve_cipher(&self, choice: &CipherChoice) -> Option<Box<dyn Cipher>> {
        DefaultResolver.resolve_cipher(choice)
    }
}

impl Random for Resolver {
    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), snow::Error> {
        let bytes: &mut [u8; SEED_LEN] = bytes.try_into().map_err(|_| snow::Error::Rng)?;
        *bytes = *self.0;
        Ok(())
    }
}

struct X25519 {
    private: StaticSecret,
    public: PublicKey,
}

impl Dh for X25519 {
    fn name(&self) -> &'static str {
        "25519"
    }

    fn pub_len(&self) -> usize {
        SEED_LEN
    }

    fn priv_len(&self) -> usize {
        SEED_LEN
    }

    fn set(&mut self, private: &[u8]) {
        let private: [u8; SEED_LEN] = private.try_into().expect("snow checks the length");
        self.private = private.into();
        self.public = PublicKey::from(&self.private);
    }

    fn generate(&mut self, random: &mut dyn Random) -> Result<(), snow::Error> {
        let mut private = Zeroizing::new([0; SEED_LEN]);
        random.try_fill_bytes(&mut *private)?;
        self.set(&*private);
        Ok(())
    }

    fn pubkey(&self) -> &[u8] {
        self.public.as_bytes()
    }

    fn privkey(&self) -> &[u8] {
        self.private.as_bytes()
    }

    fn dh(&self, peer: &[u8], out: &mut [u8]) -> Result<(), snow::Error> {
        // Both slices have room for the longest key that `snow` knows.
        let peer = *peer.first_chunk().ok_or(snow::Error::Dh)?;
        let out = out.first_chunk_mut().ok_or(snow::Error::Dh)?;
        *out = *self.private.diffie_hellman(&peer.into()).as_bytes();
        Ok(())
    }
}
