//! What a slot tells without any key.

use std::fmt;

use serde_json::{Value, json};

use super::{RawSlot, external, key, passphrase, recipient};
use crate::KeyId;
use crate::file::PassphraseCost;

/// One way to open a file, as its header tells without any key.
///
/// It prints as what a reader needs, and without control codes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Slot {
    /// The key with this id.
    Key(KeyId),
    /// A passphrase, stretched at this cost.
    Passphrase(PassphraseCost),
    /// An age identity of this kind, such as `X25519` or `ssh-ed25519`. It is printable ASCII.
    Age(String),
    /// A slot of this type, which this version does not know or cannot parse, and skips.
    Unknown(u8),
    /// The outside key with this name. Anyone may have written it: never look a key up by it.
    External(String),
    /// The passphrase of an age file, which scrypt stretches in 2 to this power KiB.
    AgePassphrase(u8),
}

impl Slot {
    pub(in crate::file) fn of(slot: RawSlot<'_>) -> Self {
        (key::parse(slot).map(|(id, _)| Self::Key(id)))
            .or_else(|| passphrase::parse(slot).map(|(cost, ..)| Self::Passphrase(cost)))
            .or_else(|| {
                recipient::parse(slot).map(|file| Self::age(recipient::stanza(file).map(|it| it.0)))
            })
            .or_else(|| external::parse(slot).map(|(name, _)| Self::External(name.into())))
            .unwrap_or(Self::Unknown(slot.kind))
    }

    pub(in crate::file) fn age(kind: Option<&[u8]>) -> Self {
        let kind = kind.filter(|kind| kind.len() <= 64 && kind.iter().all(u8::is_ascii_graphic));
        Self::Age(String::from_utf8_lossy(kind.unwrap_or(b"unknown")).into_owned())
    }

    /// A JSON object, as in the `slots` of [`Summary::to_json`](crate::file::Summary::to_json).
    pub fn to_json(&self) -> String {
        self.to_value().to_string()
    }

    pub(in crate::file) fn to_value(&self) -> Value {
        match self {
            Self::Key(id) => json!({"type": "key", "id": id.to_string()}),
            Self::Passphrase(cost) => json!({
                "type": "passphrase",
                "memory_kib": cost.memory_kib(),
                "passes": cost.passes(),
                "lanes": cost.lanes(),
            }),
            Self::Age(kind) => json!({"type": "age", "kind": kind}),
            Self::Unknown(number) => json!({"type": "unknown", "number": number}),
            Self::External(name) => json!({"type": "external", "name": name}),
            Self::AgePassphrase(factor) => json!({"type": "scrypt", "work_factor": factor}),
        }
    }
}

/// How the fingerprint of the SSH key starts that a stanza is for. Its first `argument` is the Base64 of
/// four bytes of the same hash, and so shares five characters with it.
pub(in crate::file) fn ssh_fingerprint(kind: &[u8], argument: &[u8]) -> Option<String> {
    let is_base64 = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/".contains(byte);
    let start = argument
        .get(..5)
        .filter(|start| start.iter().all(is_base64))?;
    matches!(kind, b"ssh-ed25519" | b"ssh-rsa").then(|| format!("SHA256:{}", start.escape_ascii()))
}

/// The same for a slot.
pub(in crate::file) fn ssh_fingerprint_of(slot: RawSlot<'_>) -> Option<String> {
    let (kind, argument) = recipient::stanza(recipient::parse(slot)?)?;
    ssh_fingerprint(kind, argument)
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Key(id) => write!(f, "key {id}"),
            Self::Passphrase(cost) => write!(f, "a passphrase ({cost})"),
            Self::Age(kind) => write!(f, "an age identity ({kind})"),
            Self::Unknown(kind @ 128..) => write!(f, "the program that made it (slot type {kind})"),
            Self::Unknown(external::KIND) => write!(f, "an outside key whose slot is damaged"),
            Self::Unknown(kind) => write!(f, "a newer version of Sealwright (slot type {kind})"),
            Self::External(name) => write!(f, "the outside key {name:?}"),
            &Self::AgePassphrase(factor) => {
                let units = ["KiB", "MiB", "GiB", "TiB", "PiB", "EiB", "ZiB"];
                match units.get(usize::from(factor / 10)) {
                    Some(unit) => write!(
                        f,
                        "a passphrase (scrypt with memory {} {unit})",
                        1 << (factor % 10)
                    ),
                    None => write!(f, "a passphrase (scrypt with work factor {factor})"),
                }
            }
        }
    }
}
