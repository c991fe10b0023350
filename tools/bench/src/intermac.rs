//! InterMAC's contenders.

use std::hint::black_box;

use sealwright::channel::Cipher;
use sealwright::channel::hazmat::{Receiver, Sender};
use sealwright_core::intermac_padding::unpad;

use crate::measure::{Contender, Pool, key_setup, one_by_one};
use crate::peers::KEY;
use crate::shape::Shape;

/// Both ends of one direction.
fn ends(shape: Shape, cipher: Cipher) -> (Sender, Receiver) {
    let key = black_box(&KEY[..cipher.key_len()]);
    (
        Sender::new(cipher, key, shape.chunk_len).unwrap(),
        Receiver::new(cipher, key, shape.chunk_len, shape.len).unwrap(),
    )
}

pub fn key(shape: Shape, cipher: Cipher) -> Box<dyn Contender> {
    key_setup(shape, move || ends(shape, cipher))
}

/// Only the scan for padding, which a receiver makes of every chunk of a message.
pub fn scan(shape: Shape) -> Box<dyn Contender> {
    let all_chunks = move |buffer: &mut [u8]| {
        for chunk in buffer.chunks_exact(shape.chunk_len) {
            black_box(unpad(shape.backend, chunk, black_box(0)));
        }
    };
    let padding = shape.len.next_multiple_of(shape.chunk_len) - shape.len;
    one_by_one(shape, padding, all_chunks, all_chunks)
}

/// Seals one message into each buffer of a pool, and opens them into the receiver's own.
struct InterMac {
    sender: Sender,
    receiver: Receiver,
    message: Vec<u8>,
    wire: Pool,
}

pub fn with(shape: Shape, cipher: Cipher) -> Box<dyn Contender> {
    let (sender, receiver) = ends(shape, cipher);
    let overhead = sender.sealed_len(shape.len).unwrap() - shape.len;
    Box::new(InterMac {
        sender,
        receiver,
        message: vec![0x6d; shape.len],
        wire: Pool::new(shape, overhead),
    })
}

impl Contender for InterMac {
    fn seal(&mut self) {
        for buffer in self.wire.buffers() {
            self.sender.seal(black_box(&self.message), buffer).unwrap();
        }
    }

    fn open(&mut self) {
        for buffer in self.wire.buffers() {
            let message = self.receiver.feed(&mut black_box(&*buffer)).unwrap();
            assert_eq!(
                black_box(message).map(<[u8]>::len),
                Some(self.message.len())
            );
        }
    }

    fn bytes(&self) -> usize {
        self.wire.bytes()
    }
}
