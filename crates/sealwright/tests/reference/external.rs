//! External slots.

use std::io;

use fastrand::Rng;
use reference::formats::external::{self, Toy};
use reference::formats::file::{Reader, Writer};
use reference::formats::{Refusal, header};
use sealwright::ErrorKind;
use sealwright::file::{Decryptor, Encryptor, External, Wrapper};

use crate::common::*;

pub const NAME: &str = "kms";
pub const TOY: Toy = Toy(7);

struct Wrapped;

impl Wrapper for Wrapped {
    fn encrypt(&self, plaintext: &[u8]) -> io::Result<Vec<u8>> {
        Ok(TOY.encrypt(plaintext))
    }

    fn decrypt(&self, blob: &[u8]) -> io::Result<Vec<u8>> {
        TOY.decrypt(blob).ok_or_else(|| io::Error::other("refused"))
    }
}

pub fn outside_key() -> External {
    External::new(NAME, Wrapped).unwrap()
}

/// The library's reader and the reference's, both with the outside key.
pub fn outside_readers(context: &[u8]) -> (Decryptor, Reader<'_>) {
    let reader = Reader {
        context,
        wrappers: &[(NAME, &|blob| TOY.decrypt(blob))],
        ..Reader::default()
    };
    let decryptor = Decryptor::new().external(&outside_key());
    (decryptor.context(context), reader)
}

#[test]
fn external_slots_go_both_ways() {
    let rng = &mut Rng::with_seed(18);
    for (padded, context_len) in [(false, 0), (true, 1), (false, 1025)] {
        let (context, mut written) = (&bytes(rng, context_len)[..], Vec::new());
        let readers = outside_readers(context);
        let file = |writer: Writer| writer.seal(&[writer.toy_slot(NAME, TOY)], b"data");

        let encryptor = Encryptor::new().external(&outside_key()).context(context);
        encryptor
            .pad(padded)
            .encrypt(&b"data"[..], &mut written)
            .unwrap();
        let same_key = readers.1.writer(&header::parse(&written).unwrap());
        assert_eq!(written, file(same_key.unwrap()));

        let theirs = file(Writer {
            context,
            ..writer(padded)
        });
        assert!(agree_on_file(&readers, &theirs, context_len));
        assert!(!agree_on_file(
            &outside_readers(b"other"),
            &theirs,
            context_len
        ));
    }
}

#[test]
fn any_list_of_external_slots_gets_the_same_verdict() {
    let (rng, writer) = (&mut Rng::with_seed(19), writer(false));
    let (decryptor, reader) = outside_readers(b"");
    let good = writer.toy_slot(NAME, TOY);
    let others = [
        writer.toy_slot(NAME, Toy(8)),
        writer.toy_slot("kms2", TOY),
        external::slot(NAME.as_bytes(), &TOY.encrypt(b"no file key")),
        external::slot(NAME.as_bytes(), b""),
        external::slot(b"", b"x"),
    ];
    let verdicts = (0..1500).map(|round| {
        let mut slots: Vec<_> = (0..rng.u8(..9)).map(|_| pick(rng, &others)).collect();
        slots.insert(rng.usize(..=slots.len()), good.clone());
        let changed = rng.choice(&mut slots).unwrap();
        let within = pick(rng, &[5, usize::MAX]);
        changed.body = mutate(rng, &changed.body, within);

        let file = writer.seal(&slots, b"data");
        let (ours, theirs) = (
            decryptor.reader(&file[..]).and_then(read_all),
            reader.open(&file),
        );
        let is_outage = ours
            .as_ref()
            .is_err_and(|error| error.kind() == ErrorKind::Io);
        assert_eq!(
            is_outage,
            theirs == Err(Refusal::Wrapper),
            "{round}: {ours:?}, {theirs:?}"
        );
        agree_but_for_the_cause(ours, theirs, round)
    });
    assert_mixed(&Vec::from_iter(verdicts));
}
