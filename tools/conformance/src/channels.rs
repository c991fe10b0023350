//! `channels.json` and `channel-options.json`. Each stream is fed whole and byte by byte.

use reference::formats::channel::{Direction, REKEY};
use sealwright::channel::{Error, Event, Handshake, Opener, Options, Role, Sealer};
use sealwright_core::Backend;

use crate::formats::key;
use crate::intermac::{cipher, reference_cipher};
use crate::test::{Outcome, Test, same};
use crate::verdict;

fn initiator_sends(test: &Test) -> Outcome<bool> {
    match test.text("sender")? {
        "initiator" => Ok(true),
        "responder" => Ok(false),
        other => Err(format!("unknown sender `{other}`").into()),
    }
}

fn context<'a>(test: &'a Test) -> &'a [u8] {
    test.text("context").unwrap_or_default().as_bytes()
}

/// One side of the test's connection, with the test's random bytes.
fn side(test: &Test, is_initiator: bool) -> Outcome<(Sealer, Opener)> {
    let options = Options::default()
        .with_cipher(cipher(test.text("cipher")?)?)
        .with_chunk_len(test.number("chunk_length")?)?
        .with_max_message_len(test.bytes("stream")?.len() + 1)?;
    let (role, ours, theirs) = match is_initiator {
        true => (Role::Initiator, "r_i", "r_r"),
        false => (Role::Responder, "r_r", "r_i"),
    };
    let handshake = Handshake::new(&key(test)?, role, options)?
        .with_context(context(test))
        ._with_hello(test.array(ours)?);
    Ok(handshake.finish(&test.array(theirs)?)?)
}

fn receive(test: &Test, fragment_len: usize) -> Outcome {
    let (_, mut opener) = side(test, !initiator_sends(test)?)?;
    let mut messages = Vec::new();
    for mut fragment in test.bytes("stream")?.chunks(fragment_len) {
        // Feeding goes on after an error, so an opener that recovered would deliver too much.
        while let Ok(Some(event)) = opener.feed(&mut fragment) {
            if let Event::Message(message) = event {
                messages.push(message.to_vec());
            }
        }
    }
    same("the list of messages", messages, test.list("messages")?)?;
    let explain = |error: Error| match error {
        Error::Rejected => (vec!["stream"], error.to_string()),
        Error::Truncated => (vec!["cut"], error.to_string()),
        _ => (Vec::new(), error.to_string()),
    };
    verdict::judge(test, opener.finish().map_err(explain), || Ok(()))
}

pub fn library(test: &Test, backend: Backend) -> Outcome {
    sealwright::_use_backend(backend);
    receive(test, usize::MAX)?;
    receive(test, 1)?;
    // A sealer chooses for itself when to rekey.
    if !test.is_valid()? || test.list("plaintexts")?.contains(&vec![REKEY]) {
        return Ok(());
    }
    let ((mut sealer, _), mut stream) = (side(test, initiator_sends(test)?)?, Vec::new());
    for message in test.list("messages")? {
        sealer.seal(&message, &mut stream)?;
    }
    sealer.close(&mut stream)?;
    same("the stream", stream, test.bytes("stream")?)
}

pub fn reference(test: &Test) -> Outcome {
    let direction = Direction {
        key: test.array("key")?,
        context: context(test),
        sender: u8::from(!initiator_sends(test)?),
        cipher: reference_cipher(test)?.number(),
        chunk_len: test.number("chunk_length")?.try_into()?,
        r_i: test.array("r_i")?,
        r_r: test.array("r_r")?,
    };
    let (messages, end) = direction.receive(&test.bytes("stream")?);
    same("the list of messages", messages, test.list("messages")?)?;
    verdict::reference(test, end, || Ok(()))
}
