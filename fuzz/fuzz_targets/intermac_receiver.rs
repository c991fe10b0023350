//! The InterMAC receiver against the reference.
//!
//! Random bytes never pass a tag, so the input is the plaintext of the chunks, delimiters and fill
//! included. They are sealed, perhaps damaged or cut, and fed in fragments.

#![no_main]

use libfuzzer_sys::fuzz_target;
use reference::intermac::{End, InterMac};
use sealwright::channel::hazmat::Receiver;
use sealwright::channel::{Cipher, Error};

/// Seals whole chunks of `plaintext` under the nonces that a receiver will expect, and appends
/// what is left over as it is.
fn stream(model: &InterMac, plaintext: &[u8]) -> Vec<u8> {
    let chunks = plaintext.chunks_exact(model.chunk_len + 1);
    let rest = chunks.remainder();
    let (mut wire, mut chunk_index, mut message_index) = (Vec::new(), 0, 0);
    for chunk in chunks {
        wire.extend(model.seal_chunk(chunk_index, message_index, chunk));
        (chunk_index, message_index) = match chunk[model.chunk_len] {
            0 => (chunk_index + 1, message_index),
            _ => (0, message_index + 1),
        };
    }
    wire.extend(rest);
    wire
}

fuzz_target!(|data: &[u8]| {
    let Some((&[flags, chunk_len, cap, stride, damage], plaintext)) = data.split_first_chunk()
    else {
        return;
    };
    let cipher = Cipher::ALL[usize::from(flags >> 1) % Cipher::ALL.len()];
    let model = InterMac {
        cipher: reference::intermac::Cipher::named(cipher.name()).unwrap(),
        key: vec![1; cipher.key_len()],
        chunk_len: 3 + usize::from(chunk_len),
    };
    let cap = 1 + 4 * usize::from(cap);
    let mut wire = stream(&model, plaintext);
    if let Some(byte) = wire.get_mut(usize::from(damage)) {
        *byte ^= flags & 1;
    }

    let mut receiver = Receiver::new(cipher, &model.key, model.chunk_len, cap).unwrap();
    let mut messages = Vec::new();
    for mut fragment in wire.chunks(1 + usize::from(stride)) {
        while let Ok(Some(message)) = receiver.feed(&mut fragment) {
            messages.push(message.to_vec());
        }
    }
    let outcome = receiver.finish();
    assert_eq!(
        receiver.feed(&mut &[][..]).map(drop),
        outcome,
        "errors are permanent"
    );

    // The reference has no cap, so the receiver may stop early only where the cap explains it.
    let (expected, end) = model.decrypt(0, &wire);
    let fitting = expected
        .iter()
        .take_while(|message| message.len() <= cap)
        .count();
    assert_eq!(messages, expected[..fitting]);
    let delivered_chunks: usize = messages
        .iter()
        .map(|m| m.len().div_ceil(model.chunk_len))
        .sum();
    let good_chunks = match end {
        End::Error(offset) => offset / (model.chunk_len + 17) - 1,
        End::Clean | End::Cut => wire.len() / (model.chunk_len + 17),
    };
    let unfinished_len = (good_chunks - delivered_chunks) * model.chunk_len;
    let expected_outcome = match end {
        _ if fitting < expected.len() || unfinished_len >= cap => Err(Error::MessageTooLong),
        End::Clean => Ok(()),
        End::Cut => Err(Error::Truncated),
        End::Error(_) => Err(Error::Rejected),
    };
    assert_eq!(outcome, expected_outcome);
});
