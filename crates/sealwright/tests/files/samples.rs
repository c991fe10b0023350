//! Files that earlier versions wrote. They must open for good, so they are never made again.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use sealwright::file::{Decryptor, inspect};
use sealwright::flex::{Mode, Permutation};
use sealwright::{Identity, Keyring};

use crate::common::*;
use crate::external::Service;

fn sample(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/files/samples")
        .join(name)
}

fn assert_opens(decryptor: &Decryptor, name: &str) {
    let opened = open(decryptor, File::open(sample(name)).unwrap()).unwrap();
    assert_eq!(opened, fs::read(sample("plain.txt")).unwrap(), "{name}");
}

#[test]
fn files_under_a_rotated_keyring_open() {
    let keyring = Keyring::load(sample("sample.keys")).unwrap();
    let ids: Vec<_> = keyring
        .keys()
        .iter()
        .map(|key| key.id().to_string())
        .collect();
    assert_eq!(ids, ["0e8db955", "10706424"]);
    let decryptor = Decryptor::new().keyring(&keyring);
    for (name, mode, permutation) in [
        ("och-simpira.swr", Mode::Och, Permutation::Simpira),
        ("och-sparkle.swr", Mode::Och, Permutation::Sparkle),
        ("civ-simpira.swr", Mode::Civ, Permutation::Simpira),
        ("civ-sparkle.swr", Mode::Civ, Permutation::Sparkle),
        ("padded.swr", Mode::Och, Permutation::Simpira),
        ("armored.txt", Mode::Och, Permutation::Simpira),
    ] {
        let info = inspect(File::open(sample(name)).unwrap()).unwrap();
        assert_eq!((info.mode(), info.permutation()), (mode, permutation));
        assert_opens(&decryptor, name);
    }
    assert_opens(&decryptor.context("samples/März"), "context.swr");
}

#[test]
fn a_file_under_a_passphrase_at_the_default_cost_opens() {
    assert_opens(
        &Decryptor::new().passphrase(&passphrase("sample café")),
        "passphrase.swr",
    );
}

#[test]
fn a_file_for_two_recipients_opens_for_each() {
    for name in ["x25519.identity", "post-quantum.identity"] {
        let identity = Identity::load(sample(name)).unwrap();
        assert_opens(&Decryptor::new().identity(&identity), "recipients.swr");
    }
}

/// A file in `tools/compat`.
pub fn frozen(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../../tools/compat")
        .join(name)
}

pub fn assert_frozen_opens(decryptor: &Decryptor, name: &str) {
    let file = File::open(frozen("samples").join(name)).unwrap();
    assert_eq!(open(decryptor, file).unwrap(), b"frozen sample\n", "{name}");
}

pub fn assert_frozen_keyring_unlocks(decryptor: &Decryptor) {
    let keyring = Keyring::load_locked(frozen("samples/locked.keys"), decryptor).unwrap();
    assert_eq!(
        format!("{:?}", crate::keyring_files::ids(&keyring)),
        "[f4716512, 473fbaa9]"
    );
    assert_frozen_opens(&Decryptor::new().keyring(&keyring), "under-locked-keys.swr");
}

#[test]
fn a_locked_keyring_an_external_slot_and_age_files_open() {
    let by_passphrase = Decryptor::new().passphrase(&passphrase("sample café"));
    let by_identity =
        Decryptor::new().identity(&Identity::load(frozen("0.1.0/samples/keys/x25519")).unwrap());
    let by_service = Decryptor::new().external(&Service::default().key("kms://sample"));
    for decryptor in [&by_passphrase, &by_identity, &by_service] {
        assert_frozen_keyring_unlocks(decryptor);
    }
    assert_frozen_opens(&by_passphrase, "passphrase.age");
    assert_frozen_opens(&by_identity, "recipient.age");
    assert_frozen_opens(&by_service.context("samples/März"), "external.swr");
}
