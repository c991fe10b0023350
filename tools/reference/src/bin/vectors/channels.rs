//! `channels.json`.

use reference::formats::Refusal;
use reference::formats::channel::{CLOSE, DATA, Direction, REKEY};
use reference::intermac::Cipher;

use crate::case::{Case, Suite, fixed};

pub const SUITE: Suite = Suite {
    file: "channels.json",
    scheme: "Channels",
    notes: "Each case is one direction of a connection. 'stream' is what the side 'sender' sent \
        after its random bytes. The other side must deliver exactly 'messages', and then see a \
        close or fail. A valid case also has 'plaintexts', the InterMAC messages with their type \
        bytes, and 'secrets' and 'intermac_keys', at the start and after each rekey.",
    cases: || accepted().into_iter().chain(refused()).collect(),
};

const CHUNK: usize = 16 + 17;

pub fn usual() -> Direction<'static> {
    Direction {
        key: fixed("first key"),
        context: b"",
        sender: 0,
        cipher: 0,
        chunk_len: 16,
        r_i: fixed("r_i"),
        r_r: fixed("r_r"),
    }
}

fn changed(change: impl FnOnce(&mut Direction)) -> Direction<'static> {
    let mut direction = usual();
    change(&mut direction);
    direction
}

pub fn data(message: &[u8]) -> Vec<u8> {
    [&[DATA], message].concat()
}

pub fn case(scenario: &str, direction: Direction, stream: &[u8], messages: &[&[u8]]) -> Case {
    let cipher = Cipher::ALL[usize::from(direction.cipher)].name();
    let mut case = Case::new(scenario).hex("key", &direction.key);
    if !direction.context.is_empty() {
        let context = str::from_utf8(direction.context).expect("the contexts are text");
        case = case.with("context", context);
    }
    case.with(
        "sender",
        ["initiator", "responder"][usize::from(direction.sender)],
    )
    .with("cipher", cipher)
    .with("chunk_length", direction.chunk_len)
    .hex("r_i", &direction.r_i)
    .hex("r_r", &direction.r_r)
    .hex("stream", stream)
    .hex_list("messages", messages)
}

/// A stream of these messages, and then a close.
pub fn valid(scenario: &str, direction: Direction, plaintexts: &[Vec<u8>]) -> Case {
    let plaintexts = [plaintexts, &[vec![CLOSE]]].concat();
    let messages = plaintexts.iter().filter_map(|p| p.strip_prefix(&[DATA]));
    let rekeys = plaintexts.iter().filter(|p| p[0] == REKEY).count();
    let secrets: Vec<_> = (0..=rekeys).map(|n| direction.secret(n)).collect();
    let keys: Vec<_> = (0..=rekeys).map(|n| direction.intermac(n).key).collect();
    let stream = direction.send(&plaintexts);
    case(scenario, direction, &stream, &messages.collect::<Vec<_>>())
        .hex_list("plaintexts", &plaintexts)
        .hex_list("secrets", &secrets)
        .hex_list("intermac_keys", &keys)
        .valid()
}

fn accepted() -> Vec<Case> {
    let (two, rekey) = ([data(b"ping"), data(b"pong")], vec![REKEY]);
    let rekeyed = [data(b"ping"), rekey.clone(), data(b"pong")];
    let chacha = changed(|d| d.cipher = 1);
    vec![
        valid("GCM from the initiator", usual(), &two),
        valid("GCM from the responder", changed(|d| d.sender = 1), &two),
        valid("ChaCha from the initiator", chacha, &two),
        valid(
            "ChaCha from the responder",
            Direction {
                sender: 1,
                ..chacha
            },
            &two,
        ),
        valid("the least chunk length", changed(|d| d.chunk_len = 3), &two),
        valid(
            "the default chunk length",
            changed(|d| d.chunk_len = 1024),
            &[],
        ),
        valid("only a close", usual(), &[]),
        valid("an empty message", usual(), &[data(b"")]),
        valid("a message that fills a chunk", usual(), &[data(&[7; 15])]),
        valid("a message a byte over a chunk", usual(), &[data(&[7; 16])]),
        valid("a message that ends in zero", usual(), &[data(b"ping\0")]),
        valid(
            "messages that look like types",
            usual(),
            &[data(&[CLOSE]), data(&[REKEY])],
        ),
        valid("a rekey under GCM", usual(), &rekeyed),
        valid("a rekey under ChaCha", chacha, &rekeyed),
        valid("a rekey first", usual(), &rekeyed[1..]),
        valid("a rekey just before the close", usual(), &rekeyed[..2]),
        valid(
            "two rekeys in a row",
            usual(),
            &[rekey.clone(), rekey, data(b"ping")],
        ),
    ]
}

fn refused() -> Vec<Case> {
    let (ping, close) = (data(b"ping"), vec![CLOSE]);
    let whole = [
        ping.clone(),
        data(b"a message of two chunks"),
        close.clone(),
    ];
    let stream = usual().send(&whole);
    let then = |next: &[u8]| usual().send(&[ping.clone(), next.into(), close.clone()]);
    let other = |change: fn(&mut Direction)| changed(change).send(&whole);
    let mut flipped = stream.clone();
    flipped[2 * CHUNK] ^= 1;
    let closed = usual().send(&[ping.clone(), close.clone()]);
    let rekeyed = usual().send(&[ping.clone(), vec![REKEY]]);
    let after_rekey = |rekeys, index| {
        let close = usual().intermac(rekeys).encrypt(index, &close);
        [&rekeyed[..], &close].concat()
    };

    let at_once = [
        ("another key", other(|d| d.key = fixed("second key"))),
        ("the receiver's own stream", other(|d| d.sender = 1)),
        ("another cipher", other(|d| d.cipher = 1)),
        ("another chunk length", other(|d| d.chunk_len = 17)),
        ("another r_i", other(|d| d.r_i[31] ^= 1)),
        ("another r_r", other(|d| d.r_r[31] ^= 1)),
        ("the first message dropped", stream[CHUNK..].to_vec()),
    ];
    let after_ping = [
        ("a bit flipped", flipped),
        ("a message repeated", [&stream[..CHUNK], &stream].concat()),
        ("type 3", then(&[3])),
        ("type 255 with a body", then(&[255, 0])),
        (
            "a close with a body",
            usual().send(&[ping.clone(), vec![CLOSE, 0]]),
        ),
        ("a rekey with a body", then(&[REKEY, 0])),
        ("the old key after a rekey", after_rekey(0, 2)),
        ("the old counters after a rekey", after_rekey(1, 2)),
        (
            "a message after the close",
            usual().send(&[ping.clone(), close.clone(), data(b"")]),
        ),
        ("a byte after the close", [&closed[..], &[0]].concat()),
    ];
    let cut = [
        ("no close", &stream[..CHUNK]),
        ("cut between the chunks of a message", &stream[..2 * CHUNK]),
        ("cut inside the close", &closed[..2 * CHUNK - 1]),
        ("cut after a rekey", &rekeyed[..]),
    ];

    let mut cases = Vec::new();
    for (scenario, stream) in at_once {
        cases.push(case(scenario, usual(), &stream, &[]).invalid(Refusal::Stream));
    }
    for (scenario, stream) in after_ping {
        cases.push(case(scenario, usual(), &stream, &[b"ping"]).invalid(Refusal::Stream));
    }
    for (scenario, stream) in cut {
        cases.push(case(scenario, usual(), stream, &[b"ping"]).invalid(Refusal::Cut));
    }
    cases.push(case("nothing after the random bytes", usual(), b"", &[]).invalid(Refusal::Cut));
    cases
}
