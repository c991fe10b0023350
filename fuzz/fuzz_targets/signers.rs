//! Lists of signers and signing keys: as text, and in the wire format that Base64 would hide.

#![no_main]

use std::io;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use reference::formats::ssh::wire;
use sealwright::file::Encryptor;
use sealwright::{Error, Signers, SigningKey};
use sealwright_fuzz::{PLAIN, assert_printable, decryptor, keyring};

/// Nothing is there, so a key that needs an agent never reaches the user's.
const NO_AGENT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/no-agent");

fn assert_unusable(error: Error) {
    assert!(matches!(error, Error::BadKey { .. }), "{error}");
    assert_printable(error);
}

fn sign(key: &SigningKey) {
    let mut file = Vec::new();
    let encryptor = Encryptor::new().key(keyring().primary()).chunk_size(4096);
    match encryptor.sign(key).threads(1).encrypt(PLAIN, &mut file) {
        Ok(_) => assert!(decryptor().decrypt(&file[..], io::sink()).is_ok()),
        Err(error) => assert_unusable(error),
    }
}

fn parse(text: &[u8]) {
    match Signers::parse(text) {
        Ok(signers) => signers.skipped().for_each(assert_unusable),
        Err(error) => assert_unusable(error),
    }
    match SigningKey::parse(text).map(|key| key.agent(NO_AGENT)) {
        Ok(key) if key.check().is_ok() => sign(&key),
        Ok(_) => {}
        Err(error) => assert_unusable(error),
    }
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (base64, label) = (STANDARD.encode(input), "OPENSSH PRIVATE KEY");
    parse(input);
    parse(format!("-----BEGIN {label}-----\n{base64}\n-----END {label}-----\n").as_bytes());
    if let Some(name) = wire::take_string(&mut &input[..]) {
        parse(&[name, b" ", base64.as_bytes()].concat());
    }
});
