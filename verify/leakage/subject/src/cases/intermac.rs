//! InterMAC's sender and receiver.

use sealwright::channel::hazmat::{CHUNK_OVERHEAD, Receiver, Sender};
use sealwright::channel::{Cipher, Error};
use sealwright_core::intermac_padding::{CONTINUES, MALFORMED};

use super::marks::{assert_secret, expect_tag, make_secret, publishing, secret};
use crate::clear::Clear;

/// With no cipher, so that nothing but `publish` may make anything public.
pub fn padding() {
    for chunk_len in (3..=130).chain([255, 256, 1023, 1024, 4063, 4064, 4065, 8200, 16384]) {
        let mut sender = Sender::with_cipher(Box::new(Clear), chunk_len).unwrap();
        let mut receiver =
            Receiver::with_cipher(Box::new(Clear), chunk_len, 3 * chunk_len).unwrap();
        exchange(&mut sender, &mut receiver, chunk_len, Vec::new);

        let malformed = secret(chunk_len + CHUNK_OVERHEAD);
        let opened = publishing(&[MALFORMED], || receiver.feed(&mut &malformed[..]));
        assert!(matches!(opened, Err(Error::Rejected)));
    }
}

pub fn cipher(cipher: Cipher) {
    let verdict = |accepted: bool| {
        if matches!(cipher, Cipher::Aes128Gcm | Cipher::Aes256Gcm) {
            expect_tag(accepted);
        }
        vec![accepted.into()]
    };
    for chunk_len in [3, 15, 63, 127, 128, 255, 600, 1023, 1024, 2500, 4095] {
        let key = secret(cipher.key_len());
        let mut sender = Sender::new(cipher, &key, chunk_len).unwrap();
        let mut receiver = Receiver::new(cipher, &key, chunk_len, 3 * chunk_len).unwrap();
        exchange(&mut sender, &mut receiver, chunk_len, || verdict(true));

        let mut forged = seal(&mut sender, 1);
        forged[0] ^= 1;
        let opened = publishing(&verdict(false), || receiver.feed(&mut &forged[..]));
        assert!(matches!(opened, Err(Error::Rejected)));
    }
}

/// A byte of the tag of a chunk that is long enough for each vector form of Poly1305. Only the key is
/// secret.
pub fn tag_byte() -> u8 {
    const LEN: usize = 2500;
    let cipher = Cipher::ChaChaPoly;
    let mut sender = Sender::new(cipher, &secret(cipher.key_len()), LEN).unwrap();
    let mut wire = vec![0; LEN + CHUNK_OVERHEAD];
    sender.seal(b"public", &mut wire).unwrap();
    wire[wire.len() - 1]
}

fn seal(sender: &mut Sender, len: usize) -> Vec<u8> {
    let mut wire = vec![0; sender.sealed_len(len).unwrap()];
    sender.seal(&secret(len), &mut wire).unwrap();
    // The delimiter too, which the sender knows and the receiver must not.
    make_secret(&mut wire);
    wire
}

/// Sends messages that end in each way, and feeds every second chunk in two fragments.
/// `on_tag` gives what the cipher publishes when it accepts a chunk.
fn exchange(
    sender: &mut Sender,
    receiver: &mut Receiver,
    chunk_len: usize,
    on_tag: impl Fn() -> Vec<u64>,
) {
    for len in [1, chunk_len, 3 * chunk_len - 1] {
        let wire = seal(sender, len);
        for (i, chunk) in wire.chunks(chunk_len + CHUNK_OVERHEAD).enumerate() {
            let left = len - i * chunk_len;
            let found = if left > chunk_len {
                CONTINUES
            } else {
                left as u64
            };
            let (mut first, mut second) = chunk.split_at(i % 2 * 5);
            receiver.feed(&mut first).unwrap();
            let values = [on_tag(), vec![found]].concat();
            publishing(&values, || receiver.feed(&mut second)).unwrap();
        }
        let message = receiver.message().unwrap();
        assert!(message.len() == len);
        assert_secret(message);
    }
}
