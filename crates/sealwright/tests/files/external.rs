//! Outside keys, and kinds of slot that the caller brings.

use std::error::Error as _;
use std::io;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use sealwright::file::{
    Binding, Decryptor, Encryptor, External, FileKey, RawSlot, Slot, Unwrap, Wrap, Wrapper, inspect,
};
use sealwright::record::Records;
use sealwright::{Error, ErrorKind, Keyring, Result};

use crate::common::*;

/// A key service that counts its calls, and can be down.
#[derive(Clone, Default)]
pub struct Service {
    calls: Arc<AtomicUsize>,
    outage: Arc<Mutex<Option<io::ErrorKind>>>,
}

impl Service {
    pub fn key(&self, name: &str) -> External {
        External::new(name, self.clone()).unwrap()
    }

    pub fn calls(&self) -> usize {
        self.calls.swap(0, Relaxed)
    }

    pub fn fail(&self, kind: Option<io::ErrorKind>) {
        *self.outage.lock().unwrap() = kind;
    }

    fn call(&self) -> io::Result<Records> {
        self.calls.fetch_add(1, Relaxed);
        match *self.outage.lock().unwrap() {
            Some(kind) => Err(io::Error::new(kind, "the service is down")),
            None => Ok(Records::randomized(&Keyring::from(key(9)), "service")),
        }
    }
}

impl Wrapper for Service {
    fn encrypt(&self, plaintext: &[u8]) -> io::Result<Vec<u8>> {
        Ok(self.call()?.seal(b"", plaintext)?)
    }

    fn decrypt(&self, blob: &[u8]) -> io::Result<Vec<u8>> {
        Ok(self.call()?.open(b"", blob)?)
    }
}

/// Makes one fixed slot.
struct Fixed(u8, Vec<u8>);

impl Wrap for Fixed {
    fn wrap_key(&self, _: &FileKey, _: Binding<'_>) -> Result<(u8, Vec<u8>)> {
        Ok((self.0, self.1.clone()))
    }
}

/// Answers every call with the same bytes.
struct Always(Vec<u8>);

impl Wrapper for Always {
    fn encrypt(&self, _: &[u8]) -> io::Result<Vec<u8>> {
        Ok(self.0.clone())
    }

    fn decrypt(&self, _: &[u8]) -> io::Result<Vec<u8>> {
        Ok(self.0.clone())
    }
}

#[test]
fn a_blob_goes_only_to_the_wrapper_with_its_name_and_only_if_needed() {
    let service = Service::default();
    let file = seal(&encryptor().external(&service.key("kms://a")), b"data");
    assert_eq!(service.calls(), 1);
    assert_eq!(
        inspect(&file[..]).unwrap().slots()[1],
        Slot::External("kms://a".into())
    );

    let named = |name| Decryptor::new().external(&service.key(name));
    for other in ["kms://A", "kms://a/", "kms://"] {
        assert!(refusal(&named(other), &file).ends_with("or the outside key \"kms://a\""));
    }
    assert!(open(&named("kms://a").key(&key(1)), &file[..]).is_ok());
    assert_eq!(service.calls(), 0);
    assert_eq!(open(&named("kms://a"), &file[..]).unwrap(), b"data");
    assert_eq!(service.calls(), 1);
}

#[test]
fn a_slot_is_bound_to_its_context_and_settings() {
    let outside = Service::default().key("k");
    let mut file = seal(
        &Encryptor::new().external(&outside).context("monday"),
        b"data",
    );
    let reader = Decryptor::new().external(&outside);
    assert!(matches!(open(&reader, &file[..]), Err(Error::WrongContext)));
    let reader = reader.context("monday");
    assert!(open(&reader, &file[..]).is_ok());
    file[12] += 1;
    assert!(refusal(&reader, &file).contains("no key for a file with these settings"));
    for len in [0, 97, 98, 99] {
        let liar = External::new("k", Always(vec![0; len])).unwrap();
        assert!(matches!(
            open(&Decryptor::new().external(&liar), &file[..]),
            Err(Error::BadHeader(_))
        ));
    }
}

#[test]
fn an_outage_is_an_io_error_unless_something_else_opens() {
    let service = Service::default();
    let writer = cheaply(encryptor(), "secret").external(&service.key("k"));
    let file = seal(&writer, b"data");
    let reader = Decryptor::new().external(&service.key("k"));
    service.fail(Some(io::ErrorKind::BrokenPipe));

    let wrong = reader.clone().passphrase(&passphrase("wrong"));
    for reader in [
        &reader,
        &wrong,
        &reader.clone().key(&key(1)).context("other"),
    ] {
        let error = open(reader, &file[..]).unwrap_err();
        assert_eq!(
            (error.kind(), &error.to_string()[..]),
            (
                ErrorKind::Io,
                "the outside key \"k\" failed: the service is down"
            )
        );
        let cause = error.source().unwrap().downcast_ref::<io::Error>();
        assert_eq!(cause.unwrap().kind(), io::ErrorKind::BrokenPipe);
    }
    let right = reader.clone().passphrase(&passphrase("secret"));
    assert!(open(&right, &file[..]).is_ok());
    let mut output = Vec::new();
    assert_eq!(
        writer
            .encrypt(&b"data"[..], &mut output)
            .unwrap_err()
            .kind(),
        ErrorKind::Io
    );
    assert!(output.is_empty());

    service.fail(Some(io::ErrorKind::Interrupted));
    assert_eq!(refusal(&right, &file), "the service is down");
    service.fail(None);
    assert!(open(&reader, &file[..]).is_ok());
}

#[test]
fn four_slots_of_a_name_are_tried_and_malformed_ones_cost_nothing() {
    let service = Service::default();
    let outside = service.key("k");
    for (decoys, opens) in [(3, true), (4, false), (1000, false)] {
        let malformed = [&b""[..], b"\0blob", b"\x09k", b"\x01\xffblob"].into_iter();
        let bodies = malformed.chain(std::iter::repeat_n(&b"\x01kjunk"[..], decoys));
        let writer = bodies.fold(Encryptor::new(), |writer, body| {
            writer.wrap_with(Arc::new(Fixed(4, body.into())))
        });
        let file = seal(&writer.wrap_with(Arc::new(outside.clone())), b"data");
        service.calls();
        assert_eq!(
            open(&Decryptor::new().external(&outside), &file[..]).is_ok(),
            opens
        );
        assert_eq!(service.calls(), 4);
    }
}

#[test]
fn what_could_not_be_read_is_not_written() {
    for name in ["", &"n".repeat(256)] {
        assert!(External::new(name, Always(vec![1])).is_err());
    }
    let longest = |len| {
        Encryptor::new().external(&External::new(&"n".repeat(255), Always(vec![1; len])).unwrap())
    };
    assert!(longest(65_279).writer(io::sink()).is_ok());
    for writer in [
        longest(65_280),
        longest(0),
        encryptor().wrap_with(Arc::new(Fixed(1, vec![0; 67]))),
    ] {
        assert!(writer.writer(io::sink()).is_err());
    }
}

#[test]
fn a_name_from_a_file_stays_text() {
    let file = seal(
        &Encryptor::new().external(&Service::default().key("a\x1b[2J\n\u{202e}")),
        b"",
    );
    assert!(refusal(&decryptor(), &file).ends_with(r#""a\u{1b}[2J\n\u{202e}""#));
}

/// A kind of slot as a caller would write it.
struct Own(Records);

impl Wrap for Own {
    fn wrap_key(&self, file_key: &FileKey, binding: Binding<'_>) -> Result<(u8, Vec<u8>)> {
        let bound = [&binding.prefix(), binding.context()].concat();
        Ok((200, self.0.seal(&bound, file_key.expose_bytes())?))
    }
}

impl Unwrap for Own {
    fn unwrap_key(&self, slots: &[RawSlot<'_>], binding: Binding<'_>) -> Result<Option<FileKey>> {
        let Some(slot) = slots.iter().find(|slot| slot.kind == 200) else {
            return Ok(None);
        };
        let key = self
            .0
            .open(&[&binding.prefix(), binding.context()].concat(), slot.body)?;
        Ok(Some(FileKey::from_bytes(key[..].try_into().unwrap())))
    }
}

#[test]
fn a_caller_can_add_a_kind_of_slot() {
    let own = Arc::new(Own(Records::randomized(&Keyring::from(key(7)), "own")));
    let file = seal(&encryptor().wrap_with(own.clone()).context("c"), b"data");
    let reader = Decryptor::new().unwrap_with(own);
    assert_eq!(
        open(&reader.clone().context("c"), &file[..]).unwrap(),
        b"data"
    );
    assert_eq!(open(&decryptor().context("c"), &file[..]).unwrap(), b"data");
    assert!(matches!(open(&reader, &file[..]), Err(Error::Rejected)));
    assert!(matches!(
        open(&reader, &seal(&encryptor(), b"")[..]),
        Err(Error::NoKeyFits(_))
    ));
}
