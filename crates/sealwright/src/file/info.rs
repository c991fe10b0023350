//! What a header tells without a key.

use std::io::Read;
use std::ops::Range;

use sealwright_core::flex::{Mode, Permutation};

use super::Slot;
use super::header::{Header, Layout, VERSION};
use super::input::Input;
use crate::{Error, Result};

/// Reads a file's header. It needs no key, so nothing it reports is authenticated.
///
/// Of a binary file it reads the header and not a byte more.
///
/// # Errors
/// One of [kind](Error::kind) `Rejected` if the input starts with no well-formed header, and
/// [`Error::Io`].
pub fn inspect(input: impl Read) -> Result<Info> {
    let (header, input) = Input::open(input)?;
    Info::new(&header, input.is_armored())
}

/// A file's settings and slots.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Info {
    pub(super) layout: Layout,
    armored: bool,
    slots: Vec<Slot>,
    #[cfg(feature = "signing")]
    pub(super) signer: Option<crate::Signer>,
}

impl Info {
    pub(super) fn new(header: &Header, armored: bool) -> Result<Self> {
        let slots = header.raw_slots()?.into_iter().map(Slot::of).collect();
        Ok(Self {
            layout: header.layout(),
            armored,
            slots,
            #[cfg(feature = "signing")]
            signer: None,
        })
    }

    /// The version of the format.
    pub fn version(&self) -> u8 {
        VERSION
    }

    /// OCH or CIV.
    pub fn mode(&self) -> Mode {
        self.layout.prefix.config.mode()
    }

    /// The permutation under the chunks.
    pub fn permutation(&self) -> Permutation {
        self.layout.prefix.config.permutation()
    }

    /// The plaintext bytes in a full chunk.
    pub fn chunk_size(&self) -> usize {
        self.layout.prefix.piece_len()
    }

    /// Whether padding hides the exact length.
    pub fn is_padded(&self) -> bool {
        self.layout.prefix.padded
    }

    /// Whether the file has a signature. Anyone can make one: only [`signer`](Self::signer) counts.
    pub fn is_signed(&self) -> bool {
        self.layout.prefix.signed
    }

    /// Who signed the file, if it was opened by a decryptor that has
    /// [`signers`](super::Decryptor::signers).
    #[cfg(feature = "signing")]
    pub fn signer(&self) -> Option<&crate::Signer> {
        self.signer.as_ref()
    }

    /// Whether the file is in its text form.
    pub fn is_armored(&self) -> bool {
        self.armored
    }

    /// The bytes before the first chunk, without any armor.
    pub fn header_len(&self) -> u64 {
        self.layout.header_len
    }

    /// The ways to open the file, in the header's order.
    pub fn slots(&self) -> &[Slot] {
        &self.slots
    }

    /// The length of the plaintext and any padding, if the whole file has `file_len` bytes.
    ///
    /// # Errors
    /// [`Error::NotSeekable`] if the file is armored, and [`Error::Damaged`] if no file with this
    /// header has that length.
    pub fn payload_len(&self, file_len: u64) -> Result<u64> {
        let (index, len) = self.last_chunk(file_len)?;
        let prefix = self.layout.prefix;
        Ok(prefix.piece_start(index) + (len - prefix.overhead()) as u64)
    }

    /// The parts of the file that a [`SeekableReader`](super::SeekableReader) reads to give the
    /// plaintext in `range`: the header, the chunks in range and the last chunk.
    ///
    /// They are in order, and neither touch nor overlap.
    ///
    /// ```
    /// # use sealwright::{Key, file::{Encryptor, inspect}};
    /// # let mut file = Vec::new();
    /// # Encryptor::new().key(&Key::generate()?).encrypt(&vec![0; 1 << 20][..], &mut file)?;
    /// let info = inspect(&file[..])?;
    /// let ranges = info.ciphertext_ranges(500_000..504_096, file.len() as u64)?;
    /// assert_eq!(ranges, [0..121, 459_097..524_665, 1_049_209..1_049_241]);
    /// # Ok::<(), sealwright::Error>(())
    /// ```
    ///
    /// # Errors
    /// Those of [`payload_len`](Self::payload_len).
    pub fn ciphertext_ranges(&self, range: Range<u64>, file_len: u64) -> Result<Vec<Range<u64>>> {
        let layout = self.layout;
        let (last, _) = self.last_chunk(file_len)?;
        let piece_len = self.chunk_size() as u64;
        let start_of = |index: u64| layout.chunk_start(index.min(last));
        let wanted = start_of(range.start / piece_len)..start_of(range.end.div_ceil(piece_len));
        let wanted = Some(wanted).filter(|_| !range.is_empty());

        let mut ranges: Vec<Range<u64>> = Vec::new();
        for part in [
            Some(0..layout.header_len),
            wanted,
            Some(start_of(last)..file_len),
        ] {
            match (ranges.last_mut(), part) {
                (Some(before), Some(part)) if before.end == part.start => before.end = part.end,
                (_, part) => ranges.extend(part),
            }
        }
        Ok(ranges)
    }

    pub(super) fn last_chunk(&self, file_len: u64) -> Result<(u64, usize)> {
        if self.armored {
            Err(Error::NotSeekable)
        } else {
            self.layout.last_chunk(file_len)
        }
    }
}
