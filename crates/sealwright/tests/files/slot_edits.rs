//! Adding and removing single slots, and telling which ones open.

use sealwright::file::{Decryptor, Encryptor, Format, Slot, inspect, summarize};
use sealwright::{Error, Identity};

use crate::common::*;
use crate::ssh::Person;

fn rewrap(file: &[u8], to: &Encryptor) -> Result<Vec<u8>, Error> {
    let mut out = Vec::new();
    decryptor().rewrap(file, &mut out, to).map(|()| out)
}

fn identity(person: &Person) -> Decryptor {
    Decryptor::new().identity(&Identity::parse(person.private()).unwrap())
}

fn for_people(encryptor: Encryptor, people: &[&Person]) -> Encryptor {
    (people.iter()).fold(encryptor, |all, it| {
        all.recipient(&it.public().parse().unwrap())
    })
}

#[test]
fn one_reader_is_replaced_without_the_keys_of_the_others() {
    let (alice, bob, carol) = (Person::new(), Person::new(), Person::new());
    let file = seal(
        &for_people(cheaply(encryptor(), "secret"), &[&alice, &bob]),
        &data(C),
    );
    let to = for_people(Encryptor::new(), &[&carol]).keep_slots_except(&[2]);
    assert_eq!(
        to.drops(inspect(&file[..]).unwrap().slots()),
        [Slot::Age("ssh-ed25519".into())]
    );

    let file = rewrap(&file, &to).unwrap();
    let typed = Decryptor::new().passphrase(&passphrase("secret"));
    for (index, with) in [decryptor(), typed, identity(&bob), identity(&carol)]
        .iter()
        .enumerate()
    {
        assert_eq!(with.opened_slots(&file[..]).unwrap(), [index]);
        assert!(open(with, &file[..]).unwrap() == data(C));
    }
    assert!(matches!(
        identity(&alice).opened_slots(&file[..]),
        Err(Error::NoKeyFits(_))
    ));
}

#[test]
fn adding_a_key_that_has_a_slot_changes_nothing() {
    let file = seal(&encryptor(), b"data");
    assert!(rewrap(&file, &encryptor().keep_slots_except(&[])).unwrap() == file);
}

#[test]
fn edits_that_would_break_or_lose_the_file_are_refused() {
    let file = seal(&cheaply(encryptor(), "secret"), b"data");
    let many = (0..1023u16).fold(Encryptor::new(), |all, number| {
        let mut bytes = [0xff; 32];
        bytes[..2].copy_from_slice(&number.to_le_bytes());
        all.key(&sealwright::Key::from_bytes(&bytes))
    });
    for (to, removed, cause) in [
        (Encryptor::new(), &[0, 1][..], "no slot would be left"),
        (Encryptor::new(), &[2], "no such slot"),
        (
            cheaply(Encryptor::new(), "other"),
            &[],
            "one passphrase at most",
        ),
        (many, &[], "at most 1024"),
    ] {
        let error = rewrap(&file, &to.keep_slots_except(removed)).unwrap_err();
        assert!(
            matches!(error, Error::Usage(text) if text.contains(cause)),
            "{error}"
        );
    }
    rewrap(
        &file,
        &cheaply(Encryptor::new(), "other").keep_slots_except(&[1]),
    )
    .unwrap();

    let keeping = encryptor().keep_slots_except(&[]);
    assert!(matches!(keeping.writer(Vec::new()), Err(Error::Usage(_))));
    assert!(matches!(
        decryptor().rekey(&file[..], Vec::new(), &keeping),
        Err(Error::Usage(_))
    ));
}

#[test]
fn in_both_formats_slots_show_whose_they_are() {
    let people = [&Person::new(), &Person::new(), &Person::new()];
    let with = identity(people[2]).identity(&Identity::parse(people[0].private()).unwrap());
    for format in [Format::Sealwright, Format::Age] {
        let file = seal(
            &for_people(Encryptor::new().format(format), &people),
            b"data",
        );
        assert_eq!(with.opened_slots(&file[..]).unwrap(), [0, 2]);
        let summary = summarize(&file[..]).unwrap();
        for (index, person) in people.iter().enumerate() {
            assert_eq!(
                summary.ssh_fingerprint(index),
                Some(&person.fingerprint()[..12])
            );
        }
    }
}

#[test]
fn a_slot_does_not_count_as_open_in_another_context() {
    let person = Person::new();
    let file = seal(
        &for_people(encryptor().context("monday"), &[&person]),
        b"data",
    );
    for with in [decryptor(), identity(&person)] {
        assert!(matches!(
            with.opened_slots(&file[..]),
            Err(Error::WrongContext)
        ));
    }
}
