//! What the vectors of typed values and tokens leave out: failed calls, limits and batches.

use std::time::Duration;

use sealwright::record::{
    Decimal, Encoding, Index, RowId, Timestamp, Tokens, Type, TypedRecords, Value, from_text,
    to_text,
};
use sealwright::{Error, ErrorKind};

use crate::{is_rejected, keyring};

fn list(element: Type) -> Type {
    element.list().unwrap()
}

#[test]
fn a_failed_encoding_leaves_the_output_as_it_was() {
    let late = Timestamp {
        seconds: 0,
        nanoseconds: 1_000_000_000,
    };
    for (kind, value) in [
        (Type::INT, Value::Date(1)),
        (Type::BYTES, "text".into()),
        (Type::INT, Value::List(vec![])),
        (list(Type::INT), Value::Int(1)),
        (
            list(Type::INT),
            Value::List(vec![Some(Value::Int(1)), Some(Value::List(vec![]))]),
        ),
        (Type::TIMESTAMP, Value::Timestamp(late)),
        (Type::JSON, Value::Json("1 2".into())),
    ] {
        let mut out = b"before".to_vec();
        let error = Encoding::padded(kind, 16)
            .unwrap()
            .encode(&value, &mut out)
            .unwrap_err();
        assert_eq!(
            (error.kind(), &out[..]),
            (ErrorKind::Usage, &b"before"[..]),
            "{kind}"
        );
    }
}

#[test]
fn a_message_has_the_length_that_was_promised() {
    let kind = list(Type::TEXT);
    for encoding in (1..40)
        .map(|unit| Encoding::padded(kind, unit).unwrap())
        .chain([kind.into()])
    {
        for len in 0..40 {
            let value = Value::List(vec![None, Some("\0".repeat(len).into())]);
            let mut message = Vec::new();
            encoding.encode(&value, &mut message).unwrap();
            assert_eq!(message.len(), encoding.message_len(len, 2));
            assert_eq!(encoding.decode(&message).unwrap(), value);
        }
    }
}

#[test]
fn the_elements_of_a_list_end_at_the_first_bad_one() {
    let message = [1, 0, 0, 0, 1, 1, 0, 0, 0, 2, 1, 0, 0, 0, 0];
    let mut seen = Vec::new();
    let result = Encoding::from(list(Type::BOOL)).decode_each(&message, |element| {
        seen.push(element.cloned());
        Ok(())
    });
    assert!(matches!(result, Err(Error::BadValue(_))));
    assert_eq!(seen, [Some(Value::Bool(true))]);
}

#[test]
fn deep_json_takes_no_stack() {
    let records = TypedRecords::randomized(&keyring(&[1]), "p", Type::JSON);
    let deep = Value::Json(("[".repeat(200_000) + &"]".repeat(200_000)).into());
    assert_eq!(
        records
            .open(b"", &records.seal(b"", &deep).unwrap())
            .unwrap(),
        deep
    );
}

#[test]
fn a_decimal_loses_its_zeros_at_any_size_and_survives_its_text() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..5000 {
        let (digits, exponent) = (random.u32(1..=38), random.i32(-50..50));
        let limit = 10i128.pow(digits - 1);
        let short = random.i128(1 - limit..limit) * 10 + random.i128(1..10);
        let zeros = random.u32(0..=38 - digits);
        let decimal = Decimal::new(short * 10i128.pow(zeros), exponent).unwrap();
        let parts = (decimal.coefficient(), i32::from(decimal.exponent()));
        assert_eq!(parts, (short, exponent + zeros as i32));
        assert_eq!(decimal.to_string().parse::<Decimal>().unwrap(), decimal);
    }
    assert!(Decimal::new(i128::MIN, 0).is_err());
    assert!(Decimal::new(10, i32::MAX).is_err());
    assert!(Decimal::new(10, -32_769).is_ok());
}

#[test]
fn resealing_gives_the_new_key_and_padding() {
    let typed = |seeds: &[u8], unit| {
        let encoding = Encoding::padded(Type::TEXT, unit).unwrap();
        TypedRecords::deterministic(&keyring(seeds), "p", encoding).unwrap()
    };
    let (id, value) = (RowId::from(7), Value::from("ada"));
    let (old, new) = (
        typed(&[1], 8).seal(&id, &value).unwrap(),
        typed(&[2, 1], 32),
    );
    assert_eq!(
        new.reseal(&id, &old).unwrap(),
        new.seal(&id, &value).unwrap()
    );
    assert_eq!(
        typed(&[2, 1], 8).lookup_values(&id, &value).unwrap()[1],
        old
    );
    assert!(is_rejected(new.reseal(b"8", &old)));
}

#[test]
fn a_batch_of_messages_gives_the_records_of_single_calls() {
    let days = TypedRecords::deterministic(&keyring(&[1]), "p", Type::DATE).unwrap();
    let mut message = Vec::new();
    days.encoding()
        .encode(&Value::Date(-1), &mut message)
        .unwrap();
    let batch = days
        .records()
        .seal_batch([(&b""[..], &message[..])])
        .unwrap();
    assert_eq!(batch.as_bytes(), days.seal(b"", &Value::Date(-1)).unwrap());
}

#[test]
fn an_index_refuses_a_value_of_another_type() {
    let index = Index::new(keyring(&[1]).primary(), "p", Type::INT).unwrap();
    assert!(matches!(index.of(&Value::Date(1)), Err(Error::Usage(_))));
}

#[test]
fn a_ttl_is_rounded_up_and_must_end() {
    let tokens = Tokens::new(&keyring(&[1]), "p");
    let token = tokens
        .issue_at(b"", b"a", Duration::from_millis(1001), 100)
        .unwrap();
    assert_eq!(tokens.open_at(b"", &token, None, 101).unwrap(), b"a");
    assert!(matches!(
        tokens.open_at(b"", &token, None, 102),
        Err(Error::Expired)
    ));
    for ttl in [Duration::ZERO, Duration::MAX] {
        assert!(matches!(tokens.issue(b"", b"", ttl), Err(Error::Usage(_))));
    }
}

#[test]
fn whatever_text_is_made_can_be_read() {
    const LONGEST: usize = 786_428;
    let record = vec![7; LONGEST + 1];
    let text = to_text(&record[..LONGEST]).unwrap();
    assert_eq!(
        (text.len(), from_text(&text).unwrap().len()),
        (1 << 20, LONGEST)
    );
    assert!(matches!(to_text(&record), Err(Error::Usage(_))));
    assert!(matches!(from_text(text + "A"), Err(Error::BadText(_))));

    let (tokens, hour) = (Tokens::new(&keyring(&[1]), "p"), Duration::from_secs(3600));
    let token = tokens.issue(b"", &record[..LONGEST - 68], hour).unwrap();
    assert_eq!(tokens.open(b"", token, None).unwrap().len(), LONGEST - 68);
    assert!(matches!(
        tokens.issue(b"", &record[..LONGEST - 67], hour),
        Err(Error::Usage(_))
    ));
}

#[test]
fn a_token_names_its_missing_key() {
    let (old, new) = (Tokens::new(&keyring(&[1]), "p"), keyring(&[2, 1]));
    let token = Tokens::new(&new, "p")
        .issue(b"", b"", Duration::from_secs(3600))
        .unwrap();
    assert!(is_rejected(old.open(b"", &token, None)));
    assert_eq!(old.missing_key(&token), Some(new.primary().id()));
    assert_eq!(old.missing_key("swt1."), None);
}
