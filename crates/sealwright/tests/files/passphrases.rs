//! Every source gives the same passphrase, and files made under another reading still open.

use sealwright::file::{Decryptor, Encryptor, PassphraseCost};
use sealwright::{Error, Passphrase};

use crate::common::*;

fn encrypt(passphrase: &Passphrase) -> Result<Vec<u8>, Error> {
    let mut file = Vec::new();
    Encryptor::new()
        .passphrase(passphrase)
        .passphrase_cost(PassphraseCost::new(8, 1, 1).unwrap())
        .encrypt(&b"data"[..], &mut file)?;
    Ok(file)
}

fn opens(passphrase: &Passphrase, file: &[u8]) -> bool {
    open(&Decryptor::new().passphrase(passphrase), file).is_ok()
}

#[test]
fn a_secret_gives_the_same_passphrase_as_text_and_as_a_file() {
    for secret in [
        "plum \n",
        "plum \r\n",
        "plum \r",
        "plum \n\n",
        "\u{feff}plum \r\n",
    ] {
        let file = encrypt(&passphrase(secret)).unwrap();
        assert!(opens(&Passphrase::read(secret.as_bytes()).unwrap(), &file));
        assert!(opens(&passphrase("plum "), &file));
        assert!(!opens(&passphrase("plum"), &file));
    }
}

#[test]
fn text_of_several_lines_counts_whole() {
    let file = encrypt(&passphrase("one\ntwo\n")).unwrap();
    assert!(opens(&passphrase("one\ntwo\n"), &file));
    assert!(!opens(&passphrase("one"), &file));
}

#[test]
fn the_same_lines_open_a_file_from_either_source() {
    let read = Passphrase::read(&b"one\ntwo\n"[..]).unwrap();
    assert!(read.had_more_lines());
    for text in ["one\ntwo", "one\ntwo\n"] {
        assert!(opens(&read, &encrypt(&passphrase(text)).unwrap()));
        assert!(opens(&passphrase(text), &encrypt(&read).unwrap()));
    }
}

#[test]
fn a_comment_or_a_bracket_before_the_secret_makes_no_file() {
    for (contents, first) in [("# backup\nsecret\n", "# backup"), ("{\n \"a\": 1\n}", "{")] {
        let read = Passphrase::read(contents.as_bytes()).unwrap();
        assert!(
            encrypt(&read)
                .unwrap_err()
                .to_string()
                .contains("only the first line")
        );
        assert!(opens(&read, &encrypt(&passphrase(first)).unwrap()));
    }
}

#[test]
fn an_alternative_opens_files_and_never_makes_one() {
    let (first, second) = (passphrase("first"), passphrase("second"));
    let either = first.clone().or(&second);
    assert!(opens(&either, &encrypt(&second).unwrap()));
    let file = encrypt(&either).unwrap();
    assert!(opens(&first, &file) && !opens(&second, &file));
}

#[test]
fn random_bytes_with_an_early_line_feed_make_no_file() {
    let mut rng = fastrand::Rng::with_seed(12);
    for _ in 0..3000 {
        let mut bytes = [0; 32];
        rng.fill(&mut bytes);
        let len = rng.usize(1..8);
        bytes[..len].fill_with(|| rng.alphanumeric() as u8);
        bytes[len] = b'\n';
        let error = encrypt(&Passphrase::read(&bytes[..]).unwrap()).unwrap_err();
        assert!(error.to_string().contains("not text"), "{error}");
    }
}

#[test]
fn notes_after_the_first_line_do_no_harm() {
    for contents in [
        &b"plum kettle\nuser: Andr\xe9\n"[..],
        b"plum kettle\r\n\tnote\r\n\x1a",
        b"plum kettle\n\0",
    ] {
        let file = encrypt(&Passphrase::read(contents).unwrap()).unwrap();
        assert!(opens(&passphrase("plum kettle"), &file));
    }
}
