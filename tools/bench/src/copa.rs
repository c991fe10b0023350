//! The contenders of COPE and COPA, and the counter mode that their paper compares them with.

use std::hint::black_box;
use std::num::NonZeroUsize;

use aws_lc_rs::cipher::{
    AES_128, DecryptingKey, DecryptionContext, EncryptingKey, EncryptionContext, UnboundCipherKey,
};
use sealwright_core::copa::Copa;
use sealwright_core::copa::hazmat::{CopaPaper, Cope};

use crate::measure::{Contender, key_setup, one_by_one};
use crate::shape::Shape;

const KEY: [u8; 16] = [0x42; 16];
const NONCE: [u8; 16] = [0x4e; 16];

pub fn key(shape: Shape) -> Box<dyn Contender> {
    key_setup(shape, || Copa::new(black_box(&KEY)))
}

pub fn cope(shape: Shape) -> Box<dyn Contender> {
    let key = || Cope::with_backend(shape.backend, &KEY);
    let (encrypting, decrypting) = (key(), key());
    one_by_one(
        shape,
        0,
        move |buffer| encrypting.encrypt(buffer).unwrap(),
        move |buffer| decrypting.decrypt(buffer).unwrap(),
    )
}

pub fn copa(shape: Shape) -> Box<dyn Contender> {
    let key = || Copa::with_backend(shape.backend, &KEY);
    let (sealing, opening) = (key(), key());
    one_by_one(
        shape,
        Copa::sealed_len(shape.len) - shape.len,
        move |buffer| {
            let sealed = sealing.seal_in_place(black_box(&NONCE), shape.ad, buffer, shape.len);
            sealed.unwrap();
        },
        move |buffer| {
            let opened = opening.open_in_place(black_box(&NONCE), shape.ad, buffer);
            opened.unwrap();
        },
    )
}

/// COPA as its paper has it, with no nonce.
pub fn paper(shape: Shape) -> Box<dyn Contender> {
    let key = || CopaPaper::with_backend(shape.backend, &KEY);
    let (sealing, opening) = (key(), key());
    one_by_one(
        shape,
        CopaPaper::sealed_len(shape.len) - shape.len,
        move |buffer| _ = sealing.seal_in_place(shape.ad, buffer, shape.len).unwrap(),
        move |buffer| _ = opening.open_in_place(shape.ad, buffer).unwrap(),
    )
}

/// One long message. Only encryption is shared among threads, so both directions time that.
struct OnThreads(Copa, NonZeroUsize, Vec<u8>, Shape);

pub fn on_threads(shape: Shape, threads: usize) -> Box<dyn Contender> {
    Box::new(OnThreads(
        Copa::with_backend(shape.backend, &KEY),
        threads.try_into().unwrap(),
        vec![1; Copa::sealed_len(shape.len)],
        shape,
    ))
}

impl Contender for OnThreads {
    fn seal(&mut self) {
        let Self(copa, threads, buffer, shape) = self;
        let sealed =
            copa.seal_in_parallel(&NONCE, shape.ad, black_box(buffer), shape.len, *threads);
        sealed.unwrap();
    }

    fn open(&mut self) {
        self.seal();
    }

    fn bytes(&self) -> usize {
        self.3.len
    }
}

/// AES-128-CTR of `aws-lc-rs`.
pub fn ctr(shape: Shape) -> Box<dyn Contender> {
    let key = || UnboundCipherKey::new(&AES_128, &KEY).unwrap();
    let encrypting = EncryptingKey::ctr(key()).unwrap();
    let decrypting = DecryptingKey::ctr(key()).unwrap();
    one_by_one(
        shape,
        0,
        move |buffer| {
            let context = EncryptionContext::Iv128(black_box(NONCE).into());
            encrypting.less_safe_encrypt(buffer, context).unwrap();
        },
        move |buffer| {
            let context = DecryptionContext::Iv128(black_box(NONCE).into());
            decrypting.decrypt(buffer, context).unwrap();
        },
    )
}
