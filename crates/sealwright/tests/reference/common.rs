//! Inputs, mutations, and the comparison of verdicts.

use std::fmt::Debug;
use std::io::{Cursor, Read};
use std::ops::Range;

use fastrand::Rng;
use reference::formats::file::{Reader, Writer};
use reference::formats::header::{MAGIC, PADDED, Prefix};
use reference::formats::{Refusal, Verdict};
use sealwright::file::Decryptor;
use sealwright::{Error, Key};

pub const KEY: [u8; 32] = [1; 32];
/// The least chunk size.
pub const C: usize = 4096;

pub fn key() -> Key {
    Key::from_bytes(&KEY)
}

pub fn bytes(rng: &mut Rng, len: usize) -> Vec<u8> {
    (0..len).map(|_| rng.u8(..)).collect()
}

pub fn array<const N: usize>(rng: &mut Rng) -> [u8; N] {
    std::array::from_fn(|_| rng.u8(..))
}

pub fn pick<T: Clone>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())].clone()
}

/// `bytes`, cut at random places. Some parts are empty.
pub fn split<'a>(rng: &mut Rng, mut bytes: &'a [u8]) -> Vec<&'a [u8]> {
    let mut parts = Vec::new();
    while !bytes.is_empty() {
        let most = pick(rng, &[2, 50, 500, 3 * C]);
        parts.extend(bytes.split_off(..rng.usize(..=most).min(bytes.len())));
    }
    parts
}

/// One change to `bytes`, which starts in its first `within` bytes.
pub fn mutate(rng: &mut Rng, bytes: &[u8], within: usize) -> Vec<u8> {
    let (at, mut bytes) = (rng.usize(..within.min(bytes.len())), bytes.to_vec());
    match rng.u8(..8) {
        0..3 => bytes[at] ^= 1 << rng.u8(..8),
        3 => bytes[at] = pick(rng, &[0, 1, 2, 3, 4, 255]),
        4 => bytes.insert(at, rng.u8(..)),
        5 => drop(bytes.remove(at)),
        6 => bytes.truncate(at),
        _ => bytes.push(rng.u8(..)),
    }
    bytes
}

/// The reference's writer for a file with the least chunk size.
pub fn writer(padded: bool) -> Writer<'static> {
    Writer {
        prefix: Prefix {
            c: 12,
            flags: if padded { PADDED } else { 0 },
            ..Prefix::DEFAULT
        },
        context: b"",
        file_key: [2; 32],
    }
}

/// The library's reader and the reference's, both with [`KEY`].
pub fn readers() -> (Decryptor, Reader<'static>) {
    let reader = Reader {
        keys: &[KEY],
        ..Reader::default()
    };
    (Decryptor::new().key(&key()), reader)
}

pub fn read_all(mut reader: impl Read) -> sealwright::Result<Vec<u8>> {
    let mut data = Vec::new();
    reader.read_to_end(&mut data)?;
    Ok(data)
}

/// Whether the library may report `refusal` with `error`.
fn reports(error: &Error, refusal: Refusal) -> bool {
    use Refusal::*;
    match error {
        Error::BadKey { .. } => refusal == Key,
        Error::Rejected => refusal == Record,
        Error::BadText(_) => refusal == Text,
        Error::Expired => refusal == Expired,
        Error::NotYetValid => refusal == NotYetValid,
        Error::BadValue(_) => refusal == Value,
        Error::Usage(_) => refusal == Unusable,
        Error::NotSealwright(_) => refusal == NotAFile,
        Error::BadArmor(_) => refusal == Armor,
        Error::BadHeader(_) | Error::NewerVersion(_) => refusal == Header,
        Error::NoKeyFits(_) | Error::WrongPassphrase => refusal == NoSlot,
        Error::PassphraseTooCostly(_) => refusal == Cost,
        Error::WrongContext => matches!(refusal, NoSlot | HeaderTag),
        Error::BadSignature(_) => refusal == Signer,
        Error::Unsigned => refusal == Unsigned,
        Error::UntrustedSigner { .. } => refusal == Untrusted,
        Error::Damaged { .. } => matches!(refusal, Header | Payload),
        _ => false,
    }
}

/// Both give one value, or both refuse for one cause. Returns whether they accepted.
#[track_caller]
pub fn agree<T: PartialEq>(
    library: sealwright::Result<T>,
    reference: Verdict<T>,
    what: impl Debug,
) -> bool {
    if let (Err(error), Err(refusal)) = (&library, &reference) {
        assert!(reports(error, *refusal), "{what:?}: {error:?}, {refusal:?}");
    }
    agree_but_for_the_cause(library, reference, what)
}

/// For input with several faults, which the two may meet in different orders.
#[track_caller]
pub fn agree_but_for_the_cause<T: PartialEq>(
    library: sealwright::Result<T>,
    reference: Verdict<T>,
    what: impl Debug,
) -> bool {
    assert!(
        library.as_ref().ok() == reference.as_ref().ok(),
        "{what:?}: the library's error is {:?}, and the reference's {:?}",
        library.err(),
        reference.err()
    );
    reference.is_ok()
}

/// The reference's verdict. Input that ends inside the magic may as well be called a cut file.
pub fn verdict_on(reader: &Reader, file: &[u8]) -> Verdict<Vec<u8>> {
    let is_cut = !file.is_empty() && MAGIC.starts_with(file);
    let verdict = reader.open(file);
    verdict.map_err(|refusal| if is_cut { Refusal::Header } else { refusal })
}

/// Reads `file` from start to end with both.
#[track_caller]
pub fn agree_on_file(readers: &(Decryptor, Reader), file: &[u8], what: impl Debug) -> bool {
    let read = readers.0.reader(file).and_then(read_all);
    agree(read, verdict_on(&readers.1, file), what)
}

/// Finds the length of `file` and reads `range` with both.
#[track_caller]
pub fn agree_on_range(
    (decryptor, reader): &(Decryptor, Reader),
    file: &[u8],
    range: Range<usize>,
    what: impl Debug,
) -> bool {
    let ours = decryptor.seekable(Cursor::new(file)).and_then(|mut file| {
        let mut data = vec![0; range.len()];
        let read = file.read_at(&mut data, range.start as u64)?;
        Ok((file.len() as usize, data[..read].to_vec()))
    });
    let theirs = reader
        .chunks(file)
        .and_then(|chunks| Ok((chunks.length()?, chunks.read_range(range)?)));
    agree(ours, theirs, what)
}

/// Fails if nearly all verdicts were the same, as they are when the inputs miss their aim.
#[track_caller]
pub fn assert_mixed(verdicts: &[bool]) {
    let accepted = verdicts.iter().filter(|&&verdict| verdict).count();
    let fewer = accepted.min(verdicts.len() - accepted);
    assert!(
        fewer * 20 > verdicts.len(),
        "{accepted} of {} accepted",
        verdicts.len()
    );
}
