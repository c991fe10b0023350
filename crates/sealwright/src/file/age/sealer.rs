//! Encrypting an age file.

use std::io::{self, Read, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use age::stream::StreamWriter;

use super::PIECE_LEN;
use crate::buffer::{Buffer, read_at_least};
use crate::file::readers::Readers;
use crate::file::sink::Appending;
use crate::keys::age_header::{AgeHeader, if_sound};
use crate::keys::wrapping;
use crate::{Error, Recipient, Result};

/// Refuses the readers that an age file cannot have.
pub(in crate::file) fn check(readers: &Readers) -> Result<()> {
    if !readers.keys.is_empty() {
        return Err(Error::Usage(
            "an age file cannot be for a keyring; give it recipients or a passphrase",
        ));
    }
    if !readers.externals.is_empty() || !readers.others.is_empty() {
        return Err(Error::Usage(
            "an age file cannot be for an outside key; give it recipients or a passphrase",
        ));
    }
    #[cfg(feature = "passphrase")]
    if readers.passphrase.is_some() {
        if !readers.recipients.is_empty() {
            return Err(Error::Usage(
                "an age file cannot have a passphrase beside recipients",
            ));
        }
        work_factor(readers.cost)?;
    }
    // What a plugin's recipient is shows only when it runs.
    let mut kinds =
        (readers.recipients.iter().filter(|it| !it.is_plugin())).map(Recipient::is_post_quantum);
    match kinds.next() {
        Some(first) if kinds.any(|kind| kind != first) => Err(wrapping::MIXED),
        _ => Ok(()),
    }
}

#[cfg(feature = "passphrase")]
fn work_factor(cost: crate::file::PassphraseCost) -> Result<u8> {
    let usual = crate::file::PassphraseCost::default();
    if (cost.passes(), cost.lanes()) != (usual.passes(), usual.lanes()) {
        return Err(Error::Usage(
            "an age file's passphrase has no passes or lanes to set",
        ));
    }
    // Above this the age command would not open the file.
    let max_kib = 1 << crate::keys::scrypt::MAX_WORK_FACTOR;
    match cost.memory_kib() {
        kib if kib.is_power_of_two() && kib <= max_kib => Ok(kib.ilog2() as u8),
        _ => Err(Error::Usage(
            "the memory for an age file's passphrase is a power of two, up to 4 GiB",
        )),
    }
}

fn encryptor(readers: &Readers) -> Result<age::Encryptor> {
    #[cfg(feature = "passphrase")]
    if let Some(passphrase) = &readers.passphrase {
        let factor = work_factor(readers.cost)?;
        crate::random::check()?;
        crate::keys::scrypt::check_memory(factor)?;
        let mut recipient = age::scrypt::Recipient::new(passphrase.readings()[0].as_str().into());
        recipient.set_work_factor(factor);
        let encryptor = age::Encryptor::with_recipients(std::iter::once(&recipient as _));
        return encryptor.map_err(|_| Error::bad_key("age cannot encrypt under this passphrase"));
    }
    Ok(wrapping::encryptor(&readers.recipients, &readers.user)?.0)
}

/// Each method gives the chunks that it makes to `put`.
pub(in crate::file) struct AgeSealer {
    /// `None` once finished.
    stream: Option<Box<StreamWriter<Spool>>>,
    spool: Spool,
}

/// Where the age crate writes. It owns its writer and never lends it, so this is shared.
#[derive(Clone, Default)]
struct Spool(Arc<Mutex<Vec<u8>>>);

impl Spool {
    fn bytes(&self) -> MutexGuard<'_, Vec<u8>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn drain(&self, put: impl FnOnce(&[u8]) -> io::Result<()>) -> Result<()> {
        let mut bytes = self.bytes();
        put(&bytes)?;
        bytes.clear();
        Ok(())
    }
}

impl Write for Spool {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        Appending(&mut self.bytes()).write(data)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl AgeSealer {
    /// Starts a file for readers that have been checked, and returns its header too.
    pub(in crate::file) fn new(readers: &Readers) -> Result<(Self, Vec<u8>)> {
        let spool = Spool::default();
        let stream = Some(Box::new(encryptor(readers)?.wrap_output(spool.clone())?));
        let header = std::mem::take(&mut *spool.bytes());
        if_sound(AgeHeader::read(&mut &header[..]))?.ok_or(Error::Usage(
            "the plugins' stanzas pass the 2048, or the 4 MiB, that an age file may have",
        ))?;
        Ok((Self { stream, spool }, header))
    }

    /// Takes some of `data`, and returns how much.
    pub(in crate::file) fn write(
        &mut self,
        data: &[u8],
        put: impl FnOnce(&[u8]) -> io::Result<()>,
    ) -> Result<usize> {
        let data = &data[..data.len().min(PIECE_LEN)];
        self.stream
            .iter_mut()
            .try_for_each(|stream| stream.write_all(data))?;
        self.spool.drain(put)?;
        Ok(data.len())
    }

    pub(in crate::file) fn copy_from(
        &mut self,
        input: &mut impl Read,
        mut put: impl FnMut(&[u8]) -> io::Result<()>,
    ) -> Result<u64> {
        let (mut buffer, mut total) = (Buffer::default(), 0);
        buffer.try_grow(PIECE_LEN)?;
        while let count @ 1.. = read_at_least(input, &mut buffer, 1)? {
            total += self.write(&buffer[..count], &mut put)? as u64;
        }
        Ok(total)
    }

    pub(in crate::file) fn finish(
        &mut self,
        put: impl FnOnce(&[u8]) -> io::Result<()>,
    ) -> Result<()> {
        self.stream
            .take()
            .map(|stream| stream.finish())
            .transpose()?;
        self.spool.drain(put)
    }
}
