//! A reader of a signed file, who has its file key, tries to pass off other contents.

use std::io::{self, Cursor, Read};

use ed25519_dalek::Signer;
use sealwright::Error;
use sealwright::file::{Decryptor, Encryptor};
use sealwright::flex::{Config, Flex};

use crate::common::*;
use crate::forged::{sealed, wrapper};
use crate::ssh::Person;

const LEN: usize = 3 * C + 100;

/// A file for `key(1)` in OCH, taken apart as the specification says.
#[derive(Clone)]
pub struct Parts {
    prefix: Vec<u8>,
    file_key: [u8; 32],
    /// `V ‖ S`
    pub signer: Vec<u8>,
    /// Each with its signature.
    chunks: Vec<(Vec<u8>, Vec<u8>)>,
}

impl Parts {
    pub fn of(file: &[u8]) -> Self {
        let mut parts = Self {
            prefix: file[..14].into(),
            file_key: [0; 32],
            signer: Vec::new(),
            chunks: Vec::new(),
        };
        (wrapper().open(b"", &parts.prefix, &file[25..89], &mut parts.file_key)).unwrap();
        let len = u32::from_le_bytes(file[HEADER..][..4].try_into().unwrap());
        let (signer, chunks) = file[HEADER + 4..].split_at(len as usize);
        let mut signer = signer.to_vec();
        let opened = parts.flex().open_in_place(b"signer", b"", &mut signer);
        parts.signer = opened.unwrap().into();
        let chunk_len = C + 96 + 8 * usize::from(parts.prefix[13] & 1);
        let halves = chunks
            .chunks(chunk_len)
            .map(|it| it.split_at(it.len() - 64));
        parts.chunks = halves.map(|(a, b)| (a.into(), b.into())).collect();
        parts
    }

    fn flex(&self) -> Flex {
        let setup = [b"sealwright file\0", &self.prefix[..]].concat();
        Flex::new(Config::OCH, &self.file_key, &setup).unwrap()
    }

    fn binding(&self) -> [u8; 32] {
        blake3::hash(&[b"sealwright signed\0", &self.prefix[..], &self.file_key].concat()).into()
    }

    /// What S signs.
    pub fn message(&self) -> Vec<u8> {
        [&self.signer[..32], &self.binding()].concat()
    }

    /// Gives chunk `index` this message and the right tag.
    fn put(&mut self, index: usize, message: &[u8]) {
        self.chunks[index].0 = sealed(&self.flex(), &(index as u64).to_le_bytes(), b"", message);
    }

    /// Signs every chunk with a key pair of the insider's own, and keeps S.
    fn swap_chunk_key(&mut self) {
        let (key, binding) = (
            ed25519_dalek::SigningKey::from_bytes(&[9; 32]),
            self.binding(),
        );
        self.signer[..32].copy_from_slice(key.verifying_key().as_bytes());
        for (index, (chunk, signature)) in (0u64..).zip(&mut self.chunks) {
            let (index, hash) = (index.to_le_bytes(), blake3::hash(chunk));
            let message = [
                &b"sealwright chunk\0"[..],
                &binding,
                &index,
                hash.as_bytes(),
            ];
            *signature = key.sign(&message.concat()).to_bytes().into();
        }
    }

    fn sign_anew(&mut self, person: &Person) {
        self.swap_chunk_key();
        self.signer = [&self.signer[..32], &person.sign(&self.message())].concat();
    }

    fn file(&self) -> Vec<u8> {
        let wrapped = sealed(&wrapper(), b"", &self.prefix, &self.file_key);
        let slots = crate::forged::slot(1, &[&key(1).id().to_bytes()[..], &wrapped].concat());
        let tag = sealed(&self.flex(), b"header", &slots, b"");
        let mut file = [&self.prefix[..], &71u32.to_le_bytes(), &slots, &tag].concat();
        let is_signed = self.prefix[13] & 2 != 0;
        if is_signed {
            let signer = sealed(&self.flex(), b"signer", b"", &self.signer);
            file.extend((signer.len() as u32).to_le_bytes());
            file.extend(signer);
        }
        for (chunk, signature) in &self.chunks {
            file.extend(chunk);
            file.extend(signature.iter().filter(|_| is_signed));
        }
        file
    }
}

type Reading = fn(&Decryptor, &[u8], &mut Vec<u8>) -> Result<(), Error>;

fn in_reads(mut reader: impl Read, size: usize, out: &mut Vec<u8>) -> Result<(), Error> {
    loop {
        let mut buffer = vec![0; size];
        let read = reader.read(&mut buffer);
        let given = *read.as_ref().unwrap_or(&0);
        assert!(
            buffer[given..].iter().all(|&byte| byte == 0),
            "a chunk that was refused is left"
        );
        match read? {
            0 => return Ok(()),
            count => out.extend(&buffer[..count]),
        }
    }
}

/// Each succeeds only if it finds all of the file authentic, and leaves in `out` what it gave.
const READINGS: [(&str, Reading); 11] = [
    ("decrypt", |with, file, out| {
        with.decrypt(file, out).map(drop)
    }),
    ("small reads", |with, file, out| {
        in_reads(with.reader(file)?, 100, out)
    }),
    ("large reads", |with, file, out| {
        in_reads(with.reader(file)?, 2 * C, out)
    }),
    ("small reads that seek", |with, file, out| {
        in_reads(with.seekable(Cursor::new(file))?, 100, out)
    }),
    ("large reads that seek", |with, file, out| {
        in_reads(with.seekable(Cursor::new(file))?, C, out)
    }),
    ("range", |with, file, out| {
        with.open(Cursor::new(file))?
            .copy_range(0..u64::MAX, out)
            .map(drop)
    }),
    ("opener", |with, file, out| {
        let mut opener = with.opener();
        file.chunks(77)
            .try_for_each(|part| opener.push(part, out))?;
        opener.finish(out)
    }),
    ("armor", |with, file, out| {
        let base64 = base64::Engine::encode(&base64::engine::general_purpose::STANDARD, file);
        let text =
            format!("-----BEGIN SEALWRIGHT FILE-----\n{base64}\n-----END SEALWRIGHT FILE-----");
        with.decrypt(text.as_bytes(), out).map(drop)
    }),
    ("rewrap", |with, file, _| {
        with.rewrap(file, io::sink(), &encryptor())
    }),
    ("rekey", |with, file, _| {
        with.rekey(file, io::sink(), &encryptor().drop_signature(true))
    }),
    ("salvage", |with, file, out| {
        match with.salvage(Cursor::new(file), out)?.is_intact() {
            true => Ok(()),
            false => Err(Error::Rejected),
        }
    }),
];

/// Every way of reading must refuse `file`, and give none but the original's bytes.
#[track_caller]
fn assert_refused(trusted: &Person, file: &[u8], len: usize, cause: &str) {
    let with = decryptor().signers(&trusted.signers());
    for (name, read) in READINGS {
        let mut out = Vec::new();
        let error = read(&with, file, &mut out).expect_err(name);
        assert_eq!(error.kind(), sealwright::ErrorKind::Rejected, "{name}");
        assert!(
            name == "salvage" || error.to_string().contains(cause),
            "{name}: {error}"
        );
        let is_original = |(got, original): (&[u8], &[u8])| {
            original.starts_with(got) || name == "salvage" && got == [0; C]
        };
        assert!(
            out.len() <= len && out.chunks(C).zip(data(len).chunks(C)).all(is_original),
            "{name}"
        );
    }
}

fn signed_by(person: &Person, encryptor: Encryptor, len: usize) -> Parts {
    Parts::of(&seal(&encryptor.sign(&person.key()), &data(len)))
}

#[test]
fn the_insider_s_tools_make_sound_files() {
    let (alice, mallory) = (Person::new(), Person::new());
    let file = seal(&encryptor().sign(&alice.key()), &data(LEN));
    let mut parts = Parts::of(&file);
    assert!(parts.file() == file);
    parts.put(3, b"forged");
    parts.sign_anew(&mallory);
    let with = decryptor().signers(&mallory.signers());
    for (name, read) in READINGS {
        let mut out = Vec::new();
        read(&with, &parts.file(), &mut out).expect(name);
        assert!(name.starts_with("re") || out.ends_with(b"forged"), "{name}");
    }
}

#[test]
fn a_changed_chunk_is_refused() {
    let alice = Person::new();
    let parts = signed_by(&alice, encryptor(), LEN);
    for (index, len) in [(0, C), (1, C), (2, C), (3, 100), (3, 99), (3, 0)] {
        let mut forged = parts.clone();
        forged.put(index, &vec![b'x'; len]);
        assert_refused(&alice, &forged.file(), LEN, "damaged");
    }
}

#[test]
fn a_cut_with_a_new_empty_last_chunk_is_refused() {
    let alice = Person::new();
    // This one ends with an empty chunk, whose signature the insider can reuse.
    let parts = signed_by(&alice, encryptor(), 3 * C);
    for index in 0..3 {
        for donor in [index, 3] {
            let mut forged = parts.clone();
            forged.put(index, b"");
            forged.chunks[index].1 = parts.chunks[donor].1.clone();
            forged.chunks.truncate(index + 1);
            assert_refused(&alice, &forged.file(), 3 * C, "damaged");
        }
    }
}

#[test]
fn a_chunk_of_only_padding_cannot_change_the_length() {
    let (alice, len) = (Person::new(), 128 * C + 1);
    let parts = signed_by(&alice, encryptor().pad(true), len);
    assert_eq!(parts.chunks.len(), 133);
    let count = |count: usize| (count as u64).to_le_bytes();

    let mut forged = parts.clone();
    forged.put(132, &count(C));
    assert_refused(&alice, &forged.file(), len, "damaged");
    let mut forged = parts;
    forged.put(130, &count(len));
    forged.chunks.truncate(131);
    assert_refused(&alice, &forged.file(), len, "damaged");
}

#[test]
fn chunks_cannot_move_within_a_file_or_between_the_files_of_one_signer() {
    let alice = Person::new();
    let (parts, other) = (
        signed_by(&alice, encryptor(), LEN),
        signed_by(&alice, encryptor(), LEN + 1),
    );

    let mut moved = parts.clone();
    moved.chunks.swap(0, 1);
    assert_refused(&alice, &moved.file(), LEN, "damaged");
    moved.put(0, &data(LEN)[C..2 * C]);
    assert_refused(&alice, &moved.file(), LEN, "damaged");

    let mut moved = parts.clone();
    moved.chunks[1] = other.chunks[1].clone();
    assert_refused(&alice, &moved.file(), LEN, "damaged");
    moved.put(1, &data(LEN + 1)[C..2 * C]);
    assert_refused(&alice, &moved.file(), LEN, "damaged");

    (moved.signer, moved.chunks) = (other.signer, other.chunks);
    assert_refused(&alice, &moved.file(), LEN, "does not match the file");
}

#[test]
fn a_stripped_signature_is_refused() {
    let alice = Person::new();
    let mut stripped = signed_by(&alice, encryptor(), LEN);
    stripped.prefix[13] = 0;
    for (index, piece) in data(LEN).chunks(C).enumerate() {
        stripped.put(index, piece);
    }
    assert!(open(&decryptor(), &stripped.file()[..]).unwrap() == data(LEN));
    assert_refused(&alice, &stripped.file(), 0, "not signed");
}

#[test]
fn a_new_signature_is_refused() {
    let (alice, mallory) = (Person::new(), Person::new());
    let mut forged = signed_by(&alice, encryptor(), LEN);
    forged.put(0, &[b'x'; C]);
    forged.swap_chunk_key();
    assert_refused(&alice, &forged.file(), 0, "does not match the file");
    forged.sign_anew(&mallory);
    assert_refused(&alice, &forged.file(), 0, &mallory.fingerprint());
}

#[test]
fn destroying_the_signature_does_not_make_salvage_less_strict() {
    let alice = Person::new();
    let mut forged = signed_by(&alice, encryptor(), LEN);
    forged.put(0, &[b'x'; C]);
    let mut file = forged.file();
    file[HEADER + 10] ^= 1;
    assert_refused(&alice, &file, 0, "signature is damaged");
}
