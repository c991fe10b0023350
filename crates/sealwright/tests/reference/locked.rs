//! Locked keyrings.

use std::fs;

use fastrand::Rng;
use reference::formats::{armor, header, keyring, locked};
use sealwright::file::Encryptor;
use sealwright::{Keyring, KeyringFile, Lock};

use crate::common::*;
use crate::external::{NAME, TOY, outside_key, outside_readers};
use crate::text::{edited, keys_of};

fn our_lock() -> Lock {
    // None of these settings may reach the locked keyring.
    let encryptor = Encryptor::new().context("other").pad(true).chunk_size(C);
    Lock::new(&encryptor.external(&outside_key())).unwrap()
}

fn lock(file_key: [u8; 32], text: &[u8]) -> String {
    let writer = locked::writer(file_key);
    locked::lock(&writer, &[writer.toy_slot(NAME, TOY)], text)
}

fn file_key(contents: &[u8]) -> [u8; 32] {
    let (file, reader) = (
        armor::decode(contents).unwrap(),
        outside_readers(locked::CONTEXT).1,
    );
    reader
        .writer(&header::parse(&file).unwrap())
        .unwrap()
        .file_key
}

#[track_caller]
fn opens(contents: &[u8], what: usize) -> bool {
    let (decryptor, reader) = outside_readers(b"ignored");
    let ours = Keyring::parse_locked(contents, &decryptor).map(|keyring| keys_of(&keyring));
    agree_but_for_the_cause(ours, locked::unlock(contents, reader), what)
}

#[test]
fn the_library_locks_as_the_reference_does() {
    let keyring = Keyring::from(key()).added().unwrap();
    let written = keyring.to_locked_text(our_lock()).unwrap();
    let expected = lock(file_key(written.as_bytes()), keyring.to_text().as_bytes());
    assert_eq!(written, expected);
    assert!(opens(written.as_bytes(), 0));
}

#[test]
fn a_change_of_keys_keeps_the_file_key_and_a_change_of_lock_does_not() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("keys");
    fs::write(&path, lock([2; 32], keyring::to_text(&[KEY]).as_bytes())).unwrap();
    let (decryptor, reader) = outside_readers(b"");
    let mut file = KeyringFile::open(&path).unwrap();
    file.unlock(&decryptor).unwrap();

    file.rotate().unwrap();
    let rotated = fs::read_to_string(&path).unwrap();
    assert_eq!(rotated, lock([2; 32], file.plain_contents().unwrap()));
    let keys = locked::unlock(rotated.as_bytes(), reader).unwrap();
    assert_eq!(keys[1..], [KEY]);

    file.set_lock(our_lock()).unwrap();
    let relocked = fs::read(&path).unwrap();
    assert_ne!(file_key(&relocked), [2; 32]);
    assert_eq!(locked::unlock(&relocked, reader), Ok(keys));
}

#[test]
fn the_limits_on_a_locked_keyring_are_the_same() {
    let filled =
        |text: &str, len: usize, with: &str| text.to_owned() + &with.repeat(len - text.len());
    let text = keyring::to_text(&[KEY]);
    // The vectors have the text that is a byte longer.
    let longest = lock([2; 32], filled(&text, (1 << 20) - 1, "#").as_bytes());
    assert!(opens(longest.as_bytes(), 0));

    let short = lock([2; 32], text.as_bytes());
    for len in [locked::MAX_LEN, locked::MAX_LEN + 1] {
        assert_eq!(
            opens(filled(&short, len, " ").as_bytes(), len),
            len == locked::MAX_LEN
        );
    }
}

#[test]
fn a_locked_keyring_that_was_edited_or_damaged_gets_the_same_verdict() {
    let (rng, text) = (&mut Rng::with_seed(20), keyring::to_text(&[KEY, [3; 32]]));
    let sound = lock([2; 32], text.as_bytes());
    let file = armor::decode(sound.as_bytes()).unwrap();
    let verdicts = (0..1500).map(|round| {
        let contents = match round % 3 {
            0 => edited(rng, &sound),
            1 => lock([2; 32], &edited(rng, &text)).into(),
            _ => armor::encode(&mutate(rng, &file, usize::MAX)).into(),
        };
        opens(&contents, round)
    });
    assert_mixed(&Vec::from_iter(verdicts));
}
