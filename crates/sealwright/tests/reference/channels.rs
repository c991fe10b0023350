//! Channels between the library and the reference.

use fastrand::Rng;
use reference::formats::channel::{CLOSE, DATA, Direction, REKEY};
use reference::formats::{Refusal, Verdict};
use sealwright::channel::{Cipher, Error, Event, Handshake, Opener, Options, Role, Sealer};

use crate::common::*;

/// The library's side of a new connection, and the directions from it and to it.
fn connect(rng: &mut Rng) -> (Sealer, Opener, [Direction<'static>; 2]) {
    let (sender, cipher, chunk_len) = (rng.u8(..2), rng.u8(..3), pick(rng, &[3, 16, 17, 300]));
    let context = pick(rng, &[&b""[..], b"\0", b"redis@db1"]);
    let ciphers = [Cipher::Aes128Gcm, Cipher::ChaChaPoly, Cipher::Aes256Gcm];
    let options = Options::default()
        .with_cipher(ciphers[usize::from(cipher)])
        .with_rekey_interval(rng.u64(1..1000))
        .with_chunk_len(chunk_len as usize)
        .and_then(|options| options.with_max_message_len(1000));
    let role = [Role::Initiator, Role::Responder][usize::from(sender)];
    let handshake = Handshake::new(&key(), role, options.unwrap()).unwrap();
    let handshake = handshake.with_context(context);
    let (ours, theirs) = (*handshake.hello(), array(rng));
    let (r_i, r_r) = if sender == 0 {
        (ours, theirs)
    } else {
        (theirs, ours)
    };
    let direction = |sender| Direction {
        key: KEY,
        context,
        sender,
        cipher,
        chunk_len,
        r_i,
        r_r,
    };
    let (sealer, opener) = handshake.finish(&theirs).unwrap();
    (sealer, opener, [sender, 1 - sender].map(direction))
}

/// With its type, it ends near the end of a chunk.
fn message(rng: &mut Rng, direction: &Direction) -> Vec<u8> {
    let len = (rng.u32(..3) * direction.chunk_len + rng.u32(..3)).saturating_sub(2);
    (0..len).map(|_| rng.u8(..3)).collect()
}

fn receive(rng: &mut Rng, mut opener: Opener, stream: &[u8]) -> (Vec<Vec<u8>>, Verdict<()>) {
    let mut messages = Vec::new();
    for mut part in split(rng, stream) {
        while let Ok(Some(event)) = opener.feed(&mut part) {
            if let Event::Message(message) = event {
                messages.push(message.to_vec());
            }
        }
    }
    let end = opener.finish().map_err(|error| match error {
        Error::Rejected => Refusal::Stream,
        Error::Truncated => Refusal::Cut,
        other => panic!("{other}"),
    });
    (messages, end)
}

#[test]
fn the_reference_receives_what_the_library_sends() {
    let rng = &mut Rng::with_seed(13);
    for round in 0..60 {
        let ((mut sealer, _, [from, _]), mut stream) = (connect(rng), Vec::new());
        let messages: Vec<_> = (0..rng.u8(..8)).map(|_| message(rng, &from)).collect();
        for message in &messages {
            sealer.seal(message, &mut stream).unwrap();
        }
        sealer.close(&mut stream).unwrap();
        assert_eq!(from.receive(&stream), (messages, Ok(())), "{round}");
    }
}

#[test]
fn any_stream_gets_the_same_messages_and_verdict() {
    let rng = &mut Rng::with_seed(14);
    let verdicts = (0..300).map(|round| {
        let (_, opener, [_, to]) = connect(rng);
        let next = |_| match rng.u8(..10) {
            0 => [vec![rng.u8(..5)], message(rng, &to)].concat(),
            1..4 => vec![REKEY],
            _ => [vec![DATA], message(rng, &to)].concat(),
        };
        let mut stream = to.send(&Vec::from_iter((0..4).map(next).chain([vec![CLOSE]])));
        if rng.bool() {
            stream = mutate(rng, &stream, usize::MAX);
        }
        let expected = to.receive(&stream);
        assert_eq!(receive(rng, opener, &stream), expected, "{round}");
        expected.1.is_ok()
    });
    assert_mixed(&Vec::from_iter(verdicts));
}
