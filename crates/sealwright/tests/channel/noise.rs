//! The Noise handshake without I/O. Its bytes are left to the vectors and the reference.

use std::time::Duration;

use sealwright::channel::noise::{Handshake, Initiator, Options, Responder};
use sealwright::channel::{self, Cipher, Error, Event, Opener, Role, Sealer};
use sealwright::{Key, Keyring};

const FIRST: usize = 1241;
const SECOND: usize = 1140;
const CHUNK: usize = 1040;

type Halves = (Sealer, Opener);

pub fn keyring(numbers: impl IntoIterator<Item = u16>) -> Keyring {
    let key = |number: u16| Key::from_bytes(&std::array::from_fn(|i| number.to_le_bytes()[i % 2]));
    Keyring::new(numbers.into_iter().map(key)).unwrap()
}

/// A loaded machine must not make a test fail.
pub fn unhurried() -> Options {
    Options::default().with_handshake_timeout(None)
}

pub fn sides(ours: Options, theirs: Options) -> (Initiator, Responder) {
    let initiator = Initiator::new(&keyring([1]), "test", ours).unwrap();
    (
        initiator,
        Responder::new(&keyring([2, 1]), "test", theirs).unwrap(),
    )
}

/// Feeds `bytes` in pieces of `step`, and gives what the handshake sends and ends in.
fn feed(
    handshake: &mut Handshake,
    bytes: &[u8],
    step: usize,
) -> (Vec<u8>, Result<Option<Halves>, Error>) {
    let (mut out, mut result) = (Vec::new(), Ok(None));
    for mut piece in bytes.chunks(step) {
        result = handshake.feed(&mut piece, &mut out);
    }
    (out, result)
}

fn shake(
    initiator: &Initiator,
    responder: &Responder,
    step: usize,
) -> Result<(Halves, Halves), Error> {
    let mut first = Vec::new();
    let (mut client, mut server) = (initiator.start(&mut first)?, responder.start());
    let (second, waiting) = feed(&mut server, &first, step);
    assert_eq!(second.len(), if waiting.is_ok() { SECOND } else { 0 });
    assert!(waiting?.is_none());
    let (confirm, near) = feed(&mut client, &second, step);
    let (nothing, far) = feed(&mut server, &confirm, step);
    assert!(nothing.is_empty());
    for mut over in [client, server] {
        assert_eq!((over.needs(), over.cut()), (0, Error::HandshakeOver));
    }
    Ok((near?.unwrap(), far?.unwrap()))
}

/// Gives the chunks that the message took.
fn pass(from: &mut Halves, to: &mut Halves, message: &[u8]) -> usize {
    let mut wire = Vec::new();
    from.0.seal(message, &mut wire).unwrap();
    assert_eq!(to.1.feed(&mut &wire[..]), Ok(Some(Event::Message(message))));
    wire.len() / (from.0.chunk_len() + 17)
}

#[test]
fn the_responder_takes_the_initiators_choices_however_they_arrive() {
    let chosen = unhurried()
        .with_cipher(Cipher::ChaChaPoly)
        .unwrap()
        .with_chunk_len(5)
        .unwrap();
    let (initiator, responder) = sides(chosen, unhurried());
    for step in [1, 7, FIRST - 1, FIRST] {
        let (mut near, mut far) = shake(&initiator, &responder, step).unwrap();
        assert_eq!(
            [near.1.key_id(), far.1.key_id()],
            [keyring([1]).primary().id(); 2]
        );
        assert_eq!(
            [
                pass(&mut near, &mut far, b"ping"),
                pass(&mut far, &mut near, b"pong!")
            ],
            [1, 2]
        );
    }
}

#[test]
fn each_side_sends_up_to_the_others_cap() {
    let cap = |len| unhurried().with_max_message_len(len).unwrap();
    let (initiator, responder) = sides(cap(10), cap(3000));
    let (mut near, mut far) = shake(&initiator, &responder, FIRST).unwrap();
    for (sealer, cap) in [(&mut near.0, 3000), (&mut far.0, 10)] {
        assert_eq!(sealer.max_message_len(), cap);
        assert_eq!(
            sealer.seal(&vec![0; cap + 1], &mut Vec::new()),
            Err(Error::MessageTooLong)
        );
    }
    pass(&mut near, &mut far, &[1; 3000]);
    pass(&mut far, &mut near, &[1; 10]);
}

#[test]
fn both_sides_change_keys_by_volume_and_by_time() {
    let by_volume = unhurried().with_rekey_interval(3 * CHUNK as u64);
    let by_time = unhurried().with_rekey_period(Duration::ZERO);
    for (options, up, down) in [
        (unhurried(), [1; 4], [1; 4]),
        (by_volume, [1, 1, 2, 1], [1, 1, 1, 2]),
        (by_time, [2; 4], [2; 4]),
    ] {
        let (initiator, responder) = sides(options, options);
        let (mut near, mut far) = shake(&initiator, &responder, FIRST).unwrap();
        assert_eq!(up.map(|_| pass(&mut near, &mut far, b"x")), up);
        assert_eq!(down.map(|_| pass(&mut far, &mut near, b"x")), down);
    }
    let usual = Options::default().with_rekey_period(Duration::from_secs(3600));
    assert_eq!(usual.with_rekey_interval(1 << 30), Options::default());
}

#[test]
fn filler_changes_keys_too_and_never_follows_a_close() {
    let (initiator, responder) = sides(unhurried().with_rekey_period(Duration::ZERO), unhurried());
    let (mut near, mut far) = shake(&initiator, &responder, FIRST).unwrap();
    let mut wire = Vec::new();
    near.0.filler(&mut wire).unwrap();
    assert_eq!(
        (wire.len(), far.1.feed(&mut &wire[..])),
        (2 * CHUNK, Ok(None))
    );
    pass(&mut near, &mut far, b"x");
    near.0.close(&mut wire).unwrap();
    assert_eq!(near.0.filler(&mut wire), Err(Error::Closed));

    let plain =
        channel::Handshake::new(&crate::key(), Role::Initiator, Default::default()).unwrap();
    assert_eq!(
        plain.finish(&[0; 32]).unwrap().0.filler(&mut wire),
        Err(Error::NoFiller)
    );
}

#[test]
fn a_responder_can_forbid_ciphers_and_chunk_lengths() {
    let strict = unhurried()
        .with_allowed_ciphers(&[Cipher::ChaChaPoly])
        .unwrap();
    let strict = strict.with_allowed_chunk_lens(100..=200).unwrap();
    for (cipher, chunk_len, refusal) in [
        (Cipher::ChaChaPoly, 100, None),
        (Cipher::ChaChaPoly, 200, None),
        (Cipher::ChaChaPoly, 99, Some(Error::Forbidden)),
        (Cipher::ChaChaPoly, 201, Some(Error::Forbidden)),
        (Cipher::Aes256Gcm, 150, Some(Error::Forbidden)),
    ] {
        let chosen = unhurried()
            .with_cipher(cipher)
            .unwrap()
            .with_chunk_len(chunk_len)
            .unwrap();
        let (initiator, responder) = sides(chosen, strict);
        assert_eq!(shake(&initiator, &responder, FIRST).err(), refusal);
    }
}

#[test]
fn settings_that_cannot_work_are_refused_at_once() {
    let options = unhurried();
    assert_eq!(
        options.with_cipher(Cipher::Aes128Gcm),
        Err(Error::NoiseCipher)
    );
    for ciphers in [&[], Cipher::ALL] {
        assert_eq!(
            options.with_allowed_ciphers(ciphers),
            Err(Error::NoiseCipher)
        );
    }
    for len in [2, 65_537] {
        assert_eq!(options.with_chunk_len(len), Err(Error::ChunkLength));
    }
    for (least, most) in [(2, 9), (9, 65_537), (9, 8)] {
        assert_eq!(
            options.with_allowed_chunk_lens(least..=most),
            Err(Error::ChunkLength)
        );
    }
    assert_eq!(
        Initiator::new(&keyring([1]), "", options).err(),
        Some(Error::NoService)
    );
    assert_eq!(
        Responder::new(&keyring([1]), "", options).err(),
        Some(Error::NoService)
    );
}

#[test]
fn a_responder_finds_the_last_of_1024_keys_and_takes_no_more() {
    let initiator = Initiator::new(&keyring((0..=1024).rev()), "test", unhurried()).unwrap();
    let responder = |first| Responder::new(&keyring(first..=1024), "test", unhurried());
    assert_eq!(responder(0).err(), Some(Error::TooManyKeys));
    let (_, far) = shake(&initiator, &responder(1).unwrap(), FIRST).unwrap();
    assert_eq!(far.1.key_id(), keyring([1024]).primary().id());
}

#[test]
fn no_two_handshakes_share_an_ephemeral_key() {
    let (initiator, responder) = sides(unhurried(), unhurried());
    let [one, other] = [(); 2].map(|()| {
        let mut first = Vec::new();
        initiator.start(&mut first).unwrap();
        first
    });
    let [answer, again] = [(); 2].map(|()| feed(&mut responder.start(), &one, FIRST).0);
    assert!(one[..32] != other[..32] && answer[..32] != again[..32]);
}

#[test]
fn a_failure_is_for_good() {
    let (initiator, responder) = sides(unhurried(), unhurried());
    let (_, hasty) = sides(
        unhurried(),
        unhurried().with_handshake_timeout(Some(Duration::ZERO)),
    );
    let mut first = Vec::new();
    let mut refused = initiator.start(&mut first).unwrap();
    assert_eq!(refused.cut(), Error::Refused);
    let (mut garbled, mut cut) = (responder.start(), responder.start());
    assert!(feed(&mut garbled, &[0; FIRST], FIRST).1.is_err());
    cut.cut();
    for (mut handshake, error) in [
        (refused, Error::Refused),
        (garbled, Error::UnknownPeer),
        (cut, Error::Truncated),
        (hasty.start(), Error::TimedOut),
    ] {
        let (sent, result) = feed(&mut handshake, &first, FIRST);
        assert_eq!(
            (sent.len(), result.err(), handshake.cut()),
            (0, Some(error), error)
        );
    }
}
