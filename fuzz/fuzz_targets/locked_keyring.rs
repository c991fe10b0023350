//! Locked keyrings, against the reader of ordinary files.

#![no_main]

use std::sync::LazyLock;

use sealwright::file::{Decryptor, External, inspect};
use sealwright::flex::Mode;
use sealwright::{Error, ErrorKind, Keyring, KeyringFile};
use sealwright_fuzz::{Clear, assert_printable, decryptor, keyring};

static DECRYPTOR: LazyLock<Decryptor> = LazyLock::new(|| {
    let outside = External::new("kms", Clear).unwrap();
    decryptor().external(&outside).context("sealwright keyring")
});

/// What the format says that `contents` hold, if they are a locked keyring.
fn model(contents: &[u8]) -> Option<Keyring> {
    let (info, mut text) = (inspect(contents).ok()?, Vec::new());
    DECRYPTOR.decrypt(contents, &mut text).ok()?;
    let is_one_chunk = info.chunk_size() == 1 << 20 && text.len() < 1 << 20;
    let is_lock = info.is_armored() && info.mode() == Mode::Civ && !info.is_padded();
    Keyring::parse(text)
        .ok()
        .filter(|_| is_lock && is_one_chunk)
}

libfuzzer_sys::fuzz_target!(|contents: &[u8]| {
    let unlocked = Keyring::parse_locked(contents, &DECRYPTOR);
    assert_eq!(unlocked.as_ref().ok(), model(contents).as_ref());
    match &unlocked {
        Ok(keys) => assert_eq!(*keys, keyring()),
        Err(error) => {
            assert_ne!(error.kind(), ErrorKind::Io, "{error}");
            assert_printable(error);
        }
    }
    match (Keyring::parse(contents), KeyringFile::read(contents)) {
        (Ok(keys), Ok(file)) => assert!(unlocked.is_err() && *file.keyring().unwrap() == keys),
        (Err(Error::LockedKeyring(slots)), Ok(file)) => {
            assert!(file.is_locked() && file.keyring().is_err() && file.slots() == slots);
            assert_eq!(inspect(contents).unwrap().slots(), slots);
        }
        (Err(Error::BadKey { .. }), Err(Error::BadKey { .. })) => assert!(unlocked.is_err()),
        other => panic!("{other:?}"),
    }
});
