//! Typed values, their records and their indexes.

use fastrand::Rng;
use reference::formats::notation;
use reference::formats::typed::{Typed, index};
use reference::formats::value::{Type, Value, associated_data};
use sealwright::record::{self, Decimal, Encoding, Index, RowId, TypedRecords};
use sealwright::{Key, Keyring};

use crate::common::*;
use crate::convert::{self, shown};

const PURPOSE: &[u8] = b"staff.salary";

fn int(rng: &mut Rng) -> i64 {
    let any = rng.i64(..) >> rng.u8(..64);
    pick(rng, &[any, any, any, 0, -1, i64::MIN, i64::MAX])
}

/// Up to `most` of `parts`, joined.
fn joined(rng: &mut Rng, most: usize, parts: &[&str]) -> String {
    (0..rng.usize(..=most)).map(|_| pick(rng, parts)).collect()
}

/// Digits that often end in zeros, and sometimes are too many.
fn digits(rng: &mut Rng) -> String {
    let len = pick(rng, &[1, 2, 18, 19, 20, 37, 38, 39]);
    let digits: String = (0..len).map(|_| rng.digit(10)).collect();
    format!(
        "{}{digits}{}",
        pick(rng, &["", "-"]),
        joined(rng, 3, &["0", "000"])
    )
}

fn exponent(rng: &mut Rng) -> i32 {
    pick(rng, &[0, 0, 0, -38, 38, -32_768, 32_767]) + rng.i32(-4..4)
}

/// A value of the type, which may be out of its range.
fn value(rng: &mut Rng, of: Type) -> Value {
    if of.list {
        let len = rng.usize(..5);
        let element = |_| (rng.u8(..4) > 0).then(|| value(rng, of.element()));
        return Value::List((0..len).map(element).collect());
    }
    let nanos = rng.u32(..1_000_000_000);
    let nanos = pick(rng, &[nanos, 0, 999_999_999, 1_000_000_000]);
    match of.scalar {
        "bytes" => Value::Bytes(
            (0..rng.usize(..20))
                .map(|_| pick(rng, &[0, 1, 0x80, 0xff]))
                .collect(),
        ),
        "text" => Value::Text(joined(
            rng,
            9,
            &["a", "\0", "\u{80}", "e\u{301}", "\u{1f511}"],
        )),
        "bool" => Value::Bool(rng.bool()),
        "int" => Value::Int(int(rng).into()),
        "float" => Value::Float(f64::from_bits(
            int(rng) as u64 ^ pick(rng, &[0, 0x7ff << 52]),
        )),
        "date" => Value::Date(int(rng)),
        "timestamp" => Value::Timestamp(int(rng), nanos),
        "local_timestamp" => Value::LocalTimestamp(int(rng), nanos),
        "decimal" => Value::Decimal(digits(rng), exponent(rng).into()),
        "uuid" => Value::Uuid(array(rng)),
        _ => {
            let inside = [
                "1",
                "-0.5e9",
                "1e999",
                r#""\ud800""#,
                r#"{"a":null}"#,
                "[]",
                " ",
                ",",
            ];
            Value::Json(format!("[{}]", joined(rng, 3, &inside)))
        }
    }
}

fn our_type(of: Type) -> record::Type {
    of.name().parse().unwrap()
}

fn encoding(typed: &Typed) -> Encoding {
    match typed.pad_to {
        0 => our_type(typed.of).into(),
        pad_to => Encoding::padded(our_type(typed.of), pad_to).unwrap(),
    }
}

fn settings(randomized: bool, paddings: &[usize]) -> impl Iterator<Item = Typed<'static>> {
    let typed = move |of, pad_to| Typed {
        randomized,
        of,
        pad_to,
        purpose: PURPOSE,
    };
    Type::all().flat_map(move |of| paddings.iter().map(move |&pad_to| typed(of, pad_to)))
}

fn as_ours(value: Value) -> String {
    shown(convert::value(&value).unwrap())
}

#[test]
fn values_have_the_same_messages_and_changed_messages_the_same_verdict() {
    let rng = &mut Rng::with_seed(41);
    for theirs in settings(true, &[0, 1, 7, 16]) {
        let (ours, mut written, mut refused) = (encoding(&theirs), 0, 0);
        for _ in 0..60 {
            let (value, mut message) = (value(rng, theirs.of), Vec::new());
            let encoded = convert::value(&value).and_then(|it| ours.encode(&it, &mut message));
            if !agree(
                encoded.map(|()| message.clone()),
                theirs.message(&value),
                &value,
            ) {
                continue;
            }
            written += 1;
            for _ in 0..4 {
                let expected = theirs.value(&message).map(as_ours);
                refused += usize::from(!agree(
                    ours.decode(&message).map(shown),
                    expected,
                    (theirs, &message),
                ));
                message = if message.is_empty() {
                    bytes(rng, 4)
                } else {
                    mutate(rng, &message, usize::MAX)
                };
            }
        }
        let takes_anything = theirs.of.name() == "bytes" && theirs.pad_to == 0;
        assert!(
            written > 10 && (refused > 0) != takes_anything,
            "{theirs:?}"
        );
    }
}

#[test]
fn typed_records_go_both_ways_and_open_as_no_other_type() {
    let (rng, keys) = (&mut Rng::with_seed(42), [KEY, [3; 32]]);
    let keyring = Keyring::new(keys.iter().map(Key::from_bytes)).unwrap();
    let mut all = Vec::new();
    for theirs in settings(true, &[0, 16]).chain(settings(false, &[0, 16])) {
        let ours = match theirs.randomized {
            true => Ok(TypedRecords::randomized(
                &keyring,
                PURPOSE,
                encoding(&theirs),
            )),
            false => TypedRecords::deterministic(&keyring, PURPOSE, encoding(&theirs)),
        };
        assert_eq!(ours.is_ok(), theirs.check().is_ok(), "{theirs:?}");
        all.extend(ours.map(|ours| (ours, theirs)));
    }
    for (ours, theirs) in &all {
        let mut values = std::iter::repeat_with(|| value(rng, theirs.of));
        let value = values.find(|it| theirs.message(it).is_ok()).unwrap();
        let (message, ad) = (theirs.message(&value).unwrap(), bytes(rng, 3));
        let expected = theirs.value(&message).map(as_ours);
        let given = convert::value(&value).unwrap();
        let written = ours.seal(&ad, &given).unwrap();
        assert_eq!(theirs.open(&[KEY], &ad, &written).map(as_ours), expected);

        let records = keys.map(|key| theirs.seal(&key, &array(rng), &ad, &message));
        assert_eq!(
            ours.lookup_values(&ad, &given).ok(),
            (!theirs.randomized).then(|| records.to_vec())
        );
        for (reader, model) in &all {
            let expected = model.open(&keys, &ad, &records[1]).map(as_ours);
            agree(
                reader.open(&ad, &records[1]).map(shown),
                expected,
                (theirs, model),
            );
        }
    }
}

#[test]
fn indexes_agree_and_take_no_value_of_another_type() {
    let rng = &mut Rng::with_seed(43);
    for of in Type::all() {
        for given in Type::all().chain([of; 20]) {
            let value = value(rng, given);
            let ours = Index::new(&key(), PURPOSE, our_type(of));
            let ours = ours.and_then(|index| index.of(&convert::value(&value)?));
            agree(
                ours.map(Vec::from),
                index(&KEY, PURPOSE, of, &value),
                (of, &value),
            );
        }
    }
}

#[test]
fn decimals_agree_from_text_and_from_parts() {
    let (rng, of) = (&mut Rng::with_seed(44), Type::parse("decimal").unwrap());
    let check = |ours: sealwright::Result<Decimal>, text: &str| {
        let parts =
            |it: Decimal| Value::Decimal(it.coefficient().to_string(), it.exponent().into());
        let theirs = notation::decimal(text).and_then(|it| of.decode(&of.encode(&it).ok()?).ok());
        assert_eq!(ours.ok().map(parts), theirs, "{text}");
    };
    for _ in 0..3000 {
        let (digits, exponent) = (digits(rng), exponent(rng));
        let mut text = format!("{digits}e{exponent}");
        if let Ok(coefficient) = digits.parse() {
            check(Decimal::new(coefficient, exponent), &text);
        }
        text.insert_str(
            rng.usize(..=text.len()),
            pick(rng, &[".", ".", ".", "0", "+", "E", " ", ""]),
        );
        check(text.parse(), &text);
        if let Ok(decimal) = text.parse::<Decimal>() {
            check(Ok(decimal), &decimal.to_string());
        }
    }
}

#[test]
fn ids_agree() {
    let rng = &mut Rng::with_seed(45);
    for shift in 0..128 {
        let (number, uuid) = (rng.i128(..) >> shift, array(rng));
        assert_eq!(
            associated_data(&Value::Int(number)).unwrap(),
            *RowId::from(number)
        );
        assert_eq!(
            associated_data(&Value::Uuid(uuid)).unwrap(),
            *RowId::uuid(uuid)
        );
    }
}
