//! Bare InterMAC's caps, usage limits, counters and plugged-in ciphers.

use sealwright::channel::hazmat::{ChunkCipher, Counters, Receiver, Sender};
use sealwright::channel::{Cipher, Error};

use crate::bare::{pair, seal};

const GCM: Cipher = Cipher::Aes128Gcm;

#[test]
fn bad_parameters_are_refused() {
    assert_eq!(
        Sender::new(GCM, &[0; 32], 16).unwrap_err(),
        Error::KeyLength
    );
    assert_eq!(
        Sender::new(Cipher::ChaChaPoly, &[0; 16], 16).unwrap_err(),
        Error::KeyLength
    );
    for chunk_len in [0, 2, (u32::MAX as usize).saturating_add(1), usize::MAX] {
        assert_eq!(
            Sender::new(GCM, &[0; 16], chunk_len).unwrap_err(),
            Error::ChunkLength
        );
        assert_eq!(
            Receiver::new(GCM, &[0; 16], chunk_len, 1).unwrap_err(),
            Error::ChunkLength
        );
    }
    assert_eq!(
        Receiver::new(GCM, &[0; 16], 16, 0).unwrap_err(),
        Error::MessageCap
    );
    for chunk_len in [3, 16] {
        assert_eq!(
            Receiver::new(GCM, &[0; 16], chunk_len, usize::MAX).unwrap_err(),
            Error::OutOfMemory
        );
    }
    assert_eq!(
        pair(GCM, 3, 1).0.sealed_len(usize::MAX),
        Err(Error::MessageTooLong)
    );
}

#[test]
fn a_refused_message_changes_nothing() {
    let (mut sender, _) = pair(GCM, 16, 1);
    let mut out = [0; 65];
    assert_eq!(sender.seal(b"", &mut out), Err(Error::EmptyMessage));
    assert_eq!(sender.seal(&[9; 17], &mut out), Err(Error::BufferLength));
    assert_eq!((out, sender.counters()), ([0; 65], Ok(Counters::default())));
    assert_eq!(sender.seal(&[9; 16], &mut out), Ok(33));
}

#[test]
fn the_cap_is_exact() {
    for cap in [1, 15, 16, 17, 32, 40] {
        let (mut sender, mut receiver) = pair(GCM, 16, cap);
        let wire = seal(&mut sender, &vec![9; cap]).unwrap();
        assert_eq!(receiver.feed(&mut &wire[..]), Ok(Some(&vec![9; cap][..])));
        let wire = seal(&mut sender, &vec![9; cap + 1]).unwrap();
        assert_eq!(receiver.feed(&mut &wire[..]), Err(Error::MessageTooLong));
        assert_eq!(receiver.feed(&mut &[][..]), Err(Error::MessageTooLong));
    }
}

#[test]
fn a_long_message_is_refused_as_soon_as_it_passes_the_cap() {
    let (mut sender, mut receiver) = pair(GCM, 16, 32);
    let wire = seal(&mut sender, &[9; 1000]).unwrap();
    assert_eq!(receiver.feed(&mut &wire[..66]), Err(Error::MessageTooLong));
}

#[test]
fn gcm_usage_adds_up_warns_at_half_and_stops_at_the_limit() {
    for (chunk_len, limit) in [(3, 1 << 42), (1023, 1 << 34), (1024, 1 << 33)] {
        let (mut sender, mut receiver) = pair(GCM, chunk_len, 9999);
        for (chunks, warned) in [(limit / 2 - 1, false), (limit - 1, true)] {
            let counters = Counters::new(chunks, chunks);
            sender.restore(counters).unwrap();
            receiver.restore(counters).unwrap();
            assert_eq!(
                (sender.needs_rekey(), receiver.needs_rekey()),
                (warned, warned)
            );
            if warned {
                assert_eq!(
                    seal(&mut sender, &vec![9; chunk_len + 1]),
                    Err(Error::KeyExhausted)
                );
            }
            let wire = seal(&mut sender, b"x").unwrap();
            assert_eq!(receiver.feed(&mut &wire[..]), Ok(Some(&b"x"[..])));
            assert!(sender.needs_rekey() && receiver.needs_rekey());
        }
        assert_eq!(seal(&mut sender, b"x"), Err(Error::KeyExhausted));
    }
}

#[test]
fn a_limit_can_be_lowered_and_never_raised() {
    let (mut sender, mut receiver) = pair(Cipher::ChaChaPoly, 16, 99);
    sender.lower_chunk_limit(3);
    sender.lower_chunk_limit(100);
    receiver.lower_chunk_limit(2);
    let wire = seal(&mut sender, &[9; 48]).unwrap();
    assert_eq!(seal(&mut sender, b"x"), Err(Error::KeyExhausted));
    assert_eq!(receiver.feed(&mut &wire[..]), Err(Error::KeyExhausted));
}

#[test]
fn the_message_index_never_wraps() {
    let (mut sender, mut receiver) = pair(Cipher::ChaChaPoly, 16, 99);
    sender.restore(Counters::new(u64::MAX - 1, 0)).unwrap();
    receiver.restore(Counters::new(u64::MAX - 1, 0)).unwrap();
    assert!(sender.needs_rekey());
    let wire = seal(&mut sender, b"x").unwrap();
    assert_eq!(receiver.feed(&mut &wire[..]), Ok(Some(&b"x"[..])));
    assert_eq!(seal(&mut sender, b"x"), Err(Error::KeyExhausted));
    assert_eq!(receiver.feed(&mut &wire[..]), Err(Error::KeyExhausted));
}

#[test]
fn counters_carry_a_stream_over_to_new_ends() {
    let (mut sender, mut receiver) = pair(GCM, 16, 99);
    let wire = seal(&mut sender, &[9; 40]).unwrap();
    for part in [&wire[..1], &wire[1..33]] {
        assert_eq!(receiver.feed(&mut &part[..]), Ok(None));
        assert_eq!(receiver.counters(), Err(Error::Counters));
        assert_eq!(receiver.restore(Counters::new(9, 9)), Err(Error::Counters));
    }
    receiver.feed(&mut &wire[33..]).unwrap();
    let counters = Counters::new(1, 3);
    assert_eq!(
        (sender.counters(), receiver.counters()),
        (Ok(counters), Ok(counters))
    );

    let (mut next_sender, mut next_receiver) = pair(GCM, 16, 99);
    next_sender.restore(counters).unwrap();
    next_receiver.restore(counters).unwrap();
    let wire = seal(&mut next_sender, b"on").unwrap();
    assert_eq!(wire, seal(&mut sender, b"on").unwrap());
    assert_eq!(next_receiver.feed(&mut &wire[..]), Ok(Some(&b"on"[..])));
    for earlier in [Counters::new(1, 4), Counters::new(2, 3)] {
        assert_eq!(next_sender.restore(earlier), Err(Error::Counters));
        assert_eq!(next_receiver.restore(earlier), Err(Error::Counters));
    }
}

/// Encrypts nothing, shows the nonce as its tag, and fails on a message's third chunk.
struct Transparent;

impl ChunkCipher for Transparent {
    fn seal(&self, nonce: &[u8; 12], _: &mut [u8]) -> Result<[u8; 16], Error> {
        let mut tag = [0xee; 16];
        tag[..12].copy_from_slice(nonce);
        if nonce[3] < 2 {
            Ok(tag)
        } else {
            Err(Error::Cipher)
        }
    }

    fn open(
        &self,
        nonce: &[u8; 12],
        chunk: &[u8],
        tag: &[u8; 16],
        out: &mut [u8],
    ) -> Result<(), Error> {
        out.copy_from_slice(chunk);
        if self.seal(nonce, out)? == *tag {
            Ok(())
        } else {
            Err(Error::Rejected)
        }
    }

    fn chunk_limit(&self, _: usize) -> u64 {
        100
    }
}

#[test]
fn another_cipher_plugs_in_and_its_failure_leaves_no_plaintext() {
    let mut sender = Sender::with_cipher(Box::new(Transparent), 3).unwrap();
    let mut receiver = Receiver::with_cipher(Box::new(Transparent), 3, 99).unwrap();
    let wire = seal(&mut sender, b"abcd").unwrap();
    assert_eq!(
        wire[20..],
        *b"d\0\0\x02\0\0\0\x01\0\0\0\0\0\0\0\0\xee\xee\xee\xee"
    );
    assert_eq!(receiver.feed(&mut &wire[..]), Ok(Some(&b"abcd"[..])));

    let mut out = [0; 60];
    assert_eq!(sender.seal(b"too long", &mut out), Err(Error::Cipher));
    assert_eq!(out, [0; 60]);
    assert_eq!(sender.seal(b"x", &mut out), Err(Error::Cipher));
    assert_eq!(sender.counters(), Err(Error::Cipher));
}
