use std::io::{Cursor, Read};

use sealwright::file::Decryptor;
use sealwright::flex::Mode;
use sealwright::{Error, ErrorKind};

use crate::common::*;

/// Every way of reading refuses `file`, having given out at most whole chunks of `data`.
fn assert_refused(file: &[u8], data: &[u8]) {
    let mut released = Vec::new();
    let error = decryptor().decrypt(file, &mut released).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Rejected, "{error}");
    assert!(data.starts_with(&released) && released.len() % C == 0);

    let seeking = decryptor().seekable(Cursor::new(file));
    assert!(
        seeking
            .and_then(|mut reader| reader.read_at(&mut [0; 2 * C], 0))
            .is_err()
    );
}

fn small_files() -> impl Iterator<Item = (Vec<u8>, Vec<u8>)> {
    let settings = [
        (encryptor(), C + 9),
        (encryptor().mode(Mode::Civ).pad(true), 9),
    ];
    settings
        .into_iter()
        .map(|(encryptor, len)| (seal(&encryptor, &data(len)), data(len)))
}

#[test]
fn every_cut_is_refused() {
    for (file, data) in small_files() {
        (0..file.len()).for_each(|len| assert_refused(&file[..len], &data));
    }
}

#[test]
fn every_flipped_byte_is_refused() {
    for (mut file, data) in small_files() {
        for position in 0..file.len() {
            for bit in (0..8).filter(|&bit| position < HEADER || bit == position % 8) {
                file[position] ^= 1 << bit;
                assert_refused(&file, &data);
                file[position] ^= 1 << bit;
            }
        }
    }
}

#[test]
fn nothing_may_follow_the_last_chunk() {
    for len in [0, 1, C - 1, C] {
        let file = seal(&encryptor(), &data(len));
        for extra in [&[0][..], &[0; C], &file[HEADER..], &file] {
            assert_refused(&[&file, extra].concat(), &data(len));
        }
    }
}

#[test]
fn exactly_the_chunks_before_the_first_fault_are_released() {
    let data = data(500 * C);
    let good = seal(&encryptor(), &data);
    for bad_chunk in [0, 1, 62, 63, 127, 300, 499] {
        let start = HEADER + bad_chunk * (C + 32);
        let mut file = good.clone();
        file[start + 100] ^= 1;
        *file.last_mut().unwrap() ^= 1;
        let at_fault =
            |error| matches!(error, Error::Damaged { offset, .. } if offset == start as u64);

        for threads in [1, 4] {
            let mut released = Vec::new();
            let decryptor = decryptor().threads(threads);
            assert!(at_fault(
                decryptor.decrypt(&file[..], &mut released).unwrap_err()
            ));
            assert!(released == data[..bad_chunk * C]);
        }
        let (mut reader, mut released) = (decryptor().reader(&file[..]).unwrap(), Vec::new());
        assert!(at_fault(
            reader.read_to_end(&mut released).unwrap_err().into()
        ));
        assert!(released == data[..bad_chunk * C]);
        // It stays failed.
        assert!(at_fault(reader.read(&mut [0]).unwrap_err().into()));
        assert!(at_fault(reader.copy_to(&mut released).unwrap_err()));
    }
}

#[test]
fn messages_tell_the_causes_apart() {
    let file = seal(&encryptor().context("right"), &data(C + 1));
    let right = decryptor().context("right");
    let changed = |position: usize, byte: u8| {
        [
            &file[..position],
            &[file[position] ^ byte],
            &file[position + 1..],
        ]
        .concat()
    };
    let needs = format!("no key fits; the file needs key {}", key(1).id());
    assert_eq!(refusal(&Decryptor::new().key(&key(2)), &file), needs);
    assert_eq!(
        refusal(&decryptor(), &file),
        "wrong context, or the header is damaged"
    );
    assert_eq!(
        refusal(&right, &changed(HEADER - 1, 1)),
        "wrong context, or the header is damaged"
    );
    assert!(refusal(&right, &changed(8, 3)).contains("version 2; it needs a newer version"));
    assert_eq!(
        refusal(&right, &file[..50]),
        "the file is damaged or cut at byte 50"
    );
    assert_eq!(
        refusal(&right, &file[..4260]),
        "the file is damaged or cut at byte 4249"
    );
}

#[test]
fn other_files_are_named() {
    for (file, name) in [
        (&b""[..], "it is empty"),
        (b" \n", "it is blank"),
        (b"age-encryption.org/v1\n-> X25519", "an age file"),
        (b"-----BEGIN AGE ENCRYPTED FILE-----\n", "an age file"),
        (b"Salted__12345678", "an OpenSSL file"),
        (b"U2FsdGVkX1+abc", "an OpenSSL file"),
        (b"-----BEGIN PGP MESSAGE-----", "OpenPGP"),
        (key(1).to_text().as_bytes(), "a keyring"),
        (b"Dear diary", "magic number"),
        (b"SWR is a broadcaster", "magic number"),
    ] {
        let message = refusal(&decryptor(), file);
        assert!(
            message.starts_with("not a Sealwright file") && message.contains(name),
            "{message}"
        );
    }
}

#[test]
fn a_file_that_went_through_a_text_conversion_is_recognised() {
    let file = seal(&encryptor(), b"data");
    let latin1: String = file.iter().map(|&byte| char::from(byte)).collect();
    let bytes = |text: String| text.chars().map(|c| c as u8).collect::<Vec<u8>>();
    for converted in [
        utf16(&latin1.replace('\u{89}', "ë"), u16::to_le_bytes),
        format!("\u{feff}{}", latin1.replace('\u{89}', "‰")).into_bytes(),
        String::from_utf8_lossy(&file).into_owned().into_bytes(),
        latin1.clone().into_bytes(),
        bytes(latin1.replace("\r\n", "\n")),
        bytes(latin1.replace('\n', "\r\n")),
        bytes(latin1.replace(|c: char| !c.is_ascii(), "?")),
        file.iter().map(|byte| byte & 0x7f).collect(),
    ] {
        let message = refusal(&decryptor(), &converted);
        assert!(message.contains("re-encoded as text"), "{message}");
    }
}
