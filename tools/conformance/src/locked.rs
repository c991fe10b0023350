//! `locked-keyrings.json`.

use std::cell::RefCell;
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::io;

use reference::formats::{Refusal, keyring, locked, slot};
use sealwright::Keyring;
use sealwright_core::Backend;

use crate::external::{Calls, decryptor, with_reader};
use crate::keyrings::keys_of;
use crate::test::{Outcome, Test, same};
use crate::verdict;

thread_local! {
    /// What each recipe gave. The reference is too slow to follow one again for every back end.
    static MADE: RefCell<HashMap<String, Vec<u8>>> = RefCell::default();
}

fn follow(recipe: &Test) -> Outcome<Vec<u8>> {
    let writer = locked::writer(recipe.array("file_key")?);
    let slots = slot::parse(&recipe.bytes("slots")?).map_err(Refusal::name)?;
    let armor = locked::lock(
        &writer,
        &slots,
        &recipe.filled(recipe.text("text")?.into())?,
    );
    let hash = blake3::hash(armor.as_bytes());
    same(
        "the recipe's hash",
        *hash.as_bytes(),
        recipe.array::<32>("blake3")?,
    )?;
    Ok(armor.into())
}

fn contents(test: &Test) -> Outcome<Vec<u8>> {
    if !test.has("recipe") {
        return test.contents();
    }
    let fields = &test.fields["recipe"];
    MADE.with_borrow_mut(|made| match made.entry(fields.to_string()) {
        Entry::Occupied(entry) => Ok(entry.get().clone()),
        Entry::Vacant(entry) => Ok(entry.insert(follow(&Test { fields, ..*test })?).clone()),
    })
}

fn can_unlock(test: &Test) -> bool {
    test.has("passphrase") || test.has("wrappers")
}

pub fn library(test: &Test, backend: Backend) -> Outcome {
    sealwright::_use_backend(backend);
    let (contents, decryptor) = (contents(test)?, decryptor(test, &Calls::default())?);
    let keyring = match can_unlock(test) {
        true => Keyring::parse_locked(&contents, &decryptor),
        false => Keyring::parse(&contents),
    };
    let keys = keyring.map(|keyring| keys_of(&keyring));
    verdict::library(test, keys, || test.list("keys"))?;
    if test.fields["failure"] == Refusal::Lock.name() {
        // As a file it is sound, so only a locked keyring's own rules can have refused it.
        let decryptor = decryptor.context(locked::CONTEXT);
        decryptor.decrypt(&contents[..], io::sink())?;
    }
    Ok(())
}

pub fn reference(test: &Test) -> Outcome {
    let contents = contents(test)?;
    let keys = match can_unlock(test) {
        true => with_reader(test, &Calls::default(), |reader| {
            locked::unlock(&contents, reader)
        })?,
        false => keyring::parse(&contents),
    };
    let keys = keys.map(|keys| keys.into_iter().map(Vec::from).collect());
    verdict::reference(test, keys, || test.list("keys"))
}
