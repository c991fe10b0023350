//! RIV against its reference, and what it promises about forgeries.

mod hazmat;
#[path = "../common/sample.rs"]
mod sample;

use proptest::prelude::*;
use sealwright_core::riv::BlockSize::{self, B256, B1024};
use sealwright_core::riv::{Riv, Riv2, TAG_LEN};
use sealwright_core::{Backend, Error};

use crate::sample::{KEY, NONCE, bytes, flipped, is_zero, seeded, up_to};

const BLOCKS: [(BlockSize, usize); 2] = [(B256, 256), (B1024, 1024)];

macro_rules! for_both_forms {
    ($module:ident, $type:ident, $passes:literal) => {
        mod $module {
            use super::*;

            fn seal(key: &$type, ad: &[u8], message: &[u8]) -> Vec<u8> {
                let mut buffer = [message, &[0xee; TAG_LEN]].concat();
                key.seal_in_place(&NONCE, ad, &mut buffer).unwrap();
                buffer
            }

            fn assert_rejected(key: &$type, nonce: &[u8], ad: &[u8], mut sealed: Vec<u8>) {
                let (nonce, mut out) = (nonce.try_into().unwrap(), vec![0; sealed.len()]);
                assert_eq!(key.open(nonce, ad, &sealed, &mut out), Err(Error::Rejected));
                assert_eq!(
                    key.open_in_place(nonce, ad, &mut sealed),
                    Err(Error::Rejected)
                );
                assert!(is_zero(&out) && is_zero(&sealed));
            }

            fn compare(key: &[u8; 16], ad: &[u8], message: &[u8]) {
                for (block, b) in BLOCKS {
                    let expected =
                        reference::riv::Riv::new(key, b, $passes).seal(&NONCE, ad, message);
                    for backend in Backend::available() {
                        let case = (backend, b, ad.len(), message.len());
                        let key = $type::with_backend(backend, block, key);
                        let mut sealed = seal(&key, ad, message);
                        assert!(sealed == expected, "{case:?}");
                        let opened = key.open_in_place(&NONCE, ad, &mut sealed);
                        assert!(opened.unwrap() == message, "{case:?}");
                    }
                }
            }

            proptest! {
                #![proptest_config(seeded(24))]

                #[test]
                fn matches_the_reference(key: [u8; 16], ad in up_to(1200), message in up_to(5000)) {
                    compare(&key, &ad, &message);
                }
            }

            #[test]
            fn matches_the_reference_around_each_boundary() {
                // The encoding adds 32 bytes, and 224 of associated data put the message 16 bytes
                // before the end of a row. Past 4 KiB the counter has a second byte.
                for edge in [1usize, 16, 224, 240, 256, 496, 992, 1008, 2016, 4096, 4352] {
                    for (ad, len) in [
                        (0, edge - 1),
                        (0, edge),
                        (0, edge + 1),
                        (224, edge),
                        (edge, 0),
                    ] {
                        compare(&KEY, &bytes(ad), &bytes(len));
                    }
                }
            }

            #[test]
            fn every_byte_of_four_blocks_and_every_tag_bit_counts() {
                for (block, b) in BLOCKS {
                    let message = bytes(3 * b + 200);
                    for backend in Backend::available() {
                        let key = $type::with_backend(backend, block, &KEY);
                        let sealed = seal(&key, b"ad", &message);
                        let tag = &sealed[message.len()..];
                        for bit in (0..message.len()).map(|i| 8 * i + i % 8) {
                            assert!(!seal(&key, b"ad", &flipped(&message, bit)).ends_with(tag));
                            let mut forged = flipped(&sealed, bit);
                            assert!(key.open_in_place(&NONCE, b"ad", &mut forged).is_err());
                        }
                        for bit in 8 * message.len()..8 * sealed.len() {
                            assert_rejected(&key, &NONCE, b"ad", flipped(&sealed, bit));
                        }
                    }
                }
            }

            #[test]
            fn the_context_and_the_length_count() {
                let (key, ad) = ($type::new(&KEY), bytes(40));
                // With no message, only the comparison of the tag can notice a change to it.
                for sealed in [seal(&key, &ad, b""), seal(&key, &ad, &bytes(50))] {
                    for bit in 0..128 {
                        assert_rejected(&key, &flipped(&NONCE, bit), &ad, sealed.clone());
                        assert_rejected(&key, &NONCE, &flipped(&ad, 2 * bit), sealed.clone());
                        assert_rejected(&key, &NONCE, &ad, flipped(&sealed, bit));
                    }
                    assert_rejected(&key, &NONCE, &[&ad[..], &[0]].concat(), sealed.clone());
                    for len in 0..sealed.len() {
                        assert_rejected(&key, &NONCE, &ad, sealed[..len].to_vec());
                    }
                }
            }

            #[test]
            fn short_buffers_are_refused_and_left_alone() {
                let (key, mut out) = ($type::new(&KEY), [7; 20]);
                let short = Error::BufferLength;
                assert_eq!(key.seal(&NONCE, b"", b"hello", &mut out), Err(short));
                assert_eq!(key.seal_in_place(&NONCE, b"", &mut out[..15]), Err(short));
                let sealed = seal(&key, b"", b"hello");
                assert_eq!(key.open(&NONCE, b"", &sealed, &mut out[..4]), Err(short));
                assert_eq!(out, [7; 20]);
                assert_eq!(key.open(&NONCE, b"", &sealed, &mut out), Ok(5));
                assert_eq!(&out[..6], b"hello\x07");
            }

            #[test]
            fn the_aead_traits_give_the_same_bytes() {
                use sealwright_core::aead::{Aead, KeyInit, Payload};

                let (key, nonce) = ($type::new_from_slice(&KEY).unwrap(), NONCE.into());
                let payload = |msg| Payload { msg, aad: b"ad" };
                let sealed = key.encrypt(&nonce, payload(b"hello")).unwrap();
                let forged = flipped(&sealed, 0);
                assert_eq!(sealed, seal(&$type::new(&KEY), b"ad", b"hello"));
                assert_eq!(key.decrypt(&nonce, payload(&sealed)).unwrap(), b"hello");
                assert!(key.decrypt(&nonce, payload(&forged)).is_err());
            }
        }
    };
}
for_both_forms!(three_passes, Riv, 3);
for_both_forms!(two_passes, Riv2, 2);

#[test]
fn gives_the_example_of_the_spec() {
    let count_from = |start: u8| std::array::from_fn(|i| start + i as u8);
    let (key, mut sealed) = (Riv::new(&count_from(0)), [0; 19]);
    let len = key.seal(&count_from(16), b"hdr", b"abc", &mut sealed);
    assert_eq!(len, Ok(19));
    assert_eq!(sealed[..3], [0x6d, 0x04, 0x35]);
    assert_eq!(
        sealed[3..],
        0xf78e7849a7615cf84d88f12ae81d3b08_u128.to_be_bytes()
    );
    assert_eq!(format!("{key:?}"), "Riv { block_size: B1024, .. }");
}
