//! Whole files, above all their headers and slots, through both readers.

#![no_main]

use std::io::{Cursor, Read};
use std::sync::LazyLock;

use sealwright::ErrorKind;
use sealwright::file::{Decryptor, Format, inspect, summarize};
use sealwright_fuzz::{PLAIN, decryptor};

static DECRYPTOR: LazyLock<Decryptor> = LazyLock::new(decryptor);

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let mut data = Vec::new();
    let opened = DECRYPTOR.decrypt(file, &mut data);
    match &opened {
        Ok(_) => assert_eq!(data, PLAIN),
        Err(error) => assert_eq!(error.kind(), ErrorKind::Rejected, "{error}"),
    }
    let Ok(info) = inspect(file) else {
        let is_age = summarize(file).is_ok_and(|summary| summary.format() == Format::Age);
        return assert!(opened.is_err() || is_age);
    };
    if let Ok(ranges) = info.ciphertext_ranges(1..u64::MAX, file.len() as u64) {
        assert_eq!(ranges.last().unwrap().end, file.len() as u64);
    }
    if !info.is_armored() {
        let sought = (DECRYPTOR.seekable(Cursor::new(file)))
            .and_then(|mut reader| Ok(reader.read_to_end(&mut Vec::new())?));
        assert_eq!(sought.ok(), opened.ok().map(|_| data.len()));
    }
});
