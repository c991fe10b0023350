//! `keyrings.json`.

use reference::formats as model;
use sealwright::Keyring;
use sealwright_core::Backend;

use crate::test::{Outcome, Test, same};
use crate::verdict;

pub fn keys_of(keyring: &Keyring) -> Vec<Vec<u8>> {
    let keys = keyring.keys().iter();
    keys.map(|key| key.expose_bytes().to_vec()).collect()
}

pub fn library(test: &Test, backend: Backend) -> Outcome {
    sealwright::_use_backend(backend);
    let keyring = Keyring::parse(test.contents()?);
    if let (Ok(keyring), true) = (&keyring, test.is_valid()?) {
        let ids = keyring.keys().iter().map(|key| key.id().to_bytes());
        same("the list of ids", test.list("ids")?, Vec::from_iter(ids))?;
        same("the primary", keyring.primary(), &keyring.keys()[0])?;
    }
    let keys = keyring.map(|keyring| keys_of(&keyring));
    verdict::library(test, keys, || test.list("keys"))
}

pub fn reference(test: &Test) -> Outcome {
    let keys = model::keyring::parse(&test.contents()?);
    let keys = keys.map(|keys| keys.into_iter().map(Vec::from).collect());
    verdict::reference(test, keys, || test.list("keys"))
}
