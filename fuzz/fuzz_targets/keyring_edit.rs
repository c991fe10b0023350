//! Changes to a keyring's file, against a list of keys.
//!
//! The input is a byte for the encoding, four for changes, and the text. In the text the bytes 1 to 4
//! stand for keys and 5 to 8 for our comments on them, since no fuzzer finds a checksum.

#![no_main]

use std::fs;
use std::sync::LazyLock;

use sealwright::file::{Decryptor, Encryptor, External};
use sealwright::{Error, Key, KeyringFile, Lock};
use sealwright_fuzz::Clear;

static KEYS: LazyLock<[Key; 4]> = LazyLock::new(|| [1, 2, 3, 4].map(|n| Key::from_bytes(&[n; 32])));

fn expand(encoding: u8, text: &[u8]) -> Vec<u8> {
    let key = |byte: u8| &KEYS[usize::from(byte - 1) % 4];
    let text = text.iter().flat_map(|&byte| match byte {
        1..=4 => key(byte).to_text().as_bytes().to_vec(),
        5..=8 => format!("# Sealwright key {}, added 2020-02-02", key(byte).id()).into(),
        _ => vec![byte],
    });
    // Bytes past ASCII become surrogates, and units of which one half is a line end.
    let unit = |byte: u8| {
        u16::from_be_bytes(if byte < 0x80 {
            [0, byte]
        } else {
            [byte, b'\n']
        })
    };
    let wide = [0xfeff].into_iter().chain(text.clone().map(unit));
    match encoding % 4 {
        0 => text.collect(),
        1 => [0xef, 0xbb, 0xbf].into_iter().chain(text).collect(),
        2 => wide.flat_map(u16::to_le_bytes).collect(),
        _ => wide.flat_map(u16::to_be_bytes).collect(),
    }
}

/// The comments that are not ours, sorted, with the name of the encoding.
fn comments(contents: &[u8]) -> (&'static str, Vec<String>) {
    let (text, encoding, _) = encoding_rs::UTF_8.decode(contents);
    let blank = |c: char| c.is_whitespace() || c == '\u{feff}' || c == '\u{200b}';
    let lines = text
        .split(['\r', '\n'])
        .map(|line| line.trim_matches(blank));
    let theirs = |line: &&str| line.starts_with('#') && !line.starts_with("# Sealwright key ");
    let mut comments: Vec<_> = lines.filter(theirs).map(String::from).collect();
    comments.sort();
    (encoding.name(), comments)
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some(([encoding, changes @ ..], text)) = input.split_first_chunk::<5>() else {
        return;
    };
    let mut original = expand(*encoding, text);
    let is_half_a_unit = encoding & 0x82 == 0x82;
    original.extend(is_half_a_unit.then_some(b'\n'));
    let Ok(Ok(mut keys)) = KeyringFile::read(&original[..])
        .map(|file| file.keyring().map(|keyring| keyring.keys().to_vec()))
    else {
        return;
    };
    let folder = tempfile::tempdir().unwrap();
    let (path, outside) = (
        folder.path().join("keys"),
        External::new("kms", Clear).unwrap(),
    );
    fs::write(&path, &original).unwrap();
    let (mut file, mut locked) = (KeyringFile::open(&path).unwrap(), false);

    for change in changes {
        let (before, old) = (fs::read(&path).unwrap(), keys.clone());
        let id = (keys.get(usize::from(change >> 3) % 6)).map_or(KEYS[0].id(), Key::id);
        let place = keys.iter().position(|key| key.id() == id);
        let new = |file: &KeyringFile, id| file.keyring().unwrap().get(id).unwrap().clone();
        let result = match change % 8 {
            0 => file.add().map(|id| keys.push(new(&file, id))),
            1 => file.rotate().map(|id| keys.insert(0, new(&file, id))),
            2 | 3 => (file.promote(id)).map(|()| keys[..=place.unwrap()].rotate_right(1)),
            4 | 5 => (file.retire(id)).map(|()| drop(keys.remove(place.unwrap()))),
            6 => Lock::new(&Encryptor::new().external(&outside))
                .and_then(|lock| file.set_lock(lock))
                .map(|()| locked = true),
            _ => file.remove_lock().map(|()| locked = false),
        };
        match (&result, change % 8) {
            (Ok(()), 4 | 5) => assert_eq!(keys[0], old[0]),
            (Ok(()), _) => {}
            (Err(Error::NoSuchKey(_)), 2..=5) if place.is_none() => {}
            (Err(Error::Usage(_)), 4 | 5) if place == Some(0) => {}
            (Err(Error::Usage(_)), 7) if !locked => {}
            (Err(Error::BadKey { .. }), _) if is_half_a_unit || original.len() > 1_000_000 => {}
            (Err(error), _) => panic!("{error}"),
        }
        assert!(result.is_ok() || fs::read(&path).unwrap() == before);

        let mut stored = KeyringFile::open(&path).unwrap();
        assert_eq!(stored.is_locked(), locked);
        if locked {
            stored.unlock(&Decryptor::new().external(&outside)).unwrap();
        }
        assert_eq!(stored.keyring().unwrap().keys(), keys);
        assert_eq!(stored.to_json().unwrap(), file.to_json().unwrap());
        // Whatever follows half a unit of UTF-16 is garbled, even a line end.
        if !is_half_a_unit {
            let contents = stored.plain_contents().unwrap();
            assert_eq!(comments(contents), comments(&original));
        }
    }
});
