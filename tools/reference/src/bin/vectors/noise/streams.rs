//! Faults after the handshake, each in both directions.

use reference::formats::Refusal::{self, Cut, Stream, TooLong};
use reference::formats::noise::{CLOSE, CONFIRM, FILLER, REKEY};

use super::{CHUNK, Connection, N, Role, invalid};
use crate::case::Case;
use crate::channels::data;

pub fn cases() -> Vec<Case> {
    let both = [Role::Responder, Role::Initiator];
    both.into_iter().flat_map(read_by).collect()
}

fn read_by(reader: Role) -> Vec<Case> {
    let connection = Connection::usual();
    let (_, agreed) = connection.answer(&connection.initiator.message());
    let (field, direction, back, start, cap) = match reader {
        Role::Responder => (
            "initiator_stream",
            agreed.incoming,
            agreed.outgoing,
            vec![vec![CONFIRM]],
            connection.responder_cap,
        ),
        Role::Initiator => (
            "responder_stream",
            agreed.outgoing,
            agreed.incoming,
            Vec::new(),
            connection.initiator.offer.cap,
        ),
    };
    let (cap, ping) = (cap as usize, data(b"ping"));
    let at_once = |rest: &[Vec<u8>]| direction.send(&[&start, rest].concat());
    let then = |rest: &[&[u8]]| {
        let rest = rest.iter().map(|message| message.to_vec());
        at_once(&Vec::from_iter([ping.clone()].into_iter().chain(rest)))
    };
    let one = |message: &[u8]| then(&[message, &[CLOSE]]);
    let less = |mut stream: Vec<u8>, len: usize| {
        stream.truncate(stream.len() - len);
        stream
    };
    // The index of the message that follows the ping.
    let next = start.len() as u64 + 1;
    let after_rekey = |close| [then(&[&[REKEY]]), close].concat();
    let mut flipped = one(&data(b"pong"));
    flipped[next as usize * CHUNK] ^= 1;
    // Its last chunk is one more than the longest message takes, and is cut off.
    let endless = data(&vec![7; (1 + cap).next_multiple_of(N)]);

    let after_ping = [
        ("confirm after a message", one(&[CONFIRM]), Stream),
        ("a close with a body", then(&[&[CLOSE, 0]]), Stream),
        ("a rekey with a body", one(&[REKEY, 0]), Stream),
        ("confirm with a body", one(&[CONFIRM, 0]), Stream),
        ("filler with a body", one(&[FILLER, 0]), Stream),
        ("type 5", one(&[5]), Stream),
        ("type 255 with a body", one(&[255, 0]), Stream),
        (
            "confirm after a rekey",
            then(&[&[REKEY], &[CONFIRM], &[CLOSE]]),
            Stream,
        ),
        ("a bit flipped", flipped, Stream),
        (
            "a message repeated",
            [then(&[]), direction.intermac().encrypt(next - 1, &ping)].concat(),
            Stream,
        ),
        (
            "a close under the reader's own key",
            [then(&[]), back.intermac().encrypt(next, &[CLOSE])].concat(),
            Stream,
        ),
        (
            "the old key after a rekey",
            after_rekey(direction.intermac().encrypt(next + 1, &[CLOSE])),
            Stream,
        ),
        (
            "the old counters after a rekey",
            after_rekey(direction.next().intermac().encrypt(next + 1, &[CLOSE])),
            Stream,
        ),
        (
            "a message after the close",
            then(&[&[CLOSE], &data(b"")]),
            Stream,
        ),
        (
            "filler after the close",
            then(&[&[CLOSE], &[FILLER]]),
            Stream,
        ),
        (
            "a byte after the close",
            [then(&[&[CLOSE]]), vec![0]].concat(),
            Stream,
        ),
        (
            "a byte over the cap",
            one(&data(&vec![7; cap + 1])),
            TooLong,
        ),
        (
            "over the cap before the message ends",
            less(then(&[&endless]), CHUNK),
            TooLong,
        ),
        ("no close", then(&[]), Cut),
        (
            "cut between the chunks of a message",
            less(then(&[&data(&[7; N])]), CHUNK),
            Cut,
        ),
        ("cut after a rekey", then(&[&[REKEY]]), Cut),
        ("cut after filler", then(&[&[FILLER]]), Cut),
        ("cut inside the close", less(then(&[&[CLOSE]]), 1), Cut),
    ];
    let case = |scenario, stream: Vec<u8>, messages, why: Refusal| {
        invalid(scenario, reader, "established", messages, why).hex(field, &stream)
    };
    let confirm = match reader {
        Role::Responder => "a second confirm",
        Role::Initiator => "confirm from the responder",
    };
    let mut cases = vec![
        case(confirm, at_once(&[vec![CONFIRM], vec![CLOSE]]), &[], Stream),
        case("cut after the handshake", at_once(&[]), &[], Cut),
    ];
    cases.extend(after_ping.map(|(scenario, stream, why)| case(scenario, stream, &[b"ping"], why)));
    cases
}
