//! The rows for COPE and COPA.

use std::hint::black_box;
use std::num::NonZeroUsize;

use aws_lc_rs::cipher::{
    AES_128, DecryptingKey, DecryptionContext, EncryptingKey, EncryptionContext, UnboundCipherKey,
};
use sealwright_core::Backend;
use sealwright_core::copa::Copa;
use sealwright_core::copa::hazmat::Cope;

use crate::measure::{Contender, one_by_one};
use crate::peers::AD;
use crate::row::{Row, against};

const KEY: [u8; 16] = [0x42; 16];
const NONCE: [u8; 16] = [0x4e; 16];
const LEN: usize = 8 * 1024;
const HUGE: usize = 16 << 20;

pub const ROWS: &[Row] = &[
    Row::new("cope-8k", 0.485, |b| against(cope(b), [ctr()])),
    Row::new("copa-8k", 0.443, |b| against(copa(b), [ctr()])),
    Row::new("copa-2-cores", 1.5, |b| {
        against(on_threads(b, 2), [on_threads(b, 1)])
    }),
];

fn cope(backend: Backend) -> Box<dyn Contender> {
    let key = || Cope::with_backend(backend, &KEY);
    let (encrypting, decrypting) = (key(), key());
    one_by_one(
        LEN,
        0,
        move |buffer| encrypting.encrypt(buffer).unwrap(),
        move |buffer| decrypting.decrypt(buffer).unwrap(),
    )
}

fn copa(backend: Backend) -> Box<dyn Contender> {
    let key = || Copa::with_backend(backend, &KEY);
    let (sealing, opening) = (key(), key());
    one_by_one(
        LEN,
        Copa::sealed_len(LEN) - LEN,
        move |buffer| {
            let sealed = sealing.seal_in_place(black_box(&NONCE), black_box(&AD), buffer, LEN);
            sealed.unwrap();
        },
        move |buffer| {
            let opened = opening.open_in_place(black_box(&NONCE), black_box(&AD), buffer);
            opened.unwrap();
        },
    )
}

/// One message of 16 MiB. Only encryption is shared among threads, so both columns time that.
struct OnThreads(Copa, NonZeroUsize, Vec<u8>);

fn on_threads(backend: Backend, threads: usize) -> Box<dyn Contender> {
    Box::new(OnThreads(
        Copa::with_backend(backend, &KEY),
        threads.try_into().unwrap(),
        vec![1; Copa::sealed_len(HUGE)],
    ))
}

impl Contender for OnThreads {
    fn seal(&mut self) {
        let Self(copa, threads, buffer) = self;
        let sealed = copa.seal_in_parallel(&NONCE, &AD, black_box(buffer), HUGE, *threads);
        sealed.unwrap();
    }

    fn open(&mut self) {
        self.seal();
    }

    fn bytes(&self) -> usize {
        HUGE
    }
}

/// AES-128-CTR of `aws-lc-rs`.
fn ctr() -> Box<dyn Contender> {
    let key = || UnboundCipherKey::new(&AES_128, &KEY).unwrap();
    let encrypting = EncryptingKey::ctr(key()).unwrap();
    let decrypting = DecryptingKey::ctr(key()).unwrap();
    one_by_one(
        LEN,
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
