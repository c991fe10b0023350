//! `noise-channels.json`. Each side's input is fed whole and byte by byte.

use reference::formats::key::Key;
use reference::formats::noise::{self as model, CLOSE, CONFIRM, DATA, FILLER, REKEY};
use sealwright::Keyring;
use sealwright::channel::hazmat::CHUNK_OVERHEAD;
use sealwright::channel::noise::{Handshake, Initiator, Options, Responder};
use sealwright::channel::{Error, Event, Opener, Sealer};
use sealwright_core::Backend;
use serde_json::Value;

use crate::intermac::{cipher, reference_cipher};
use crate::test::{Outcome, Test, same};
use crate::verdict;

/// The library's own cap is from 1 to this, and it sends no longer message whatever the peer's is.
const GREATEST_CAP: usize = 1 << 30;

/// The test's fields, and those that it takes from its base.
fn with_base(test: &Test) -> Outcome<Value> {
    if !test.has("base") {
        return Ok(test.fields.clone());
    }
    let mut tests = test.file["tests"].as_array().into_iter().flatten();
    let base = tests.find(|other| other["case"] == test.fields["base"]);
    let mut fields = base.ok_or("no case has the base's name")?.clone();
    for (name, value) in test.fields.as_object().into_iter().flatten() {
        fields[name] = value.clone();
    }
    Ok(fields)
}

/// One side of a test's connection.
struct Side<'a> {
    test: &'a Test<'a>,
    is_initiator: bool,
}

impl<'a> Side<'a> {
    /// The sides that are to be played.
    fn all(test: &'a Test) -> Outcome<Vec<Self>> {
        let roles: &[bool] = match test.text("reader").ok() {
            None => &[true, false],
            Some("initiator") => &[true],
            Some("responder") => &[false],
            Some(other) => return Err(format!("unknown reader `{other}`").into()),
        };
        Ok(Vec::from_iter(
            roles
                .iter()
                .map(|&is_initiator| Self { test, is_initiator }),
        ))
    }

    fn other(&self) -> Self {
        Self {
            is_initiator: !self.is_initiator,
            ..*self
        }
    }

    /// The name of this side's field.
    fn field(&self, name: &str) -> String {
        let role = if self.is_initiator {
            "initiator"
        } else {
            "responder"
        };
        format!("{role}_{name}")
    }

    fn cap(&self) -> Outcome<usize> {
        self.test.number(&self.field("cap"))
    }

    fn keys(&self) -> Outcome<Vec<Key>> {
        if self.is_initiator {
            return Ok(vec![self.test.array("key")?]);
        }
        let keys = self.test.list("keys")?;
        keys.iter().map(|key| Ok(key[..].try_into()?)).collect()
    }

    fn handshake_message(&self) -> Outcome<Vec<u8>> {
        self.test.bytes(if self.is_initiator {
            "message_1"
        } else {
            "message_2"
        })
    }

    fn transcript(&self) -> Outcome<Vec<u8>> {
        Ok([
            self.handshake_message()?,
            self.test.bytes(&self.field("stream"))?,
        ]
        .concat())
    }

    fn input(&self) -> Outcome<Vec<u8>> {
        let mut input = self.other().transcript()?;
        if self.test.has("cut_at") {
            input.truncate(self.test.number("cut_at")?);
        }
        Ok(input)
    }

    /// Holds to the test what this side sent of its own accord, what it told its caller of the
    /// key and of the peer's cap, and what it delivered.
    fn check(
        &self,
        sent: &[u8],
        told: Option<(Key, usize)>,
        messages: &[Vec<u8>],
        greatest_cap: usize,
    ) -> Outcome {
        let (test, stage) = (self.test, self.test.text("stage")?);
        let expected = match (stage, self.is_initiator) {
            ("start", false) => Vec::new(),
            ("start", true) | ("answered" | "established", false) => self.handshake_message()?,
            ("established", true) => {
                let mut transcript = self.transcript()?;
                transcript
                    .truncate(model::MESSAGE_1_LEN + test.number("chunk_length")? + CHUNK_OVERHEAD);
                transcript
            }
            _ => return Err(format!("unknown stage `{stage}`").into()),
        };
        same("what was sent", sent, &expected[..])?;
        let peer = (test.array("key")?, self.other().cap()?.min(greatest_cap));
        same(
            "what the caller was told",
            told,
            (stage == "established").then_some(peer),
        )?;
        same(
            "the list of messages",
            messages,
            &test.list(&self.other().field("messages"))?[..],
        )
    }
}

fn start(side: &Side, out: &mut Vec<u8>) -> Outcome<Handshake> {
    let test = side.test;
    let keyring = Keyring::new(side.keys()?.iter().map(sealwright::Key::from_bytes))?;
    let (service, random) = (test.text("service")?, side.field("random"));
    let options = Options::default()
        .with_handshake_timeout(None)
        .with_max_message_len(side.cap()?)?;
    if side.is_initiator {
        let options = options
            .with_cipher(cipher(test.text("cipher")?)?)?
            .with_chunk_len(test.number("chunk_length")?)?;
        Ok(Initiator::new(&keyring, service, options)?._start_with(&test.array(&random)?, out)?)
    } else {
        Ok(Responder::new(&keyring, service, options)?._start_with(&test.array(&random)?))
    }
}

/// Gives what the side has sent, and its sealer if it got one.
fn receive(side: &Side, fragment_len: usize) -> Outcome<(Vec<u8>, Option<Sealer>)> {
    let (input, mut sent, mut messages) = (side.input()?, Vec::new(), Vec::new());
    let mut handshake = start(side, &mut sent)?;
    let mut halves: Option<(Sealer, Opener)> = None;
    // Feeding goes on after an error, so a side that recovered would send or deliver too much.
    for mut fragment in input.chunks(fragment_len) {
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
    let (told, end) = match &mut halves {
        Some((sealer, opener)) => {
            let has_id = |key: &Key| sealwright::Key::from_bytes(key).id() == opener.key_id();
            let key = side
                .keys()?
                .into_iter()
                .find(has_id)
                .ok_or("no key has the id")?;
            (Some((key, sealer.max_message_len())), opener.finish())
        }
        None => (None, Err(handshake.cut())),
    };
    side.check(&sent, told, &messages, GREATEST_CAP)?;

    let class = |error| match (error, side.test.text("stage").ok(), side.is_initiator) {
        (Error::UnknownPeer, ..) | (Error::Rejected, Some("start"), true) => vec!["handshake"],
        (Error::Forbidden, ..) | (Error::Rejected, Some("start"), false) => vec!["offer"],
        (Error::Rejected, ..) => vec!["stream"],
        (Error::MessageTooLong, ..) => vec!["too-long"],
        (Error::Truncated | Error::Refused, ..) => vec!["cut"],
        _ => Vec::new(),
    };
    let end = end.map_err(|error| (class(error), error.to_string()));
    verdict::judge(side.test, end, || Ok(()))?;
    Ok((sent, halves.map(|(sealer, _)| sealer)))
}

fn send(side: &Side, mut sealer: Sealer, mut sent: Vec<u8>) -> Outcome {
    let cap = side.other().cap()?;
    if cap < GREATEST_CAP {
        let refusal = sealer.seal(&vec![0; cap + 1], &mut sent);
        same(
            "the answer to a message over the cap",
            refusal,
            Err(Error::MessageTooLong),
        )?;
    }
    for plaintext in side.test.list(&side.field("plaintexts"))? {
        match &plaintext[..] {
            [DATA, message @ ..] => sealer.seal(message, &mut sent)?,
            [CLOSE] => sealer.close(&mut sent)?,
            // A sealer chooses for itself when to rekey.
            [REKEY] => return same("the stream", side.transcript()?.starts_with(&sent), true),
            [CONFIRM] => {}
            [FILLER] => sealer.filler(&mut sent)?,
            _ => return Err("no sender sends this plaintext".into()),
        }
    }
    same("the stream", sent, side.transcript()?)
}

pub fn library(test: &Test, backend: Backend) -> Outcome {
    sealwright::_use_backend(backend);
    let test = &Test {
        fields: &with_base(test)?,
        ..*test
    };
    let mut played = false;
    for side in &Side::all(test)? {
        if !(1..=GREATEST_CAP).contains(&side.cap()?) {
            continue;
        }
        receive(side, 1)?;
        if let (sent, Some(sealer)) = receive(side, usize::MAX)?
            && test.is_valid()?
        {
            send(side, sealer, sent)?;
        }
        played = true;
    }
    played
        .then_some(())
        .ok_or("the library can have neither side's cap".into())
}

pub fn reference(test: &Test) -> Outcome {
    let test = &Test {
        fields: &with_base(test)?,
        ..*test
    };
    for side in &Side::all(test)? {
        let (keys, service) = (&side.keys()?, test.text("service")?.as_bytes());
        let (cap, random) = (side.cap()?.try_into()?, side.field("random"));
        let outcome = if side.is_initiator {
            let cipher = reference_cipher(test)?;
            let offer = model::Offer {
                cipher: cipher.number(),
                chunk_len: test.number("chunk_length")?.try_into()?,
                cap,
            };
            let initiator = model::Initiator {
                key: keys[0],
                service,
                offer,
                random: test.array(&random)?,
            };
            model::initiator_reads(&initiator, &side.input()?)
        } else {
            let responder = model::Responder {
                keys,
                service,
                cap,
                random: test.array(&random)?,
            };
            model::responder_reads(&responder, &side.input()?)
        };
        let told = outcome
            .established
            .map(|(index, cap)| (keys[index], cap as usize));
        side.check(&outcome.sent, told, &outcome.messages, usize::MAX)?;
        verdict::reference(test, outcome.end, || Ok(()))?;
    }
    Ok(())
}
