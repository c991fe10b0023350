//! The rows for InterMAC, and its speed by chunk length.

use std::hint::black_box;
use std::time::Duration;

use sealwright::channel::Cipher;
use sealwright::channel::hazmat::{Receiver, Sender};

use crate::measure::{Contender, Pool, race};
use crate::peers::{KEY, by_aws_lc, by_ring};
use crate::row::{Row, against};

const MESSAGE_LEN: usize = 32 * 1024;
const N: usize = 1024;

pub const ROWS: &[Row] = &[
    Row::new("intermac-gcm", 0.8, |_| {
        let peers = [
            by_ring::aead(&ring::aead::AES_128_GCM, N + 1),
            by_aws_lc::aead(&aws_lc_rs::aead::AES_128_GCM, N + 1),
        ];
        against(InterMac::with(Cipher::Aes128Gcm, N), peers)
    }),
    Row::new("intermac-chacha", 0.6, |_| {
        let peers = [
            by_ring::aead(&ring::aead::CHACHA20_POLY1305, N + 1),
            by_aws_lc::aead(&aws_lc_rs::aead::CHACHA20_POLY1305, N + 1),
        ];
        against(InterMac::with(Cipher::ChaChaPoly, N), peers)
    }),
];

/// Prints the table of `docs/channels.md`, spending `time` on each line.
pub fn print_by_chunk_len(time: Duration) {
    println!("Messages of 32 KiB; speeds in GB/s, sealing / opening.\n");
    let names: Vec<_> = Cipher::ALL.iter().map(|cipher| cipher.name()).collect();
    println!(
        "| N | {} |\n|---|{}",
        names.join(" | "),
        "---|".repeat(names.len())
    );
    for chunk_len in [128, 256, 512, 1023, 1024, 2048, 4096, 8192] {
        let mut contenders: Vec<_> = Cipher::ALL
            .iter()
            .map(|&cipher| InterMac::with(cipher, chunk_len))
            .collect();
        print!("| {chunk_len} |");
        for speed in race(time, &mut contenders) {
            print!(" {:.2} / {:.2} |", speed.seal, speed.open);
        }
        println!();
    }
}

/// Seals one message into each buffer of a pool, and opens them into the receiver's own.
struct InterMac {
    sender: Sender,
    receiver: Receiver,
    message: Vec<u8>,
    wire: Pool,
}

impl InterMac {
    fn with(cipher: Cipher, chunk_len: usize) -> Box<dyn Contender> {
        let key = &KEY[..cipher.key_len()];
        let sender = Sender::new(cipher, key, chunk_len).unwrap();
        let overhead = sender.sealed_len(MESSAGE_LEN).unwrap() - MESSAGE_LEN;
        Box::new(Self {
            sender,
            receiver: Receiver::new(cipher, key, chunk_len, MESSAGE_LEN).unwrap(),
            message: vec![0x6d; MESSAGE_LEN],
            wire: Pool::new(MESSAGE_LEN, overhead),
        })
    }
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
            assert_eq!(black_box(message).map(<[u8]>::len), Some(MESSAGE_LEN));
        }
    }

    fn bytes(&self) -> usize {
        self.wire.bytes()
    }
}
