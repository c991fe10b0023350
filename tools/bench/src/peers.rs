//! The AEADs that people use now.

use std::hint::black_box;

use aes_siv::KeyInit;

use crate::measure::{Contender, one_by_one};

pub const KEY: [u8; 64] = [0x42; 64];
pub const AD: [u8; 16] = [0xad; 16];
const NONCE: [u8; 12] = [0x4e; 12];

/// The same peers from `ring` and from `aws-lc-rs`, whose interfaces agree.
macro_rules! library {
    ($module:ident, $library:ident) => {
        pub mod $module {
            use std::hint::black_box;

            use $library::aead::{Aad, Algorithm, LessSafeKey, Nonce, UnboundKey};
            use $library::hmac;

            use super::{AD, KEY, NONCE};
            use crate::measure::{Contender, one_by_one};

            fn key(algorithm: &'static Algorithm) -> LessSafeKey {
                LessSafeKey::new(UnboundKey::new(algorithm, &KEY[..algorithm.key_len()]).unwrap())
            }

            fn seal(key: &LessSafeKey, buffer: &mut [u8]) {
                let (message, tag) = buffer.split_last_chunk_mut::<16>().unwrap();
                let nonce = Nonce::assume_unique_for_key(NONCE);
                let computed =
                    key.seal_in_place_separate_tag(nonce, Aad::from(black_box(&AD)), message);
                tag.copy_from_slice(computed.unwrap().as_ref());
            }

            fn open(key: &LessSafeKey, buffer: &mut [u8]) {
                let nonce = Nonce::assume_unique_for_key(NONCE);
                key.open_in_place(nonce, Aad::from(black_box(&AD)), buffer)
                    .unwrap();
            }

            pub fn aead(algorithm: &'static Algorithm, len: usize) -> Box<dyn Contender> {
                let (sealing, opening) = (key(algorithm), key(algorithm));
                one_by_one(
                    len,
                    16,
                    move |buffer| seal(&sealing, buffer),
                    move |buffer| open(&opening, buffer),
                )
            }

            /// CTX: AES-256-GCM, then HMAC-SHA256 of the nonce, the data and GCM's tag.
            ///
            /// Real CTX drops GCM's tag and computes it again to open, which these libraries do
            /// not offer. So the tag is kept, and the work is the same.
            pub fn ctx(len: usize) -> Box<dyn Contender> {
                let keys = || {
                    (
                        key(&$library::aead::AES_256_GCM),
                        hmac::Key::new(hmac::HMAC_SHA256, &KEY[..32]),
                    )
                };
                let commit = move |key: &hmac::Key, sealed: &[u8]| {
                    let mut input = [0; 44];
                    input[..12].copy_from_slice(&NONCE);
                    input[12..28].copy_from_slice(&AD);
                    input[28..].copy_from_slice(&sealed[len..]);
                    hmac::sign(key, &input)
                };
                let (sealing, opening) = (keys(), keys());
                one_by_one(
                    len,
                    16 + 32,
                    move |buffer| {
                        let (sealed, commitment) = buffer.split_at_mut(len + 16);
                        seal(&sealing.0, sealed);
                        commitment.copy_from_slice(commit(&sealing.1, sealed).as_ref());
                    },
                    move |buffer| {
                        let (sealed, commitment) = buffer.split_at_mut(len + 16);
                        assert_eq!(commit(&opening.1, sealed).as_ref(), commitment);
                        open(&opening.0, sealed);
                    },
                )
            }
        }
    };
}
library!(by_ring, ring);
library!(by_aws_lc, aws_lc_rs);

/// Both libraries' AES-256-GCM.
pub fn gcm(len: usize) -> [Box<dyn Contender>; 2] {
    [
        by_ring::aead(&ring::aead::AES_256_GCM, len),
        by_aws_lc::aead(&aws_lc_rs::aead::AES_256_GCM, len),
    ]
}

/// Both libraries' CTX.
pub fn ctx(len: usize) -> [Box<dyn Contender>; 2] {
    [by_ring::ctx(len), by_aws_lc::ctx(len)]
}

pub fn aes_256_siv(len: usize) -> Box<dyn Contender> {
    let key = || aes_siv::siv::Aes256Siv::new(&KEY.into());
    let (mut sealing, mut opening) = (key(), key());
    let headers = || black_box([&AD[..], &NONCE]);
    one_by_one(
        len,
        16,
        move |buffer| {
            let (message, tag) = buffer.split_at_mut(len);
            tag.copy_from_slice(
                &sealing
                    .encrypt_inout_detached(headers(), message.into())
                    .unwrap(),
            );
        },
        move |buffer| {
            let (message, tag) = buffer.split_last_chunk_mut::<16>().unwrap();
            opening
                .decrypt_inout_detached(headers(), message.into(), &(*tag).into())
                .unwrap();
        },
    )
}

pub fn aegis_256(len: usize) -> Box<dyn Contender> {
    let cipher =
        || aegis::aegis256::Aegis256::<32>::new(black_box(&[0x42; 32]), black_box(&[0x4e; 32]));
    one_by_one(
        len,
        32,
        move |buffer| {
            let (message, tag) = buffer.split_last_chunk_mut().unwrap();
            *tag = cipher().encrypt_in_place(message, &AD);
        },
        move |buffer| {
            let (message, tag) = buffer.split_last_chunk_mut().unwrap();
            cipher().decrypt_in_place(message, tag, &AD).unwrap();
        },
    )
}
