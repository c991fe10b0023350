//! `typed-values.json`.

use reference::formats::typed::{Typed, index};
use reference::formats::value::{self as model, associated_data};
use reference::formats::{Verdict, notation};
use sealwright::record::{Encoding, Index, RowId, Type, TypedRecords, Value};
use sealwright::{Error, Key};
use sealwright_core::Backend;

use crate::convert::{self, shown};
use crate::formats::key;
use crate::test::{Outcome, Test, same};
use crate::verdict;

fn model_type(test: &Test) -> Outcome<model::Type> {
    Ok(model::Type::parse(test.text("type")?).or(Err("unknown type"))?)
}

fn model_value(test: &Test) -> Outcome<model::Value> {
    let value = notation::value(model_type(test)?, &test.fields["value"]);
    Ok(value.ok_or("`value` is not in the notation of its type")?)
}

/// The test's value in its one form, as a reader gives it.
fn expected(test: &Test) -> Outcome<String> {
    let value = model_type(test)?.decode(&test.bytes("encoded")?);
    let value = value.or(Err("`encoded` is no value of its type"))?;
    Ok(shown(convert::value(&value)?))
}

/// The test's value as a caller would give it: a decimal by its own spelling.
fn given(test: &Test) -> Outcome<sealwright::Result<Value<'static>>> {
    Ok(match test.text("type")? {
        "decimal" => test.text("value")?.parse().map(Value::Decimal),
        _ => convert::value(&model_value(test)?),
    })
}

fn is_randomized(test: &Test) -> bool {
    test.fields["randomized"] == true
}

fn records(test: &Test, key: &Key) -> Outcome<sealwright::Result<TypedRecords>> {
    let (keyring, purpose) = (key.clone().into(), test.text("purpose")?);
    let pad_to = test.number("pad_to")?;
    Ok(test.text("type")?.parse::<Type>().and_then(|of| {
        let encoding = match pad_to {
            0 => of.into(),
            _ => Encoding::padded(of, pad_to)?,
        };
        match is_randomized(test) {
            true => Ok(TypedRecords::randomized(&keyring, purpose, encoding)),
            false => TypedRecords::deterministic(&keyring, purpose, encoding),
        }
    }))
}

pub fn library(test: &Test, backend: Backend) -> Outcome {
    sealwright::_use_backend(backend);
    let kind = test.text("kind")?;
    if kind == "id" {
        // Rust has no call that takes any value as an id: the types refuse the rest.
        let id = match model_value(test)? {
            model::Value::Bytes(bytes) => Ok(bytes),
            model::Value::Text(text) => Ok(text.into()),
            model::Value::Int(number) => Ok(RowId::from(number).to_vec()),
            model::Value::Uuid(bytes) => Ok(RowId::uuid(bytes).to_vec()),
            _ => Err(Error::Usage("it is no id")),
        };
        return verdict::library(test, id, || test.bytes("ad"));
    }
    let (key, purpose) = (key(test)?, test.text("purpose")?);
    let records = records(test, &key)?;
    let index = (test.text("type")?.parse()).and_then(|of| Index::new(&key, purpose, of));
    match kind {
        "setup" => {
            if test.number("pad_to")? == 0 {
                verdict::library(test, index.map(drop), || Ok(()))?;
            }
            return verdict::library(test, records.map(drop), || Ok(()));
        }
        "unwritable" => {
            let records = records?;
            let record = given(test)?.and_then(|value| records.seal(b"", &value));
            return verdict::library(test, record.map(drop), || Ok(()));
        }
        "typed" | "opening" => {}
        other => return Err(format!("unknown kind of test `{other}`").into()),
    }
    let (records, ad, record) = (records?, test.bytes("ad")?, test.bytes("record")?);
    let opened = records.open(&ad, &record);
    verdict::library(test, opened.map(shown), || expected(test))?;
    if !test.is_valid()? {
        return Ok(());
    }
    let (value, mut encoded) = (given(test)??, Vec::new());
    Encoding::from(records.encoding().value_type()).encode(&value, &mut encoded)?;
    same("the encoding", encoded, test.bytes("encoded")?)?;
    if kind == "typed" {
        same("the record", records.seal(&ad, &value)?, record)?;
        same("the index", test.bytes("index")?, index?.of(&value)?)?;
    }
    Ok(())
}

fn typed<'a>(test: &'a Test) -> Outcome<Verdict<Typed<'a>>> {
    let (randomized, pad_to) = (is_randomized(test), test.number("pad_to")?);
    let purpose = test.text("purpose")?.as_bytes();
    Ok(model::Type::parse(test.text("type")?).and_then(|of| {
        let typed = Typed {
            randomized,
            of,
            pad_to,
            purpose,
        };
        typed.check().map(|()| typed)
    }))
}

pub fn reference(test: &Test) -> Outcome {
    let kind = test.text("kind")?;
    if kind == "id" {
        let id = associated_data(&model_value(test)?);
        return verdict::reference(test, id, || test.bytes("ad"));
    }
    if kind == "setup" {
        return verdict::reference(test, typed(test)?.map(drop), || Ok(()));
    }
    let typed = typed(test)?.or(Err("there are no such records"))?;
    if kind == "unwritable" {
        let message = typed.message(&model_value(test)?);
        return verdict::reference(test, message.map(drop), || Ok(()));
    }
    let (key, ad, record) = (test.array("key")?, test.bytes("ad")?, test.bytes("record")?);
    let opened = typed.open(&[key], &ad, &record);
    let opened = opened.map(|value| typed.of.encode(&value));
    verdict::reference(test, opened, || test.bytes("encoded").map(Ok))?;
    if !test.is_valid()? {
        return Ok(());
    }
    let value = model_value(test)?;
    same(
        "the encoding",
        typed.of.encode(&value),
        Ok(test.bytes("encoded")?),
    )?;
    if kind == "typed" {
        let sealed = (typed.message(&value)).map(|it| typed.seal(&key, &[0; 16], &ad, &it));
        same("the record", sealed, Ok(record))?;
        let index = index(&key, typed.purpose, typed.of, &value);
        same("the index", index, Ok(test.bytes("index")?))?;
    }
    Ok(())
}
