//! Whole connections.

use std::iter::successors;

use reference::formats::noise::{Agreed, CLOSE, CONFIRM, DATA, FILLER, REKEY, psk};

use super::{BASE, Connection, Role};
use crate::case::{Case, fixed};
use crate::channels::data;

/// What the initiator sends between its confirm and its close, and the responder before its close.
type Talk<'a> = [&'a [Vec<u8>]; 2];

fn transcript(
    scenario: &str,
    connection: &Connection,
    message_1: &[u8],
    (message_2, agreed): (Vec<u8>, Agreed),
    talk: Talk,
) -> Case {
    let initiator = connection.initiator;
    let service = str::from_utf8(initiator.service).expect("the services are text");
    let mut case = Case::new(scenario)
        .hex("key", &initiator.key)
        .hex_list("keys", &connection.keys)
        .with("service", service)
        .with("cipher", agreed.incoming.cipher.name())
        .with("chunk_length", initiator.offer.chunk_len)
        .with("initiator_cap", initiator.offer.cap)
        .with("responder_cap", connection.responder_cap)
        .hex("initiator_random", &initiator.random)
        .hex("responder_random", &connection.responder_random)
        .hex("psk", &psk(&initiator.key))
        .hex("message_1", message_1)
        .hex("message_2", &message_2)
        .hex("h", &agreed.hash)
        .hex("k1_k2_ss", &agreed.material);
    let sides = [
        (
            [
                "initiator_secrets",
                "initiator_plaintexts",
                "initiator_stream",
                "initiator_messages",
            ],
            agreed.incoming,
            [&[vec![CONFIRM]], talk[0], &[vec![CLOSE]]].concat(),
        ),
        (
            [
                "responder_secrets",
                "responder_plaintexts",
                "responder_stream",
                "responder_messages",
            ],
            agreed.outgoing,
            [talk[1], &[vec![CLOSE]]].concat(),
        ),
    ];
    for (names, direction, plaintexts) in sides {
        let rekeys = plaintexts.iter().filter(|p| p[0] == REKEY).count();
        let directions = successors(Some(direction), |direction| Some(direction.next()));
        let secrets: Vec<_> = directions.take(1 + rekeys).map(|d| d.secret).collect();
        let messages = plaintexts.iter().filter_map(|p| p.strip_prefix(&[DATA]));
        case = case
            .hex_list(names[0], &secrets)
            .hex_list(names[1], &plaintexts)
            .hex(names[2], &direction.send(&plaintexts))
            .hex_list(names[3], &messages.collect::<Vec<_>>());
    }
    case.with("stage", "established").valid()
}

fn valid(scenario: &str, change: impl FnOnce(&mut Connection), talk: Talk) -> Case {
    let connection = Connection::drawn_for(scenario).changed(change);
    let message_1 = connection.initiator.message();
    transcript(
        scenario,
        &connection,
        &message_1,
        connection.answer(&message_1),
        talk,
    )
}

/// The other side's X25519 public key is zero.
fn zero(reader: Role, talk: Talk) -> Case {
    let scenario = format!("{}: an X25519 result of zero", reader.name());
    let connection = Connection::drawn_for(&scenario);
    let (initiator, responder) = (connection.initiator, connection.responder());
    let (message_1, answer) = match reader {
        Role::Initiator => (
            initiator.message(),
            responder.answer_with_zero(&initiator.message()),
        ),
        Role::Responder => (
            initiator.message_with_zero(),
            responder.answer(&initiator.message_with_zero()),
        ),
    };
    let (message_2, _, agreed) = answer.expect("message 1 is sound");
    transcript(
        &scenario,
        &connection,
        &message_1,
        (message_2, agreed),
        talk,
    )
    .with("reader", reader.name())
}

fn offer(cipher: u8, chunk_len: u32) -> impl FnOnce(&mut Connection) {
    move |c| (c.initiator.offer.cipher, c.initiator.offer.chunk_len) = (cipher, chunk_len)
}

fn caps(initiator: u32, responder: u32) -> impl FnOnce(&mut Connection) {
    move |c| (c.initiator.offer.cap, c.responder_cap) = (initiator, responder)
}

pub fn cases() -> Vec<Case> {
    let (ping, pong, empty) = (data(b"ping"), data(b"pong"), data(b""));
    let (rekey, filler) = (vec![REKEY], vec![FILLER]);
    let short: Talk = [&[data(b"ping")], &[data(b"pong")]];
    let edges = [
        empty.clone(),
        data(&[7; 15]),
        data(&[7; 16]),
        data(b"ping\0"),
        data(&[CLOSE]),
        data(&[CONFIRM]),
    ];
    let rekeyed: Talk = [
        &[
            ping.clone(),
            rekey.clone(),
            filler.clone(),
            pong.clone(),
            rekey.clone(),
        ],
        &[rekey.clone(), rekey, pong.clone()],
    ];
    let filled = [filler.clone(), ping, filler.clone(), filler.clone()];
    let nothing_but = [empty, filler];
    let keys =
        |names: [&'static str; 3]| move |c: &mut Connection| c.keys = names.map(fixed).into();
    let service = "cafe\u{301}@\u{9375}".as_bytes();
    vec![
        valid(BASE, |_| {}, short),
        valid("ChaCha", offer(1, 16), short),
        valid("GCM with the least N", offer(2, 3), short),
        valid("ChaCha with the least N", offer(1, 3), short),
        valid("GCM with the default N", offer(2, 1023), short),
        valid(
            "ChaCha with N = 8192, and only closes",
            offer(1, 8192),
            [&[], &[]],
        ),
        valid("messages at the edges of chunks", |_| {}, [&edges, &edges]),
        valid("rekeys under GCM", |_| {}, rekeyed),
        valid("rekeys under ChaCha", offer(1, 3), rekeyed),
        valid("filler", |_| {}, [&filled, &filled]),
        valid(
            "the second of three keys",
            keys(["second key", "first key", "third key"]),
            short,
        ),
        valid(
            "the last of three keys",
            keys(["second key", "third key", "first key"]),
            short,
        ),
        valid(
            "a service that is not ASCII",
            |c| c.initiator.service = service,
            short,
        ),
        valid(
            "messages as long as the caps",
            |_| {},
            [&[data(&[7; 47])], &[data(&[7; 40])]],
        ),
        valid(
            "an initiator's cap of 0",
            caps(0, 4),
            [short[0], &nothing_but],
        ),
        valid(
            "a responder's cap of 0",
            caps(4, 0),
            [&nothing_but, short[1]],
        ),
        valid("the greatest initiator's cap", caps(u32::MAX, 4), short),
        valid("the greatest responder's cap", caps(4, u32::MAX), short),
        zero(Role::Initiator, short),
        zero(Role::Responder, short),
    ]
}
