//! Who can read what we write. Wine keeps of an access list only what fits a Unix mode.

use std::fs;

use sealwright::file::{Decryptor, Encryptor};
use sealwright::{Keyring, KeyringFile, Lock};

use super::system::{access_list, set_access_list};
use super::*;
use crate::common::*;
use crate::keyring_files::stored;

/// Lets everyone read `path`, and what is made in it.
fn publish(path: &Path) {
    set_access_list(path, "D:(A;OICI;FA;;;WD)");
    assert!(!is_private(path));
}

/// Whether the list has one user, and nobody else but the system, which Wine adds.
fn is_private(path: &Path) -> bool {
    let list = access_list(path);
    let entries = list
        .split('(')
        .skip(1)
        .filter(|entry| !entry.ends_with(";SY)"));
    matches!(entries.collect::<Vec<_>>()[..], [one] if one.contains(";S-1-5-21-") || one.ends_with(";LA)"))
}

#[test]
fn a_new_file_is_private_whatever_its_directory_passes_on() {
    let directory = tempfile::tempdir().unwrap();
    publish(directory.path());
    let at = |name| directory.path().join(name);
    fs::write(at("plain"), "old").unwrap();
    assert!(!is_private(&at("plain")));

    Keyring::generate().unwrap().save_new(at("keys")).unwrap();
    overwriting(&at("plain")).commit().unwrap();
    for name in ["keys", "plain"] {
        assert!(is_private(&at(name)), "{}", access_list(&at(name)));
    }
}

#[test]
fn a_replacement_keeps_the_access_list() {
    let (directory, public) = stored("old");
    publish(&public);
    let private = directory.path().join("private");
    overwriting(&private).commit().unwrap();
    for path in [public, private] {
        let before = access_list(&path);
        replacing(&path).commit().unwrap();
        assert_eq!(access_list(&path), before);
    }
}

#[test]
fn a_keyring_that_is_unlocked_in_place_becomes_private() {
    let (_directory, path) = stored(key(1).to_text());
    publish(&path);
    let mut file = KeyringFile::open(&path).unwrap();
    file.set_lock(Lock::new(&cheaply(Encryptor::new(), "secret")).unwrap())
        .unwrap();
    assert!(!is_private(&path));

    let mut file = KeyringFile::open(&path).unwrap();
    file.unlock(&Decryptor::new().passphrase(&passphrase("secret")))
        .unwrap();
    file.remove_lock().unwrap();
    assert!(is_private(&path));
}
