//! `typed-values.json`.

mod accepted;
mod refused;

use reference::formats::key::Key;
use reference::formats::notation;
use reference::formats::typed::Typed;
use reference::formats::value::{Type, Value};
use serde_json::Value as Json;

use crate::case::{Case, Suite, unhex};

pub const SUITE: Suite = Suite {
    file: "typed-values.json",
    scheme: "Typed values",
    notes: "docs/spec/values.md says how a 'value' is written. A 'pad_to' of 0 means no padding. \
        Kind 'typed': 'value' has the encoding 'encoded', the deterministic record 'record' and \
        the blind index 'index', and the record opens to a value with that encoding. \
        Kind 'opening': only open 'record', which is 'randomized' or else deterministic, and \
        whose plaintext is 'msg'. A valid one gives 'value', whose encoding is 'encoded'. \
        Kind 'unwritable': a writer refuses 'value'. \
        Kind 'setup': there are no deterministic records of this 'type' and 'pad_to', and without \
        padding no index. Kind 'id': 'value' as associated data is 'ad', or is refused.",
    cases: || {
        accepted::cases()
            .into_iter()
            .chain(refused::cases())
            .collect()
    },
};

const PURPOSE: &str = "t.c";
const AD: &[u8] = b"-7";
const NONCE: &[u8; 16] = b"sixteen bytes...";

fn key() -> Key {
    unhex("2990d6dc7af7eedb7c5078273bd7d6196ab05d80115b1ac7d60984cb7cf0fd53")
}

/// Deterministic records, if the type has them.
fn typed(name: &str, pad_to: usize) -> Typed<'static> {
    let of = Type::parse(name).expect("it is a type");
    Typed {
        randomized: !of.is_searchable(),
        of,
        pad_to,
        purpose: PURPOSE.as_bytes(),
    }
}

fn value(of: Type, json: &Json) -> Value {
    notation::value(of, json).expect("it is in the notation")
}

fn start(kind: &str, scenario: &str, name: &str, pad_to: usize) -> Case {
    Case::new(&format!("{name}: {scenario}"))
        .with("kind", kind)
        .hex("key", &key())
        .with("purpose", PURPOSE)
        .with("type", name)
        .with("pad_to", pad_to)
}

/// What `writer` makes of `message`, for `reader` to open.
fn opening(scenario: &str, reader: Typed, writer: Typed, message: &[u8]) -> Case {
    start("opening", scenario, &reader.of.name(), reader.pad_to)
        .with("randomized", reader.randomized)
        .hex("ad", AD)
        .hex("msg", message)
        .hex("record", &writer.seal(&key(), NONCE, AD, message))
}

fn id(scenario: &str, name: &str, json: &Json) -> Case {
    Case::new(&format!("id: {scenario}"))
        .with("kind", "id")
        .with("type", name)
        .with("value", json.clone())
}
