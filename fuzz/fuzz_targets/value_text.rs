//! The name of a type, and the text of a decimal: the verdicts are the reference's.
#![no_main]

use reference::formats::notation;
use reference::formats::value::{self as model, Value};
use sealwright::Error;
use sealwright::record::{Decimal, Type};

libfuzzer_sys::fuzz_target!(|text: &str| {
    match (text.parse::<Type>(), model::Type::parse(text)) {
        (Ok(ours), Ok(_)) => assert_eq!(ours.to_string(), text),
        (Err(Error::Usage(_)), Err(_)) => {}
        verdicts => panic!("{verdicts:?}"),
    }

    let of = model::Type::parse("decimal").unwrap();
    let theirs = notation::decimal(text).and_then(|it| of.decode(&of.encode(&it).ok()?).ok());
    match (text.parse::<Decimal>(), theirs) {
        (Ok(ours), Some(theirs)) => {
            let digits = ours.coefficient().to_string();
            assert_eq!(Value::Decimal(digits, ours.exponent().into()), theirs);
            assert_eq!(ours.to_string().parse::<Decimal>().unwrap(), ours);
        }
        (Err(Error::Usage(_)), None) => {}
        verdicts => panic!("{verdicts:?}"),
    }
});
