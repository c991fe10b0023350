//! Making and reading signed files.

use std::io::{Cursor, Write};

#[cfg(unix)]
use sealwright::SigningKey;
use sealwright::file::{Decryptor, Encryptor, Format, inspect};
use sealwright::flex::{Mode, Permutation};
use sealwright::{Error, ErrorKind, Identity};

use crate::common::*;
#[cfg(unix)]
use crate::insider::Parts;
use crate::ssh::Person;

#[cfg(unix)]
#[test]
fn every_kind_of_key_signs_and_ssh_keygen_accepts_the_signature() {
    for (kind, bits) in [
        ("ed25519", "256"),
        ("ecdsa", "256"),
        ("ecdsa", "384"),
        ("ecdsa", "521"),
        ("rsa", "2048"),
        ("rsa", "2052"),
    ] {
        let person = Person::with(&["-t", kind, "-b", bits, "-N", ""]);
        let file = seal(&encryptor().sign(&person.key()), b"data");
        let reader = decryptor()
            .signers(&person.signers())
            .reader(&file[..])
            .unwrap();
        assert_eq!(
            reader.info().signer().unwrap().fingerprint(),
            person.fingerprint()
        );

        let (parts, list) = (Parts::of(&file), format!("alice {}", person.public()));
        assert!(person.verifies(&list, &parts.signer[32..], &parts.message()));
        assert!(!person.verifies(&list, &parts.signer[32..], b"another message"));
    }
}

#[test]
fn every_setting_and_length_goes_there_and_back() {
    let person = Person::new();
    let (signing, trusting) = (
        encryptor().sign(&person.key()),
        decryptor().signers(&person.signers()),
    );
    for (index, len) in BOUNDARIES.into_iter().chain([150 * C + 5]).enumerate() {
        for padded in [false, true] {
            let encryptor = (signing.clone().pad(padded).armor(index % 3 == 1).threads(3))
                .mode([Mode::Och, Mode::Civ][index % 2])
                .permutation([Permutation::Simpira, Permutation::Sparkle][index / 2 % 2])
                .context("monday");
            let mut writer = encryptor.writer(Vec::new()).unwrap();
            data(len)
                .chunks(3000)
                .for_each(|part| writer.write_all(part).unwrap());
            let trusting = trusting.clone().context("monday").threads(3);
            for file in [seal(&encryptor, &data(len)), writer.finish().unwrap()] {
                assert!(open(&trusting, trickle(&file, 20_000)).unwrap() == data(len));
                let (mut part, range) = (Vec::new(), len / 3..len / 2);
                let mut plaintext = trusting.open(Cursor::new(&file)).unwrap();
                plaintext
                    .copy_range(range.start as u64..range.end as u64, &mut part)
                    .unwrap();
                assert!(part == data(len)[range]);
            }
        }
    }
}

#[test]
fn the_header_tells_that_a_file_is_signed_and_only_trust_tells_by_whom() {
    let person = Person::new();
    let file = seal(
        &Encryptor::new().key(&key(1)).sign(&person.key()),
        &data(600_000),
    );
    let info = inspect(&file[..]).unwrap();
    assert_eq!(
        (info.is_signed(), info.signer(), info.chunk_size()),
        (true, None, 1 << 18)
    );
    assert_eq!(info.payload_len(file.len() as u64).unwrap(), 600_000);
    assert_eq!(decryptor().reader(&file[..]).unwrap().info().signer(), None);

    let mut sparse = vec![0; file.len()];
    for range in info
        .ciphertext_ranges(300_000..300_010, file.len() as u64)
        .unwrap()
    {
        let range = range.start as usize..range.end as usize;
        sparse[range.clone()].copy_from_slice(&file[range]);
    }
    let reader = decryptor()
        .signers(&person.signers())
        .seekable(Cursor::new(sparse));
    let mut part = [0; 10];
    reader.unwrap().read_at(&mut part, 300_000).unwrap();
    assert_eq!(part, data(600_000)[300_000..300_010]);
}

#[test]
fn no_changed_byte_and_no_cut_goes_unnoticed_even_without_signers() {
    let file = seal(&encryptor().sign(&Person::new().key()), b"short");
    for at in 0..file.len() {
        let mut changed = file.clone();
        changed[at] ^= 0x10;
        for bad in [&changed[..], &file[..at]] {
            assert_eq!(
                open(&decryptor(), bad).unwrap_err().kind(),
                ErrorKind::Rejected
            );
        }
    }
}

#[test]
fn of_two_faults_in_a_header_the_opener_and_the_reader_report_the_same() {
    let mut file = seal(&encryptor().sign(&Person::new().key()), b"short");
    (file[18], file[HEADER + 3]) = (2, 0xff);
    let pushed = decryptor().opener().push(&file, &mut Vec::new());
    assert_eq!(
        pushed.unwrap_err().to_string(),
        refusal(&decryptor(), &file)
    );
}

#[test]
fn age_files_are_neither_signed_nor_taken_for_signed() {
    let person = Person::new();
    let age = Encryptor::new()
        .format(Format::Age)
        .recipient(&person.public().parse().unwrap());
    assert!(matches!(
        age.clone().sign(&person.key()).check(),
        Err(Error::Usage(_))
    ));

    let (file, identity) = (
        seal(&age, b"data"),
        Identity::parse(person.private()).unwrap(),
    );
    let with = Decryptor::new()
        .identity(&identity)
        .signers(&person.signers());
    assert!(matches!(open(&with, &file[..]), Err(Error::Unsigned)));
    assert!(matches!(
        with.open(Cursor::new(&file)),
        Err(Error::Unsigned)
    ));
    assert!(matches!(
        with.rekey(&file[..], Vec::new(), &encryptor()),
        Err(Error::Unsigned)
    ));
}

#[test]
fn rewrap_keeps_the_signature_and_rekey_never_drops_or_launders_it_unasked() {
    let (alice, bob) = (Person::new(), Person::new());
    let file = seal(&encryptor().sign(&alice.key()), &data(C + 1));
    let (to, trusting) = (
        Encryptor::new().key(&key(2)),
        decryptor().signers(&alice.signers()),
    );
    let signer_of = |file: &[u8], person: &Person| {
        let with = Decryptor::new().key(&key(2)).signers(&person.signers());
        open(&with, file).map(|opened| assert!(opened == data(C + 1)))
    };

    let mut rewrapped = Vec::new();
    decryptor().rewrap(&file[..], &mut rewrapped, &to).unwrap();
    signer_of(&rewrapped, &alice).unwrap();
    assert!(rewrapped[HEADER..] == file[HEADER..]);
    let signing = to.clone().sign(&bob.key());
    assert!(matches!(
        trusting.rewrap(&file[..], Vec::new(), &signing),
        Err(Error::Usage(_))
    ));

    let rekey = |with: &Decryptor, to: &Encryptor| {
        let mut out = Vec::new();
        with.rekey(&file[..], &mut out, to).map(|()| out)
    };
    let both = signing.clone().drop_signature(true);
    for (with, to) in [
        (&trusting, &to),
        (&decryptor(), &signing),
        (&decryptor(), &both),
    ] {
        assert!(matches!(rekey(with, to), Err(Error::Usage(_))));
    }
    signer_of(&rekey(&trusting, &signing).unwrap(), &bob).unwrap();
    let dropped = rekey(&decryptor(), &to.drop_signature(true)).unwrap();
    assert!(matches!(signer_of(&dropped, &alice), Err(Error::Unsigned)));
}

#[cfg(unix)]
#[test]
fn a_locked_key_signs_once_it_is_unlocked() {
    for cipher in [
        "aes256-ctr",
        "aes128-cbc",
        "aes256-gcm@openssh.com",
        "chacha20-poly1305@openssh.com",
    ] {
        let person = Person::with(&["-t", "ed25519", "-N", "sécret", "-Z", cipher]);
        let locked = person.key().agent("/nonexistent/agent");
        assert!(locked.is_locked() && matches!(locked.check(), Err(Error::LockedIdentity)));
        let mut out = Vec::new();
        assert!(matches!(
            encryptor().sign(&locked).writer(&mut out),
            Err(Error::LockedIdentity)
        ));
        assert!(out.is_empty());
        for wrong in ["other", ""] {
            let error = locked.unlock(wrong).unwrap_err().to_string();
            assert!(error.contains("wrong passphrase"), "{cipher}: {error}");
        }
        let file = seal(
            &encryptor().sign(&locked.unlock("sécret").unwrap()),
            b"data",
        );
        open(&decryptor().signers(&person.signers()), &file[..]).unwrap();
    }
}

#[cfg(target_os = "linux")]
#[test]
fn the_wait_for_an_agent_that_takes_no_connection_can_be_ended() {
    use socket2::{Domain, SockAddr, Socket, Type};
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("agent");
    let listener = Socket::new(Domain::UNIX, Type::STREAM, None).unwrap();
    listener.bind(&SockAddr::unix(&path).unwrap()).unwrap();
    listener.listen(0).unwrap();
    let _fills_the_queue = std::os::unix::net::UnixStream::connect(&path).unwrap();

    let key = SigningKey::parse(Person::new().public())
        .unwrap()
        .agent(path);
    let stop = || Err(std::io::ErrorKind::Interrupted.into());
    let error = encryptor()
        .sign(&key)
        .interrupt(stop)
        .writer(Vec::new())
        .unwrap_err();
    assert!(matches!(error, Error::Io(it) if it.kind() == std::io::ErrorKind::Interrupted));
}

#[cfg(unix)]
#[test]
fn a_key_is_read_as_people_save_it_or_refused_with_the_cause() {
    let person = Person::new();
    for text in [person.private(), person.public() + " me@host\n"] {
        for contents in as_people_save_it(&text) {
            assert_eq!(
                SigningKey::parse(contents).unwrap().fingerprint(),
                person.fingerprint()
            );
        }
    }
    let small = Person::with(&["-t", "rsa", "-b", "2047", "-N", ""]);
    let old = Person::with(&["-t", "ecdsa", "-m", "PEM", "-N", ""]);
    let weak = Person::with(&["-t", "ed25519", "-N", "secret", "-Z", "3des-cbc"]);
    for (text, cause) in [
        (small.private(), "2048 to 8192"),
        (small.public(), "2048 to 8192"),
        (old.private(), "ssh-keygen -p"),
        (weak.private(), "cipher"),
        (person.private().replacen("AAAA", "AAAB", 3), "damaged"),
        (format!("{0}\n{0}", person.public()), "more lines"),
        (key(1).to_text().to_string(), "only an SSH key"),
        (String::new(), "only an SSH key"),
    ] {
        let error = SigningKey::parse(text).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn the_frozen_samples_open() {
    let path = |name: &str| crate::samples::frozen("samples").join(name);
    let keyring = sealwright::Keyring::load(path("signed.keys")).unwrap();
    let signers = sealwright::Signers::load(path("signed.allowed")).unwrap();
    let with = Decryptor::new().keyring(&keyring).signers(&signers);
    let lines: String = (1..=50_000).map(|number| format!("{number}\n")).collect();
    for (name, len) in [("ed25519", lines.len()), ("ecdsa", 1000), ("rsa", 0)] {
        let name_of_file = format!("signed-{name}.swr");
        let file = std::fs::read(path(&name_of_file)).unwrap();
        let with = with.clone().context(name_of_file);
        assert!(open(&with, &file[..]).unwrap() == lines.as_bytes()[..len]);
        assert_eq!(
            with.reader(&file[..])
                .unwrap()
                .info()
                .signer()
                .unwrap()
                .name(),
            name
        );
    }
}
