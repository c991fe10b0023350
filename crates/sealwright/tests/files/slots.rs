#![allow(deprecated)]

use std::io::{self, Read};

use age::secrecy::ExposeSecret;
use sealwright::file::{Decryptor, Encryptor, PassphraseCost, Slot, inspect};
use sealwright::{Error, Identity, Recipient};

use crate::common::*;
use crate::forged::{forge, slot};

/// The text of a new identity and of its recipient.
fn classic() -> (String, String) {
    let identity = age::x25519::Identity::generate();
    (
        identity.to_string().expose_secret().into(),
        identity.to_public().to_string(),
    )
}

fn post_quantum() -> (String, String) {
    let identity = age::pq::Identity::generate();
    (
        identity.to_string().expose_secret().into(),
        identity.to_public().to_string(),
    )
}

fn with_identity(text: impl AsRef<[u8]>) -> Decryptor {
    Decryptor::new().identity(&Identity::parse(text).unwrap())
}

fn empty_file_with(other_slots: &[u8]) -> Vec<u8> {
    forge(&[7; 32], other_slots, &[(&[], 0)])
}

fn passphrase_slot(memory_kib: u32, passes: u32, lanes: u32) -> Vec<u8> {
    let cost = [memory_kib, passes, lanes].map(u32::to_le_bytes);
    slot(2, &[cost.as_flattened(), &[0; 80]].concat())
}

fn never_asked(decryptor: Decryptor) -> Decryptor {
    decryptor.ask_passphrase(|| panic!("no passphrase should be asked for"))
}

#[test]
fn each_of_several_slots_opens_the_file_in_its_context_only() {
    let (classic, quantum) = (classic(), post_quantum());
    let encryptor = cheaply(encryptor().key(&key(2)).key(&key(1)), "café")
        .recipient(&classic.1.parse().unwrap())
        .recipient(&quantum.1.parse().unwrap());
    let file = seal(&encryptor.context("here"), b"data");
    let info = inspect(&file[..]).unwrap();
    let [
        Slot::Key(_),
        Slot::Key(_),
        Slot::Passphrase(_),
        Slot::Age(kind),
        Slot::Age(_),
    ] = info.slots()
    else {
        panic!("{info:?}")
    };
    assert_eq!(kind, "X25519");

    for decryptor in [
        decryptor(),
        Decryptor::new().key(&key(2)),
        Decryptor::new().passphrase(&passphrase("cafe\u{301}")),
        with_identity(&classic.0),
        with_identity(&quantum.0),
    ] {
        assert!(refusal(&decryptor, &file).contains("context"));
        assert_eq!(
            open(&decryptor.context("here"), &file[..]).unwrap(),
            b"data"
        );
    }
    assert!(
        open(
            &never_asked(with_identity(&quantum.0)).context("here"),
            &file[..]
        )
        .is_ok()
    );

    let message = refusal(&with_identity(self::classic().0).key(&key(3)), &file);
    let (first, second) = (key(1).id(), key(2).id());
    let needs = format!("needs key {first} or key {second} or a passphrase or an age identity");
    assert!(message.contains(&needs), "{message}");
}

#[test]
fn a_wrong_passphrase_is_named() {
    let file = seal(&cheaply(Encryptor::new(), "right"), b"data");
    let wrong = Decryptor::new().passphrase(&passphrase("right "));
    assert_eq!(refusal(&wrong, &file), "wrong passphrase or context");
}

#[test]
fn a_costly_passphrase_is_refused_before_it_is_asked_for() {
    for (memory, passes, lanes) in [
        ((2 << 20) + 1, 1, 1),
        (u32::MAX, 1, 1),
        (8, 17, 1),
        (520, 1, 65),
    ] {
        let file = empty_file_with(&passphrase_slot(memory, passes, lanes));
        let error = open(&never_asked(Decryptor::new()), &file[..]).unwrap_err();
        let cost = PassphraseCost::new(memory, passes, lanes).unwrap();
        assert!(matches!(error, Error::PassphraseTooCostly(asked) if asked == cost));
        // The limit does not concern someone who has a key.
        assert!(open(&never_asked(decryptor()), &file[..]).is_ok());
    }
}

#[test]
fn the_limits_on_a_passphrase_can_be_moved() {
    let cost = PassphraseCost::new(520, 17, 65).unwrap();
    let file = seal(
        &cheaply(Encryptor::new(), "x").passphrase_cost(cost),
        b"data",
    );
    let decryptor = Decryptor::new()
        .passphrase(&passphrase("x"))
        .max_passphrase_work(17, 65);
    assert!(
        open(
            &decryptor.clone().max_passphrase_memory(520 << 10),
            &file[..]
        )
        .is_ok()
    );
    assert!(
        refusal(&decryptor.max_passphrase_memory(519 << 10), &file).contains("above the limit")
    );
}

#[test]
fn the_rules_for_slots_hold_even_under_a_good_tag() {
    assert!(
        open(
            &decryptor(),
            &empty_file_with(&slot(9, b"?").repeat(1023))[..]
        )
        .is_ok()
    );
    for (slots, cause) in [
        (slot(9, b"?").repeat(1024), "more than 1024 slots"),
        (slot(9, &[0; 65_535]).repeat(16), "more than 1 MiB"),
        (
            passphrase_slot(8, 1, 1).repeat(2),
            "more than one passphrase",
        ),
        (passphrase_slot(8, 0, 1), "malformed"),
        (passphrase_slot(8, 1, 0), "malformed"),
        (passphrase_slot(15, 1, 2), "malformed"),
        (slot(1, &[0; 67]), "malformed"),
        (slot(1, &[0; 69]), "malformed"),
    ] {
        let message = refusal(&decryptor(), &empty_file_with(&slots));
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_huge_slot_length_is_refused_without_reading_on() {
    let start = [&empty_file_with(&[])[..14], &[0xff; 4]].concat();
    assert!(matches!(
        inspect(start.chain(io::repeat(0))),
        Err(Error::BadHeader(_))
    ));
}

#[test]
fn an_age_slot_may_not_ask_for_work_of_its_own() {
    let stanza = "-> X25519 AAAA\nAAAA\n";
    for stanzas in ["-> scrypt AAAA 30\nAAAA\n".to_owned(), stanza.repeat(9)] {
        let age_file = format!("age-encryption.org/v1\n{stanzas}--- AAAA\n");
        let file = empty_file_with(&slot(3, age_file.as_bytes()));
        assert!(refusal(&with_identity(classic().0), &file).contains("more than 8 stanzas"));
        assert!(open(&with_identity(classic().0).key(&key(1)), &file[..]).is_ok());
    }
}

#[test]
fn the_lines_of_an_age_slot_are_bounded() {
    for (lines, refused) in [(64, false), (65, true)] {
        let body = format!("{}\n", "A".repeat(64)).repeat(lines - 3);
        let age_file = format!("age-encryption.org/v1\n-> other\n{body}AAAA\n--- AAAA\n");
        let file = empty_file_with(&slot(3, age_file.as_bytes()));
        let reason = refusal(&with_identity(classic().0), &file);
        assert_eq!(reason.contains("more than 64 lines"), refused, "{reason}");
        assert!(open(&with_identity(classic().0).key(&key(1)), &file[..]).is_ok());
    }
}

#[test]
fn a_slots_kind_cannot_carry_terminal_codes() {
    let file = empty_file_with(&slot(3, b"age-encryption.org/v1\n-> \x1b[2J x\n"));
    assert_eq!(
        inspect(&file[..]).unwrap().slots()[0],
        Slot::Age("unknown".into())
    );
}

#[test]
fn recipients_and_identities_are_read_as_people_save_them() {
    let (first, second) = (classic(), classic());
    let expected: Vec<Recipient> = vec![first.1.parse().unwrap(), second.1.parse().unwrap()];
    for saved in as_people_save_it(&format!(
        "# team\n{}\n{}\n",
        first.1,
        second.1.to_uppercase()
    )) {
        assert_eq!(Recipient::parse_list(saved).unwrap(), expected);
    }
    let file = seal(&Encryptor::new().recipient(&expected[1]), b"data");
    for saved in as_people_save_it(&format!(
        "# mine\n{}\n{}\n",
        first.0,
        second.0.to_lowercase()
    )) {
        assert_eq!(open(&with_identity(saved), &file[..]).unwrap(), b"data");
    }
}

#[test]
fn mixed_up_halves_are_explained_and_not_echoed() {
    let (secret, public) = classic();
    let errors = [
        (
            Recipient::parse_list(format!("{public}\n{secret}")).unwrap_err(),
            "line 2: this is a secret",
        ),
        (
            Recipient::parse_list(&public[..60]).unwrap_err(),
            "line 1: the age recipient is mistyped",
        ),
        (
            Recipient::parse_list("# nobody").unwrap_err(),
            "the list holds no recipient",
        ),
        (
            Identity::parse(&public).unwrap_err(),
            "line 1: this is a public key",
        ),
        (
            Identity::parse(&secret[..70]).unwrap_err(),
            "line 1: the age identity is mistyped",
        ),
    ];
    for (error, start) in errors {
        assert!(error.to_string().starts_with(start), "{error}");
        assert!(!format!("{error:?}").contains(&secret[20..28]));
    }
}

#[test]
fn an_identity_under_a_passphrase_is_unlocked() {
    let (secret, public) = classic();
    let file = seal(
        &Encryptor::new().recipient(&public.parse().unwrap()),
        b"data",
    );
    let mut lock = age::scrypt::Recipient::new("open sesame".into());
    lock.set_work_factor(4);
    let binary = age::encrypt(&lock, secret.as_bytes()).unwrap();
    for locked in [
        binary,
        age::encrypt_and_armor(&lock, secret.as_bytes())
            .unwrap()
            .into(),
    ] {
        assert!(matches!(
            Identity::parse(&locked),
            Err(Error::LockedIdentity)
        ));
        assert!(Identity::parse_locked(&locked, || Ok("wrong".into())).is_err());
        let identity = Identity::parse_locked(&locked, || Ok("open sesame".into())).unwrap();
        assert_eq!(
            open(&Decryptor::new().identity(&identity), &file[..]).unwrap(),
            b"data"
        );
    }
}

#[test]
fn public_keys_of_small_order_are_refused() {
    for text in [
        "age1qqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqq5cu47z",
        "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA",
    ] {
        let error = text.parse::<sealwright::Recipient>().unwrap_err();
        assert!(error.to_string().contains("anyone could open"), "{error}");
    }
}
