//! Who may open a file, and what opens one.

use std::mem;

use sealwright::file::{self, PassphraseCost};
use sealwright::flex::Mode;
use sealwright::{Error, Passphrase, Recipient, Signers};
use wasm_bindgen::prelude::*;

use crate::failure::Result;
use crate::keys::{Identity, Keyring};

/// Runs a step of a builder that JavaScript holds.
fn set<T: Default>(builder: &mut T, step: impl FnOnce(T) -> T) {
    *builder = step(mem::take(builder));
}

#[wasm_bindgen]
pub struct Encryptor(pub(crate) file::Encryptor);

#[wasm_bindgen]
impl Encryptor {
    #[wasm_bindgen(constructor)]
    pub fn new(context: &[u8], pad: bool, armor: bool) -> Self {
        let encryptor = file::Encryptor::new().context(context);
        Self(encryptor.pad(pad).armor(armor))
    }

    pub fn mode(&mut self, name: &str) -> Result<()> {
        let mode = [Mode::Och, Mode::Civ]
            .into_iter()
            .find(|it| it.name() == name);
        let mode = mode.ok_or(Error::Usage("a file's mode is och or civ"))?;
        set(&mut self.0, |it| it.mode(mode));
        Ok(())
    }

    pub fn keyring(&mut self, keyring: &Keyring) {
        set(&mut self.0, |it| it.keyring(&keyring.0));
    }

    pub fn passphrase(&mut self, text: &str) -> Result<()> {
        let passphrase = Passphrase::new(text)?;
        set(&mut self.0, |it| it.passphrase(&passphrase));
        Ok(())
    }

    pub fn passphrase_memory(&mut self, bytes: u64) -> Result<()> {
        let cost = PassphraseCost::with_memory(bytes)?;
        set(&mut self.0, |it| it.passphrase_cost(cost));
        Ok(())
    }

    pub fn recipients(&mut self, list: &[u8]) -> Result<()> {
        for recipient in Recipient::parse_list(list)? {
            set(&mut self.0, |it| it.recipient(&recipient));
        }
        Ok(())
    }
}

#[wasm_bindgen]
pub struct Decryptor(pub(crate) file::Decryptor);

#[wasm_bindgen]
impl Decryptor {
    #[wasm_bindgen(constructor)]
    pub fn new(context: &[u8]) -> Self {
        Self(file::Decryptor::new().context(context))
    }

    pub fn keyring(&mut self, keyring: &Keyring) {
        set(&mut self.0, |it| it.keyring(&keyring.0));
    }

    pub fn passphrase(&mut self, text: &str) -> Result<()> {
        let passphrase = Passphrase::new(text)?;
        set(&mut self.0, |it| it.passphrase(&passphrase));
        Ok(())
    }

    pub fn max_passphrase_memory(&mut self, bytes: u64) {
        set(&mut self.0, |it| it.max_passphrase_memory(bytes));
    }

    pub fn identity(&mut self, identity: &Identity) {
        set(&mut self.0, |it| it.identity(&identity.0));
    }

    pub fn signers(&mut self, list: &[u8]) -> Result<()> {
        let signers = Signers::parse(list)?;
        set(&mut self.0, |it| it.signers(&signers));
        Ok(())
    }
}

/// The name and the fingerprint of a file's trusted signer, or nothing.
pub fn signer_of(info: Option<&file::Info>) -> Vec<String> {
    let signer = info.and_then(file::Info::signer);
    signer.map_or_else(Vec::new, |it| {
        vec![it.name().into(), it.fingerprint().into()]
    })
}
