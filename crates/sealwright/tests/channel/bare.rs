//! The sender and the receiver against the reference, on good and bad streams.

use reference::intermac::{End, InterMac};
use sealwright::channel::hazmat::{CHUNK_OVERHEAD, Receiver, Sender};
use sealwright::channel::{Cipher, Error};

use crate::message;

pub fn pair(cipher: Cipher, chunk_len: usize, cap: usize) -> (Sender, Receiver) {
    let key = model(cipher, chunk_len).key;
    let sender = Sender::new(cipher, &key, chunk_len).unwrap();
    (sender, Receiver::new(cipher, &key, chunk_len, cap).unwrap())
}

pub fn seal(sender: &mut Sender, message: &[u8]) -> Result<Vec<u8>, Error> {
    let mut wire = vec![0; sender.sealed_len(message.len())?];
    assert_eq!(sender.seal(message, &mut wire)?, wire.len());
    Ok(wire)
}

fn model(cipher: Cipher, chunk_len: usize) -> InterMac {
    InterMac {
        cipher: reference::intermac::Cipher::named(cipher.name()).unwrap(),
        key: (1..).take(cipher.key_len()).collect(),
        chunk_len,
    }
}

/// Feeds `wire` in fragments, and says what the reference would.
fn receive(
    receiver: &mut Receiver,
    wire: &[u8],
    mut fragment_len: impl FnMut() -> usize,
) -> (Vec<Vec<u8>>, End) {
    let mut messages = Vec::new();
    let mut offset = 0;
    while offset < wire.len() {
        let end = wire.len().min(offset + fragment_len());
        let mut input = &wire[offset..end];
        let fed = receiver
            .feed(&mut input)
            .map(|message| message.map(<[u8]>::to_vec));
        offset = end - input.len();
        match fed {
            Ok(message) => messages.extend(message),
            Err(error) => {
                assert_eq!(error, Error::Rejected);
                assert_eq!(receiver.feed(&mut &wire[..]), Err(error));
                assert_eq!((receiver.finish(), receiver.message()), (Err(error), None));
                return (messages, End::Error(offset));
            }
        }
    }
    match receiver.finish() {
        Ok(()) => (messages, End::Clean),
        Err(error) => {
            assert_eq!(
                receiver.feed(&mut &wire[..]),
                Err(Error::Truncated),
                "after {error}"
            );
            (messages, End::Cut)
        }
    }
}

#[test]
fn streams_match_the_reference_around_every_boundary() {
    let mut rng = fastrand::Rng::with_seed(1);
    for &cipher in Cipher::ALL {
        for n in [3, 31, 32, 33, 190, 191, 192, 447, 448, 1024, 4065] {
            let lens = [1, 2, n - 1, n, n + 1, 2 * n - 1, 2 * n, rng.usize(1..2 * n)];
            let messages = lens.map(|len| message(&mut rng, len));
            let (mut sender, mut receiver) = pair(cipher, n, 2 * n);
            let mut wire = Vec::new();
            for (index, message) in (0..).zip(&messages) {
                let sealed = seal(&mut sender, message).unwrap();
                assert_eq!(
                    sealed,
                    model(cipher, n).encrypt(index, message),
                    "{cipher:?}, N = {n}"
                );
                wire.extend(sealed);
            }
            let received = receive(&mut receiver, &wire, || rng.usize(..3 * n));
            assert_eq!(received, (messages.to_vec(), End::Clean));
        }
    }
}

#[test]
fn damage_anywhere_is_reported_at_the_end_of_its_chunk() {
    let wire_len = 5 + CHUNK_OVERHEAD;
    for &cipher in Cipher::ALL {
        let model = model(cipher, 5);
        let wire = [model.encrypt(0, b"abc"), model.encrypt(1, b"three chunks")].concat();
        for offset in 0..wire.len() {
            let mut damaged = wire.clone();
            damaged[offset] ^= 1 << (offset % 8);
            let (messages, end) = receive(&mut pair(cipher, 5, 99).1, &damaged, || 1);
            assert_eq!(end, End::Error((offset + 1).next_multiple_of(wire_len)));
            assert_eq!(messages.len(), usize::from(offset >= wire_len));
        }
    }
}

#[test]
fn a_stream_cut_inside_a_message_is_an_error() {
    let model = model(Cipher::Aes128Gcm, 5);
    let wire = model.encrypt(0, b"three chunks");
    for len in 1..wire.len() {
        let mut receiver = pair(Cipher::Aes128Gcm, 5, 99).1;
        assert_eq!(
            receive(&mut receiver, &wire[..len], || 50),
            (vec![], End::Cut)
        );
    }
}

#[test]
fn authentic_chunks_of_any_content_are_judged_as_the_reference_does() {
    let mut rng = fastrand::Rng::with_seed(2);
    let mut accepted = 0;
    for _ in 0..600 {
        let n = rng.usize(3..100);
        let model = model(Cipher::Aes128Gcm, n);
        let kept = rng.usize(..=n);
        let mut plaintext = message(&mut rng, kept);
        plaintext.resize(n, rng.u8(..3));
        plaintext.push(rng.choice([0, 1, 2, 2, 2, 3, 0x82]).unwrap());
        let wire = model.seal_chunk(0, 0, &plaintext);
        let received = receive(&mut pair(Cipher::Aes128Gcm, n, 200).1, &wire, || 200);
        assert_eq!(received, model.decrypt(0, &wire), "{plaintext:?}");
        accepted += received.0.len();
    }
    assert!(
        (100..500).contains(&accepted),
        "both outcomes must be common: {accepted}"
    );
}

#[test]
fn feeding_stops_after_a_message_so_that_keys_can_change() {
    let (mut old_sender, mut old_receiver) = pair(Cipher::Aes128Gcm, 8, 99);
    let (mut new_sender, mut new_receiver) = pair(Cipher::ChaChaPoly, 4, 99);
    let wire = [
        seal(&mut old_sender, b"new keys now").unwrap(),
        seal(&mut new_sender, b"after").unwrap(),
    ]
    .concat();
    let mut input = &wire[..];
    assert_eq!(
        old_receiver.feed(&mut input),
        Ok(Some(&b"new keys now"[..]))
    );
    assert_eq!(new_receiver.feed(&mut input), Ok(Some(&b"after"[..])));
    assert_eq!(new_receiver.feed(&mut input), Ok(None));
}
