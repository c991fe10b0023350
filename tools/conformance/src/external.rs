//! `external-slots.json`, and the readers that it shares with `locked-keyrings.json`.

use std::io::{self, Cursor};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use reference::formats::external::{Decrypt, Toy};
use reference::formats::file::Reader;
use sealwright::Passphrase;
use sealwright::file::{Decryptor, External, Wrapper};
use sealwright_core::Backend;

use crate::formats::{key, read_all};
use crate::test::{Outcome, Test, same};
use crate::verdict;

/// How many blobs a reader has handed to its wrappers.
#[derive(Clone, Default)]
pub struct Calls(Arc<AtomicUsize>);

impl Calls {
    /// Compares the count with the test's, and starts it again.
    fn check(&self, test: &Test) -> Outcome {
        let calls = self.0.swap(0, Ordering::Relaxed);
        match test.has("calls") {
            true => same("the number of calls", calls, test.number("calls")?),
            false => Ok(()),
        }
    }
}

struct Counted(Toy, Calls);

impl Wrapper for Counted {
    fn encrypt(&self, plaintext: &[u8]) -> io::Result<Vec<u8>> {
        Ok(self.0.encrypt(plaintext))
    }

    fn decrypt(&self, blob: &[u8]) -> io::Result<Vec<u8>> {
        self.1.0.fetch_add(1, Ordering::Relaxed);
        let plaintext = self.0.decrypt(blob);
        plaintext.ok_or_else(|| io::Error::other("the blob is under another key"))
    }
}

fn wrappers<'a>(test: &Test<'a>, calls: &Calls) -> Outcome<Vec<(&'a str, Counted)>> {
    let mut wrappers = Vec::new();
    for (name, key) in test.fields["wrappers"].as_object().into_iter().flatten() {
        let key = key.as_u64().ok_or("a wrapper's key is no number")?;
        wrappers.push((name.as_str(), Counted(Toy(key.try_into()?), calls.clone())));
    }
    Ok(wrappers)
}

/// The library's reader, with all that the test gives it.
pub fn decryptor(test: &Test, calls: &Calls) -> Outcome<Decryptor> {
    let mut decryptor = Decryptor::new().context(test.text("context").unwrap_or(""));
    if test.has("key") {
        decryptor = decryptor.key(&key(test)?);
    }
    if let Ok(passphrase) = test.text("passphrase") {
        decryptor = decryptor.passphrase(&Passphrase::new(passphrase)?);
    }
    for (name, wrapper) in wrappers(test, calls)? {
        decryptor = decryptor.external(&External::new(name, wrapper)?);
    }
    Ok(decryptor)
}

/// Calls `read` with the reference's reader.
pub fn with_reader<T>(test: &Test, calls: &Calls, read: impl FnOnce(Reader) -> T) -> Outcome<T> {
    let functions: Vec<_> = (wrappers(test, calls)?.into_iter())
        .map(|(name, wrapper)| (name, move |blob: &[u8]| wrapper.decrypt(blob).ok()))
        .collect();
    let wrappers: Vec<_> = (functions.iter())
        .map(|(name, function)| (*name, function as Decrypt))
        .collect();
    let key = test.has("key").then(|| test.array("key")).transpose()?;
    Ok(read(Reader {
        context: test.text("context").unwrap_or("").as_bytes(),
        keys: key.as_slice(),
        passphrase: test.text("passphrase").ok(),
        wrappers: &wrappers,
        ..Reader::default()
    }))
}

pub fn library(test: &Test, backend: Backend) -> Outcome {
    sealwright::_use_backend(backend);
    let (file, calls) = (test.contents()?, Calls::default());
    let decryptor = decryptor(test, &calls)?;
    let read = decryptor.reader(&file[..]).and_then(read_all);
    verdict::library(test, read, || test.bytes("data"))?;
    calls.check(test)?;
    let sought = decryptor.seekable(Cursor::new(&file)).and_then(read_all);
    verdict::library(test, sought, || test.bytes("data"))?;
    calls.check(test)
}

pub fn reference(test: &Test) -> Outcome {
    let (file, calls) = (test.contents()?, Calls::default());
    let read = with_reader(test, &calls, |reader| reader.open(&file))?;
    verdict::reference(test, read, || test.bytes("data"))?;
    calls.check(test)
}
