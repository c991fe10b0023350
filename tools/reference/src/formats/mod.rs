//! Keys, records, files and channels as `docs/spec/formats.md` and `values.md` read.
//!
//! Writers take every random value as an argument and check nothing, so they can also make what a
//! reader must refuse. Readers take their whole input at once, and never panic on it.

pub mod armor;
pub mod channel;
pub mod chunks;
pub mod ed25519;
pub mod external;
pub mod file;
pub mod header;
mod json;
pub mod key;
pub mod keyring;
pub mod locked;
pub mod noise;
pub mod notation;
pub mod record;
pub mod signed;
pub mod slot;
pub mod ssh;
pub mod text;
pub mod token;
pub mod typed;
pub mod value;

use crate::flex::Flex;

/// The configuration that the specification calls `CIV`.
pub const CIV: [u8; 3] = [1, 0, 32];
/// OCH over Simpira, the default for files.
pub const OCH: [u8; 3] = [0, 0, 32];
/// What Sparkle adds to a configuration's first byte.
pub const SPARKLE: u8 = 16;

/// Why a reader refuses its input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// Not a key's text, or not a keyring.
    Key,
    /// A record is not authentic.
    Record,
    /// Not the text form of a token or a record.
    Text,
    /// A token is past its time, or older than the reader allows.
    Expired,
    /// A token was issued too far in the future.
    NotYetValid,
    /// An authentic record's padding or value is not in its one form.
    Value,
    /// A type, a padding or a value that no writer takes.
    Unusable,
    /// The input starts like neither a file nor its armor.
    NotAFile,
    /// The armor is malformed.
    Armor,
    /// The header is malformed or cut.
    Header,
    /// No slot opened.
    NoSlot,
    /// No slot opened, and the passphrase slot asks for more than the reader's limits.
    Cost,
    /// No slot opened, and a wrapper failed.
    Wrapper,
    /// A slot opened, and the header tag is wrong.
    HeaderTag,
    /// The signer does not open, or what it holds breaks a rule or does not verify.
    Signer,
    /// The reader names whom to trust, and the file is not signed.
    Unsigned,
    /// The reader names whom to trust, and another key signed the file.
    Untrusted,
    /// The chunks are damaged, cut or wrongly padded.
    Payload,
    /// A keyring is locked, and the reader has nothing to unlock with.
    Locked,
    /// A reader that has something to unlock with was given a plain keyring, or no armored file.
    NotLocked,
    /// An armored file breaks the rules for a locked keyring.
    Lock,
    /// A Noise handshake message is not authentic.
    Handshake,
    /// An authentic first message has a cipher, an N or an encapsulation key that is not allowed.
    Offer,
    /// A message is longer than the receiver's cap.
    TooLong,
    /// A channel's stream holds what no sender would send.
    Stream,
    /// A channel's stream ends without its close.
    Cut,
}

impl Refusal {
    /// The failure class, as the vectors name it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Key => "key",
            Self::Record => "record",
            Self::Text => "text",
            Self::Expired => "expired",
            Self::NotYetValid => "not-yet-valid",
            Self::Value => "value",
            Self::Unusable => "unusable",
            Self::NotAFile => "not-a-file",
            Self::Armor => "armor",
            Self::Header => "header",
            Self::NoSlot => "no-slot",
            Self::Cost => "cost",
            Self::Wrapper => "wrapper",
            Self::HeaderTag => "header-tag",
            Self::Signer => "signer",
            Self::Unsigned => "unsigned",
            Self::Untrusted => "untrusted",
            Self::Payload => "payload",
            Self::Locked => "locked",
            Self::NotLocked => "not-locked",
            Self::Lock => "lock",
            Self::Handshake => "handshake",
            Self::Offer => "offer",
            Self::TooLong => "too-long",
            Self::Stream => "stream",
            Self::Cut => "cut",
        }
    }
}

/// What a reader gives.
pub type Verdict<T> = Result<T, Refusal>;

fn require(condition: bool, otherwise: Refusal) -> Verdict<()> {
    if condition { Ok(()) } else { Err(otherwise) }
}

/// `Flex(CIV, key, setup).seal("", ad, "")`, which is 32 bytes.
fn derive(key: &[u8], setup: &[u8], ad: &[u8]) -> Vec<u8> {
    Flex::new(CIV, key, setup).seal(b"", ad, b"")
}

/// A little-endian integer of at most 8 bytes.
fn integer(bytes: &[u8]) -> u64 {
    let digits = bytes.iter().rev();
    digits.fold(0, |sum, &byte| sum * 256 + u64::from(byte))
}
