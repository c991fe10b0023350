use std::collections::HashSet;
use std::{fs, thread};

use sealwright::{Error, Key, Keyring, Passphrase};

use crate::common::*;

fn line(number: u8) -> String {
    key(number).to_text().to_string()
}

/// Two different keys with one id, found by search.
fn twins() -> [Key; 2] {
    [19931, 121688].map(|number: u32| {
        let mut bytes = [0; 32];
        bytes[..4].copy_from_slice(&number.to_le_bytes());
        Key::from_bytes(&bytes)
    })
}

#[test]
fn new_keys_differ_and_survive_their_text_form() {
    let (a, b) = (Key::generate().unwrap(), Key::generate().unwrap());
    assert_ne!(a, b);
    assert_eq!(a.to_text().parse::<Key>().unwrap(), a);
    assert_eq!(
        format!(" {}\n", a.to_text().to_lowercase())
            .parse::<Key>()
            .unwrap(),
        a
    );
}

#[test]
fn secrets_are_not_printed() {
    let (key, id) = (key(0xab), key(0xab).id());
    assert_eq!(format!("{key:?}"), format!("Key {{ id: {id}, .. }}"));
    assert_eq!(
        format!("{:?}", Keyring::from(key.clone())),
        format!("Keyring([{key:?}])")
    );
    assert_eq!(format!("{:?}", passphrase("hunter2")), "Passphrase { .. }");
}

#[test]
fn keyrings_are_read_as_people_save_them() {
    let text = format!(
        "# Schlüssel\n{}\n{}\n{}\n",
        line(1),
        line(2).to_lowercase(),
        line(1)
    );
    for saved in as_people_save_it(&text) {
        assert_eq!(Keyring::parse(saved).unwrap().keys(), [key(1), key(2)]);
    }
    let latin1 = [b"# Schl\xfcssel\n", line(1).as_bytes()].concat();
    assert_eq!(Keyring::parse(latin1).unwrap().keys(), [key(1)]);
    let joined = format!("\u{feff}{}\n\u{feff}{}\n", line(1), line(2));
    assert_eq!(Keyring::parse(joined).unwrap().keys(), [key(1), key(2)]);
}

#[test]
fn every_mistyped_character_is_reported_by_line_and_not_echoed() {
    for position in 0..line(2).len() {
        let mut typo = line(2).into_bytes();
        typo[position] = if typo[position] == b'Q' { b'P' } else { b'Q' };
        let typo = String::from_utf8(typo).unwrap();
        for saved in encodings(&format!("# one\n{}\n\n{typo}\n", line(1))) {
            let message = Keyring::parse(saved).unwrap_err().to_string();
            assert!(message.starts_with("line 4: "), "{message}");
            assert!(!message.contains(&typo[20..28]), "{message}");
        }
    }
}

#[test]
fn other_things_are_not_keyrings() {
    let without_mark = utf16(&line(1), u16::to_le_bytes)[2..].to_vec();
    for (contents, cause) in [
        (Vec::new(), "holds no key"),
        ("# nothing\n\n".into(), "holds no key"),
        ("correct horse".into(), "not a Sealwright key"),
        ("AGE-SECRET-KEY-1QQQ".into(), "age identity"),
        ("ssh-ed25519 AAAA".into(), "public key"),
        (line(1)[..73].into(), "wrong length"),
        (without_mark, "byte order mark"),
    ] {
        let message = Keyring::parse(contents).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn two_keys_with_one_id_cannot_share_a_keyring_but_can_be_tried_together() {
    let [a, b] = twins();
    assert!(a != b && a.id() == b.id());
    let text = format!("{}\n{}\n", &*a.to_text(), &*b.to_text());
    assert!(matches!(
        Keyring::parse(text),
        Err(Error::BadKey { line: Some(2), .. })
    ));

    let file = seal(&sealwright::file::Encryptor::new().key(&b), b"data");
    assert_eq!(
        open(&decryptor().key(&a).key(&b), &file[..]).unwrap(),
        b"data"
    );
}

#[test]
fn a_keyring_has_at_most_a_mebibyte_and_rotation_respects_that() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("keys");
    let mut full = format!("{}\n#", line(1)).into_bytes();
    full.resize(1 << 20, b'x');
    fs::write(&path, &full).unwrap();
    assert_eq!(Keyring::load(&path).unwrap().keys(), [key(1)]);
    assert!(
        Keyring::rotate_file(&path)
            .unwrap_err()
            .to_string()
            .contains("1 MiB")
    );
    assert!(fs::read(&path).unwrap() == full);

    full.push(b'x');
    fs::write(&path, &full).unwrap();
    assert!(
        Keyring::load(&path)
            .unwrap_err()
            .to_string()
            .contains("1 MiB")
    );
}

#[test]
fn rotation_keeps_every_byte_and_leaves_comments_with_their_keys() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("keys");
    for (top, rest) in [("# Ünser Titel\n\n", "# laptop\n"), ("", "")] {
        let rest = format!("{rest}{}\n# the end", line(1));
        let olds = encodings(&format!("{top}{rest}"));
        for (form, old) in olds.iter().enumerate() {
            fs::write(&path, old).unwrap();
            let keyring = Keyring::rotate_file(&path).unwrap();
            assert_eq!(keyring.keys()[1..], [key(1)]);
            assert_eq!(Keyring::load(&path).unwrap(), keyring);

            let new = fs::read(&path).unwrap();
            let before = &encodings(top)[form];
            assert!(new.starts_with(before) && new.ends_with(&old[before.len()..]));
            assert_eq!(new.contains(&b'\n'), old.contains(&b'\n'));
        }
    }
}

#[test]
fn rotations_at_the_same_time_lose_no_key() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("keys");
    Keyring::from(key(1)).save_new(&path).unwrap();
    let rotate = || Keyring::rotate_file(&path).unwrap().primary().id();
    let added: HashSet<_> = thread::scope(|scope| {
        let threads: Vec<_> = (0..8)
            .map(|_| scope.spawn(|| [rotate(), rotate()]))
            .collect();
        threads
            .into_iter()
            .flat_map(|thread| thread.join().unwrap())
            .collect()
    });
    let keyring = Keyring::load(&path).unwrap();
    assert_eq!((added.len(), keyring.keys().len()), (16, 17));
    assert!(added.iter().all(|&id| keyring.get(id).is_some()));
    assert!(matches!(keyring.save_new(&path), Err(Error::OutputExists)));
}

#[test]
fn a_passphrase_file_gives_its_first_line_with_its_blanks() {
    for text in [
        " caf\u{e9} au lait ",
        " cafe\u{301} au lait \nsecond line\n",
    ] {
        for saved in encodings(text) {
            assert_eq!(
                Passphrase::read(trickle(&saved, 1)).unwrap(),
                passphrase(" café au lait ")
            );
        }
    }
    assert_ne!(passphrase(" x"), passphrase("x"));
}

#[test]
fn a_passphrase_is_never_guessed_at() {
    let without_mark = utf16("secret", u16::to_le_bytes)[2..].to_vec();
    for contents in [
        &b""[..],
        b"\nsecret",
        b"caf\xe9",
        b"\xff\xfes\0e",
        &without_mark,
    ] {
        assert!(matches!(
            Passphrase::read(contents),
            Err(Error::BadKey { line: Some(1), .. })
        ));
    }
    assert!(
        Passphrase::read(std::io::repeat(b'x'))
            .unwrap_err()
            .to_string()
            .contains("64 KiB")
    );
}

#[test]
fn the_text_of_a_key_does_not_print() {
    assert_eq!(format!("{:?}", key(1).to_text()), "SecretText { .. }");
}

#[test]
fn a_key_gives_no_flex_that_could_pass_for_a_format() {
    let flex = |setup: &[u8]| key(1).flex(sealwright::flex::Config::CIV, setup);
    assert!(matches!(flex(b"sealwright slot\0"), Err(Error::Usage(_))));
    assert!(flex(b"sealwright-like protocol").is_ok());
}
