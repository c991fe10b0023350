//! The push-style opener against the blocking reader.

#![no_main]

use std::io::Read;
use std::sync::LazyLock;

use sealwright::file::{Decryptor, Encryptor};
use sealwright::flex::Mode;
use sealwright::{ErrorKind, Result};
use sealwright_fuzz::{decryptor, edited, encrypt, keyring, plaintext};

static DECRYPTOR: LazyLock<Decryptor> = LazyLock::new(decryptor);

static FILES: LazyLock<[Vec<u8>; 7]> = LazyLock::new(|| {
    let with = || Encryptor::new().key(keyring().primary()).chunk_size(4096);
    [
        encrypt(with(), 0),
        encrypt(with(), 4096),
        encrypt(with(), 13000),
        encrypt(with().mode(Mode::Civ), 9000),
        encrypt(with().pad(true), 8193),
        encrypt(with().armor(true), 9000),
        encrypt(with().armor(true).pad(true), 4096),
    ]
});

fn push(file: &[u8], size: usize, out: &mut Vec<u8>) -> Result<()> {
    let mut opener = DECRYPTOR.opener();
    let mut parts = file.chunks(size);
    let Err(error) = parts.try_for_each(|part| opener.push(part, out)) else {
        return opener.finish(out);
    };
    let mut later = Vec::new();
    assert!(
        opener
            .push(parts.next().unwrap_or_default(), &mut later)
            .is_err()
    );
    assert!(opener.finish(&mut later).is_err() && later.is_empty());
    Err(error)
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (file, mut expected) = (&edited(input, &*FILES)[..], Vec::new());
    let read = (DECRYPTOR.reader(file))
        .and_then(|mut reader| Ok(reader.read_to_end(&mut expected).map(drop)?));
    for size in [1 + input.len() % 7, 4100 + input.len() % 64, usize::MAX] {
        let mut data = Vec::new();
        let pushed = push(file, size, &mut data);
        assert!(data == plaintext(data.len()));
        match (&pushed, &read) {
            (Ok(()), Ok(())) => assert_eq!(data.len(), expected.len()),
            (Err(pushed), Err(read)) if file.starts_with(b"\x89SWR\r\n\x1a\n") => {
                assert_eq!(pushed.to_string(), read.to_string());
                assert_eq!(data.len(), expected.len());
            }
            // Which of several faults in a text is met first depends on how it is cut.
            (Err(pushed), Err(_)) => assert_eq!(pushed.kind(), ErrorKind::Rejected, "{pushed}"),
            _ => panic!("pushed {pushed:?}, but read {read:?}"),
        }
    }
});
