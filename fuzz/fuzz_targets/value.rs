//! The plaintext of a typed record: the verdict is the reference's, and a value has one form.
#![no_main]

#[path = "../../tools/conformance/src/convert.rs"]
mod convert;

use reference::formats::typed::Typed;
use reference::formats::value::Type;
use sealwright::Error;
use sealwright::record::{self, Encoding};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let &[which, pad_to, ref message @ ..] = data else {
        return;
    };
    let (of, pad_to) = (
        Type::all().cycle().nth(which.into()).unwrap(),
        pad_to.into(),
    );
    let theirs = Typed {
        randomized: true,
        of,
        pad_to,
        purpose: b"",
    };
    let our_type: record::Type = of.name().parse().unwrap();
    let ours = match pad_to {
        0 => our_type.into(),
        _ => Encoding::padded(our_type, pad_to).unwrap(),
    };
    let (value, expected) = match (ours.decode(message), theirs.value(message)) {
        (Ok(value), Ok(expected)) => (value, expected),
        (Err(Error::BadValue(_)), Err(_)) => return,
        verdicts => panic!("{verdicts:?}"),
    };
    let mut again = Vec::new();
    ours.encode(&value, &mut again).unwrap();
    assert_eq!(again, theirs.message(&expected).unwrap());
    // Only the amount of padding may differ.
    let end = |bytes: &[u8]| match pad_to {
        0 => bytes.len(),
        _ => bytes.iter().rposition(|&byte| byte != 0).unwrap(),
    };
    assert_eq!(again[..end(&again)], message[..end(message)]);
    assert_eq!(
        convert::shown(value),
        convert::shown(convert::value(&expected).unwrap())
    );
});
