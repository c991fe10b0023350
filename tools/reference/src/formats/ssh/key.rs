//! SSH keys that can sign, and their text forms.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};
use sha2::{Digest, Sha256};

use super::ecdsa::Curve;
use super::rsa::Rsa;
use super::wire;
use crate::formats::armor;
use crate::formats::ed25519::{self, Seed};

pub(super) const ED25519: &str = "ssh-ed25519";
pub(super) const RSA: &str = "ssh-rsa";
pub(super) const SK_ED25519: &str = "sk-ssh-ed25519@openssh.com";
pub(super) const SK_ECDSA: &str = "sk-ecdsa-sha2-nistp256@openssh.com";

/// A writer's own key.
#[derive(Clone, Debug)]
pub enum PrivateKey {
    /// Ed25519.
    Ed25519(Seed),
    /// ECDSA, with the digits of its scalar.
    Ecdsa(Curve, Vec<u8>),
    /// RSA.
    Rsa(Box<Rsa>),
    /// What a security key does with an Ed25519 or P-256 key, for an application such as `ssh:`.
    Sk(Box<PrivateKey>, Vec<u8>),
}

impl PrivateKey {
    /// One key of each kind that may sign a file. All but the RSA key depend on `seed`.
    pub fn of_each_kind(seed: Seed) -> [Self; 7] {
        let [p256, p384, p521] = Curve::ALL.map(|curve| Self::Ecdsa(curve, seed.into()));
        let ed25519 = Self::Ed25519(seed);
        let [a, b] = [&ed25519, &p256].map(|key| Self::Sk(key.clone().into(), b"ssh:".into()));
        [ed25519, p256, p384, p521, Self::rsa(2048, 65537), a, b]
    }

    /// The key of [`Rsa::sample`].
    pub fn rsa(bits: u32, exponent: u64) -> Self {
        Self::Rsa(Rsa::sample(bits, exponent).into())
    }

    /// The name of its kind.
    pub fn name(&self) -> String {
        match self {
            Self::Ed25519(_) => ED25519.into(),
            Self::Ecdsa(curve, _) => format!("ecdsa-sha2-{}", curve.name()),
            Self::Rsa(_) => RSA.into(),
            Self::Sk(key, _) => format!("sk-{}@openssh.com", key.name()),
        }
    }

    /// The strings that follow the name in the public key.
    fn public_fields(&self) -> Vec<Vec<u8>> {
        match self {
            Self::Ed25519(seed) => vec![ed25519::public(seed).into()],
            Self::Ecdsa(curve, secret) => vec![curve.name().into(), curve.public(secret)],
            Self::Rsa(key) => key.public_fields(),
            Self::Sk(key, application) => [key.public_fields(), vec![application.clone()]].concat(),
        }
    }

    /// The public key, in the wire format.
    pub fn public(&self) -> Vec<u8> {
        wire::strings(&[vec![self.name().into()], self.public_fields()].concat())
    }

    /// The public key, as a line of a `.pub` file.
    pub fn public_line(&self) -> String {
        format!("{} {}", self.name(), STANDARD.encode(self.public()))
    }

    /// The signature itself. Only RSA has a choice of `algorithm`, and only a security key signs
    /// `trailer`.
    pub(super) fn sign(&self, algorithm: &str, trailer: &[u8], data: &[u8]) -> Vec<u8> {
        match self {
            Self::Ed25519(seed) => ed25519::sign(seed, data),
            Self::Ecdsa(curve, secret) => curve.sign(secret, data),
            Self::Rsa(key) => key.sign(algorithm, data),
            Self::Sk(key, application) => {
                key.sign(algorithm, b"", &sk_data(application, trailer, data))
            }
        }
    }

    /// The private key's file, with no passphrase (OpenSSH's PROTOCOL.key).
    pub fn to_text(&self) -> String {
        let fields = match self {
            Self::Ed25519(seed) => {
                let public = ed25519::public(seed);
                vec![public.into(), [*seed, public].concat()]
            }
            Self::Ecdsa(_, secret) => [self.public_fields(), vec![wire::number(secret)]].concat(),
            Self::Rsa(key) => key.private_fields(),
            Self::Sk(..) => panic!("a security key does not give its secret away"),
        };
        let (checks, comment) = (vec![0; 8], Vec::new());
        let fields = [vec![self.name().into()], fields, vec![comment]].concat();
        let mut private = [checks, wire::strings(&fields)].concat();
        private.extend(1..=((8 - private.len() % 8) % 8) as u8);
        let file = [
            &b"openssh-key-v1\0"[..],
            &wire::strings(&["none", "none", ""]),
            &1_u32.to_be_bytes(),
            &wire::strings(&[self.public(), private]),
        ];
        let body = armor::lines(&file.concat(), 70);
        format!("-----BEGIN OPENSSH PRIVATE KEY-----\n{body}-----END OPENSSH PRIVATE KEY-----\n")
    }
}

/// What a security key signs (OpenSSH's PROTOCOL.u2f). `trailer` is its flags and its counter.
pub(super) fn sk_data(application: &[u8], trailer: &[u8], data: &[u8]) -> Vec<u8> {
    [&Sha256::digest(application), trailer, &Sha256::digest(data)].concat()
}

/// A public key's fingerprint, as `ssh-keygen -l` shows it.
pub fn fingerprint(public: &[u8]) -> String {
    format!("SHA256:{}", STANDARD_NO_PAD.encode(Sha256::digest(public)))
}
