//! Signed files in the hands of a reader, who knows the file key and so gets every tag right.
//!
//! The input's first byte picks an original. Two bytes then give the length of the part that stands
//! for the signer's plaintext. The rest stands for the chunks' plaintexts, each with its signature.
//! Either part is the bytes themselves or edits of the original's, as `edited` has it.

#![no_main]

use std::io::{Cursor, Read};
use std::slice;
use std::sync::LazyLock;

use reference::formats::file::{Reader, Writer};
use reference::formats::header::{PADDED, Prefix, SIGNED, TAG_LEN};
use reference::formats::signed::Draft;
use reference::formats::ssh::PrivateKey;
use reference::formats::{ed25519, key};
use sealwright::file::Decryptor;
use sealwright::{ErrorKind, Key, Signers};
use sealwright_fuzz::{assert_printable, edited, plaintext};

const KEY: key::Key = [1; 32];

struct Original {
    writer: Writer<'static>,
    data: Vec<u8>,
    signer: Vec<u8>,
    chunks: Vec<u8>,
    /// Trusts this file's signer alone.
    trusting: Decryptor,
}

fn decryptor() -> Decryptor {
    Decryptor::new().key(&Key::from_bytes(&KEY)).threads(1)
}

static ORIGINALS: LazyLock<Vec<Original>> = LazyLock::new(|| {
    let kinds = PrivateKey::of_each_kind([2; 32]).map(|key| (key, 0, 9));
    let shapes = [(0, 0), (0, 4096), (0, 9000), (PADDED, 9), (PADDED, 8193)];
    let shapes = shapes.map(|(flags, len)| (PrivateKey::Ed25519([2; 32]), flags, len));
    let original = |(index, (key, flags, len))| {
        let writer = Writer {
            prefix: Prefix {
                c: 12,
                flags: SIGNED | flags,
                ..Prefix::DEFAULT
            },
            context: b"",
            file_key: [index; 32],
        };
        let data = plaintext(len);
        let Draft { signer, chunks } = Draft::new(&writer, &key, &[3; 32], &data);
        let chunks = chunks.into_iter().flat_map(<[Vec<u8>; 2]>::from);
        Original {
            writer,
            data,
            signer,
            chunks: chunks.flatten().collect(),
            trusting: decryptor().signers(&Signers::parse(key.public_line()).unwrap()),
        }
    };
    (0..)
        .zip(kinds.into_iter().chain(shapes))
        .map(original)
        .collect()
});

impl Original {
    fn forge(&self, signer: &[u8], chunks: &[u8]) -> Vec<u8> {
        let split = |chunk: &[u8]| {
            let at = chunk.len().saturating_sub(ed25519::SIGNATURE_LEN);
            (chunk[..at].to_vec(), chunk[at..].to_vec())
        };
        let chunks = edited(chunks, slice::from_ref(&self.chunks));
        let chunks = chunks.chunks(self.writer.prefix.chunk_len() - TAG_LEN);
        let draft = Draft {
            signer: edited(signer, slice::from_ref(&self.signer)),
            chunks: chunks.map(split).collect(),
        };
        draft.seal(&self.writer, &[self.writer.key_slot(&KEY)])
    }

    fn assert_nothing_else_is_released(&self, file: &[u8]) {
        let mut data = Vec::new();
        match self.trusting.decrypt(file, &mut data) {
            Ok(_) => assert!(data == self.data),
            Err(error) => {
                assert!(self.data.starts_with(&data));
                assert_eq!(error.kind(), ErrorKind::Rejected, "{error}");
                assert_printable(error);
            }
        }
        let Ok(mut sought) = self.trusting.seekable(Cursor::new(file)) else {
            return;
        };
        assert_eq!(sought.len(), self.data.len() as u64);
        for (offset, expected) in (0..).step_by(4096).zip(self.data.chunks(4096)) {
            let mut piece = [0; 4096];
            if let Ok(len) = sought.read_at(&mut piece, offset) {
                assert!(piece[..len] == *expected);
            }
        }
    }
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let &[index, low, high, ref rest @ ..] = input else {
        return;
    };
    let original = &ORIGINALS[usize::from(index) % ORIGINALS.len()];
    let (signer, chunks) = rest.split_at(rest.len().min(u16::from_le_bytes([low, high]).into()));
    let file = original.forge(signer, chunks);
    original.assert_nothing_else_is_released(&file);

    let (keys, mut data) = (&[KEY], Vec::new());
    let read = (decryptor().reader(&file[..])).and_then(|mut it| Ok(it.read_to_end(&mut data)?));
    let expected = Reader {
        keys,
        ..Reader::default()
    }
    .open(&file);
    assert!(read.ok().map(|_| data) == expected.ok());
});
