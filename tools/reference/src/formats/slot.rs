//! The framing of slots, and those for keys, passphrases and age.

use argon2::{Algorithm, Argon2, Block, Params, Version};
use unicode_normalization::UnicodeNormalization;

use super::header::Prefix;
use super::key::{self, Key};
use super::{CIV, Refusal, Verdict, integer, require};
use crate::flex::Flex;

/// The type of a key's slot.
pub const KEY: u8 = 1;
/// The type of a passphrase's slot.
pub const PASSPHRASE: u8 = 2;
/// The type of an age slot.
pub const AGE: u8 = 3;
/// The type of an external slot.
pub const EXTERNAL: u8 = 4;

const LABEL: &[u8] = b"sealwright slot\0";

/// One slot.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Slot {
    /// Its type.
    pub kind: u8,
    /// Its body.
    pub body: Vec<u8>,
}

/// The slots as a header has them.
pub fn to_bytes(slots: &[Slot]) -> Vec<u8> {
    let frame = |slot: &Slot| {
        let len = u16::try_from(slot.body.len()).expect("a body's length fits 2 bytes");
        [&[slot.kind][..], &len.to_le_bytes(), &slot.body].concat()
    };
    slots.iter().flat_map(frame).collect()
}

/// The slots that fill `bytes`, unless they make the header malformed.
pub fn parse(mut bytes: &[u8]) -> Verdict<Vec<Slot>> {
    let mut slots = Vec::new();
    while !bytes.is_empty() {
        let mut take = |len: usize| bytes.split_off(..len).ok_or(Refusal::Header);
        let kind = take(1)?[0];
        let len = integer(take(2)?) as usize;
        let body = take(len)?.to_vec();
        let well_formed = match kind {
            KEY => len == 68,
            PASSPHRASE => len == 92 && Cost::of(&body).meets_minimums(),
            _ => true,
        };
        require(well_formed, Refusal::Header)?;
        slots.push(Slot { kind, body });
    }
    let passphrases = slots.iter().filter(|slot| slot.kind == PASSPHRASE).count();
    let allowed = (1..=1024).contains(&slots.len()) && passphrases <= 1;
    require(allowed, Refusal::Header)?;
    Ok(slots)
}

/// Argon2id's parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cost {
    /// Memory in KiB.
    pub memory: u32,
    /// Passes.
    pub passes: u32,
    /// Lanes.
    pub lanes: u32,
}

impl Cost {
    /// The least that a slot may ask for.
    pub const LEAST: Self = Self {
        memory: 8,
        passes: 1,
        lanes: 1,
    };
    /// The most that a reader accepts unless it is told otherwise.
    pub const LIMIT: Self = Self {
        memory: 2 << 20,
        passes: 16,
        lanes: 64,
    };

    fn of(body: &[u8]) -> Self {
        let [memory, passes, lanes] = [0, 4, 8].map(|at| integer(&body[at..at + 4]) as u32);
        Self {
            memory,
            passes,
            lanes,
        }
    }

    fn meets_minimums(self) -> bool {
        self.passes >= 1 && self.lanes >= 1 && u64::from(self.memory) >= 8 * u64::from(self.lanes)
    }

    fn is_within(self, limit: Self) -> bool {
        self.memory <= limit.memory && self.passes <= limit.passes && self.lanes <= limit.lanes
    }

    fn stretch(self, passphrase: &str, salt: &[u8]) -> Key {
        let params = Params::new(self.memory, self.passes, self.lanes, Some(32));
        let argon2 = Argon2::new(Algorithm::Argon2id, Version::V0x13, params.expect("a cost"));
        let (normal, mut key) = (passphrase.nfc().collect::<String>(), [0; 32]);
        let memory = vec![Block::new(); self.memory as usize];
        let result =
            argon2.hash_password_into_with_memory(normal.as_bytes(), salt, &mut key, memory);
        result.expect("a salt of 16 bytes");
        key
    }
}

/// What ties a slot to its file.
#[derive(Clone, Copy, Debug)]
pub struct Binding<'a> {
    /// The file's prefix.
    pub prefix: Prefix,
    /// The caller's context.
    pub context: &'a [u8],
}

impl Binding<'_> {
    /// `prefix ‖ context`.
    pub fn to_bytes(self) -> Vec<u8> {
        [&self.prefix.to_bytes(), self.context].concat()
    }

    fn wrap(self, key: &Key, file_key: &Key) -> Vec<u8> {
        Flex::new(CIV, key, LABEL).seal(b"", &self.to_bytes(), file_key)
    }

    fn unwrap(self, key: &Key, wrapped: &[u8]) -> Verdict<Key> {
        let opened = Flex::new(CIV, key, LABEL).open(b"", &self.to_bytes(), wrapped);
        file_key_after(b"", &opened.ok_or(Refusal::NoSlot)?)
    }
}

/// The file key, if `plaintext` is exactly `start ‖ file key`.
pub(super) fn file_key_after(start: &[u8], plaintext: &[u8]) -> Verdict<Key> {
    let rest = plaintext.strip_prefix(start).ok_or(Refusal::NoSlot)?;
    rest.try_into().map_err(|_| Refusal::NoSlot)
}

/// A slot of type 1.
pub fn for_key(binding: Binding, file_key: &Key, key: &Key) -> Slot {
    Slot {
        kind: KEY,
        body: [key::id(key), binding.wrap(key, file_key)].concat(),
    }
}

pub(super) fn open_key(binding: Binding, body: &[u8], keys: &[Key]) -> Verdict<Key> {
    let (id, wrapped) = body.split_at(4);
    let key = keys.iter().find(|key| key::id(key) == id);
    binding.unwrap(key.ok_or(Refusal::NoSlot)?, wrapped)
}

/// A slot of type 2.
pub fn for_passphrase(
    binding: Binding,
    file_key: &Key,
    passphrase: &str,
    cost: Cost,
    salt: &[u8; 16],
) -> Slot {
    let numbers = [cost.memory, cost.passes, cost.lanes].map(u32::to_le_bytes);
    let wrapped = binding.wrap(&cost.stretch(passphrase, salt), file_key);
    Slot {
        kind: PASSPHRASE,
        body: [numbers.as_flattened(), salt, &wrapped].concat(),
    }
}

pub(super) fn open_passphrase(
    binding: Binding,
    body: &[u8],
    passphrase: &str,
    limit: Cost,
) -> Verdict<Key> {
    let (cost, salt, wrapped) = (Cost::of(body), &body[12..28], &body[28..]);
    require(cost.is_within(limit), Refusal::Cost)?;
    binding.unwrap(&cost.stretch(passphrase, salt), wrapped)
}

/// Decrypts a whole age file, if it can. age itself is not part of the reference.
pub type AgeDecrypt<'a> = &'a dyn Fn(&[u8]) -> Option<Vec<u8>>;

fn age_start(prefix: Prefix) -> Vec<u8> {
    [LABEL, &prefix.to_bytes()].concat()
}

/// The plaintext of the age file that is the body of a slot of type 3.
pub fn age_plaintext(prefix: Prefix, file_key: &Key) -> Vec<u8> {
    [&age_start(prefix)[..], file_key].concat()
}

pub(super) fn open_age(prefix: Prefix, body: &[u8], decrypt: AgeDecrypt) -> Verdict<Key> {
    // The last line of an age header starts with `---`, and each stanza with `->`.
    let lines = body.split(|&byte| byte == b'\n');
    let lines: Vec<_> = lines.take_while(|line| !line.starts_with(b"---")).collect();
    let count = |start: &[u8]| lines.iter().filter(|line| line.starts_with(start)).count();
    let allowed = body.starts_with(b"age-encryption.org/v1\n")
        && lines.len() <= 64
        && count(b"-> ") <= 8
        && count(b"-> scrypt ") == 0;
    require(allowed, Refusal::NoSlot)?;
    file_key_after(&age_start(prefix), &decrypt(body).ok_or(Refusal::NoSlot)?)
}
