//! Keys' texts, keyrings and armor, as editors and mail might leave them.

use fastrand::Rng;
use reference::formats::text::Encoding;
use reference::formats::{armor, key, keyring};
use sealwright::{Key, Keyring};

use crate::common::*;

/// What may slip into a text.
const STRAYS: &[&str] = &[
    " ",
    "\t",
    "\n",
    "\r",
    "\r\n",
    "\x0b",
    "\x0c",
    "\x1c",
    "\0",
    "#",
    "\n#",
    "=",
    "-",
    "A",
    "q",
    "\u{85}",
    "\u{a0}",
    "\u{e9}",
    "\u{2028}",
    "\u{3000}",
    "\u{feff}",
    "\u{200b}",
    "\u{200c}",
    "\u{1f511}",
];

/// `text` with a few strays, mostly at the ends of lines, in some encoding, and perhaps damaged.
pub fn edited(rng: &mut Rng, text: &str) -> Vec<u8> {
    let mut text = text.to_owned();
    for _ in 0..rng.u8(..3) {
        let ends = text.match_indices('\n').flat_map(|(at, _)| [at, at + 1]);
        let anywhere = text.floor_char_boundary(rng.usize(..=text.len()));
        let at = pick(rng, &Vec::from_iter(ends.chain([0, anywhere])));
        text.insert_str(at, pick(rng, STRAYS));
    }
    let contents = pick(rng, &Encoding::ALL).encode(&text);
    match rng.u8(..3) {
        0 => mutate(rng, &contents, usize::MAX),
        _ => contents,
    }
}

pub fn keys_of(keyring: &Keyring) -> Vec<[u8; 32]> {
    keyring
        .keys()
        .iter()
        .map(|key| *key.expose_bytes())
        .collect()
}

#[test]
fn keys_and_keyrings_go_both_ways() {
    let rng = &mut Rng::with_seed(9);
    let keys: Vec<[u8; 32]> = (0..20).map(|_| array(rng)).collect();
    for bytes in &keys {
        let key = Key::from_bytes(bytes);
        assert_eq!(&*key.to_text(), key::to_text(bytes));
        assert_eq!(key.id().to_bytes()[..], key::id(bytes));
    }
    let ours = Keyring::parse(keyring::to_text(&keys)).unwrap();
    assert_eq!(keys_of(&ours), keys);
    assert_eq!(keyring::parse(ours.to_text().as_bytes()), Ok(keys));
}

#[test]
fn an_edited_keyring_gets_the_same_verdict() {
    let rng = &mut Rng::with_seed(10);
    let [a, b] = [KEY, [3; 32]].map(|key| key::to_text(&key));
    let text = format!("# a comment\n{a}\n\n{}\n", b.to_lowercase());
    let verdicts = (0..3000).map(|_| {
        let contents = edited(rng, &text);
        let ours = Keyring::parse(&contents).map(|keyring| keys_of(&keyring));
        agree(
            ours,
            keyring::parse(&contents),
            contents.escape_ascii().to_string(),
        )
    });
    assert_mixed(&Vec::from_iter(verdicts));
}

/// The armor of a short file under [`KEY`], edited.
pub fn edited_armor(rng: &mut Rng) -> Vec<u8> {
    let writer = writer(false);
    let file = writer.seal(&[writer.key_slot(&KEY)], &vec![7; rng.usize(..3)]);
    let text = armor::with_columns(&file, pick(rng, &[63, 64, 1000]));
    edited(rng, &text)
}

#[test]
fn edited_armor_gets_the_same_verdict() {
    let (rng, (decryptor, reader)) = (&mut Rng::with_seed(11), readers());
    let verdicts = (0..1500).map(|round| {
        let contents = edited_armor(rng);
        let ours = decryptor.reader(&contents[..]).and_then(read_all);
        agree_but_for_the_cause(ours, reader.open(&contents), round)
    });
    assert_mixed(&Vec::from_iter(verdicts));
}
