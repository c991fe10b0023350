//! External slots, and the wrapper that their vectors use.

use super::key::Key;
use super::slot::{self, Binding, EXTERNAL, Slot};
use super::{Refusal, Verdict};

/// A wrapper's `decrypt`. `None` is any failure.
pub type Decrypt<'a> = &'a dyn Fn(&[u8]) -> Option<Vec<u8>>;

fn start(binding: Binding) -> Vec<u8> {
    let (prefix, hash) = (binding.prefix.to_bytes(), blake3::hash(binding.context));
    [&b"sealwright external\0"[..], &prefix, hash.as_bytes()].concat()
}

/// What a wrapper is given to encrypt.
pub fn plaintext(binding: Binding, file_key: &Key) -> Vec<u8> {
    [&start(binding)[..], file_key].concat()
}

/// A slot of type 4.
pub fn slot(name: &[u8], blob: &[u8]) -> Slot {
    let len = u8::try_from(name.len()).expect("a name's length fits a byte");
    Slot {
        kind: EXTERNAL,
        body: [&[len], name, blob].concat(),
    }
}

/// The name and the blob, if this is a well-formed external slot.
pub fn parse(slot: &Slot) -> Option<(&str, &[u8])> {
    let (&len, rest) = slot.body.split_first()?;
    let (name, blob) = rest.split_at_checked(len.into())?;
    let name = str::from_utf8(name).ok()?;
    (slot.kind == EXTERNAL && !name.is_empty()).then_some((name, blob))
}

/// Opens `slot`, which stands behind the slots `earlier`.
pub(super) fn open(
    binding: Binding,
    slot: &Slot,
    earlier: &[Slot],
    wrappers: &[(&str, Decrypt)],
) -> Verdict<Key> {
    let (name, blob) = parse(slot).ok_or(Refusal::NoSlot)?;
    let earlier = earlier.iter().filter_map(parse);
    let namesakes = earlier.filter(|(other, _)| *other == name).count();
    match wrappers.iter().find(|(given, _)| *given == name) {
        Some((_, decrypt)) if namesakes < 4 => {
            slot::file_key_after(&start(binding), &decrypt(blob).ok_or(Refusal::Wrapper)?)
        }
        _ => Err(Refusal::NoSlot),
    }
}

/// A wrapper that hides nothing. Its key is one byte.
#[derive(Clone, Copy, Debug)]
pub struct Toy(pub u8);

impl Toy {
    /// The key, then each byte of `plaintext` XOR the key.
    pub fn encrypt(self, plaintext: &[u8]) -> Vec<u8> {
        let masked = plaintext.iter().map(|byte| byte ^ self.0);
        [self.0].into_iter().chain(masked).collect()
    }

    /// Fails unless `blob` starts with the key.
    pub fn decrypt(self, blob: &[u8]) -> Option<Vec<u8>> {
        let masked = blob.strip_prefix(&[self.0])?;
        Some(masked.iter().map(|byte| byte ^ self.0).collect())
    }
}
