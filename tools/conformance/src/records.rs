//! The records of `formats.json`.

use reference::formats::record::{self as model, Kind};
use sealwright::Keyring;
use sealwright::record::Records;

use crate::formats::key;
use crate::test::{Outcome, Test, same};

pub fn record(test: &Test) -> Outcome {
    let (keyring, purpose) = (Keyring::from(key(test)?), test.text("purpose")?);
    let kind = test.text("kind")?;
    let records = match (kind, test.number("stretch")?) {
        ("randomized", 32) => Records::randomized(&keyring, purpose),
        ("deterministic", 32) => Records::deterministic(&keyring, purpose),
        ("compact", 0) => Records::compact_unauthenticated(keyring.primary(), purpose),
        ("compact", stretch) => Records::compact(keyring.primary(), purpose, stretch)?,
        _ => return Err(format!("unknown kind of record `{kind}`").into()),
    };

    let (ad, record) = (test.bytes("ad")?, test.bytes("record")?);
    let value = test.bytes_if_valid("msg")?;
    same(
        "the result of opening",
        &records.open(&ad, &record).ok(),
        &value,
    )?;
    let batch = records.open_batch([(&ad[..], &record[..])]);
    same(
        "the result of opening in a batch",
        batch.iter().flatten().next(),
        value.as_deref(),
    )?;
    match value {
        Some(value) if kind != "randomized" => {
            same("the record", records.seal(&ad, &value)?, record)
        }
        _ => Ok(()),
    }
}

pub fn reference_record(test: &Test) -> Outcome {
    let kind = match test.text("kind")? {
        "randomized" => Kind::Randomized,
        "deterministic" => Kind::Deterministic,
        "compact" => Kind::Compact(test.number("stretch")?.try_into()?),
        other => return Err(format!("unknown kind of record `{other}`").into()),
    };
    let purpose = test.text("purpose")?.as_bytes();
    let records = model::Records { kind, purpose };
    let (key, ad, record) = (test.array("key")?, test.bytes("ad")?, test.bytes("record")?);
    let value = test.bytes_if_valid("msg")?;
    let opened = records.open(&[key], &ad, &record).ok();
    same("the result of opening", &opened, &value)?;
    match value {
        Some(value) if kind != Kind::Randomized => same(
            "the record",
            records.seal(&key, &[0; 16], &ad, &value),
            record,
        ),
        _ => Ok(()),
    }
}
