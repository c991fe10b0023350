//! Files that version 0.1 wrote. They must open for good, so they are never made again.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use sealwright::file::{Decryptor, inspect};
use sealwright::flex::{Mode, Permutation};
use sealwright::{Identity, Keyring};

use crate::common::*;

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
