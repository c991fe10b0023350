//! The channel without I/O: what it accepts, and what it refuses.

use std::collections::HashSet;

use reference::intermac::InterMac;
use sealwright::Key;
use sealwright::channel::{Cipher, Error, Event, Handshake, Opener, Options, Role, Sealer};
use sealwright::flex::{Config, Flex};

use crate::{key, message, small_options};

fn start(role: Role, options: Options) -> Handshake {
    Handshake::new(&key(), role, options).unwrap()
}

/// The direction from `from` to `to`.
fn join(from: Handshake, to: Handshake) -> (Sealer, Opener) {
    let from_hello = *from.hello();
    (
        from.finish(to.hello()).unwrap().0,
        to.finish(&from_hello).unwrap().1,
    )
}

fn direction(options: Options) -> (Sealer, Opener) {
    join(
        start(Role::Initiator, options),
        start(Role::Responder, options),
    )
}

fn conversation(mut sealer: Sealer, messages: &[impl AsRef<[u8]>]) -> Vec<u8> {
    let mut wire = Vec::new();
    for message in messages {
        sealer.seal(message.as_ref(), &mut wire).unwrap();
    }
    sealer.close(&mut wire).unwrap();
    wire
}

/// The messages delivered from a whole stream, and how it ended. An error must be permanent.
fn listen(mut opener: Opener, mut wire: &[u8]) -> (Vec<Vec<u8>>, Result<(), Error>) {
    let mut messages = Vec::new();
    while let Ok(Some(event)) = opener.feed(&mut wire) {
        if let Event::Message(message) = event {
            messages.push(message.to_vec());
        }
    }
    let end = opener.finish();
    assert_eq!(opener.feed(&mut wire).map(drop), end);
    (messages, end)
}

const REFUSED: (Vec<Vec<u8>>, Result<(), Error>) = (Vec::new(), Err(Error::Rejected));

#[test]
fn no_two_hellos_are_equal() {
    let roles = [Role::Initiator, Role::Responder].repeat(50);
    let hellos: HashSet<_> = (roles.iter())
        .map(|&role| *start(role, small_options()).hello())
        .collect();
    assert_eq!(hellos.len(), roles.len());
}

#[test]
fn messages_arrive_across_rekeys() {
    let mut rng = fastrand::Rng::with_seed(3);
    let messages = [0, 1, 14, 15, 16, 0, 4096, 31].map(|len| message(&mut rng, len));
    let plain_chunks = messages
        .iter()
        .map(|message| message.len() / 16 + 1)
        .sum::<usize>()
        + 1;
    for &cipher in Cipher::ALL {
        for (interval, rekeys) in [(u64::MAX, 0), (100, 2), (0, 7)] {
            let options = small_options()
                .with_cipher(cipher)
                .with_rekey_interval(interval);
            let (sealer, opener) = direction(options);
            let wire = conversation(sealer, &messages);
            assert_eq!(wire.len(), (plain_chunks + rekeys) * 33);
            assert_eq!(listen(opener, &wire), (messages.to_vec(), Ok(())));
        }
    }
}

#[test]
fn a_replayed_connection_is_refused() {
    let client = start(Role::Initiator, small_options());
    let recorded_hello = *client.hello();
    let (sealer, opener) = join(client, start(Role::Responder, small_options()));
    let recorded = conversation(sealer, &[b"pay 100"]);
    assert_eq!(listen(opener, &recorded).1, Ok(()));

    let (_, opener) = start(Role::Responder, small_options())
        .finish(&recorded_hello)
        .unwrap();
    assert_eq!(listen(opener, &recorded), REFUSED);
}

#[test]
fn a_reflected_connection_is_refused() {
    for role in [Role::Initiator, Role::Responder] {
        let side = start(role, small_options());
        let own_hello = *side.hello();
        let (sealer, opener) = side.finish(&own_hello).unwrap();
        assert_eq!(listen(opener, &conversation(sealer, &[b"echo"])), REFUSED);
    }
}

#[test]
fn a_connection_cut_anywhere_is_refused() {
    // A message of two chunks, a rekey, a message and the close.
    for len in 0..5 * 33 {
        let (sealer, opener) = direction(small_options().with_rekey_interval(1));
        let wire = conversation(sealer, &[&[1; 20][..], &[2]]);
        let (messages, end) = listen(opener, &wire[..len]);
        assert_eq!((messages.len(), end), (len / 66, Err(Error::Truncated)));
    }
}

#[test]
fn a_dropped_or_repeated_chunk_is_refused() {
    // Chunks 0 and 2 are messages, 1 is a rekey and 3 the close.
    for (order, delivered) in [
        (&[0, 0][..], 1),
        (&[0, 2], 1),
        (&[0, 1, 0], 1),
        (&[0, 1, 3], 1),
        (&[0, 1, 2, 3, 3], 2),
    ] {
        let (sealer, opener) = direction(small_options().with_rekey_interval(1));
        let wire = conversation(sealer, &[b"same", b"same"]);
        let edited: Vec<u8> = order
            .iter()
            .flat_map(|&i| &wire[i * 33..][..33])
            .copied()
            .collect();
        let (messages, end) = listen(opener, &edited);
        assert_eq!(
            (messages.len(), end),
            (delivered, Err(Error::Rejected)),
            "{order:?}"
        );
    }
}

#[test]
fn a_peer_that_differs_in_key_role_or_options_is_refused() {
    let options = small_options();
    for peer in [
        Handshake::new(&Key::from_bytes(&[8; 32]), Role::Responder, options).unwrap(),
        start(Role::Initiator, options),
        start(Role::Responder, options.with_cipher(Cipher::ChaChaPoly)),
        start(Role::Responder, options.with_chunk_len(17).unwrap()),
    ] {
        let (sealer, opener) = join(start(Role::Initiator, options), peer);
        assert_eq!(listen(opener, &conversation(sealer, &[b"hello"])), REFUSED);
    }
}

#[test]
fn each_side_holds_its_own_cap() {
    let strict = small_options().with_max_message_len(20).unwrap();
    let (mut sealer, opener) = direction(strict);
    assert_eq!(
        sealer.seal(&[9; 21], &mut Vec::new()),
        Err(Error::MessageTooLong)
    );
    assert_eq!(
        listen(opener, &conversation(sealer, &[[9; 20]])),
        (vec![vec![9; 20]], Ok(()))
    );

    let (sealer, opener) = join(
        start(Role::Initiator, small_options()),
        start(Role::Responder, strict),
    );
    assert_eq!(
        listen(opener, &conversation(sealer, &[[9; 21]])),
        (vec![], Err(Error::MessageTooLong))
    );

    for cap in [0, (1 << 30) + 1] {
        assert_eq!(strict.with_max_message_len(cap), Err(Error::MessageCap));
    }
    assert_eq!(strict.with_chunk_len(2), Err(Error::ChunkLength));
}

#[test]
fn nothing_is_sent_after_the_close() {
    let (mut sealer, _) = direction(small_options());
    let mut wire = Vec::new();
    sealer.close(&mut wire).unwrap();
    sealer.close(&mut wire).unwrap();
    assert_eq!(sealer.seal(b"late", &mut wire), Err(Error::Closed));
    assert_eq!(wire.len(), 33);
}

#[test]
fn a_key_holder_cannot_send_unknown_types_or_bytes_after_a_control() {
    let derive = |key: &[u8], setup: &[u8], input: &[u8]| {
        let mut secret = vec![0; 32];
        Flex::new(Config::CIV, key, setup)
            .unwrap()
            .seal(&[], input, &[], &mut secret)
            .unwrap();
        secret
    };
    for (message, valid) in [
        (&[1][..], true),
        (&[3], false),
        (&[0xff, 0], false),
        (&[1, 0], false),
        (&[2, 0], false),
    ] {
        let server = start(Role::Responder, small_options());
        let input = [&[0, 0, 16, 0, 0, 0][..], &[5; 32], server.hello()].concat();
        let secret = derive(key().expose_bytes(), b"sealwright channel\0", &input);
        let key = derive(&secret, b"sealwright channel key\0", &[])[..16].to_vec();
        let cipher = reference::intermac::Cipher::Aes128Gcm;
        let wire = InterMac {
            cipher,
            key,
            chunk_len: 16,
        }
        .encrypt(0, message);
        let heard = listen(server.finish(&[5; 32]).unwrap().1, &wire);
        assert_eq!(
            heard,
            if valid { (vec![], Ok(())) } else { REFUSED },
            "{message:?}"
        );
    }
}
