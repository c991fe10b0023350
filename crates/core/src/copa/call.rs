//! Sealing and opening a whole message, in any variant.

use super::chain::{DECRYPT, ENCRYPT, Progress};
use super::digest::digest;
use super::ending::{Ending, MAX_TRAILER_LEN};
use super::key::Key;
use crate::Error;
use crate::secret::wipe;

/// One message under a key and a variant.
pub(super) struct Call<'a> {
    pub(super) key: &'a Key,
    pub(super) ending: Ending,
    pub(super) progress: Progress,
}

impl<'a> Call<'a> {
    /// Takes in `ad` and `nonce`, which has 16 bytes or none.
    #[inline]
    pub(super) fn new(key: &'a Key, ending: Ending, nonce: &[u8], ad: &[u8]) -> Self {
        let l = key.ring.first();
        Self {
            key,
            ending,
            progress: Progress::new(l, digest(key, nonce, ad) ^ l, ending != Ending::Cope),
        }
    }

    /// Takes all of the message's `body` through one direction of the core.
    pub(super) fn run<const WORK: u8>(&mut self, body: &mut [[u8; 16]]) {
        let Self { key, progress, .. } = self;
        key.ring
            .lend(body.len(), |masks| progress.run::<WORK>(key, masks, body));
    }

    pub(super) fn seal(&mut self, message: &[u8], out: &mut [u8]) -> Result<usize, Error> {
        let out = self.room_for(message.len(), out)?;
        out[..message.len()].copy_from_slice(message);
        self.seal_in_place(out, message.len())
    }

    pub(super) fn seal_in_place(&mut self, buffer: &mut [u8], len: usize) -> Result<usize, Error> {
        self.seal_with(buffer, len, Self::run::<ENCRYPT>)
    }

    /// Seals the first `len` bytes of `buffer`, leaving their body to `core`.
    pub(super) fn seal_with(
        &mut self,
        buffer: &mut [u8],
        len: usize,
        core: impl FnOnce(&mut Self, &mut [[u8; 16]]),
    ) -> Result<usize, Error> {
        let sealed = self.room_for(len, buffer)?;
        let (body, trailer) = sealed.split_at_mut(self.ending.body_len(len));
        core(self, body.as_chunks_mut().0);
        self.ending.seal(self.key, &mut self.progress, len, trailer);
        Ok(sealed.len())
    }

    /// The part of `buffer` that the ciphertext of `len` bytes will fill.
    fn room_for<'b>(&self, len: usize, buffer: &'b mut [u8]) -> Result<&'b mut [u8], Error> {
        self.ending.check_len(len)?;
        buffer
            .get_mut(..self.ending.sealed_len(len))
            .ok_or(Error::BufferLength)
    }

    pub(super) fn open(&mut self, ciphertext: &[u8], out: &mut [u8]) -> Result<usize, Error> {
        let (sealed_body, sealed_trailer) =
            ciphertext.split_at(self.ending.sealed_body_len(ciphertext)?);
        let (body, room) = out
            .split_at_mut_checked(sealed_body.len())
            .ok_or(Error::BufferLength)?;
        let trailer = &mut [0; MAX_TRAILER_LEN][..sealed_trailer.len()];
        body.copy_from_slice(sealed_body);
        trailer.copy_from_slice(sealed_trailer);

        let result = self.open_parts(body, trailer).and_then(|rest_len| {
            let rest = room.get_mut(..rest_len).ok_or(Error::BufferLength)?;
            rest.copy_from_slice(&trailer[..rest_len]);
            Ok(body.len() + rest_len)
        });
        wipe(trailer);
        result.inspect_err(|_| wipe(body))
    }

    pub(super) fn open_in_place<'b>(
        &mut self,
        buffer: &'b mut [u8],
    ) -> Result<&'b mut [u8], Error> {
        let result = self.ending.sealed_body_len(buffer).and_then(|body_len| {
            let (body, trailer) = buffer.split_at_mut(body_len);
            Ok(body_len + self.open_parts(body, trailer)?)
        });
        if result == Err(Error::Rejected) {
            wipe(buffer);
        }
        let (message, rest) = buffer.split_at_mut(result?);
        // XLS leaves v1's inner tag here, which is valid for the whole blocks without the rest.
        wipe(rest);
        Ok(message)
    }

    fn open_parts(&mut self, body: &mut [u8], trailer: &mut [u8]) -> Result<usize, Error> {
        self.run::<DECRYPT>(body.as_chunks_mut().0);
        self.ending
            .open(self.key, &mut self.progress, body.len(), trailer)
            .ok_or(Error::Rejected)
    }
}
