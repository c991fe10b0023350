//! Any bytes as a record: no panic, the batch agrees with the single call, and nothing opens that
//! we did not seal.
#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use sealwright::record::Records;
use sealwright::{Key, Keyring};

static KINDS: LazyLock<[Records; 4]> = LazyLock::new(|| {
    let keyring = Keyring::new([1, 2].map(|seed| Key::from_bytes(&[seed; 32]))).unwrap();
    [
        Records::randomized(&keyring, "fuzz"),
        Records::deterministic(&keyring, "fuzz"),
        Records::compact(keyring.primary(), "fuzz", 16).unwrap(),
        Records::compact_unauthenticated(keyring.primary(), "fuzz"),
    ]
});

fuzz_target!(|data: &[u8]| {
    let rows = || data.split(|&byte| byte == 0xff).map(|row| (&b""[..], row));
    for records in &*KINDS {
        let opened = records.open_batch(rows());
        for ((ad, record), result) in rows().zip(opened.iter()) {
            assert_eq!(result.is_ok(), records.overhead() == 0);
            assert_eq!(result.ok(), records.open(ad, record).ok().as_deref());
        }

        let sealed = records.seal_batch(rows()).unwrap();
        for ((ad, value), record) in rows().zip(sealed.iter()) {
            assert_eq!(records.open(ad, record.unwrap()).unwrap(), value);
        }
    }
});
