//! Keyrings and identities. A key crosses over as a keyring that holds it alone.

use sealwright::{Error, Key, Lock};
use wasm_bindgen::prelude::*;

use crate::access::{Decryptor, Encryptor};
use crate::failure::Result;

#[wasm_bindgen]
pub struct Keyring(pub(crate) sealwright::Keyring);

#[wasm_bindgen]
impl Keyring {
    /// From what `bytes` gave.
    #[wasm_bindgen(constructor)]
    pub fn new(bytes: &[u8]) -> Result<Self> {
        let (keys, []) = bytes.as_chunks() else {
            return Err(Error::Usage("a key is 32 bytes").into());
        };
        let keys = keys.iter().map(Key::from_bytes);
        Ok(Self(sealwright::Keyring::new(keys)?))
    }

    pub fn generate() -> Result<Self> {
        Ok(Self(sealwright::Keyring::generate()?))
    }

    pub fn parse(contents: &[u8]) -> Result<Self> {
        Ok(Self(sealwright::Keyring::parse(contents)?))
    }

    pub fn unlock(contents: &[u8], with: &Decryptor) -> Result<Self> {
        Ok(Self(sealwright::Keyring::parse_locked(contents, &with.0)?))
    }

    /// The keys one after another.
    pub fn bytes(&self) -> Vec<u8> {
        let keys = self.0.keys().iter();
        keys.flat_map(Key::expose_bytes).copied().collect()
    }

    pub fn ids(&self) -> Vec<String> {
        let keys = self.0.keys().iter();
        keys.map(|key| key.id().to_string()).collect()
    }

    pub fn primary_text(&self) -> String {
        self.0.primary().to_text().to_owned()
    }

    pub fn text(&self) -> String {
        self.0.to_text().to_owned()
    }

    pub fn locked_text(&self, readers: &Encryptor) -> Result<String> {
        Ok(self.0.to_locked_text(Lock::new(&readers.0)?)?)
    }

    pub fn rotated(&self) -> Result<Self> {
        Ok(Self(self.0.rotated()?))
    }

    pub fn added(&self) -> Result<Self> {
        Ok(Self(self.0.added()?))
    }

    pub fn promoted(&self, id: &str) -> Result<Self> {
        Ok(Self(self.0.promoted(id.parse()?)?))
    }

    pub fn retired(&self, id: &str) -> Result<Self> {
        Ok(Self(self.0.retired(id.parse()?)?))
    }
}

#[wasm_bindgen]
pub struct Identity(pub(crate) sealwright::Identity);

#[wasm_bindgen]
impl Identity {
    #[wasm_bindgen(constructor)]
    pub fn new(contents: &[u8], passphrase: Option<String>) -> Result<Self> {
        let ask = || passphrase.ok_or(Error::LockedIdentity);
        Ok(Self(sealwright::Identity::parse_locked(contents, ask)?))
    }
}
