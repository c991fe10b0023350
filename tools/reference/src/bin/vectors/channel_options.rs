//! `channel-options.json`.

use reference::formats::Refusal;
use reference::formats::channel::{CLOSE, Direction, REKEY};
use reference::formats::noise::{CONFIRM, FILLER};

use crate::case::{Case, Suite};
use crate::channels::{case, data, usual, valid};

pub const SUITE: Suite = Suite {
    file: "channel-options.json",
    scheme: "Channels",
    notes: "Plain channels with a context or with im-aes256-gcm. Run them as those of \
        channels.json. Where there is no 'context', it is empty.",
    cases: || accepted().into_iter().chain(refused()).collect(),
};

fn with(cipher: u8, context: &str) -> Direction<'_> {
    Direction {
        cipher,
        context: context.as_bytes(),
        ..usual()
    }
}

fn accepted() -> Vec<Case> {
    let two = [data(b"ping"), data(b"a message of two chunks")];
    let rekeyed = [data(b"ping"), vec![REKEY], data(b"pong")];
    let back = |direction| Direction {
        sender: 1,
        ..direction
    };
    vec![
        valid("AES-256 from the initiator", with(2, ""), &two),
        valid("AES-256 from the responder", back(with(2, "")), &two),
        valid("a rekey under AES-256", with(2, ""), &rekeyed),
        valid("a context under AES-128", with(0, "redis@db1"), &two),
        valid("a context under ChaCha", with(1, "redis@db1"), &two),
        valid("a context under AES-256", with(2, "redis@db1"), &two),
        valid(
            "a context from the responder",
            back(with(2, "redis@db1")),
            &two,
        ),
        valid("a rekey with a context", with(2, "redis@db1"), &rekeyed),
        valid(
            "a context that is not ASCII",
            with(2, "cafe\u{301} \u{9375}"),
            &two,
        ),
        valid("a context of one NUL", with(2, "\0"), &two),
        valid("a long context", with(2, &"context ".repeat(40)), &two),
    ]
}

fn refused() -> Vec<Case> {
    let (ping, close) = (data(b"ping"), vec![CLOSE]);
    let mut cases = Vec::new();
    for (scenario, receiver, sender) in [
        (
            "another context",
            with(2, "redis@db1"),
            with(2, "redis@db2"),
        ),
        (
            "a context at the sender only",
            with(2, ""),
            with(2, "redis@db1"),
        ),
        (
            "a context at the receiver only",
            with(2, "redis@db1"),
            with(2, ""),
        ),
        (
            "a NUL after the context",
            with(2, "redis"),
            with(2, "redis\0"),
        ),
        (
            "a context in another normal form",
            with(2, "caf\u{e9}"),
            with(2, "cafe\u{301}"),
        ),
        ("AES-128 for AES-256", with(2, ""), with(0, "")),
        ("ChaCha for AES-256", with(2, ""), with(1, "")),
        ("AES-256 for ChaCha", with(1, ""), with(2, "")),
    ] {
        let stream = sender.send(&[ping.clone(), close.clone()]);
        cases.push(case(scenario, receiver, &stream, &[]).invalid(Refusal::Stream));
    }
    let direction = with(2, "redis@db1");
    for (name, kind) in [("confirm", CONFIRM), ("filler", FILLER)] {
        let first = direction.send(&[vec![kind], ping.clone(), close.clone()]);
        let later = direction.send(&[ping.clone(), vec![kind], close.clone()]);
        let both = [
            case(
                &format!("a Noise channel's {name} first"),
                direction,
                &first,
                &[],
            ),
            case(
                &format!("a Noise channel's {name} later"),
                direction,
                &later,
                &[b"ping"],
            ),
        ];
        cases.extend(both.map(|case| case.invalid(Refusal::Stream)));
    }
    cases
}
