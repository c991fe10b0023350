//! Locked keyrings.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::{fs, io};

use sealwright::file::{Decryptor, Encryptor, inspect};
use sealwright::flex::{Mode, Permutation};
use sealwright::{Error, ErrorKind, Keyring, KeyringFile, Lock};

use crate::common::*;
use crate::external::Service;
use crate::keyring_files::{ids, stored};

fn lock(text: &str) -> Lock {
    Lock::new(&cheaply(Encryptor::new(), text)).unwrap()
}

fn with(text: &str) -> Decryptor {
    Decryptor::new().passphrase(&passphrase(text))
}

fn locked(text: &str) -> String {
    Keyring::from(key(1)).to_locked_text(lock(text)).unwrap()
}

fn unlocked(path: &std::path::Path, text: &str) -> KeyringFile {
    let mut file = KeyringFile::open(path).unwrap();
    file.unlock(&with(text)).unwrap();
    file
}

#[test]
fn it_opens_as_people_save_it_and_is_an_ordinary_file() {
    let text = locked("secret");
    for contents in as_people_save_it(&text) {
        assert_eq!(
            Keyring::parse_locked(&contents, &with("secret").context("any")).unwrap(),
            key(1).into()
        );
        assert!(
            matches!(Keyring::parse(&contents), Err(Error::LockedKeyring(slots)) if slots.len() == 1)
        );
    }
    let inside = open(
        &with("secret").context("sealwright keyring"),
        text.as_bytes(),
    )
    .unwrap();
    assert_eq!(inside, Keyring::from(key(1)).to_text().as_bytes());
    assert!(matches!(
        Keyring::parse_locked(&text, &with("wrong")),
        Err(Error::WrongPassphrase)
    ));
}

#[test]
fn one_reader_changes_the_keys_for_all_and_no_service_is_called() {
    let service = Service::default();
    let readers = cheaply(Encryptor::new(), "secret").external(&service.key("k"));
    let (_directory, path) = stored(
        Keyring::from(key(1))
            .to_locked_text(Lock::new(&readers).unwrap())
            .unwrap(),
    );
    assert!(matches!(
        KeyringFile::open(&path).unwrap().add(),
        Err(Error::LockedKeyring(_))
    ));
    assert!(matches!(
        Keyring::rotate_file(&path),
        Err(Error::LockedKeyring(_))
    ));

    service.calls();
    let mut file = unlocked(&path, "secret");
    let (added, rotated) = (file.add().unwrap(), file.rotate().unwrap());
    file.promote(added).unwrap();
    file.retire(key(1).id()).unwrap();
    assert_eq!(service.calls(), 0);
    let by_service = Decryptor::new().external(&service.key("k"));
    assert_eq!(
        ids(&Keyring::load_locked(&path, &by_service).unwrap()),
        [added, rotated]
    );
    assert!(!fs::read_to_string(&path).unwrap().contains("KEY-1"));

    service.fail(Some(io::ErrorKind::TimedOut));
    assert_eq!(
        Keyring::load_locked(&path, &by_service).unwrap_err().kind(),
        ErrorKind::Io
    );
}

#[test]
fn a_new_lock_has_a_new_file_key_and_stops_changes_under_the_old() {
    let (_directory, path) = stored(locked("old"));
    let (old, mut stale) = (fs::read(&path).unwrap(), unlocked(&path, "old"));
    unlocked(&path, "old").set_lock(lock("new")).unwrap();
    let new = fs::read(&path).unwrap();
    // CIV is deterministic, so the same file key would give the same chunk.
    assert_ne!(old[old.len() - 100..], new[new.len() - 100..]);
    assert!(
        stale
            .add()
            .unwrap_err()
            .to_string()
            .contains("changed the keyring's lock")
    );
    assert_eq!(fs::read(&path).unwrap(), new);

    // One that was plain when it was opened must not put the keys back in the clear.
    let mut file = unlocked(&path, "new");
    file.remove_lock().unwrap();
    let mut plain = KeyringFile::open(&path).unwrap();
    file.set_lock(lock("third")).unwrap();
    assert!(matches!(plain.add(), Err(Error::LockedKeyring(_))));
    assert_eq!(
        Keyring::load_locked(&path, &with("third")).unwrap(),
        key(1).into()
    );
}

#[cfg(unix)]
#[test]
fn unlocking_in_place_keeps_the_text_and_leaves_only_the_owner_as_reader() {
    use std::os::unix::fs::PermissionsExt;
    let text = utf16(
        &format!("# café\r\n{}", &*key(1).to_text()),
        u16::to_le_bytes,
    );
    let (_directory, path) = stored(&text);
    let mode = || fs::metadata(&path).unwrap().permissions().mode() & 0o777;
    KeyringFile::open(&path)
        .unwrap()
        .set_lock(lock("secret"))
        .unwrap();
    fs::set_permissions(&path, fs::Permissions::from_mode(0o664)).unwrap();
    let mut file = unlocked(&path, "secret");
    file.promote(key(1).id()).unwrap();
    assert_eq!(mode(), 0o664);
    file.remove_lock().unwrap();
    assert_eq!((mode(), fs::read(&path).unwrap()), (0o600, text));
}

#[test]
fn only_the_one_safe_form_is_a_locked_keyring() {
    let sound = cheaply(Encryptor::new(), "secret")
        .mode(Mode::Civ)
        .chunk_size(1 << 20)
        .armor(true)
        .context("sealwright keyring");
    let text = Keyring::from(key(1)).to_text().to_string();
    let padded_to = |len: usize| format!("{text}{}", "#".repeat(len - text.len()));
    let parse = |encryptor: &Encryptor, text: &str| {
        Keyring::parse_locked(seal(encryptor, text.as_bytes()), &with("secret"))
    };
    assert!(parse(&sound, &padded_to((1 << 20) - 1)).is_ok());
    for (result, cause) in [
        (
            parse(&sound.clone().mode(Mode::Och), &text),
            "no locked keyring",
        ),
        (
            parse(&sound.clone().permutation(Permutation::Sparkle), &text),
            "no locked keyring",
        ),
        (
            parse(&sound.clone().chunk_size(1 << 19), &text),
            "no locked keyring",
        ),
        (parse(&sound.clone().pad(true), &text), "no locked keyring"),
        (parse(&sound, &padded_to(1 << 20)), "no locked keyring"),
        (parse(&sound.clone().armor(false), &text), "is armored"),
        (parse(&sound.clone().context(""), &text), "context"),
        (parse(&sound, &locked("secret")), "another locked one"),
        (parse(&sound, "# nothing"), "holds no key"),
        (
            Keyring::parse_locked(&text, &with("secret")),
            "is not locked",
        ),
        (
            Keyring::parse_locked(locked("secret") + &text, &with("secret")),
            "armor",
        ),
    ] {
        let error = result.unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    let file = KeyringFile::read(padded_to(1 << 20).as_bytes()).unwrap();
    assert!(file.to_locked_text(lock("secret")).is_err());
    assert!(
        Keyring::parse_locked(locked("secret").repeat(1 << 15), &with("secret"))
            .unwrap_err()
            .to_string()
            .contains("8 MiB")
    );
}

#[test]
fn no_changed_character_goes_unnoticed() {
    let outside = Service::default().key("k");
    let lock = Lock::new(&Encryptor::new().external(&outside)).unwrap();
    let text = Keyring::from(key(1))
        .to_locked_text(lock)
        .unwrap()
        .into_bytes();
    for at in (0..text.len()).filter(|&at| text[at] != b'\n') {
        let mut changed = text.clone();
        changed[at] = if text[at] == b'A' { b'B' } else { b'A' };
        assert!(Keyring::parse_locked(&changed, &Decryptor::new().external(&outside)).is_err());
        assert!(Keyring::parse_locked(&text[..at], &Decryptor::new().external(&outside)).is_err());
    }
}

#[test]
fn a_lock_takes_only_the_readers_and_never_a_key() {
    assert!(
        Lock::new(&Encryptor::new()).is_err()
            && Lock::new(&cheaply(encryptor(), "secret")).is_err()
    );
    let readers = cheaply(Encryptor::new(), "secret")
        .pad(true)
        .context("other");
    let text = Keyring::from(key(1))
        .to_locked_text(Lock::new(&readers).unwrap())
        .unwrap();
    assert!(
        !inspect(text.as_bytes()).unwrap().is_padded()
            && Keyring::parse_locked(text, &with("secret")).is_ok()
    );
}

#[test]
fn a_wrong_passphrase_is_asked_for_again_as_often_as_allowed() {
    let text = locked("2");
    for (tries, gives_up_at, asked, opens) in [
        (1, 9, 1, false),
        (2, 9, 2, false),
        (5, 9, 3, true),
        (5, 1, 2, false),
    ] {
        let count = Arc::new(AtomicU32::new(0));
        let counter = Arc::clone(&count);
        let ask = move || match counter.fetch_add(1, Relaxed) {
            number if number == gives_up_at => Err(Error::Usage("nothing was typed")),
            number => Ok(passphrase(&number.to_string())),
        };
        match Keyring::parse_locked(
            &text,
            &Decryptor::new().ask_passphrase(ask).passphrase_tries(tries),
        ) {
            Ok(_) => assert!(opens),
            Err(error) => assert!(!opens && matches!(error, Error::WrongPassphrase)),
        }
        assert_eq!(count.load(Relaxed), asked);
    }
}
