//! Either role of a Noise channel against the reference.
//!
//! Random bytes never pass a tag, so the reference plays a peer that has the key. The input edits
//! that peer's handshake payload and gives its messages. They are sealed, perhaps damaged or cut,
//! and fed in fragments.

#![no_main]

use libfuzzer_sys::fuzz_target;
use reference::formats::Refusal;
use reference::formats::noise::{self as model, Direction, Offer, Side};
use sealwright::channel::noise::{Handshake, Initiator, Options, Responder};
use sealwright::channel::{Cipher, Error, Event};
use sealwright::{Key, Keyring};

const SERVICE: &[u8] = b"redis@db1";
/// The responder has all but the last.
const KEYS: [[u8; 32]; 3] = [[1; 32], [2; 32], [3; 32]];
/// The library sends no longer message, whatever the peer's cap.
const GREATEST_CAP: u32 = 1 << 30;

/// What the peer does. An edit is two bytes of position and one to XOR there.
struct Script<'a> {
    zero_key: bool,
    payload_edits: &'a [[u8; 3]],
    wire_edits: &'a [[u8; 3]],
    /// How many bytes are cut from the end.
    cut: usize,
    /// Each is a byte of length and then the message, which starts with its type.
    messages: &'a [u8],
}

impl Script<'_> {
    fn stream(&self, direction: Direction) -> Vec<u8> {
        let (mut rest, mut messages) = (self.messages, Vec::new());
        while let [len, tail @ ..] = rest
            && !tail.is_empty()
            && messages.len() < 32
        {
            let message;
            (message, rest) = tail.split_at(tail.len().min(1 + usize::from(*len)));
            messages.push(message.to_vec());
        }
        direction.send(&messages)
    }

    fn damage(&self, mut wire: Vec<u8>) -> Vec<u8> {
        edit(&mut wire, self.wire_edits);
        wire.truncate(wire.len().saturating_sub(self.cut));
        wire
    }

    fn as_initiator(&self, peer: &model::Initiator, responder: &model::Responder) -> Vec<u8> {
        let mut payload = peer.payload();
        edit(&mut payload, self.payload_edits);
        let mut wire = if self.zero_key {
            peer.message_with_zero()
        } else {
            peer.seal(&payload)
        };
        // An edited encapsulation key has no known secret key, so the secret is the responder's.
        if let Ok((_, _, agreed)) = responder.answer(&wire) {
            wire.extend(self.stream(agreed.incoming));
        }
        self.damage(wire)
    }

    fn as_responder(&self, peer: &model::Responder, initiator: &model::Initiator) -> Vec<u8> {
        let answer = if self.zero_key {
            peer.answer_with_zero(&initiator.message())
        } else {
            peer.answer_with(&initiator.message(), |payload| {
                edit(payload, self.payload_edits)
            })
        };
        let Ok((mut wire, ..)) = answer else {
            return Vec::new();
        };
        // An edited ciphertext gives the initiator another secret, which it must compute rightly.
        wire.extend(self.stream(initiator.finish(&wire).unwrap().incoming));
        self.damage(wire)
    }
}

fn edit(bytes: &mut [u8], edits: &[[u8; 3]]) {
    for &[low, high, mask] in edits {
        bytes[usize::from(u16::from_le_bytes([low, high])) % bytes.len()] ^= mask;
    }
}

fn keyring(keys: &[[u8; 32]]) -> Keyring {
    Keyring::new(keys.iter().map(Key::from_bytes)).unwrap()
}

/// What the library does with `wire`, in the reference's terms. `sent` is what it has sent already.
fn play(
    mut handshake: Handshake,
    mut sent: Vec<u8>,
    keyring: &Keyring,
    wire: &[u8],
    stride: usize,
) -> Side {
    let (is_initiator, mut halves, mut messages) = (!sent.is_empty(), None, Vec::new());
    // Feeding goes on after an error, so a side that recovered would send or deliver too much.
    for mut fragment in wire.chunks(stride) {
        if halves.is_none() {
            halves = handshake.feed(&mut fragment, &mut sent).ok().flatten();
        }
        while let Some((_, opener)) = &mut halves
            && let Ok(Some(event)) = opener.feed(&mut fragment)
        {
            if let Event::Message(message) = event {
                messages.push(message.to_vec());
            }
        }
    }
    let (established, end) = match halves {
        Some((sealer, mut opener)) => {
            let index = keyring
                .keys()
                .iter()
                .position(|key| key.id() == opener.key_id());
            (
                Some((index.unwrap(), sealer.max_message_len() as u32)),
                opener.finish(),
            )
        }
        None => (None, Err(handshake.cut())),
    };
    let end = end.map_err(|error| match error {
        Error::UnknownPeer => Refusal::Handshake,
        Error::Forbidden => Refusal::Offer,
        Error::Rejected if sent.is_empty() => Refusal::Offer,
        Error::Rejected if is_initiator && established.is_none() => Refusal::Handshake,
        Error::Rejected => Refusal::Stream,
        Error::MessageTooLong => Refusal::TooLong,
        Error::Truncated | Error::Refused => Refusal::Cut,
        other => panic!("{other}"),
    });
    Side {
        sent,
        established,
        messages,
        end,
    }
}

fuzz_target!(|data: &[u8]| {
    let Some((&[flags, edits, chunk_len, cap, stride, cut, seed], rest)) = data.split_first_chunk()
    else {
        return;
    };
    let [payload_edits, wire_edits] = [edits & 3, edits >> 2 & 1].map(usize::from);
    let Some((edits, messages)) = rest.split_at_checked(3 * (payload_edits + wire_edits)) else {
        return;
    };
    let (payload_edits, wire_edits) = edits.as_chunks().0.split_at(payload_edits);
    let script = Script {
        zero_key: flags & 4 != 0,
        payload_edits,
        wire_edits,
        cut: usize::from(cut) * if flags & 8 == 0 { 1 } else { 8 },
        messages,
    };

    let (cipher, number) =
        [(Cipher::ChaChaPoly, 1), (Cipher::Aes256Gcm, 2)][usize::from(flags >> 1 & 1)];
    let (chunk_len, cap) = (3 + u32::from(chunk_len), 1 + u32::from(cap));
    let initiator = model::Initiator {
        key: KEYS[usize::from(flags >> 4) % KEYS.len()],
        service: SERVICE,
        offer: Offer {
            cipher: number,
            chunk_len,
            cap,
        },
        random: std::array::from_fn(|i| seed ^ i as u8),
    };
    let responder = model::Responder {
        keys: &KEYS[..2],
        service: SERVICE,
        cap,
        random: std::array::from_fn(|i| !seed ^ i as u8),
    };
    let options = Options::default().with_handshake_timeout(None);
    let options = options.with_max_message_len(cap as usize).unwrap();
    let stride = 1 + usize::from(stride).pow(2) / 16;

    let (actual, mut expected) = if flags & 1 == 0 {
        let (keyring, wire) = (
            keyring(responder.keys),
            script.as_initiator(&initiator, &responder),
        );
        let ours = Responder::new(&keyring, SERVICE, options).unwrap();
        let actual = play(
            ours._start_with(&responder.random),
            Vec::new(),
            &keyring,
            &wire,
            stride,
        );
        (actual, model::responder_reads(&responder, &wire))
    } else {
        let (keyring, wire) = (
            keyring(&[initiator.key]),
            script.as_responder(&responder, &initiator),
        );
        let options = options
            .with_cipher(cipher)
            .and_then(|options| options.with_chunk_len(chunk_len as usize));
        let ours = Initiator::new(&keyring, SERVICE, options.unwrap()).unwrap();
        let mut sent = Vec::new();
        let handshake = ours._start_with(&initiator.random, &mut sent).unwrap();
        (
            play(handshake, sent, &keyring, &wire, stride),
            model::initiator_reads(&initiator, &wire),
        )
    };
    if let Some((_, peer_cap)) = &mut expected.established {
        *peer_cap = GREATEST_CAP.min(*peer_cap);
    }
    assert_eq!(actual, expected);
});
