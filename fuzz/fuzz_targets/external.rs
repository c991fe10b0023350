//! Slots for outside keys: which blobs reach a wrapper, and what comes of its answers.

#![no_main]

use std::io;
use std::sync::{Arc, Mutex};

use sealwright::file::{Decryptor, External, Slot, Wrapper, inspect};
use sealwright::{Error, ErrorKind};
use sealwright_fuzz::{Clear, PLAIN, assert_printable};

const NAME: &str = "kms";

/// Notes each blob, and fails on one that starts with a byte below 0x20.
struct Service(Arc<Mutex<Vec<Vec<u8>>>>);

fn is_outage(blob: &[u8]) -> bool {
    matches!(blob, [..0x20, ..])
}

impl Wrapper for Service {
    fn encrypt(&self, plaintext: &[u8]) -> io::Result<Vec<u8>> {
        Clear.encrypt(plaintext)
    }

    fn decrypt(&self, blob: &[u8]) -> io::Result<Vec<u8>> {
        self.0.lock().unwrap().push(blob.to_vec());
        if is_outage(blob) {
            return Err(io::ErrorKind::TimedOut.into());
        }
        Clear.decrypt(blob)
    }
}

/// The name and the blob of each well-formed external slot in a binary header, as the format reads.
fn model(header: &[u8]) -> Vec<(&str, &[u8])> {
    let (mut slots, mut found) = (&header[18..header.len() - 32], Vec::new());
    while let &[kind, low, high, ref rest @ ..] = slots {
        let body;
        (body, slots) = rest.split_at(u16::from_le_bytes([low, high]).into());
        if let (4, &[len @ 1..=255, ref rest @ ..]) = (kind, body)
            && let Some((name, blob)) = rest.split_at_checked(len.into())
            && let Ok(name) = str::from_utf8(name)
        {
            found.push((name, blob));
        }
    }
    found
}

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let (calls, mut data) = (Arc::default(), Vec::new());
    let key = External::new(NAME, Service(Arc::clone(&calls))).unwrap();
    let opened = (Decryptor::new().external(&key).threads(1)).decrypt(file, &mut data);
    let calls = calls.lock().unwrap();
    match &opened {
        Ok(_) => assert_eq!(data, PLAIN),
        Err(error) => assert_printable(error),
    }
    let Ok(info) = inspect(file) else {
        return assert!(opened.is_err() && calls.is_empty());
    };
    info.slots().iter().for_each(assert_printable);
    if info.is_armored() {
        return;
    }
    let slots = model(&file[..info.header_len() as usize]);
    let names = info.slots().iter().filter_map(|slot| match slot {
        Slot::External(name) => Some(name),
        _ => None,
    });
    assert!(names.eq(slots.iter().map(|(name, _)| name)));

    let context = blake3::hash(b"");
    let start = [b"sealwright external\0", &file[..14], context.as_bytes()].concat();
    let fits = |blob: &[u8]| blob.starts_with(&start) && blob.len() == start.len() + 32;
    let ours = slots.iter().filter(|(name, _)| *name == NAME);
    let mut tried: Vec<_> = ours.map(|&(_, blob)| blob).take(4).collect();
    let fitting = tried.iter().position(|blob| fits(blob));
    tried.truncate(fitting.map_or(4, |at| at + 1));
    assert_eq!(*calls, tried);

    let Err(error) = opened else {
        return assert!(fitting.is_some());
    };
    assert_eq!(matches!(error, Error::NoKeyFits(_)), tried.is_empty());
    let is_unknown = fitting.is_none() && tried.into_iter().any(is_outage);
    let expected = if is_unknown {
        ErrorKind::Io
    } else {
        ErrorKind::Rejected
    };
    assert_eq!(error.kind(), expected, "{error}");
});
