//! age files, binary and armored: in order, in any order, and without a key.

#![no_main]

use std::io::Cursor;
use std::sync::LazyLock;

use sealwright::ErrorKind;
use sealwright::file::{Decryptor, Encryptor, Format, PassphraseCost, summarize};
use sealwright_fuzz::{Pipe, assert_printable, decryptor, edited, encrypt, passphrase, plaintext};

const PIECE: usize = 1 << 16;
const SEEDS: [&[u8]; 3] = [
    include_bytes!("../seeds/age_file/x25519.age"),
    include_bytes!("../seeds/age_file/passphrase.age"),
    include_bytes!("../seeds/age_file/armored.txt"),
];

static DECRYPTOR: LazyLock<Decryptor> = LazyLock::new(decryptor);

/// Under a passphrase a header has no decoy, so the lengths are the same in every run.
static FILES: LazyLock<[Vec<u8>; 5]> = LazyLock::new(|| {
    let age = |armored| {
        let cost = PassphraseCost::with_memory(32 << 10).unwrap();
        let with = Encryptor::new().format(Format::Age).armor(armored);
        with.passphrase(&passphrase()).passphrase_cost(cost)
    };
    [
        encrypt(age(false), 0),
        encrypt(age(false), PIECE),
        encrypt(age(false), 2 * PIECE + 1),
        encrypt(age(true), 0),
        encrypt(age(true), PIECE + 1),
    ]
});

/// Whether `file` is one that we made. Armor may differ in its blanks and its encoding.
fn is_genuine(file: &[u8], armored: bool) -> bool {
    let visible = |file: &[u8]| -> Vec<u8> {
        let bytes = file.iter().copied();
        bytes.filter(u8::is_ascii_graphic).collect()
    };
    let mut made = FILES.iter().map(Vec::as_slice).chain(SEEDS);
    match file {
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => armored,
        _ if armored => made.any(|made| made[0] == b'-' && visible(made) == visible(file)),
        _ => made.any(|made| made == file),
    }
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let file = &edited(input, &*FILES)[..];
    let summary = summarize(file);
    if matches!(&summary, Ok(summary) if summary.format() != Format::Age) {
        return;
    }
    let mut data = Vec::new();
    let opened = DECRYPTOR.decrypt(file, &mut data);
    assert!(data == plaintext(data.len()));
    if let Err(error) = &opened {
        assert_eq!(error.kind(), ErrorKind::Rejected, "{error}");
        assert_printable(error);
    }
    let whole = opened.is_ok().then_some(&data[..]);

    let mut out = Vec::new();
    let piped = DECRYPTOR.open(Pipe(file, 1 + input.len() % 97));
    let piped = piped.and_then(|mut piped| piped.copy_to(&mut out));
    assert!(out == plaintext(out.len()) && piped.is_ok().then_some(&out[..]) == whole);

    let Ok(summary) = summary else {
        return assert!(opened.is_err() && DECRYPTOR.open(Cursor::new(file)).is_err());
    };
    let (armored, file_len) = (summary.is_armored(), file.len() as u64);
    assert!(whole.is_none() || is_genuine(file, armored));
    summary.slots().iter().for_each(assert_printable);
    let json: serde_json::Value = summary.to_json(Some(file_len)).parse().unwrap();
    assert_eq!(
        json["slots"].as_array().unwrap().len(),
        summary.slots().len()
    );

    let Ok(mut reader) = DECRYPTOR.open(Cursor::new(file)) else {
        return assert!(opened.is_err());
    };
    assert_eq!(reader.length(), summary.payload_len(file_len).ok());
    // A range of a damaged file may open, but never to other bytes.
    let start = input.len() * 4099 % (data.len() + 2);
    let (end, mut part) = (start + 100, Vec::new());
    let copied = reader.copy_range(start as u64..end as u64, &mut part);
    assert!(plaintext(end)[start..].starts_with(&part));
    match whole {
        Some(data) => assert_eq!(
            copied.unwrap(),
            (data.len().clamp(start, end) - start) as u64
        ),
        None => assert!(copied.is_err() || !armored),
    }
    if let Some(len) = reader.length() {
        let mut all = vec![0; len as usize + 1];
        let read = reader.read_at(&mut all, 0);
        assert!(read.ok().map(|count| &all[..count]) == whole);
    }
});
