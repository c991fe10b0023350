//! age files. The age crate seals and opens them; this adds limits, our errors, and failures that last.

mod armor;
mod reader;
mod sealer;

use std::io::{self, BufReader, Read};

use self::armor::Unarmored;
pub(super) use self::reader::AgeReader;
pub(super) use self::sealer::{AgeSealer, check};
use super::input::{Detected, Form, Replayed};
use super::{Decryptor, Slot};
use crate::keys::age_header::{AgeHeader, AgeKey, Stanza, if_sound};
use crate::keys::classify::is_decoy;
use crate::keys::scrypt;
use crate::{Error, Result};

pub(super) const PIECE_LEN: usize = 1 << 16;
const CHUNK_LEN: u64 = PIECE_LEN as u64 + TAG_LEN;
const TAG_LEN: u64 = 16;

/// An age file's bytes, with any armor taken off.
pub(super) enum AgeInput<R> {
    Binary(BufReader<Replayed<R>>),
    Armored(Box<Unarmored<Replayed<R>>>),
}

impl<R: Read> AgeInput<R> {
    /// Reads the header.
    pub(super) fn open(detected: Detected<R>) -> Result<(AgeHeader, Self)> {
        if detected.form == Form::ArmoredAge {
            let mut input = Box::new(Unarmored::new(detected.replayed())?);
            Ok((AgeHeader::read(&mut input)?, Self::Armored(input)))
        } else {
            let mut input = BufReader::new(detected.replayed());
            Ok((AgeHeader::read(&mut input)?, Self::Binary(input)))
        }
    }
}

impl<R: Read> Read for AgeInput<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self {
            Self::Binary(input) => input.read(buffer),
            Self::Armored(input) => input.read(buffer),
        }
    }
}

/// Marks an error as ours, so that it can be told from the age crate's after passing through that.
fn mark(error: io::Error) -> io::Error {
    io::Error::new(error.kind(), Error::from(error))
}

/// The stanzas that are not age's decoys.
pub(super) fn stanzas(header: &AgeHeader) -> impl Iterator<Item = &Stanza> {
    (header.stanzas.iter()).filter(|stanza| !is_decoy(stanza.tag.as_bytes()))
}

pub(super) fn ssh_fingerprint(stanza: &Stanza) -> Option<String> {
    super::slot::ssh_fingerprint(stanza.tag.as_bytes(), stanza.args.first()?.as_bytes())
}

/// The ways to open the file.
pub(super) fn slots(header: &AgeHeader) -> Result<Vec<Slot>> {
    if let Some(factor) = scrypt::work_factor(header)? {
        return Ok(vec![Slot::AgePassphrase(factor)]);
    }
    let slots: Vec<_> = stanzas(header)
        .map(|it| Slot::age(Some(it.tag.as_bytes())))
        .collect();
    Ok(if slots.is_empty() {
        vec![Slot::age(None)]
    } else {
        slots
    })
}

/// The length of the plaintext, if the file has `file_len` bytes of which `header_len` precede its chunks.
pub(super) fn payload_len(header_len: u64, file_len: u64) -> Result<u64> {
    let body = file_len.saturating_sub(header_len);
    let full = body.saturating_sub(1) / CHUNK_LEN;
    // Only an empty file has an empty chunk.
    match (body - full * CHUNK_LEN).checked_sub(TAG_LEN) {
        Some(last) if last > 0 || full == 0 => Ok(full * PIECE_LEN as u64 + last),
        _ => Err(damaged(header_len, full, true)),
    }
}

fn damaged(header_len: u64, index: u64, skipped: bool) -> Error {
    Error::Damaged {
        offset: header_len + index * CHUNK_LEN,
        skipped: skipped && index > 0,
    }
}

impl Decryptor {
    /// Refuses an age file before its header is read, if no such file could open.
    pub(super) fn check_for_age(&self) -> Result<()> {
        self.check_signed(false)?;
        let has_secret = !self.identities.list.is_empty();
        #[cfg(feature = "passphrase")]
        let has_secret = has_secret || self.passphrase.ask.is_some();
        if !has_secret && self.keys.iter().next().is_some() {
            return Err(Error::NotSealwright(
                "it is an age file, which an identity or a passphrase opens, and never a keyring",
            ));
        }
        if !self.context.is_empty() {
            return Err(Error::Usage(
                "it is an age file, which is bound to no context, so the one given cannot be checked",
            ));
        }
        Ok(())
    }

    /// Opens an age file to be read in order.
    pub(super) fn age_reader<R: Read>(
        &self,
        detected: Detected<R>,
    ) -> Result<AgeReader<AgeInput<R>>> {
        self.check_for_age()?;
        let (header, input) = AgeInput::open(detected)?;
        AgeReader::new(&header, &self.unlock_age(&header)?, input)
    }

    /// Finds the file key. It is yet to be checked against the header.
    pub(super) fn unlock_age(&self, header: &AgeHeader) -> Result<AgeKey> {
        let key = self.age_key(header, header)?;
        key.map_or_else(|| Err(Error::NoKeyFits(slots(header)?)), Ok)
    }

    /// The same, with only the stanzas of `part`. `None` if none is for this decryptor.
    pub(super) fn age_key(&self, header: &AgeHeader, part: &AgeHeader) -> Result<Option<AgeKey>> {
        match scrypt::work_factor(header)? {
            Some(factor) => self.try_scrypt(header, factor),
            None => self.identities.search(&[part], &|_, key| {
                Ok(if_sound(header.open(&key, io::empty()))?.map(|_| key))
            }),
        }
    }

    #[cfg(feature = "passphrase")]
    fn try_scrypt(&self, header: &AgeHeader, factor: u8) -> Result<Option<AgeKey>> {
        if self.passphrase.ask.is_none() {
            return Ok(None);
        }
        if scrypt::memory(factor) > self.passphrase.max_memory {
            return Err(Error::AgePassphraseTooCostly(factor));
        }
        scrypt::check_memory(factor)?;
        self.passphrase.until(|passphrase| {
            let mut readings = passphrase.readings().iter();
            readings
                .find_map(|text| scrypt::unwrap(header, factor, text).transpose())
                .transpose()
        })
    }

    #[cfg(not(feature = "passphrase"))]
    fn try_scrypt(&self, _: &AgeHeader, _: u8) -> Result<Option<AgeKey>> {
        Ok(None)
    }
}
