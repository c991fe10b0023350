//! Sealing and opening a whole message, in any variant.

use super::chain::{Chain, Progress};
use super::ending::{Ending, MAX_TRAILER_LEN};
use super::key::{Block, Key};
use crate::Error;
use crate::secret::wipe;

/// A key and a variant, with the nonce and the associated data of one message taken in.
pub(super) struct Call<'a> {
    pub(super) key: &'a Key,
    pub(super) ending: Ending,
    /// The spec's S0.
    pub(super) start: Block,
}

impl<'a> Call<'a> {
    /// `nonce` has 16 bytes or none.
    pub(super) fn new(key: &'a Key, ending: Ending, nonce: &[u8], ad: &[u8]) -> Self {
        let start = key.digest(nonce, ad) ^ key.l();
        Self { key, ending, start }
    }

    #[inline(always)]
    pub(super) fn chain(&self) -> Chain<'a> {
        let keeps_sum = self.ending != Ending::Cope;
        Chain::new(self.key, self.key.masks.clone(), self.start, keeps_sum)
    }

    /// Where the message stands before its first block.
    pub(super) fn origin(&self) -> Progress {
        Progress {
            mask: self.key.l(),
            state: self.start,
            sum: 0,
        }
    }

    /// Takes `body` through one direction of the core.
    pub(super) fn run(
        &self,
        direction: fn(&mut Chain<'a>, &mut [[u8; 16]]),
        body: &mut [[u8; 16]],
    ) -> Progress {
        if body.is_empty() {
            return self.origin();
        }
        let mut chain = self.chain();
        direction(&mut chain, body);
        chain.progress()
    }

    pub(super) fn seal(&self, message: &[u8], out: &mut [u8]) -> Result<usize, Error> {
        let out = self.room_for(message.len(), out)?;
        out[..message.len()].copy_from_slice(message);
        self.seal_in_place(out, message.len())
    }

    pub(super) fn seal_in_place(&self, buffer: &mut [u8], len: usize) -> Result<usize, Error> {
        self.seal_with(buffer, len, |body| self.run(Chain::encrypt, body))
    }

    /// Seals the first `len` bytes of `buffer`, leaving their body to `core`.
    pub(super) fn seal_with(
        &self,
        buffer: &mut [u8],
        len: usize,
        core: impl FnOnce(&mut [[u8; 16]]) -> Progress,
    ) -> Result<usize, Error> {
        let sealed = self.room_for(len, buffer)?;
        let (body, trailer) = sealed.split_at_mut(self.ending.body_len(len));
        let progress = core(body.as_chunks_mut().0);
        self.ending.seal(self.key, progress, len, trailer);
        Ok(sealed.len())
    }

    /// The part of `buffer` that the ciphertext of `len` bytes will fill.
    fn room_for<'b>(&self, len: usize, buffer: &'b mut [u8]) -> Result<&'b mut [u8], Error> {
        self.ending.check_len(len)?;
        buffer
            .get_mut(..self.ending.sealed_len(len))
            .ok_or(Error::BufferLength)
    }

    pub(super) fn open(&self, ciphertext: &[u8], out: &mut [u8]) -> Result<usize, Error> {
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

    pub(super) fn open_in_place<'b>(&self, buffer: &'b mut [u8]) -> Result<&'b mut [u8], Error> {
        let result = self.ending.sealed_body_len(buffer).and_then(|body_len| {
            let (body, trailer) = buffer.split_at_mut(body_len);
            Ok(body_len + self.open_parts(body, trailer)?)
        });
        if result == Err(Error::Rejected) {
            wipe(buffer);
        }
        Ok(&mut buffer[..result?])
    }

    fn open_parts(&self, body: &mut [u8], trailer: &mut [u8]) -> Result<usize, Error> {
        let progress = self.run(Chain::decrypt, body.as_chunks_mut().0);
        self.ending
            .open(self.key, progress, body.len(), trailer)
            .ok_or(Error::Rejected)
    }
}
