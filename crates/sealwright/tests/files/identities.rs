//! Identities and recipients that are locked, malformed or costly.

#![allow(deprecated)]

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use age::secrecy::ExposeSecret;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use sealwright::file::{Decryptor, Encryptor};
use sealwright::{Error, Identity, Recipient};

use crate::common::*;

/// A new private key and its recipient.
#[cfg(unix)]
fn ssh_key(kind: &str, passphrase: &str) -> (String, Recipient) {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("id");
    let mut command = std::process::Command::new("ssh-keygen");
    command.args([
        "-q", "-a", "1", "-b", "2048", "-C", "", "-t", kind, "-N", passphrase, "-f",
    ]);
    assert!(command.arg(&path).status().unwrap().success());
    let public = Recipient::load_list(path.with_extension("pub")).unwrap();
    (std::fs::read_to_string(path).unwrap(), public[0].clone())
}

fn wire(strings: &[&[u8]]) -> Vec<u8> {
    let framed = |string: &&[u8]| [&(string.len() as u32).to_be_bytes(), *string].concat();
    strings.iter().flat_map(framed).collect()
}

/// An identity that counts how often it asks for its passphrase, `secret`.
fn counting(text: impl AsRef<[u8]>) -> (Identity, impl Fn() -> usize) {
    let count = Arc::new(AtomicUsize::new(0));
    let asked = Arc::clone(&count);
    let identity = Identity::parse_deferred(text, move || {
        asked.fetch_add(1, Ordering::Relaxed);
        Ok("secret".into())
    });
    (identity.unwrap(), move || count.load(Ordering::Relaxed))
}

#[cfg(unix)]
#[test]
fn a_locked_ssh_key_is_unlocked_once_and_only_for_its_own_slot() {
    for kind in ["ed25519", "rsa"] {
        let ((locked, mine), (plain, other)) = (ssh_key(kind, "secret"), ssh_key(kind, ""));
        let (identity, asked) = counting(locked);
        let alone = Decryptor::new().identity(&identity);
        let for_other = seal(&Encryptor::new().recipient(&other), b"data");
        assert!(matches!(
            open(&alone, &for_other[..]),
            Err(Error::NoKeyFits(_))
        ));
        let for_both = seal(
            &Encryptor::new().recipient(&mine).recipient(&other),
            b"data",
        );
        let with_plain = alone.clone().identity(&Identity::parse(plain).unwrap());
        assert!(open(&with_plain, &for_both[..]).is_ok());
        assert_eq!(asked(), 0);
        for _ in 0..2 {
            assert_eq!(open(&alone, &for_both[..]).unwrap(), b"data");
        }
        assert_eq!(asked(), 1);
    }
}

#[test]
fn a_locked_age_identity_is_left_alone_when_a_key_fits() {
    let secret = age::x25519::Identity::generate();
    let mut lock = age::scrypt::Recipient::new("secret".into());
    lock.set_work_factor(4);
    let locked = age::encrypt(&lock, secret.to_string().expose_secret().as_bytes()).unwrap();
    let recipient = secret.to_public().to_string().parse().unwrap();
    let file = seal(&encryptor().recipient(&recipient), b"data");

    let (identity, asked) = counting(&locked);
    assert!(open(&decryptor().identity(&identity), &file[..]).is_ok());
    assert_eq!(asked(), 0);
    assert!(open(&Decryptor::new().identity(&identity), &file[..]).is_ok());
    assert_eq!(asked(), 1);

    let wrong = Identity::parse_deferred(&locked, || Ok("wrong".into())).unwrap();
    assert!(refusal(&Decryptor::new().identity(&wrong), &file).contains("wrong passphrase"));
    let mut cut = locked.clone();
    cut.pop();
    let error = Identity::parse_locked(cut, || Ok("secret".into())).unwrap_err();
    assert!(error.to_string().contains("damaged"), "{error}");
}

#[test]
fn unusable_lines_are_skipped_and_listed() {
    let secret = age::x25519::Identity::generate();
    let text = format!(
        "AGE-PLUGIN-X-1QQ\n{}\nnonsense\n",
        secret.to_string().expose_secret()
    );
    let identity = Identity::parse(text).unwrap();
    let skipped: Vec<_> = identity.skipped().map(|error| error.to_string()).collect();
    assert!(
        skipped.len() == 2 && skipped[0].contains("plugin") && skipped[1].starts_with("line 3")
    );

    let plugin = bech32::Hrp::parse("age1example").unwrap();
    let plugin = bech32::encode::<bech32::Bech32>(plugin, &[7; 33]).unwrap();
    let entries = Recipient::parse_each(format!("{plugin}\n{}", secret.to_public())).unwrap();
    let [Err(error), Ok(recipient)] = &entries[..] else {
        panic!("{entries:?}")
    };
    assert!(
        error.to_string()
            == "line 1: the key needs an age plugin: there is no age-plugin-example on PATH"
    );
    let file = seal(&Encryptor::new().recipient(recipient), b"data");
    assert!(open(&Decryptor::new().identity(&identity), &file[..]).is_ok());
}

#[test]
fn rsa_keys_with_absurd_numbers_are_refused() {
    let large = [&[0][..], &[0xff; 256]].concat();
    let numbers: [&[u8]; 6] = [&[], &[0], &[0, 0], &[1], &[2], &large];
    let mut rng = fastrand::Rng::with_seed(7);
    for _ in 0..300 {
        let [e, n, d, i, p, q] = [(); 6].map(|()| numbers[rng.usize(..numbers.len())]);
        let public = wire(&[b"ssh-rsa", e, n]);
        assert!(
            format!("ssh-rsa {}", STANDARD.encode(&public))
                .parse::<Recipient>()
                .is_err()
        );

        let private = [&[9; 8][..], &wire(&[b"ssh-rsa", n, e, d, i, p, q, b""])].concat();
        let public = wire(&[b"ssh-rsa", &[1, 0, 1], &large]);
        let header = wire(&[b"none", b"none", b""]);
        let key = [
            b"openssh-key-v1\0",
            &header[..],
            &[0, 0, 0, 1],
            &wire(&[&public, &private]),
        ];
        let pem = format!(
            "-----BEGIN OPENSSH PRIVATE KEY-----\n{}\n-----END OPENSSH PRIVATE KEY-----\n",
            STANDARD.encode(key.concat())
        );
        assert!(matches!(Identity::parse(pem), Err(Error::BadKey { .. })));
    }
}

#[cfg(unix)]
#[test]
fn a_header_can_ask_for_only_a_few_rsa_operations() {
    let (private, recipient) = ssh_key("rsa", "");
    let decryptor = Decryptor::new().identity(&Identity::parse(private).unwrap());
    let file = seal(&Encryptor::new().recipient(&recipient), b"data");
    let len = u32::from_le_bytes(file[14..18].try_into().unwrap()) as usize;
    let (good, rest) = file[18..].split_at(len);
    let mut bad = good.to_vec();
    *bad.last_mut().unwrap() ^= 1;
    // With other slots the header's tag is wrong, which shows that the good slot was reached.
    for (misses, cause) in [
        (8, "wrong context"),
        (9, "more than 8 age slots"),
        (1023, "more than 8"),
    ] {
        let slots = [&bad.repeat(misses), good].concat();
        let file = [
            &file[..14],
            &(slots.len() as u32).to_le_bytes(),
            &slots,
            rest,
        ]
        .concat();
        let message = refusal(&decryptor, &file);
        assert!(message.contains(cause), "{message}");
    }
}
