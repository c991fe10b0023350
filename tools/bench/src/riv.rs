//! RIV's contenders.

use std::hint::black_box;

use sealwright_core::riv::{BlockSize, Riv, Riv2, TAG_LEN};

use crate::measure::{Contender, key_setup, one_by_one};
use crate::shape::Shape;

const KEY: [u8; 16] = [0x42; 16];
const NONCE: [u8; 16] = [0x4e; 16];

pub fn key(shape: Shape, block: BlockSize) -> Box<dyn Contender> {
    key_setup(shape, move || Riv::with_block_size(block, black_box(&KEY)))
}

macro_rules! contender {
    ($name:ident, $type:ident) => {
        pub fn $name(shape: Shape, block: BlockSize) -> Box<dyn Contender> {
            let key = || $type::with_backend(shape.backend, block, &KEY);
            let (sealing, opening) = (key(), key());
            one_by_one(
                shape,
                TAG_LEN,
                move |buffer| {
                    let sealed = sealing.seal_in_place(black_box(&NONCE), shape.ad, buffer);
                    sealed.unwrap();
                },
                move |buffer| {
                    let opened = opening.open_in_place(black_box(&NONCE), shape.ad, buffer);
                    opened.unwrap();
                },
            )
        }
    };
}
contender!(three_passes, Riv);
contender!(two_passes, Riv2);
