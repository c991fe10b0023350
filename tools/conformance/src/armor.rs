//! `armor.json`.

use reference::formats as model;
use sealwright::file::{Decryptor, Encryptor};
use sealwright_core::Backend;

use crate::formats::{key, read_all};
use crate::test::{Outcome, Test, same};
use crate::verdict;

pub fn library(test: &Test, backend: Backend) -> Outcome {
    sealwright::_use_backend(backend);
    let (contents, key) = (test.contents()?, key(test)?);
    let (decryptor, mut copied) = (Decryptor::new().key(&key), Vec::new());
    let copied = decryptor
        .decrypt(&contents[..], &mut copied)
        .map(|_| copied);
    verdict::library(test, copied, || test.bytes("data"))?;
    let read = decryptor.reader(&contents[..]).and_then(read_all);
    verdict::library(test, read, || test.bytes("data"))?;

    if test.fields["as_written"] == true {
        // A file key is random, so the writer is held to the vector's layout.
        let (encryptor, mut ours) = (Encryptor::new().key(&key).armor(true), Vec::new());
        encryptor.encrypt(&test.bytes("data")?[..], &mut ours)?;
        same("the written layout", layout(&ours), layout(&contents))?;
    }
    Ok(())
}

/// Armor with every digit of its Base64 made the same.
fn layout(armor: &[u8]) -> Vec<String> {
    let is_digit = |c: char| c.is_ascii_alphanumeric() || "+/".contains(c);
    let blur = |line: &str| match line.starts_with('-') {
        true => line.into(),
        false => line.replace(is_digit, "A"),
    };
    String::from_utf8_lossy(armor)
        .split('\n')
        .map(blur)
        .collect()
}

pub fn reference(test: &Test) -> Outcome {
    let reader = model::file::Reader {
        keys: &[test.array("key")?],
        ..Default::default()
    };
    verdict::reference(test, reader.open(&test.contents()?), || test.bytes("data"))
}
