//! Signed files go both ways, and damaged or forged ones get the same verdict.

use std::io::Cursor;

use fastrand::Rng;
use reference::formats::file::{Reader, Writer};
use reference::formats::header::{self, SIGNED};
use reference::formats::signed::Draft;
use reference::formats::ssh::{self, Curve, PrivateKey};
use reference::formats::{Refusal, armor};
use sealwright::file::{Decryptor, Encryptor};
use sealwright::{Key, Signers, SigningKey};

use crate::common::*;
use crate::files::Sample;

const AUTHOR: PrivateKey = PrivateKey::Ed25519([3; 32]);

fn signed(mut writer: Writer) -> Writer {
    writer.prefix.flags |= SIGNED;
    writer
}

fn seal(writer: &Writer, draft: &Draft) -> Vec<u8> {
    draft.seal(writer, &[writer.key_slot(&KEY)])
}

/// One key, as each side's reader is told to trust it.
struct Trust(Signers, [Vec<u8>; 1]);

impl Trust {
    fn of(key: &PrivateKey) -> Self {
        let line = format!("author {}", key.public_line());
        Self(Signers::parse(line).unwrap(), [key.public()])
    }

    fn given_to<'a>(&'a self, readers: (Decryptor, Reader<'a>)) -> (Decryptor, Reader<'a>) {
        let trusted = Some(&self.1[..]);
        (
            readers.0.signers(&self.0),
            Reader {
                trusted,
                ..readers.1
            },
        )
    }
}

fn library_writes(sample: &Sample, key: &PrivateKey, threads: usize) {
    let (signing_key, mut file) = (SigningKey::parse(key.to_text()).unwrap(), Vec::new());
    let encryptor = sample.encryptor().sign(&signing_key).threads(threads);
    encryptor.encrypt(&sample.data[..], &mut file).unwrap();

    let (trust, what) = (Trust::of(key), (sample.name(), key.name()));
    let reader = trust.given_to(sample.readers()).1;
    assert!(reader.open(&file).as_ref() == Ok(&sample.data), "{what:?}");
    // v is secret, so the signatures cannot be made again. The amount of padding can be checked.
    let file = armor::decode(&file).unwrap_or(file);
    let writer = signed(sample.writer([0; 32]));
    let ours = seal(&writer, &Draft::new(&writer, key, &[0; 32], &sample.data));
    let [theirs, ours] = [&file, &ours].map(|file| header::parse(file).unwrap());
    assert_eq!(theirs.prefix, ours.prefix);
    assert_eq!(theirs.chunks.len(), ours.chunks.len(), "{what:?}");
}

fn library_reads(rng: &mut Rng, sample: &Sample, key: &PrivateKey) {
    let (writer, what) = (
        signed(sample.writer(array(rng))),
        (sample.name(), key.name()),
    );
    let file = seal(
        &writer,
        &Draft::new(&writer, key, &array(rng), &sample.data),
    );
    let decryptor = Trust::of(key).given_to(sample.readers()).0;
    let (decryptor, mut opened) = (decryptor.threads(rng.usize(1..=3)), Vec::new());
    decryptor
        .decrypt(&sample.in_its_form(file.clone())[..], &mut opened)
        .unwrap();
    assert!(opened == sample.data, "{what:?}");

    let sought = decryptor.seekable(Cursor::new(&file)).unwrap();
    let signer = sought.info().signer().unwrap();
    assert_eq!(signer.name(), "author");
    assert_eq!(signer.fingerprint(), ssh::fingerprint(&key.public()));
    assert!(read_all(sought).unwrap() == sample.data, "{what:?}");
}

#[test]
fn signed_files_go_both_ways_at_the_boundaries() {
    let rng = &mut Rng::with_seed(40);
    // A stride of 5 meets each of the four combinations of padding and armor in turn.
    let samples = Sample::boundaries(rng).into_iter().step_by(5);
    for sample in samples.chain([Sample::with_a_chunk_of_padding(rng)]) {
        library_writes(&sample, &AUTHOR, rng.usize(1..=3));
        library_reads(rng, &sample, &AUTHOR);
    }
}

#[test]
fn signed_files_go_both_ways_with_every_kind_of_key() {
    let rng = &mut Rng::with_seed(41);
    let mut keys = Vec::from(PrivateKey::of_each_kind(array(rng)));
    // Half of all scalars on P-521 are a byte short, and most of this modulus's signatures are.
    let scalars = [[0, 0x7f], [0, 0x80], [1, 0]].map(|top| [&top[..], &[5; 64]].concat());
    keys.extend(scalars.map(|scalar| PrivateKey::Ecdsa(Curve::P521, scalar)));
    keys.push(PrivateKey::rsa(2049, 65537));
    for key in &keys {
        let sample = Sample::new(rng, 12, 100, false, false);
        library_reads(rng, &sample, key);
        // A security key signs only through an agent.
        if !matches!(key, PrivateKey::Sk(..)) {
            library_writes(&sample, key, 1);
        }
    }
}

#[test]
fn a_rewrapped_file_keeps_its_signature() {
    let (writer, trust) = (signed(writer(false)), Trust::of(&AUTHOR));
    let draft = Draft::new(&writer, &AUTHOR, &[4; 32], &[5; C + 9]);
    let (to, mut file) = (Encryptor::new().key(&Key::from_bytes(&[9; 32])), Vec::new());
    let decryptor = trust.given_to(readers()).0;
    decryptor
        .rewrap(&seal(&writer, &draft)[..], &mut file, &to)
        .unwrap();
    assert!(file == draft.seal(&writer, &[writer.key_slot(&[9; 32])]));
}

#[test]
fn the_same_signers_are_trusted() {
    let (plain, writer, trust) = (writer(false), signed(writer(false)), Trust::of(&AUTHOR));
    let by = |key| seal(&writer, &Draft::new(&writer, key, &[4; 32], b"data"));
    let trusting = trust.given_to(readers());
    for (file, refusal) in [
        (by(&AUTHOR), None),
        (by(&PrivateKey::Ed25519([6; 32])), Some(Refusal::Untrusted)),
        (
            plain.seal(&[plain.key_slot(&KEY)], b"data"),
            Some(Refusal::Unsigned),
        ),
    ] {
        assert_eq!(trusting.1.open(&file).err(), refusal);
        assert_eq!(agree_on_file(&trusting, &file, refusal), refusal.is_none());
        assert!(agree_on_file(&readers(), &file, refusal));
    }
}

#[test]
fn a_damaged_signed_file_is_refused_for_the_same_cause() {
    let (rng, readers) = (&mut Rng::with_seed(42), readers());
    for (padded, len) in [(false, 0), (true, C + 9)] {
        let writer = signed(writer(padded));
        let file = seal(
            &writer,
            &Draft::new(&writer, &AUTHOR, &array(rng), &bytes(rng, len)),
        );
        for round in 0..150 {
            let within = pick(rng, &[130, 400, usize::MAX]);
            let damaged = mutate(rng, &file, within);
            let accepted = agree_on_file(&readers, &damaged, (len, round));
            assert_eq!(accepted, damaged == file);
        }
    }
}

#[test]
fn a_changed_signer_with_a_right_tag_is_refused_by_both() {
    let (rng, readers, writer) = (&mut Rng::with_seed(43), readers(), signed(writer(false)));
    for key in PrivateKey::of_each_kind(array(rng)) {
        let draft = Draft::new(&writer, &key, &array(rng), b"data");
        for round in 0..60 {
            let mut forged = draft.clone();
            forged.signer = mutate(rng, &draft.signer, usize::MAX);
            let accepted = agree_on_file(&readers, &seal(&writer, &forged), (key.name(), round));
            assert_eq!(accepted, forged.signer == draft.signer);
        }
    }
}

#[test]
fn forged_chunks_get_the_same_verdict_in_any_range() {
    let (rng, trust) = (&mut Rng::with_seed(44), Trust::of(&AUTHOR));
    let (readers, data) = (trust.given_to(readers()), bytes(rng, 2 * C + 9));
    let verdicts = (0..80).map(|round| {
        let writer = signed(writer(rng.bool()));
        let mut draft = Draft::new(&writer, &AUTHOR, &[4; 32], &data);
        let (i, j, at) = (rng.usize(..3), rng.usize(..3), rng.usize(..9));
        match rng.u8(..4) {
            0 => draft.chunks[i].0[at] ^= 1,
            1 => draft.chunks[i].1[7 * at] ^= 1,
            2 => draft.chunks.swap(i, j),
            _ => drop(draft.chunks.remove(i)),
        }
        let file = seal(&writer, &draft);
        agree_on_file(&readers, &file, round);
        let (start, len) = (pick(rng, &[0, C - 1, C, 2 * C]), pick(rng, &[1, 2]));
        agree_on_range(&readers, &file, start..start + len, round)
    });
    assert_mixed(&Vec::from_iter(verdicts));
}
