//! The bare cipher.

use proptest::prelude::*;
use reference::copa::Key;
use sealwright_core::copa::hazmat::Cope;
use sealwright_core::{Backend, Error};

use crate::sample::{KEY, bytes, seeded, up_to};
use crate::{boundaries, cuts, in_pieces};

/// The output, or the error if the data was left alone.
fn apply(
    data: &[u8],
    method: impl FnOnce(&mut [u8]) -> Result<(), Error>,
) -> Result<Vec<u8>, Error> {
    let mut copy = data.to_vec();
    method(&mut copy).inspect_err(|_| assert_eq!(copy, data))?;
    Ok(copy)
}

fn compare(key: &[u8; 16], data: &[u8], cuts: &[usize]) {
    let [encrypted, decrypted] =
        [false, true].map(|decrypt| Key::new(key).cope(data, decrypt).ok_or(Error::BufferLength));
    let if_whole = |result: &Result<Vec<u8>, Error>| match data.len() % 16 {
        0 => result.clone(),
        _ => Err(Error::BufferLength),
    };
    for backend in Backend::available() {
        let cope = Cope::with_backend(backend, key);
        assert_eq!(apply(data, |data| cope.encrypt(data)), encrypted);
        assert_eq!(apply(data, |data| cope.decrypt(data)), decrypted);
        assert_eq!(in_pieces(cope.encryptor(), data, cuts), encrypted);
        assert_eq!(
            apply(data, |data| cope.encrypt_blocks(data)),
            if_whole(&encrypted)
        );
        assert_eq!(
            apply(data, |data| cope.decrypt_blocks(data)),
            if_whole(&decrypted)
        );
    }
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn matches_the_reference_however_it_is_cut(
        key in any::<[u8; 16]>(), data in up_to(7000), cuts in cuts(),
    ) {
        compare(&key, &data, &cuts);
    }
}

#[test]
fn matches_the_reference_around_each_boundary() {
    for len in boundaries() {
        compare(&KEY, &bytes(len), &[1; 50]);
    }
}

#[cfg(feature = "parallel")]
#[test]
fn threads_give_the_same_bytes() {
    let cope = Cope::new(&KEY);
    for (len, threads) in crate::threaded_cases() {
        let message = bytes(len);
        let shared = apply(&message, |data| cope.encrypt_in_parallel(data, threads));
        assert!(shared.unwrap() == apply(&message, |data| cope.encrypt(data)).unwrap());
    }
}
