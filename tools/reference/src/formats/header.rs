//! A file's prefix, and the framing of its header.

use super::slot::{self, Slot};
use super::{CIV, OCH, Refusal, SPARKLE, Verdict, ed25519, integer, require};

/// A file's first bytes.
pub const MAGIC: [u8; 8] = [0x89, 0x53, 0x57, 0x52, 0x0d, 0x0a, 0x1a, 0x0a];
/// The flag that means padded.
pub const PADDED: u8 = 1;
/// The flag that means signed.
pub const SIGNED: u8 = 2;
/// The most bytes in a signer.
pub const MAX_SIGNER_LEN: usize = 16_384;
/// The length of the header tag, and of each chunk's.
pub const TAG_LEN: usize = 32;

/// The fields of a prefix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Prefix {
    /// The format's version.
    pub version: u8,
    /// Flex's configuration.
    pub config: [u8; 3],
    /// Pieces have 2^c bytes.
    pub c: u8,
    /// The flags.
    pub flags: u8,
}

impl Prefix {
    /// What a writer chooses unless it is told otherwise.
    pub const DEFAULT: Self = Self {
        version: 1,
        config: OCH,
        c: 16,
        flags: 0,
    };

    /// Its 14 bytes.
    pub fn to_bytes(self) -> Vec<u8> {
        let (version, rest) = ([self.version], [self.c, self.flags]);
        [&MAGIC[..], &version, &self.config, &rest].concat()
    }

    /// C.
    pub fn piece_len(self) -> usize {
        1 << self.c
    }

    /// Whether each piece has a count behind it.
    pub fn is_padded(self) -> bool {
        self.flags & PADDED != 0
    }

    /// Whether the file has a signer, and each chunk a signature behind it.
    pub fn is_signed(self) -> bool {
        self.flags & SIGNED != 0
    }

    /// The length of every chunk but the last, with its signature.
    pub fn chunk_len(self) -> usize {
        let count = if self.is_padded() { 8 } else { 0 };
        let signature = usize::from(self.is_signed()) * ed25519::SIGNATURE_LEN;
        self.piece_len() + count + TAG_LEN + signature
    }

    fn is_allowed(self) -> bool {
        let [first, h, s] = self.config;
        self.version == 1
            && [OCH, CIV].contains(&[first & !SPARKLE, h, s])
            && (12..=20).contains(&self.c)
            && self.flags & !(PADDED | SIGNED) == 0
    }
}

/// A binary file, cut into its parts. Nothing in it is authenticated yet.
#[derive(Clone, Debug)]
pub struct Parts<'a> {
    /// The prefix.
    pub prefix: Prefix,
    /// The slots.
    pub slots: Vec<Slot>,
    /// The header tag.
    pub tag: &'a [u8],
    /// The signer, still sealed, if the file is signed.
    pub signer: Option<&'a [u8]>,
    /// All that follows these.
    pub chunks: &'a [u8],
}

/// Cuts a binary file into its parts, if its header is well formed.
pub fn parse(file: &[u8]) -> Verdict<Parts<'_>> {
    let mut rest = file.strip_prefix(&MAGIC).ok_or(Refusal::NotAFile)?;
    let mut take = |len: usize| rest.split_off(..len).ok_or(Refusal::Header);
    let fields = take(6)?;
    let prefix = Prefix {
        version: fields[0],
        config: [fields[1], fields[2], fields[3]],
        c: fields[4],
        flags: fields[5],
    };
    require(prefix.is_allowed(), Refusal::Header)?;
    let slots_len = integer(take(4)?);
    require(slots_len <= 1 << 20, Refusal::Header)?;
    let slots = slot::parse(take(slots_len as usize)?)?;
    let tag = take(TAG_LEN)?;
    let mut signer = None;
    if prefix.is_signed() {
        let len = integer(take(4)?) as usize;
        require(len <= MAX_SIGNER_LEN, Refusal::Header)?;
        signer = Some(take(len)?);
    }
    Ok(Parts {
        prefix,
        slots,
        tag,
        signer,
        chunks: rest,
    })
}
