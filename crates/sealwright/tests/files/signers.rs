//! Lists of trusted signers, compared with what `ssh-keygen` makes of them.

use sealwright::{Error, Signers};

use crate::common::*;
#[cfg(unix)]
use crate::insider::Parts;
use crate::ssh::Person;

/// The signer's name, or the message of the refusal.
fn verdict(list: impl AsRef<[u8]>, file: &[u8]) -> Result<String, String> {
    let reader = Signers::parse(list).and_then(|list| decryptor().signers(&list).reader(file));
    let reader = reader.map_err(|error| error.to_string())?;
    Ok(reader.info().signer().unwrap().name().into())
}

#[cfg(unix)]
#[test]
fn a_line_trusts_exactly_when_it_does_for_ssh_keygen() {
    let (person, other) = (Person::new(), Person::new());
    let file = seal(&encryptor().sign(&person.key()), b"data");
    let parts = Parts::of(&file);
    for (list, expected) in [
        ("alice KEY", Ok("alice")),
        (
            "alice,bob@example.org\tKEY  a \"comment",
            Ok("alice,bob@example.org"),
        ),
        ("\"alice,bob smith\" KEY", Ok("alice,bob smith")),
        ("ssh-admin,al*,!bob KEY", Ok("ssh-admin,al*")),
        ("bob OTHER\n# a comment\nnonsense\nalice KEY", Ok("alice")),
        ("alice namespaces=\"sealwright-file\" KEY", Ok("alice")),
        ("alice NameSpaces=\"git,se?lwright-*\" KEY", Ok("alice")),
        (
            "alice namespaces=\"*,!git\",valid-after=\"20200101\" KEY",
            Ok("alice"),
        ),
        (
            "alice valid-after=\"202001011200Z\",valid-before=\"29990101120000\" KEY",
            Ok("alice"),
        ),
        (
            "alice valid-before=\"20200101\" KEY\nalice valid-after=\"20200101\" KEY",
            Ok("alice"),
        ),
        ("alice OTHER", Err("not among")),
        ("# alice KEY\nalice OTHER", Err("not among")),
        ("alice namespaces=\"git,file\" KEY", Err("namespace")),
        ("alice namespaces=\"sealwright\" KEY", Err("namespace")),
        ("alice namespaces=\"SEALWRIGHT-FILE\" KEY", Err("namespace")),
        ("alice namespaces=\"*,!seal*\" KEY", Err("namespace")),
        ("alice namespaces=\"\" KEY", Err("namespace")),
        ("alice valid-after=\"29990101\" KEY", Err("not trusted yet")),
        ("alice valid-before=\"20200101Z\" KEY", Err("no longer")),
        ("alice cert-authority KEY", Err("authority")),
        (
            "alice valid-before=\"2999-01-01\" KEY",
            Err("line 1: a time is"),
        ),
        ("alice valid-before=\"29991301\" KEY", Err("a time is")),
        ("alice valid-before=29990101 KEY", Err("double quotes")),
        (
            "alice namespaces=\"*\",namespaces=\"*\" KEY",
            Err("each once"),
        ),
        ("alice no-pty KEY", Err("the options are")),
        ("alice namespaces=\"* KEY", Err("not closed")),
        ("alice smith jones KEY", Err("not an SSH public key")),
        ("\"alice\"namespaces=\"git\" KEY", Err("double quotes")),
        ("\"alice\"cert-authority KEY", Err("double quotes")),
        (
            "# old\ralice KEY\nbob OTHER bob\ralice KEY",
            Err("not among"),
        ),
        ("alice,!alice KEY", Err("not negated")),
        ("*,!* KEY", Err("not negated")),
        ("!alice KEY", Err("must come first")),
        ("namespaces=\"git\" KEY", Err("must come first")),
        ("cert-authority KEY", Err("must come first")),
        ("@revoked KEY", Err("must come first")),
    ] {
        let list = (list.replace("OTHER", &other.public())).replace("KEY", &person.public());
        match (verdict(&list, &file), expected) {
            (Ok(name), Ok(expected)) => assert_eq!(name, expected),
            (Err(error), Err(cause)) => assert!(error.contains(cause), "{list}: {error}"),
            (verdict, _) => panic!("{list}: {verdict:?}"),
        }
        let theirs = person.verifies(&list, &parts.signer[32..], &parts.message());
        assert_eq!(theirs, expected.is_ok(), "{list}");
    }
}

#[test]
fn plain_keys_and_lists_are_read_as_people_save_them() {
    let person = Person::new();
    let (file, public) = (seal(&encryptor().sign(&person.key()), b""), person.public());
    for (line, name) in [
        (public.clone(), ""),
        (format!("{public} Zoë\x1b[2J at home"), "Zoë[2J at home"),
        (format!("zoë\u{a0}namespaces=\"*\" {public}"), "zoë"),
    ] {
        for list in as_people_save_it(&format!("# ours\n{line}\n")) {
            assert_eq!(verdict(list, &file).unwrap(), name);
        }
    }
}

#[test]
fn unusable_lines_are_named_and_never_quoted() {
    let person = Person::new();
    let list = Signers::parse(format!(
        "ssh-dss AAAAB3Nz\n{}\nbob ssh-ed25519 AAAA",
        person.public()
    ));
    let skipped: Vec<_> = list.unwrap().skipped().map(|it| it.to_string()).collect();
    assert!(
        skipped[0].starts_with("line 1: only Ed25519"),
        "{skipped:?}"
    );
    assert_eq!(skipped[1..], ["line 3: the SSH key is damaged"]);

    for (text, cause) in [
        (&person.private()[..], "holds public keys"),
        ("# nobody", "no signer"),
    ] {
        let error = Signers::parse(text).unwrap_err();
        assert!(matches!(error, Error::BadKey { .. }) && error.to_string().contains(cause));
    }
}

#[test]
fn lists_add_up() {
    let (alice, bob) = (Person::new(), Person::new());
    let with = decryptor()
        .signers(&alice.signers())
        .signers(&bob.signers());
    for person in [alice, bob] {
        open(&with, &seal(&encryptor().sign(&person.key()), b"")[..]).unwrap();
    }
}
