//! `noise-channels.json`.

mod accepted;
mod handshakes;
mod streams;

use reference::formats::Refusal;
use reference::formats::key::Key;
use reference::formats::noise::{Agreed, Initiator, Offer, Responder};

use crate::case::{Case, Suite, fixed};

pub const SUITE: Suite = Suite {
    file: "noise-channels.json",
    scheme: "Noise channels",
    notes: "Each case is one connection. If it has a 'base', take each field that it lacks from the \
        case of that name. Play the side 'reader', or each side in turn if there is none. The \
        initiator has 'key', chooses 'cipher' and 'chunk_length', and draws its X25519 key, d and z \
        as 'initiator_random'. The responder has 'keys', and draws its X25519 key and m as \
        'responder_random'. Each has 'service' and its own cap. Give the reader the other side's \
        handshake message and stream, or only their first 'cut_at' bytes. An initiator must send \
        'message_1'. If 'stage' is 'start', the reader must send nothing else, so a responder \
        nothing at all. If it is 'answered', a responder must send 'message_2' and tell its caller \
        nothing. If it is 'established', a responder must send 'message_2' and an initiator the \
        first chunk of its stream; the reader must report 'key' and the other side's cap, deliver \
        exactly the other side's messages, and then see a close or fail. A valid case also has each \
        side's plaintexts, the InterMAC messages with their type bytes, and its secrets, at the start \
        and after each rekey; 'psk', 'h' and 'k1_k2_ss' are intermediate values.",
    cases: || {
        let parts = [accepted::cases(), handshakes::cases(), streams::cases()];
        parts.into_iter().flatten().collect()
    },
};

/// The valid case that the invalid ones are based on.
const BASE: &str = "GCM";
/// Its N.
const N: usize = 16;
/// The bytes that one of its chunks takes.
const CHUNK: usize = N + 17;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Initiator,
    Responder,
}

impl Role {
    fn name(self) -> &'static str {
        match self {
            Self::Initiator => "initiator",
            Self::Responder => "responder",
        }
    }
}

/// The settings of both sides.
#[derive(Clone)]
struct Connection {
    initiator: Initiator<'static>,
    keys: Vec<Key>,
    responder_cap: u32,
    responder_random: [u8; 64],
}

impl Connection {
    /// That of [`BASE`].
    fn usual() -> Self {
        Self::drawn_for(BASE)
    }

    /// The usual settings, with randomness of its own.
    fn drawn_for(scenario: &str) -> Self {
        Self {
            initiator: Initiator {
                key: fixed("first key"),
                service: b"redis@db1",
                offer: Offer {
                    cipher: 2,
                    chunk_len: N as u32,
                    cap: 40,
                },
                random: random(&format!("initiator of {scenario}")),
            },
            keys: vec![fixed("first key")],
            responder_cap: 47,
            responder_random: random(&format!("responder of {scenario}")),
        }
    }

    fn changed(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    fn responder(&self) -> Responder<'_> {
        Responder {
            keys: &self.keys,
            service: self.initiator.service,
            cap: self.responder_cap,
            random: self.responder_random,
        }
    }

    /// Message 2, and what the responder then knows.
    fn answer(&self, message_1: &[u8]) -> (Vec<u8>, Agreed) {
        let answer = self.responder().answer(message_1);
        let (message_2, _, agreed) = answer.expect("message 1 is sound");
        (message_2, agreed)
    }
}

fn random<const LEN: usize>(label: &str) -> [u8; LEN] {
    let mut bytes = [0; LEN];
    blake3::Hasher::new()
        .update(label.as_bytes())
        .finalize_xof()
        .fill(&mut bytes);
    bytes
}

/// The start of a case in which `reader` gets to `stage`, delivers `messages`, and fails.
fn invalid(scenario: &str, reader: Role, stage: &str, messages: &[&[u8]], why: Refusal) -> Case {
    let delivered = match reader {
        Role::Initiator => "responder_messages",
        Role::Responder => "initiator_messages",
    };
    Case::new(&format!("{}: {scenario}", reader.name()))
        .with("base", BASE)
        .with("reader", reader.name())
        .with("stage", stage)
        .hex_list(delivered, messages)
        .invalid(why)
}
