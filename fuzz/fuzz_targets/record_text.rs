//! The text form of a record: the verdict is the reference's, and a record has one spelling.
#![no_main]

use reference::formats::token::{self, RECORD};
use sealwright::Error;
use sealwright::record::{from_text, to_text};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let record = from_text(data);
    assert_eq!(
        record.as_ref().ok(),
        token::from_text(RECORD, data).as_ref().ok()
    );
    match record {
        Ok(record) => assert_eq!(to_text(&record).unwrap().as_bytes(), data),
        Err(error) => assert!(matches!(error, Error::BadText(_))),
    }
    if let Ok(text) = to_text(data) {
        assert_eq!(from_text(text).unwrap(), data);
    }
});
