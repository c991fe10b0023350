//! Whole files, above all their headers and slots, through both readers.

#![no_main]

use std::io::{Cursor, Read};
use std::sync::LazyLock;

use sealwright::file::{Decryptor, inspect};
use sealwright::{ErrorKind, Identity, Keyring, Passphrase};

macro_rules! sample {
    ($name:literal) => {
        include_bytes!(concat!(
            "../../crates/sealwright/tests/files/samples/",
            $name
        ))
    };
}

static DECRYPTOR: LazyLock<Decryptor> = LazyLock::new(|| {
    Decryptor::new()
        .keyring(&Keyring::parse(sample!("sample.keys")).unwrap())
        .identity(&Identity::parse(sample!("x25519.identity")).unwrap())
        .passphrase(&Passphrase::new("x").unwrap())
        .max_passphrase_memory(64 << 10)
});

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let mut data = Vec::new();
    let opened = DECRYPTOR.decrypt(file, &mut data);
    match &opened {
        Ok(_) => assert_eq!(data, sample!("plain.txt")),
        Err(error) => assert_eq!(error.kind(), ErrorKind::Rejected, "{error}"),
    }
    let Ok(info) = inspect(file) else {
        return assert!(opened.is_err());
    };
    if let Ok(ranges) = info.ciphertext_ranges(1..u64::MAX, file.len() as u64) {
        assert_eq!(ranges.last().unwrap().end, file.len() as u64);
    }
    if !info.is_armored() {
        let sought = (DECRYPTOR.seekable(Cursor::new(file)))
            .and_then(|mut reader| Ok(reader.read_to_end(&mut Vec::new())?));
        assert_eq!(sought.ok(), opened.ok().map(|_| data.len()));
    }
});
