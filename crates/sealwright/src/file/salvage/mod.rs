//! Getting what is authentic out of a damaged file.

mod armor;
mod chunks;
mod header;
mod medium;

use std::io::{Read, Seek, Write};
use std::ops::Range;

use self::medium::Medium;
use super::Decryptor;
use crate::Result;

/// What [`Decryptor::salvage`] got, and what it did not.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Salvaged {
    written: u64,
    lost: Vec<Range<u64>>,
    end_is_lost: bool,
    is_damaged: bool,
    read_error: Option<String>,
    is_signed: bool,
    #[cfg(feature = "signing")]
    signer: Option<crate::Signer>,
}

impl Salvaged {
    /// Whether nothing at all was damaged. Damage to the header, the armor or padding loses no data.
    pub fn is_intact(&self) -> bool {
        !self.is_damaged && self.read_error.is_none()
    }

    /// The length of the output, holes included.
    pub fn written(&self) -> u64 {
        self.written
    }

    /// The holes in the output, which hold zeros. They are in order, and do not touch.
    pub fn lost(&self) -> &[Range<u64>] {
        &self.lost
    }

    /// Whether the data may have gone on after the output's end. Nothing authentic says how far.
    pub fn end_is_lost(&self) -> bool {
        self.end_is_lost
    }

    /// The first error of the input, if some of it could not be read. Another try may get more.
    pub fn read_error(&self) -> Option<&str> {
        self.read_error.as_deref()
    }

    /// As [`Info::is_signed`](super::Info::is_signed).
    pub fn is_signed(&self) -> bool {
        self.is_signed
    }

    /// As [`Info::signer`](super::Info::signer).
    #[cfg(feature = "signing")]
    pub fn signer(&self) -> Option<&crate::Signer> {
        self.signer.as_ref()
    }
}

impl Decryptor {
    /// Writes the data of every authentic chunk of a Sealwright file to `output`, each at its own
    /// offset, with zeros in the holes. **Success does not mean that the file was whole**: ask the result.
    ///
    /// It gets past changed bytes, a cut, bytes after the end, and a damaged header as long as one slot
    /// opens. If `input` can seek, it also gets past sectors that cannot be read. Bytes that were put in
    /// or taken out move the later chunks, which are then lost.
    ///
    /// With signers, a signed file needs its signature. Without, one whose signature is destroyed is
    /// checked as a file that has none.
    ///
    /// ```
    /// use std::io::Cursor;
    /// use sealwright::{Key, file::{Decryptor, Encryptor}};
    ///
    /// let (key, mut file, mut data) = (Key::generate()?, Vec::new(), Vec::new());
    /// Encryptor::new().key(&key).encrypt(&[7; 200_000][..], &mut file)?;
    /// file[70_000] ^= 1;
    ///
    /// let salvaged = Decryptor::new().key(&key).salvage(Cursor::new(file), &mut data)?;
    /// assert_eq!((salvaged.lost(), data.len()), (&[65_536..131_072][..], 200_000));
    /// # Ok::<(), sealwright::Error>(())
    /// ```
    ///
    /// # Errors
    /// Those of [`reader`](Self::reader), if no slot opens, nothing is authentic in this context, or the
    /// signer is not trusted. [`Error::Usage`](crate::Error::Usage) for an age file and for armor in
    /// UTF-16. [`Error::Io`](crate::Error::Io) if `output` fails, or an input that cannot seek.
    pub fn salvage(&self, input: impl Read + Seek, mut output: impl Write) -> Result<Salvaged> {
        let mut medium = Medium::open(input, &self.interrupt)?;
        let found = header::find(self, &medium.start).map_err(|error| medium.blame(error))?;
        let mut salvaged = Salvaged {
            is_damaged: found.is_damaged,
            is_signed: found.chunks.cipher.prefix.signed,
            #[cfg(feature = "signing")]
            signer: found.signer,
            ..Salvaged::default()
        };
        medium.go_to(found.header_len);
        found.chunks.copy(&mut medium, &mut output, &mut salvaged)?;
        let any_is_authentic = salvaged.written > 0 || !salvaged.end_is_lost;
        // A slot for an age recipient opens in any context.
        if !found.is_confirmed && !any_is_authentic {
            return Err(crate::Error::WrongContext);
        }
        output.flush()?;
        salvaged.is_damaged |= medium.armor_is_damaged();
        salvaged.read_error = medium.into_read_error();
        Ok(salvaged)
    }
}
