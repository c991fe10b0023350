//! Keys and signatures from the `ssh-key` crate, since Wine has no `ssh-keygen`.

use sealwright::{Signers, SigningKey};
use ssh_key::encoding::Encode;
use ssh_key::private::Ed25519Keypair;
use ssh_key::{HashAlg, LineEnding, PrivateKey};

pub struct Person([u8; 32]);

impl Person {
    pub fn new() -> Self {
        Self(std::array::from_fn(|_| fastrand::u8(..)))
    }

    fn pair(&self) -> PrivateKey {
        Ed25519Keypair::from_seed(&self.0).into()
    }

    pub fn secret(&self) -> ed25519_dalek::SigningKey {
        self.0.into()
    }

    pub fn private(&self) -> String {
        self.pair().to_openssh(LineEnding::LF).unwrap().to_string()
    }

    /// The key's type and Base64.
    pub fn public(&self) -> String {
        self.pair().public_key().to_openssh().unwrap()
    }

    pub fn key(&self) -> SigningKey {
        SigningKey::parse(self.private()).unwrap()
    }

    pub fn signers(&self) -> Signers {
        Signers::parse(self.public()).unwrap()
    }

    pub fn fingerprint(&self) -> String {
        self.pair().fingerprint(HashAlg::Sha256).to_string()
    }

    /// A binary signature of `message` for files.
    pub fn sign(&self, message: &[u8]) -> Vec<u8> {
        let signature = self
            .pair()
            .sign("sealwright-file", HashAlg::Sha512, message);
        signature.unwrap().encode_vec().unwrap()
    }
}
