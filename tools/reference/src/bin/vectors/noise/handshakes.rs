//! Faults in the handshake, up to the initiator's confirm.

use reference::formats::Refusal;
use reference::formats::noise::{CLOSE, CONFIRM, FILLER, MESSAGE_1_LEN, MESSAGE_2_LEN, REKEY};

use super::{CHUNK, Connection, N, Role, invalid, random};
use crate::case::{Case, fixed};
use crate::channels::data;

pub fn cases() -> Vec<Case> {
    let parts = [first_messages(), offers(), second_messages(), confirms()];
    parts.into_iter().flatten().collect()
}

fn flipped(bytes: &[u8], at: usize, bit: u8) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    bytes[at] ^= 1 << bit;
    bytes
}

/// The responder sends nothing.
fn silent(scenario: &str, why: Refusal) -> Case {
    invalid(scenario, Role::Responder, "start", &[], why)
}

/// The responder sends message 2, and tells its caller nothing.
fn answered(scenario: &str, why: Refusal) -> Case {
    invalid(scenario, Role::Responder, "answered", &[], why)
}

fn first_messages() -> Vec<Case> {
    let message = Connection::usual().initiator.message();
    let refused = |scenario| silent(scenario, Refusal::Handshake);
    let damaged =
        |scenario, at, bit| refused(scenario).hex("message_1", &flipped(&message, at, bit));
    let cut = |scenario, at: usize| silent(scenario, Refusal::Cut).with("cut_at", at);
    vec![
        refused("another key").hex_list("keys", &[fixed("second key")]),
        refused("two other keys").hex_list("keys", &["second key", "third key"].map(fixed)),
        refused("another service").with("service", "redis@db2"),
        refused("a NUL after the service").with("service", "redis@db1\0"),
        refused("a service in another normal form")
            .with("service", "caf\u{e9}")
            .hex(
                "message_1",
                &Connection::usual()
                    .changed(|c| c.initiator.service = "cafe\u{301}".as_bytes())
                    .initiator
                    .message(),
            ),
        damaged("the bit that X25519 ignores flipped", 31, 7),
        damaged("a bit of payload 1 flipped", 32, 0),
        damaged("a bit of message 1's tag flipped", MESSAGE_1_LEN - 1, 0),
        cut("no input", 0),
        cut("cut after the X25519 key", 32),
        cut("cut a byte before the end of message 1", MESSAGE_1_LEN - 1),
    ]
}

/// Authentic first messages with a payload that breaks a rule, or only just keeps it.
fn offers() -> Vec<Case> {
    const KEY: usize = 9;
    const LAST_PAIR: usize = KEY + 3 * 384 - 3;
    let connection = Connection::usual();
    let with = |at: usize, bytes: &[u8]| {
        let mut payload = connection.initiator.payload();
        payload[at..][..bytes.len()].copy_from_slice(bytes);
        connection.initiator.seal(&payload)
    };
    let n = |n: u32| with(1, &n.to_le_bytes());
    // Three bytes hold two coefficients, which must be below q = 3329.
    let pair = |at, first: u32, second: u32| with(at, &(first | second << 12).to_le_bytes()[..3]);

    let mut cases = Vec::new();
    for (scenario, message) in [
        ("cipher 0", with(0, &[0])),
        ("cipher 3", with(0, &[3])),
        ("N = 2", n(2)),
        ("N = 65537", n(65_537)),
        ("N = 2^31 + 16", n((1 << 31) + 16)),
        ("a first coefficient of q", pair(KEY, 3329, 0)),
        ("a last coefficient of 4095", pair(LAST_PAIR, 0, 4095)),
    ] {
        cases.push(silent(scenario, Refusal::Offer).hex("message_1", &message));
    }
    for (scenario, message) in [
        ("N = 65536, and then a cut", n(65_536)),
        (
            "coefficients of q - 1, and then a cut",
            pair(KEY, 3328, 3328),
        ),
    ] {
        cases.push(
            answered(scenario, Refusal::Cut)
                .hex("message_1", &message)
                .hex("message_2", &connection.answer(&message).0)
                .with("cut_at", MESSAGE_1_LEN),
        );
    }
    cases
}

fn second_messages() -> Vec<Case> {
    let connection = Connection::usual();
    let message_1 = connection.initiator.message();
    let (message, _) = connection.answer(&message_1);
    let stop = |scenario, why| invalid(scenario, Role::Initiator, "start", &[], why);
    let refused =
        |scenario, message: &[u8]| stop(scenario, Refusal::Handshake).hex("message_2", message);
    let cut = |scenario, at: usize| stop(scenario, Refusal::Cut).with("cut_at", at);
    let earlier = Connection::drawn_for("an earlier connection");

    // Decapsulation never fails. It gives another secret, so the stream is what is refused.
    let altered = connection
        .responder()
        .answer_with(&message_1, |payload| payload[4] ^= 1);
    let (altered, _, theirs) = altered.expect("message 1 is sound");
    let ours = connection
        .initiator
        .finish(&altered)
        .expect("message 2 is authentic");
    vec![
        refused(
            "the bit that X25519 ignores flipped",
            &flipped(&message, 31, 7),
        ),
        refused("a bit of payload 2 flipped", &flipped(&message, 32, 0)),
        refused(
            "a bit of message 2's tag flipped",
            &flipped(&message, MESSAGE_2_LEN - 1, 0),
        ),
        refused(
            "message 2 of another connection",
            &earlier.answer(&earlier.initiator.message()).0,
        ),
        refused("its own message 1", &message_1),
        cut("no input", 0),
        cut("cut a byte before the end of message 2", MESSAGE_2_LEN - 1),
        invalid(
            "another ML-KEM ciphertext in an authentic message 2",
            Role::Initiator,
            "established",
            &[],
            Refusal::Stream,
        )
        .hex("message_2", &altered)
        .hex("initiator_stream", &ours.outgoing.send(&[vec![CONFIRM]]))
        .hex(
            "responder_stream",
            &theirs.outgoing.send(&[data(b"pong"), vec![CLOSE]]),
        ),
    ]
}

fn confirms() -> Vec<Case> {
    let connection = Connection::usual();
    let message_1 = connection.initiator.message();
    let (_, agreed) = connection.answer(&message_1);
    let first = |message: &[u8]| {
        agreed
            .incoming
            .send(&[message.into(), vec![CONFIRM], vec![CLOSE]])
    };
    let sound = agreed.incoming.send(&[vec![CONFIRM], vec![CLOSE]]);
    let mut long = vec![0; N + 1];
    long[0] = CONFIRM;

    let mut cases = Vec::new();
    for (scenario, stream) in [
        ("a caller's message before confirm", first(&data(b"ping"))),
        ("an empty message before confirm", first(&data(b""))),
        ("a close before confirm", first(&[CLOSE])),
        ("a rekey before confirm", first(&[REKEY])),
        ("filler before confirm", first(&[FILLER])),
        ("type 5 before confirm", first(&[5])),
        ("confirm with a trailing byte", first(&[CONFIRM, 0])),
        // With nothing after it, so a responder that waits for the rest reports a cut.
        (
            "a first chunk that continues",
            first(&long)[..CHUNK].to_vec(),
        ),
        ("a bit of confirm flipped", flipped(&sound, 0, 0)),
        (
            "confirm under the responder's key",
            agreed.outgoing.send(&[vec![CONFIRM], vec![CLOSE]]),
        ),
    ] {
        cases.push(answered(scenario, Refusal::Stream).hex("initiator_stream", &stream));
    }
    let later = connection.changed(|c| c.responder_random = random("a later responder"));
    let cut = |scenario, at| answered(scenario, Refusal::Cut).with("cut_at", MESSAGE_1_LEN + at);
    cases.extend([
        answered("a whole connection replayed", Refusal::Stream)
            .hex("responder_random", &later.responder_random)
            .hex("message_2", &later.answer(&message_1).0),
        cut("cut after message 1", 0),
        cut("cut a byte before the end of confirm", CHUNK - 1),
    ]);
    cases
}
