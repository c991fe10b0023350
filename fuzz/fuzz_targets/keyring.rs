//! The keyring parser.

#![no_main]

use sealwright::{Error, Keyring};

libfuzzer_sys::fuzz_target!(|contents: &[u8]| {
    match Keyring::parse(contents) {
        Ok(keyring) => assert_eq!(Keyring::parse(keyring.to_text()).unwrap(), keyring),
        Err(error) => assert!(matches!(
            error,
            Error::BadKey { .. } | Error::LockedKeyring(_)
        )),
    }
});
