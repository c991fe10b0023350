//! A key's life in a plain keyring's file.

use std::fs;
use std::path::PathBuf;

use sealwright::{Error, KeyId, Keyring, KeyringFile};
use tempfile::TempDir;

use crate::common::*;

pub fn stored(contents: impl AsRef<[u8]>) -> (TempDir, PathBuf) {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("app.keys");
    fs::write(&path, contents).unwrap();
    (directory, path)
}

pub fn ids(keyring: &Keyring) -> Vec<KeyId> {
    keyring.keys().iter().map(|key| key.id()).collect()
}

/// Spells out `<1>` as that key, and `[1]` as our comment on it.
fn spell(text: &str) -> String {
    (1..4).fold(text.to_owned(), |text, number| {
        let label = format!("# Sealwright key {}, added 2020-02-02", key(number).id());
        text.replace(&format!("<{number}>"), &key(number).to_text())
            .replace(&format!("[{number}]"), &label)
    })
}

#[test]
fn a_key_is_added_promoted_and_retired_in_any_text() {
    for contents in as_people_save_it(&spell("# café\n<1>\n<2>\n")) {
        let (_directory, path) = stored(&contents);
        let (one, two) = (key(1).id(), key(2).id());
        let mut file = KeyringFile::open(&path).unwrap();
        let new = file.add().unwrap();
        assert!(fs::read(&path).unwrap().starts_with(&contents));
        assert_eq!(ids(&Keyring::load(&path).unwrap()), [one, two, new]);
        assert!(file.added_on(new).is_some() && file.added_on(one).is_none());
        file.promote(new).unwrap();
        assert_eq!(ids(&Keyring::load(&path).unwrap()), [new, one, two]);
        file.retire(one).unwrap();
        assert_eq!(ids(&Keyring::load(&path).unwrap()), [new, two]);
        assert_eq!(file.keyring().unwrap(), &Keyring::load(&path).unwrap());
    }
}

#[test]
fn comments_move_with_their_key_and_the_users_are_never_lost() {
    type Change = fn(&mut KeyringFile, KeyId) -> sealwright::Result<()>;
    let (promote, retire): (Change, Change) = (KeyringFile::promote, KeyringFile::retire);
    for (change, before, after) in [
        (
            promote,
            "# ours\n\n# a\n<1>\n# b\n[2]\n<2>\n<3>\n",
            "# ours\n\n# b\n[2]\n<2>\n# a\n<1>\n<3>\n",
        ),
        (promote, "<1>\n<2>", "<2>\n<1>\n"),
        (promote, "<2>\n<1>", "<2>\n<1>"),
        (retire, "<1>\n[2]\n<2>\n[3]\n<3>\n", "<1>\n[3]\n<3>\n"),
        (
            retire,
            "<1>\n# leaked\n[2]\n<2>\n<3>\n",
            "<1>\n# leaked\n\n<3>\n",
        ),
        (
            retire,
            "<1>\n[2] for billing\n<2>\n",
            "<1>\n[2] for billing\n\n",
        ),
        (retire, "<1>\n<2>\n<3>\n<2>", "<1>\n<3>\n"),
    ] {
        for (before, after) in encodings(&spell(before))
            .into_iter()
            .zip(encodings(&spell(after)))
        {
            let (_directory, path) = stored(before);
            change(&mut KeyringFile::open(&path).unwrap(), key(2).id()).unwrap();
            assert_eq!(fs::read(&path).unwrap(), after);
        }
    }
}

#[test]
fn a_comment_in_another_encoding_keeps_its_bytes() {
    let (one, two) = (spell("<1>\n"), spell("<2>\n"));
    let (_directory, path) = stored([one.as_bytes(), b"# caf\xe9\n", two.as_bytes()].concat());
    KeyringFile::open(&path)
        .unwrap()
        .promote(key(2).id())
        .unwrap();
    assert_eq!(
        fs::read(&path).unwrap(),
        [b"# caf\xe9\n", two.as_bytes(), one.as_bytes()].concat()
    );
}

#[test]
fn a_refusal_changes_nothing() {
    let plain = spell("<1>\n<2>\n").into_bytes();
    let cut = [
        utf16(&spell("<1>\n<2>\n# half"), u16::to_le_bytes),
        vec![b'x'],
    ]
    .concat();
    let full = [&plain[..], &vec![b'#'; (1 << 20) - plain.len() - 50]].concat();
    type Change = fn(&mut KeyringFile) -> Option<Error>;
    let cases: [(_, Change, _); 5] = [
        (
            &plain,
            |file| file.retire(key(1).id()).err(),
            "the primary key cannot be retired",
        ),
        (
            &plain,
            |file| file.retire(key(3).id()).err(),
            "holds no key",
        ),
        (
            &plain,
            |file| file.promote(key(3).id()).err(),
            "holds no key",
        ),
        (&cut, |file| file.add().err(), "cannot be edited"),
        (&full, |file| file.add().err(), "past 1 MiB"),
    ];
    for (contents, change, cause) in cases {
        let (directory, path) = stored(contents);
        let error = change(&mut KeyringFile::open(&path).unwrap()).unwrap();
        assert!(error.to_string().contains(cause), "{error}");
        assert_eq!(&fs::read(&path).unwrap(), contents);
        assert_eq!(fs::read_dir(&directory).unwrap().count(), 1);
    }
    assert!(matches!(
        KeyringFile::read(&plain[..]).unwrap().add(),
        Err(Error::Usage(_))
    ));
}

#[test]
fn a_change_goes_by_the_file_as_it_is_now() {
    let (_directory, path) = stored(spell("<1>\n<2>\n"));
    let mut stale = KeyringFile::open(&path).unwrap();
    KeyringFile::open(&path)
        .unwrap()
        .promote(key(2).id())
        .unwrap();
    assert!(matches!(stale.retire(key(2).id()), Err(Error::Usage(_))));

    let add = || KeyringFile::open(&path).unwrap().add().unwrap();
    let added = std::thread::scope(|scope| {
        [(); 8]
            .map(|()| scope.spawn(add))
            .map(|it| it.join().unwrap())
    });
    let keyring = Keyring::load(&path).unwrap();
    assert!(added.iter().all(|id| keyring.get(*id).is_some()) && keyring.keys().len() == 10);
}

#[test]
fn an_id_is_eight_hex_digits() {
    assert_eq!(
        " 0A1b2c3d\n".parse::<KeyId>().unwrap().to_string(),
        "0a1b2c3d"
    );
    for text in [
        "",
        "a1b2c3d",
        "+a1b2c3d",
        "0a1b2c3d4",
        "0x1b2c3d",
        &key(1).to_text(),
    ] {
        assert_eq!(
            text.parse::<KeyId>().unwrap_err().to_string(),
            "a key's id is 8 hex digits"
        );
    }
}
