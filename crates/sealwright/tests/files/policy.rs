//! The rules that every front end gets from the library.

use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::{fs, io};

use age::secrecy::ExposeSecret;
use sealwright::file::{Decryptor, Encryptor, Slot};
use sealwright::{Error, Identity, Keyring, Lock, Recipient, redact};

use crate::common::*;
use crate::keyring_files::stored;

#[test]
fn every_kind_of_secret_key_is_hidden_and_no_file_name_is() {
    let secret = "QPZRY9X8GF2TVDW0S3JN54KHCE6MUA7L";
    for prefix in [
        "SEALWRIGHT-KEY-1",
        "sealwright-key-1",
        "AGE-SECRET-KEY-1",
        "AGE-SECRET-KEY-PQ-1",
        "AGE-PLUGIN-FIDO2-HMAC-1",
        "AGE-PLUGIN-A-1B-1",
    ] {
        let text = format!("é/x{prefix}{secret}: no such file; {prefix}{secret}");
        assert_eq!(
            redact(&text),
            format!("é/x{prefix}[hidden]: no such file; {prefix}[hidden]")
        );
        assert_eq!(
            redact(&format!("{prefix}{secret}").repeat(2)),
            format!("{prefix}[hidden]").repeat(2)
        );
    }
    let (begin, end) = (
        "-----BEGIN OPENSSH PRIVATE KEY-----",
        "-----END OPENSSH PRIVATE KEY-----",
    );
    assert_eq!(
        redact(&format!("{begin}\n{secret}\n{end}: gone")),
        format!("{begin}[hidden]: gone")
    );
    assert_eq!(
        redact(&format!("{begin}\n{secret}")),
        format!("{begin}[hidden]")
    );
    for name in [
        "",
        "sealwright-key-1.txt",
        "age-secret-key-2026.txt",
        "/bin/age-plugin-yubikey",
        "age1qpzry9x8gf2tvdw0s3jn54",
    ] {
        assert!(matches!(redact(name), Cow::Borrowed(_)), "{name}");
    }
}

#[test]
fn keys_remember_their_files_wherever_they_go() {
    let (directory, path) = stored(Keyring::new([key(1), key(2)]).unwrap().to_text());
    let loaded = Keyring::load(&path).unwrap();
    let (taken_early, copy) = (loaded.primary().clone(), directory.path().join("copy"));
    loaded.save_new(&copy).unwrap();
    let mixed = Keyring::new([key(3), loaded.keys()[1].clone()]).unwrap();
    for options in [
        Encryptor::new().keyring(&mixed).output_options(),
        Encryptor::new()
            .key(loaded.rotated().unwrap().primary())
            .output_options(),
        Encryptor::new()
            .key(&key(1))
            .key(&taken_early)
            .output_options(),
        Decryptor::new()
            .keyring(&loaded.added().unwrap())
            .output_options(),
    ] {
        let options = options.overwrite(true);
        assert!(
            [&path, &copy]
                .iter()
                .all(|path| matches!(options.open(path), Err(Error::OutputProtected)))
        );
        assert!(options.open(directory.path().join("other")).is_ok());
    }
    assert!(encryptor().output_options().check(&path).is_ok());
}

#[test]
fn identities_and_recipients_remember_theirs() {
    let secret = age::pq::Identity::generate();
    let (_directory, path) = stored(secret.to_string().expose_secret());
    let options = Decryptor::new()
        .identity(&Identity::load(&path).unwrap())
        .output_options();
    assert!(options.check(&path).is_err());
    let lock =
        Lock::new(&Encryptor::new().recipient(&secret.to_public().to_string().parse().unwrap()));
    let locked = Keyring::from(key(1)).to_locked_text(lock.unwrap()).unwrap();
    let unlocked = Keyring::parse_locked(
        locked,
        &Decryptor::new().identity(&Identity::load(&path).unwrap()),
    );
    assert!(
        Encryptor::new()
            .keyring(&unlocked.unwrap())
            .output_options()
            .check(&path)
            .is_err()
    );

    let (_directory, path) = stored(secret.to_public().to_string());
    let options = Encryptor::new()
        .recipient(&Recipient::load_list(&path).unwrap()[0])
        .output_options();
    assert!(options.check(&path).is_err());
}

#[test]
fn a_file_is_rewritten_in_place_with_its_time_and_tells_whom_it_dropped() {
    let (_directory, path) = stored(seal(&encryptor().key(&key(2)), b"data"));
    let time = || fs::metadata(&path).unwrap().modified().unwrap();
    let before = time();
    let dropped = decryptor()
        .rewrap_file(&path, &encryptor().key(&key(3)))
        .unwrap();
    assert_eq!((dropped, time()), (vec![Slot::Key(key(2).id())], before));
    let to = Encryptor::new().key(&key(4));
    assert_eq!(
        Decryptor::new()
            .key(&key(3))
            .rekey_file(&path, &to)
            .unwrap()
            .len(),
        2
    );
    assert_eq!(
        open(
            &Decryptor::new().key(&key(4)),
            &fs::read(&path).unwrap()[..]
        )
        .unwrap(),
        b"data"
    );
}

#[test]
fn an_interrupt_at_any_check_keeps_the_old_file() {
    let file = seal(&Encryptor::new().key(&key(1)), &vec![0; 17 << 20]);
    let (directory, path) = stored(&file);
    for at in 0..3 {
        let count = Arc::new(AtomicU32::new(0));
        let check = move || match count.fetch_add(1, Relaxed) == at {
            true => Err(io::ErrorKind::Interrupted.into()),
            false => Ok(()),
        };
        match decryptor()
            .threads(1)
            .interrupt(check)
            .rekey_file(&path, &encryptor())
        {
            Err(Error::Io(error)) => assert!(error.kind() == io::ErrorKind::Interrupted && at < 2),
            result => assert!(result.is_ok() && at == 2),
        }
        assert_eq!(
            (
                fs::read(&path).unwrap() == file,
                fs::read_dir(&directory).unwrap().count()
            ),
            (at < 2, 1)
        );
    }
}
