//! The rows for RIV.

use std::hint::black_box;

use aws_lc_rs::aead::AES_128_GCM_SIV;
use sealwright_core::riv::{BlockSize, Riv, Riv2, TAG_LEN};

use crate::measure::one_by_one;
use crate::peers::{AD, by_aws_lc};
use crate::row::{Row, against};

const NONCE: [u8; 16] = [0x4e; 16];
const LEN: usize = 16 * 1024;

macro_rules! row {
    ($id:literal, $target:literal, $type:ident) => {
        Row::new($id, $target, |backend| {
            let key = || $type::with_backend(backend, BlockSize::B1024, &[0x42; 16]);
            let (sealing, opening) = (key(), key());
            let ours = one_by_one(
                LEN,
                TAG_LEN,
                move |buffer| {
                    let sealed = sealing.seal_in_place(black_box(&NONCE), black_box(&AD), buffer);
                    sealed.unwrap();
                },
                move |buffer| {
                    let opened = opening.open_in_place(black_box(&NONCE), black_box(&AD), buffer);
                    opened.unwrap();
                },
            );
            against(ours, [by_aws_lc::aead(&AES_128_GCM_SIV, LEN)])
        })
    };
}

pub const ROWS: &[Row] = &[row!("riv-16k", 1.0, Riv), row!("riv2-16k", 1.4, Riv2)];
