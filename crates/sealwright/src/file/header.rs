//! The header's bytes: `prefix ‖ length of slots ‖ slots ‖ header tag`, and in a signed file
//! `length of signer ‖ signer`.

use std::io::{self, Read};
use std::ops::RangeInclusive;

use sealwright_core::flex::{Config, Permutation};

use super::slot::{self, RawSlot};
use crate::{Error, Result};

pub(crate) const MAGIC: [u8; 8] = *b"\x89SWR\r\n\x1a\n";
/// How a file starts in Base64.
pub(super) const BASE64_MAGIC: &str = "iVNXUg0KGg";
pub(super) const VERSION: u8 = 1;
pub(super) const TAG_LEN: usize = 32;
/// The length of the count of data bytes that follows each piece of a padded file.
pub(super) const COUNT_LEN: usize = 8;
pub(super) const CHUNK_BITS: RangeInclusive<u32> = 12..=20;
pub(super) const MAX_SLOTS_LEN: usize = 1 << 20;
pub(super) const MAX_SIGNER_LEN: usize = 1 << 14;
/// The length of the signature that follows each chunk of a signed file.
const SIGNATURE_LEN: usize = 64;
/// The length of a field that gives a length.
pub(super) const LENGTH_LEN: usize = size_of::<u32>();

pub(super) const PREFIX_LEN: usize = 14;
/// The prefix and the length of the slots.
pub(super) const START_LEN: usize = PREFIX_LEN + LENGTH_LEN;
const PADDED: u8 = 1;
const SIGNED: u8 = 2;

/// The settings that every key, slot and chunk of a file is bound to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Prefix {
    pub(super) config: Config,
    pub(super) chunk_bits: u8,
    pub(super) padded: bool,
    pub(super) signed: bool,
}

impl Prefix {
    pub(super) fn to_bytes(self) -> [u8; PREFIX_LEN] {
        let [a, b, c] = self.config.to_bytes();
        let flags = u8::from(self.padded) * PADDED + u8::from(self.signed) * SIGNED;
        let mut bytes = [0; PREFIX_LEN];
        bytes[..MAGIC.len()].copy_from_slice(&MAGIC);
        bytes[MAGIC.len()..].copy_from_slice(&[VERSION, a, b, c, self.chunk_bits, flags]);
        bytes
    }

    fn from_settings([a, b, c, chunk_bits, flags]: [u8; 5]) -> Result<Self> {
        let config = Config::from_bytes([a, b, c])
            .ok()
            .filter(|config| config.hidden_nonce_len() == 0)
            .ok_or(Error::BadHeader(
                "its configuration is not one that files may use",
            ))?;
        if !CHUNK_BITS.contains(&chunk_bits.into()) {
            return Err(Error::BadHeader(
                "its chunk size is not from 4 KiB to 1 MiB",
            ));
        }
        if flags & !(PADDED | SIGNED) != 0 {
            return Err(Error::BadHeader(
                "it has a flag that this version does not know",
            ));
        }
        Ok(Self {
            config,
            chunk_bits,
            padded: flags & PADDED != 0,
            signed: flags & SIGNED != 0,
        })
    }

    /// Every prefix that a file can have.
    pub(super) fn all() -> impl Iterator<Item = Self> {
        let configs = [Config::OCH, Config::CIV].into_iter().flat_map(|config| {
            [Permutation::Simpira, Permutation::Sparkle].map(|it| config.with_permutation(it))
        });
        let settings = configs.flat_map(|config| {
            let [a, b, c] = config.to_bytes();
            CHUNK_BITS.flat_map(move |bits| {
                (0..=PADDED | SIGNED).map(move |flags| [a, b, c, bits as u8, flags])
            })
        });
        settings.flat_map(Self::from_settings)
    }

    /// C: the payload bytes in a full chunk.
    pub(super) fn piece_len(self) -> usize {
        1 << self.chunk_bits
    }

    /// What follows a chunk's tag.
    pub(super) fn signature_len(self) -> usize {
        if self.signed { SIGNATURE_LEN } else { 0 }
    }

    /// What a stored chunk adds to its piece.
    pub(super) fn overhead(self) -> usize {
        let count_len = if self.padded { COUNT_LEN } else { 0 };
        count_len + TAG_LEN + self.signature_len()
    }

    /// The stored length of a full chunk.
    pub(super) fn chunk_len(self) -> usize {
        self.piece_len() + self.overhead()
    }

    /// The payload bytes before chunk `index`.
    pub(super) fn piece_start(self, index: u64) -> u64 {
        index << self.chunk_bits
    }
}

/// A header that is well formed, but not yet known to be authentic.
pub(super) struct Header {
    pub(super) prefix: Prefix,
    pub(super) slots: Vec<u8>,
    pub(super) tag: [u8; TAG_LEN],
    /// Sealed. Empty unless the file is signed.
    pub(super) signer: Vec<u8>,
}

impl Header {
    /// Reads a header and not a byte more.
    pub(super) fn read(input: impl Read) -> Result<Self> {
        let mut fields = Fields { input, offset: 0 };
        let (prefix, slots_len) = Self::read_start(&mut fields)?;
        let mut header = Self {
            prefix,
            slots: fields.bytes(slots_len)?,
            tag: fields.array()?,
            signer: Vec::new(),
        };
        if prefix.signed {
            let len = signer_len(fields.array()?)?;
            header.signer = fields.bytes(len)?;
        }
        header.raw_slots()?;
        Ok(header)
    }

    /// The settings at the start of a file, whatever its magic number and version say.
    pub(super) fn stated_prefix(start: &[u8]) -> Option<Prefix> {
        Prefix::from_settings(*start.get(MAGIC.len() + 1..)?.first_chunk()?).ok()
    }

    /// How long a header that begins with `start` is, or at least must be to tell that.
    pub(super) fn needed_len(start: &[u8]) -> Result<usize> {
        match Self::read_start(&mut Fields {
            input: start,
            offset: 0,
        }) {
            Ok((prefix, slots_len)) => {
                let end = START_LEN + slots_len + TAG_LEN;
                match start.get(end..).and_then(<[u8]>::first_chunk) {
                    _ if !prefix.signed => Ok(end),
                    Some(&field) => Ok(end + LENGTH_LEN + signer_len(field)?),
                    None => Ok(end + LENGTH_LEN),
                }
            }
            Err(Error::Damaged { .. }) => Ok(START_LEN),
            Err(error) => Err(error),
        }
    }

    fn read_start(fields: &mut Fields<impl Read>) -> Result<(Prefix, usize)> {
        if fields.array()? != MAGIC {
            return Err(Error::NotSealwright("its first bytes are wrong"));
        }
        match fields.array()? {
            [VERSION] => {}
            [0] => return Err(Error::BadHeader("its version is 0")),
            [version] => return Err(Error::NewerVersion(version)),
        }
        let prefix = Prefix::from_settings(fields.array()?)?;
        let slots_len = u32::from_le_bytes(fields.array()?) as usize;
        if slots_len > MAX_SLOTS_LEN {
            return Err(Error::BadHeader("its slots take more than 1 MiB"));
        }
        Ok((prefix, slots_len))
    }

    pub(super) fn raw_slots(&self) -> Result<Vec<RawSlot<'_>>> {
        slot::parse(&self.slots)
    }

    pub(super) fn to_bytes(&self) -> Vec<u8> {
        let slots_len = (self.slots.len() as u32).to_le_bytes();
        let mut bytes = [
            &self.prefix.to_bytes()[..],
            &slots_len,
            &self.slots,
            &self.tag,
        ]
        .concat();
        if self.prefix.signed {
            bytes.extend((self.signer.len() as u32).to_le_bytes());
            bytes.extend(&self.signer);
        }
        bytes
    }

    pub(super) fn layout(&self) -> Layout {
        let mut header_len = START_LEN + self.slots.len() + TAG_LEN;
        if self.prefix.signed {
            header_len += LENGTH_LEN + self.signer.len();
        }
        Layout {
            prefix: self.prefix,
            header_len: header_len as u64,
        }
    }
}

fn signer_len(field: [u8; LENGTH_LEN]) -> Result<usize> {
    Some(u32::from_le_bytes(field) as usize)
        .filter(|&len| len <= MAX_SIGNER_LEN)
        .ok_or(Error::BadHeader("its signer takes more than 16 KiB"))
}

/// Reads fields, and knows where the input ended if it ends early.
struct Fields<R> {
    input: R,
    offset: u64,
}

impl<R: Read> Fields<R> {
    fn bytes(&mut self, len: usize) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(len).map_err(io::Error::from)?;
        self.offset += self
            .input
            .by_ref()
            .take(len as u64)
            .read_to_end(&mut bytes)? as u64;
        if bytes.len() < len {
            Err(Error::Damaged {
                offset: self.offset,
                skipped: false,
            })
        } else {
            Ok(bytes)
        }
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let mut array = [0; N];
        array.copy_from_slice(&self.bytes(N)?);
        Ok(array)
    }
}

/// Where a file's chunks lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Layout {
    pub(super) prefix: Prefix,
    pub(super) header_len: u64,
}

impl Layout {
    pub(super) fn chunk_start(self, index: u64) -> u64 {
        index
            .saturating_mul(self.prefix.chunk_len() as u64)
            .saturating_add(self.header_len)
    }

    /// The error for a chunk that is missing or not authentic.
    pub(super) fn damaged(self, index: u64) -> Error {
        Error::Damaged {
            offset: self.chunk_start(index),
            skipped: false,
        }
    }

    /// The same for a reader that has not checked the chunks before it.
    pub(super) fn damaged_after_skip(self, index: u64) -> Error {
        Error::Damaged {
            offset: self.chunk_start(index),
            skipped: index > 0,
        }
    }

    /// The index and stored length of the last chunk in a file of `file_len` bytes.
    pub(super) fn last_chunk(self, file_len: u64) -> Result<(u64, usize)> {
        let body = file_len
            .checked_sub(self.header_len)
            .ok_or(Error::Damaged {
                offset: file_len,
                skipped: false,
            })?;
        let chunk_len = self.prefix.chunk_len() as u64;
        let (index, len) = (body / chunk_len, (body % chunk_len) as usize);
        if len < self.prefix.overhead() {
            Err(self.damaged_after_skip(index))
        } else {
            Ok((index, len))
        }
    }
}
