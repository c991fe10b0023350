//! The wire format of SSH keys, which Base64 would hide from the fuzzer in `key_files`.

#![no_main]

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use sealwright::{Error, Identity, Recipient};

libfuzzer_sys::fuzz_target!(|wire: &[u8]| {
    let base64 = STANDARD.encode(wire);
    let public = ["ssh-rsa", "ssh-ed25519"]
        .map(|kind| format!("{kind} {base64}").parse::<Recipient>().err());
    let private = ["OPENSSH", "RSA"].map(|kind| {
        let pem = format!(
            "-----BEGIN {kind} PRIVATE KEY-----\n{base64}\n-----END {kind} PRIVATE KEY-----\n"
        );
        Identity::parse_deferred(pem, || unreachable!("no file is opened")).err()
    });
    for error in public.into_iter().chain(private).flatten() {
        assert!(matches!(error, Error::BadKey { .. }), "{error}");
    }
});
