//! The rows for Flex.

use std::hint::black_box;

use sealwright_core::Backend;
use sealwright_core::flex::{Config, Flex, Message, Permutation};

use crate::measure::{Contender, Pool, one_by_one};
use crate::peers::{self, AD, KEY, by_aws_lc, by_ring};
use crate::row::{Row, against};

const NONCE: [u8; 32] = [0x4e; 32];
const LONG: usize = 16 * 1024;

pub const ROWS: &[Row] = &[
    Row::new("och-16k", 1.5, |b| {
        against(flex(b, Config::OCH, LONG), peers::gcm(LONG))
    }),
    Row::new("och-1k", 1.5, |b| {
        against(flex(b, Config::OCH, 1024), peers::ctx(1024))
    }),
    Row::new("och-64", 1.5, |b| {
        against(flex(b, Config::OCH, 64), peers::ctx(64))
    }),
    Row::new("civ-16k", 0.85, |b| {
        against(
            flex(b, Config::CIV, LONG),
            [by_aws_lc::aead(&aws_lc_rs::aead::AES_256_GCM_SIV, LONG)],
        )
    }),
    Row::new("civ-siv", 2.5, |b| {
        against(flex(b, Config::CIV, LONG), [peers::aes_256_siv(LONG)])
    }),
    Row::new("robust-4k", 0.28, |b| {
        against(
            flex(b, Config::robust_unauthenticated(), 4096),
            [flex(b, Config::OCH, LONG)],
        )
    }),
    Row::new("batch-64", 1.2, |b| {
        against(Batch::of(b, 64), peers::gcm(64))
    }),
    Row::new("sparkle-16k", 0.45, |b| {
        let ours = flex(b, Config::OCH.with_permutation(Permutation::Sparkle), LONG);
        against(ours, [by_ring::aead(&ring::aead::CHACHA20_POLY1305, LONG)])
    }),
    // Alone, since `OPENSSL_ia32cap` can hold this peer to AES-NI, and nothing holds `ring` to it.
    Row::untargeted("och-aws-lc", |b| {
        against(
            flex(b, Config::OCH, LONG),
            [by_aws_lc::aead(&aws_lc_rs::aead::AES_256_GCM, LONG)],
        )
    }),
    Row::untargeted("och-aegis", |b| {
        against(flex(b, Config::OCH, LONG), [peers::aegis_256(LONG)])
    }),
];

fn subkey(backend: Backend, config: Config) -> Flex {
    Flex::with_backend(backend, config, &KEY[..32], b"").unwrap()
}

fn flex(backend: Backend, config: Config, len: usize) -> Box<dyn Contender> {
    let (sealing, opening) = (subkey(backend, config), subkey(backend, config));
    one_by_one(
        len,
        config.overhead(),
        move |buffer| {
            sealing
                .seal_in_place(black_box(&NONCE), black_box(&AD), buffer)
                .unwrap()
        },
        move |buffer| {
            _ = opening
                .open_in_place(black_box(&NONCE), black_box(&AD), buffer)
                .unwrap()
        },
    )
}

/// A whole pool of CIV messages in one call. Listing them and reading the results is timed too.
struct Batch(Flex, Pool);

impl Batch {
    fn of(backend: Backend, len: usize) -> Box<dyn Contender> {
        Box::new(Self(
            subkey(backend, Config::CIV),
            Pool::new(len, Config::CIV.overhead()),
        ))
    }

    fn run(&mut self, operation: fn(&Flex, &mut [Message])) {
        let mut messages: Vec<_> = self
            .1
            .buffers()
            .map(|buffer| Message::new(&NONCE, &AD, buffer))
            .collect();
        operation(&self.0, &mut messages);
        assert!(messages.iter().all(|message| message.result().is_ok()));
    }
}

impl Contender for Batch {
    fn seal(&mut self) {
        self.run(Flex::seal_batch);
    }

    fn open(&mut self) {
        self.run(Flex::open_batch);
    }

    fn bytes(&self) -> usize {
        self.1.bytes()
    }
}
