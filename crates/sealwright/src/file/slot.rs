//! Slots: the file key, wrapped once for each key, passphrase or recipient.

use sealwright_core::flex::{Config, Flex};
use zeroize::Zeroizing;

use super::PassphraseCost;
use super::header::{MAX_SLOTS_LEN, Prefix, TAG_LEN};
use crate::{Error, Key, KeyId, Result, key};

pub(super) const LABEL: &[u8] = b"sealwright slot\0";
pub(super) const SALT_LEN: usize = 16;

pub(super) const MAX_SLOTS: usize = 1024;
const WRAPPED_LEN: usize = Key::LEN + TAG_LEN;
const KEY: u8 = 1;
const PASSPHRASE: u8 = 2;
const AGE: u8 = 3;

pub(super) type FileKey = Zeroizing<[u8; Key::LEN]>;
type Wrapped = [u8; WRAPPED_LEN];

/// One way to open a file, as its header tells without any key.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Slot {
    /// The key with this id.
    Key(KeyId),
    /// A passphrase, stretched at this cost.
    Passphrase(PassphraseCost),
    /// An age identity of this kind, such as `X25519` or `ssh-ed25519`. It is printable ASCII.
    Age(String),
    /// A slot of this type, which this version does not know and skips.
    Unknown(u8),
}

/// A slot's contents.
pub(super) enum Body<'a> {
    Key {
        id: KeyId,
        wrapped: Wrapped,
    },
    Passphrase {
        cost: PassphraseCost,
        salt: [u8; SALT_LEN],
        wrapped: Wrapped,
    },
    Age(&'a [u8]),
    Unknown(u8, &'a [u8]),
}

impl<'a> Body<'a> {
    fn parse(kind: u8, mut bytes: &'a [u8]) -> Option<Self> {
        let rest = &mut bytes;
        let body = match kind {
            KEY => Self::Key {
                id: KeyId::from_bytes(take(rest)?),
                wrapped: take(rest)?,
            },
            PASSPHRASE => {
                let mut number = || take(rest).map(u32::from_le_bytes);
                let cost = PassphraseCost::new(number()?, number()?, number()?).ok()?;
                Self::Passphrase {
                    cost,
                    salt: take(rest)?,
                    wrapped: take(rest)?,
                }
            }
            AGE => return Some(Self::Age(bytes)),
            _ => return Some(Self::Unknown(kind, bytes)),
        };
        bytes.is_empty().then_some(body)
    }

    /// Appends this slot to `slots`.
    pub(super) fn write(&self, slots: &mut Vec<u8>) -> Result<()> {
        let (kind, body) = match *self {
            Self::Key { id, wrapped } => (KEY, [&id.to_bytes()[..], &wrapped].concat()),
            Self::Passphrase {
                cost,
                salt,
                wrapped,
            } => {
                let cost = [cost.memory_kib(), cost.passes(), cost.lanes()].map(u32::to_le_bytes);
                (PASSPHRASE, [cost.as_flattened(), &salt, &wrapped].concat())
            }
            Self::Age(file) => (AGE, file.to_vec()),
            Self::Unknown(kind, body) => (kind, body.to_vec()),
        };
        let len = u16::try_from(body.len())
            .ok()
            .filter(|_| slots.len() + 3 + body.len() <= MAX_SLOTS_LEN)
            .ok_or(Error::Usage(
                "the recipients' slots take more than the 1 MiB a file allows",
            ))?;
        slots.push(kind);
        slots.extend(len.to_le_bytes());
        slots.extend(body);
        Ok(())
    }

    pub(super) fn describe(&self) -> Slot {
        match *self {
            Self::Key { id, .. } => Slot::Key(id),
            Self::Passphrase { cost, .. } => Slot::Passphrase(cost),
            Self::Age(file) => {
                // age adds a decoy stanza whose kind ends like this.
                let kind = age_stanzas(file)
                    .find(|kind| !kind.ends_with(b"-grease"))
                    .filter(|kind| kind.len() <= 64 && kind.iter().all(u8::is_ascii_graphic));
                Slot::Age(String::from_utf8_lossy(kind.unwrap_or(b"unknown")).into_owned())
            }
            Self::Unknown(kind, _) => Slot::Unknown(kind),
        }
    }
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    let (first, rest) = bytes.split_first_chunk()?;
    *bytes = rest;
    Some(*first)
}

/// Splits a header's slots, and checks the format's rules for them.
pub(super) fn parse(mut bytes: &[u8]) -> Result<Vec<Body<'_>>> {
    let mut bodies = Vec::new();
    while !bytes.is_empty() {
        if bodies.len() == MAX_SLOTS {
            return Err(Error::BadHeader("it has more than 1024 slots"));
        }
        let (kind, body) = take(&mut bytes)
            .and_then(|[kind, low, high]| {
                Some((
                    kind,
                    bytes.split_off(..usize::from(u16::from_le_bytes([low, high])))?,
                ))
            })
            .ok_or(Error::BadHeader("its slots do not fill their length"))?;
        bodies.push(Body::parse(kind, body).ok_or(Error::BadHeader("a slot is malformed"))?);
    }
    if bodies.is_empty() {
        return Err(Error::BadHeader("it has no slot"));
    }
    if bodies
        .iter()
        .filter(|body| matches!(body, Body::Passphrase { .. }))
        .count()
        > 1
    {
        return Err(Error::BadHeader("it has more than one passphrase slot"));
    }
    Ok(bodies)
}

/// Checks the number of slots that a writer is about to make.
pub(super) fn check_count(count: usize) -> Result<()> {
    match count {
        0 => Err(Error::Usage(
            "a file needs a key, a passphrase or a recipient",
        )),
        1..=MAX_SLOTS => Ok(()),
        _ => Err(Error::Usage(
            "a file can have at most 1024 keys and recipients",
        )),
    }
}

/// The lines of an age file before its header's last.
fn age_lines(file: &[u8]) -> impl Iterator<Item = &[u8]> {
    file.split(|&byte| byte == b'\n')
        .take_while(|line| !line.starts_with(b"---"))
}

/// The kind of each stanza in the header of an age file.
fn age_stanzas(file: &[u8]) -> impl Iterator<Item = &[u8]> {
    age_lines(file).filter_map(|line| {
        line.strip_prefix(b"-> ")?
            .split(|&byte| byte == b' ')
            .next()
    })
}

/// Refuses an age slot that would be costly to try.
#[cfg(feature = "age")]
pub(super) fn check_age(file: &[u8]) -> Result<()> {
    const MAX_STANZAS: usize = 8;
    // The age crate parses a header anew after each line. A stanza for RSA-4096 has 12.
    const MAX_LINES: usize = 64;

    if (age_stanzas(file).enumerate()).any(|(i, kind)| i >= MAX_STANZAS || kind == b"scrypt") {
        return Err(Error::BadHeader(
            "an age slot has a passphrase of its own or more than 8 stanzas",
        ));
    }
    if age_lines(file).nth(MAX_LINES).is_some() {
        return Err(Error::BadHeader("an age slot has more than 64 lines"));
    }
    Ok(())
}

/// What all slots and chunks of one file are bound to.
#[derive(Clone, Copy)]
pub(super) struct Binding<'a> {
    pub(super) prefix: Prefix,
    pub(super) context: &'a [u8],
}

impl Binding<'_> {
    /// `label ‖ prefix ‖ context`.
    pub(super) fn after(self, label: &[u8]) -> Vec<u8> {
        [label, &self.prefix.to_bytes(), self.context].concat()
    }

    pub(super) fn wrap(self, key: &Key, file_key: &FileKey) -> Result<Wrapped> {
        let mut wrapped = [0; WRAPPED_LEN];
        wrapper(key).seal(b"", &self.after(b""), &**file_key, &mut wrapped)?;
        Ok(wrapped)
    }

    pub(super) fn unwrap(self, key: &Key, wrapped: &Wrapped) -> Option<FileKey> {
        let mut file_key = FileKey::default();
        wrapper(key)
            .open(b"", &self.after(b""), wrapped, &mut *file_key)
            .ok()?;
        Some(file_key)
    }

    /// What precedes the file key inside an age slot.
    #[cfg(feature = "age")]
    pub(super) fn age_preamble(self) -> Vec<u8> {
        [LABEL, &self.prefix.to_bytes()].concat()
    }
}

fn wrapper(key: &Key) -> Flex {
    key::flex(Config::CIV, key.expose_bytes(), LABEL)
}
