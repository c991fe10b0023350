//! The three forms of COPA.

use proptest::prelude::*;
use reference::copa::{Key, Version};
use sealwright_core::copa::Copa;
use sealwright_core::copa::hazmat::{CopaPaper, CopaV1};
use sealwright_core::{Backend, Error};

use crate::sample::{KEY, NONCE, bytes, flipped, is_zero, seeded, up_to};
use crate::{boundaries, cuts, in_pieces};

macro_rules! for_each_form {
    ($module:ident, $type:ident, $version:expr $(, $nonce:expr)?) => {
        mod $module {
            use super::*;

            fn seal(key: &$type, ad: &[u8], message: &[u8]) -> Vec<u8> {
                let mut out = vec![0xee; $type::sealed_len(message.len()) + 3];
                let len = key.seal($(&$nonce,)? ad, message, &mut out).unwrap();
                assert_eq!(out.split_off(len), [0xee; 3]);
                out
            }

            fn assert_rejected(key: &$type, ad: &[u8], mut sealed: Vec<u8>) {
                let mut out = vec![0; sealed.len()];
                assert_eq!(key.open($(&$nonce,)? ad, &sealed, &mut out), Err(Error::Rejected));
                assert_eq!(key.open_in_place($(&$nonce,)? ad, &mut sealed), Err(Error::Rejected));
                assert!(is_zero(&out) && is_zero(&sealed));
            }

            fn compare(key: &[u8; 16], ad: &[u8], message: &[u8], cuts: &[usize]) {
                let nonce: &[[u8; 16]] = &[$($nonce)?];
                let expected = Key::new(key).seal($version, nonce.as_flattened(), ad, message);
                for backend in Backend::available() {
                    let case = (backend, ad.len(), message.len());
                    let key = $type::with_backend(backend, key);
                    assert!(seal(&key, ad, message) == expected, "{case:?}");
                    let pieces = in_pieces(key.sealer($(&$nonce,)? ad), message, cuts);
                    assert!(pieces.unwrap() == expected, "{case:?}");
                    let mut out = vec![0; message.len()];
                    let len = key.open($(&$nonce,)? ad, &expected, &mut out);
                    assert!(len == Ok(out.len()) && out == message, "{case:?}");
                }
            }

            proptest! {
                #![proptest_config(seeded(32))]

                #[test]
                fn matches_the_reference_however_it_is_cut(
                    key in any::<[u8; 16]>(), ad in up_to(600), message in up_to(7000), cuts in cuts(),
                ) {
                    compare(&key, &ad, &message, &cuts);
                }
            }

            #[test]
            fn matches_the_reference_around_each_boundary() {
                for len in boundaries() {
                    compare(&KEY, b"", &bytes(len), &[1; 50]);
                    compare(&KEY, &bytes(len), b"message", &[]);
                }
            }

            #[test]
            fn any_change_is_rejected_and_leaves_no_plaintext() {
                let (key, ad) = ($type::new(&KEY), bytes(33));
                for len in [0, 1, 15, 16, 17, 32, 47, 300] {
                    let sealed = seal(&key, &ad, &bytes(len));
                    for bit in 0..8 * sealed.len() {
                        assert_rejected(&key, &ad, flipped(&sealed, bit));
                        assert_rejected(&key, &ad, sealed[..bit / 8].to_vec());
                        assert_rejected(&key, &flipped(&ad, bit % (8 * 33)), sealed.clone());
                    }
                    assert_rejected(&key, &ad, [&sealed[..], &[0]].concat());
                }
            }

            #[test]
            fn opening_in_place_leaves_nothing_but_the_message() {
                let key = $type::new(&KEY);
                for len in 0..50 {
                    let mut buffer = seal(&key, b"", &bytes(len));
                    let opened = key.open_in_place($(&$nonce,)? b"", &mut buffer);
                    assert_eq!(opened.unwrap(), bytes(len));
                    assert!(is_zero(&buffer[len..]), "{len}");
                }
            }

            #[test]
            fn short_buffers_are_refused_and_get_no_plaintext() {
                let (key, message, short) = ($type::new(&KEY), bytes(40), Err(Error::BufferLength));
                let mut out = vec![0; $type::sealed_len(40) - 1];
                assert_eq!(key.seal($(&$nonce,)? b"", &message, &mut out), short);
                for len in [40, usize::MAX] {
                    assert_eq!(key.seal_in_place($(&$nonce,)? b"", &mut out, len), short);
                }
                let sealed = seal(&key, b"", &message);
                for room in [0, 31, 32, 39] {
                    assert_eq!(key.open($(&$nonce,)? b"", &sealed, &mut out[..room]), short);
                }
                assert!(is_zero(&out));
            }

            #[cfg(feature = "parallel")]
            #[test]
            fn threads_give_the_same_bytes() {
                for (len, threads) in crate::threaded_cases() {
                    let input = bytes($type::sealed_len(len));
                    let expected = seal(&$type::new(&KEY), b"ad", &input[..len]);
                    for backend in Backend::available() {
                        let (key, mut buffer) = ($type::with_backend(backend, &KEY), input.clone());
                        let sealed = key.seal_in_parallel($(&$nonce,)? b"ad", &mut buffer, len, threads);
                        assert!(sealed == Ok(buffer.len()) && buffer == expected, "{backend:?} {len}");
                    }
                }
            }
        }
    };
}
for_each_form!(v2, Copa, Version::V2, NONCE);
for_each_form!(v1, CopaV1, Version::V1, NONCE);
for_each_form!(paper, CopaPaper, Version::V1);

/// Under XLS, v1 has the tag that the whole blocks would have as a message of their own.
#[test]
fn what_v1_leaves_behind_a_message_forges_nothing() {
    let (key, mut buffer) = (CopaV1::new(&KEY), bytes(37 + 16));
    key.seal_in_place(&NONCE, b"", &mut buffer, 37).unwrap();
    let mut forged = buffer[..32].to_vec();
    key.open_in_place(&NONCE, b"", &mut buffer).unwrap();
    forged.extend(&buffer[37..]);
    let opened = key.open_in_place(&NONCE, b"", &mut forged);
    assert_eq!(opened, Err(Error::Rejected));
}

#[test]
fn v2_gives_back_messages_that_end_like_its_padding() {
    let key = Copa::new(&KEY);
    for len in 0..34 {
        for byte in [0, 0x80] {
            let mut buffer = vec![byte; Copa::sealed_len(len)];
            key.seal_in_place(&NONCE, b"", &mut buffer, len).unwrap();
            let opened = key.open_in_place(&NONCE, b"", &mut buffer);
            assert_eq!(opened.unwrap(), vec![byte; len]);
        }
    }
}

#[test]
fn a_repeated_nonce_shows_the_common_prefix_and_no_more() {
    let (key, message) = (Copa::new(&KEY), bytes(160));
    let seal = |nonce, message: &[u8]| in_pieces(key.sealer(nonce, b""), message, &[]).unwrap();
    let first = seal(&NONCE, &message);
    let equal_blocks = |other: Vec<u8>| -> Vec<_> {
        let pairs = first.chunks_exact(16).zip(other.chunks_exact(16));
        (0..)
            .zip(pairs)
            .filter_map(|(i, (a, b))| (a == b).then_some(i))
            .collect()
    };
    assert_eq!(
        equal_blocks(seal(&NONCE, &flipped(&message, 3 * 128))),
        [0, 1, 2]
    );
    assert!(equal_blocks(seal(&[0; 16], &message)).is_empty());
    assert_eq!(format!("{key:?}"), "Copa { .. }");
}
