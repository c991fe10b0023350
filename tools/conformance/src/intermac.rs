//! `intermac.json` and `intermac-aes256.json`. Each stream is fed whole, byte by byte and in
//! random fragments.

use reference::intermac::{End, InterMac};
use sealwright::channel::hazmat::{CHUNK_OVERHEAD, Counters, Receiver, Sender};
use sealwright::channel::{Cipher, Error};
use sealwright_core::Backend;

use crate::test::{Outcome, Test, same};

struct Case {
    cipher: Cipher,
    key: Vec<u8>,
    chunk_len: usize,
    first_index: u64,
    messages: Vec<Vec<u8>>,
    ciphertext: Vec<u8>,
    valid: bool,
}

impl Case {
    fn read(test: &Test) -> Outcome<Self> {
        let messages = test.fields["messages"]
            .as_array()
            .ok_or("no list of messages")?;
        let decode =
            |message: &serde_json::Value| base16ct::mixed::decode_vec(message.as_str()?).ok();
        Ok(Self {
            cipher: cipher(test.text("cipher")?)?,
            key: test.bytes("key")?,
            chunk_len: test.number("chunk_length")?,
            first_index: u64::from_be_bytes(test.bytes("initial_counter")?.as_slice().try_into()?),
            messages: messages
                .iter()
                .map(decode)
                .collect::<Option<_>>()
                .ok_or("a message is not hex")?,
            ciphertext: test.bytes("ciphertext")?,
            valid: test.is_valid()?,
        })
    }

    fn send(&self) -> Outcome {
        let mut sender = Sender::new(self.cipher, &self.key, self.chunk_len)?;
        sender.restore(Counters::new(self.first_index, 0))?;
        let mut wire = Vec::new();
        for message in &self.messages {
            let mut sealed = vec![0; sender.sealed_len(message.len())?];
            sender.seal(message, &mut sealed)?;
            wire.extend(sealed);
        }
        same("the ciphertext", &wire, &self.ciphertext)
    }

    fn receive(&self, mut fragment_len: impl FnMut() -> usize) -> Outcome {
        // No message is longer than its stream, so the cap is never what refuses.
        let cap = self.ciphertext.len() + 1;
        let mut receiver = Receiver::new(self.cipher, &self.key, self.chunk_len, cap)?;
        receiver.restore(Counters::new(self.first_index, 0))?;
        let (mut rest, mut messages) = (&self.ciphertext[..], Vec::new());
        while !rest.is_empty() {
            let mut fragment;
            (fragment, rest) = rest.split_at(fragment_len().min(rest.len()));
            // Feeding goes on after an error, so a receiver that recovered would deliver too much.
            while let Ok(Some(message)) = receiver.feed(&mut fragment) {
                messages.push(message.to_vec());
            }
        }
        same("the list of messages", &messages, &self.messages)?;
        let expected = if self.valid {
            Ok(())
        } else {
            Err(Error::Rejected)
        };
        same("the end of the stream", receiver.finish(), expected)
    }
}

/// The ciphers' crates choose their own instructions, so the back end only varies the fragments.
pub fn intermac(test: &Test, backend: Backend) -> Outcome {
    let case = Case::read(test)?;
    if case.valid {
        case.send()?;
    }
    case.receive(|| usize::MAX)?;
    case.receive(|| 1)?;
    let mut rng = fastrand::Rng::with_seed(backend.name().bytes().map(u64::from).sum());
    (1..=4).try_for_each(|chunks| {
        case.receive(|| rng.usize(..=chunks * (case.chunk_len + CHUNK_OVERHEAD)))
    })
}

pub fn reference_intermac(test: &Test) -> Outcome {
    let case = Case::read(test)?;
    let model = InterMac {
        cipher: reference_cipher(test)?,
        key: case.key,
        chunk_len: case.chunk_len,
    };
    if case.valid {
        let indexed = (case.first_index..u64::MAX).zip(&case.messages);
        let wire: Vec<u8> = indexed
            .flat_map(|(index, message)| model.encrypt(index, message))
            .collect();
        same("the ciphertext", &wire, &case.ciphertext)?;
    }
    let (messages, end) = model.decrypt(case.first_index, &case.ciphertext);
    same("the list of messages", messages, case.messages)?;
    let as_expected = if case.valid {
        end == End::Clean
    } else {
        matches!(end, End::Error(_))
    };
    same("the end of the stream", as_expected, true)
}

pub fn reference_cipher(test: &Test) -> Outcome<reference::intermac::Cipher> {
    Ok(reference::intermac::Cipher::named(test.text("cipher")?).ok_or("unknown cipher")?)
}

pub fn cipher(name: &str) -> Outcome<Cipher> {
    let known = Cipher::ALL.iter().find(|cipher| cipher.name() == name);
    Ok(*known.ok_or("unknown cipher")?)
}
