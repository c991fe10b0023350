//! What is salvaged from a damaged file, against the data that went into it.

#![no_main]

use std::io::{self, Cursor, Read, Seek};
use std::sync::LazyLock;

use reference::formats::ssh::PrivateKey;
use sealwright::file::{Decryptor, Encryptor};
use sealwright::flex::Mode;
use sealwright::{Signers, SigningKey};
use sealwright_fuzz::{Pipe, assert_printable, edited, encrypt, keyring, plaintext};

const AUTHOR: PrivateKey = PrivateKey::Ed25519([2; 32]);
const LENGTHS: [usize; 9] = [0, 4096, 13000, 9000, 8193, 9000, 4096, 9000, 8193];

static FILES: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    let with = || Encryptor::new().key(keyring().primary()).chunk_size(4096);
    let author = SigningKey::parse(AUTHOR.to_text()).unwrap();
    let encryptors: [_; LENGTHS.len()] = [
        with(),
        with(),
        with(),
        with().mode(Mode::Civ),
        with().pad(true),
        with().armor(true),
        with().armor(true).pad(true),
        with().sign(&author),
        with().sign(&author).armor(true).pad(true),
    ];
    let pairs = encryptors.into_iter().zip(LENGTHS);
    pairs.map(|(with, len)| encrypt(with, len)).collect()
});

/// One that takes any file, and one that needs the author's signature.
static DECRYPTORS: LazyLock<[Decryptor; 2]> = LazyLock::new(|| {
    let any = || Decryptor::new().keyring(&keyring()).threads(1);
    [
        any(),
        any().signers(&Signers::parse(AUTHOR.public_line()).unwrap()),
    ]
});

/// Returns whether the file was called intact. `len` is the original's length, if that is known.
fn salvage(decryptor: &Decryptor, file: impl Read + Seek, len: Option<usize>) -> bool {
    let mut data = Vec::new();
    let salvaged = match decryptor.salvage(file, &mut data) {
        Ok(salvaged) => salvaged,
        Err(error) => {
            assert_printable(error);
            assert!(data.is_empty());
            return false;
        }
    };
    assert_eq!(salvaged.written(), data.len() as u64);
    let (lost, mut expected) = (salvaged.lost(), plaintext(data.len()));
    assert!(lost.is_sorted_by(|a, b| a.end < b.start));
    for hole in lost {
        assert!(!hole.is_empty());
        expected[hole.start as usize..hole.end as usize].fill(0);
    }
    assert!(data == expected);
    if let Some(len) = len {
        assert!(data.len() == len || data.len() < len && salvaged.end_is_lost());
    }
    assert!(!salvaged.is_intact() || lost.is_empty() && !salvaged.end_is_lost());
    salvaged.is_intact()
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let file = &edited(input, &FILES)[..];
    let len = (input.first()).and_then(|&index| LENGTHS.get(usize::from(index)).copied());
    let decryptor = &DECRYPTORS[input.len() % 2];
    let is_intact = match input.len() / 2 % 2 {
        0 => salvage(decryptor, Cursor::new(file), len),
        _ => salvage(decryptor, Pipe(file, 1 + input.len() * 97), len),
    };
    assert!(!is_intact || decryptor.decrypt(file, io::sink()).is_ok());
});
