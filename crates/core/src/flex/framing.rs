//! What surrounds a mode: checking lengths, laying out the buffer, and judging the result.
//!
//! A buffer is `hidden nonce ‖ message ‖ stretch`. The stretch holds the tag in OCH and CIV, and
//! is encrypted with the rest in the robust mode.

use subtle::Choice;

use super::config::{MAX_HIDDEN, MIN_TAG_LEN};
use super::hash::{self, Domain};
use super::lanes::{Lanes, Route};
use super::subkey::Subkey;
use super::{MAX_MESSAGE_LEN, Mode, TAG_LEN};
use crate::Error;
use crate::secret::{accepted, equal, wipe};

/// Copies the first `len` bytes of a short tag: 16 or more, or none in the robust mode.
#[inline(always)]
fn copy_short(from: &[u8], to: &mut [u8], len: usize) {
    // Two copies that may overlap cover any length, without a call to `memcpy`.
    if let Some(tail) = len.checked_sub(MIN_TAG_LEN) {
        to[..MIN_TAG_LEN].copy_from_slice(&from[..MIN_TAG_LEN]);
        to[tail..len].copy_from_slice(&from[tail..len]);
    }
}

/// Fills `tag` from the start of `computed`.
#[inline(always)]
pub(super) fn write_tag(computed: &[u8; TAG_LEN], tag: &mut [u8]) {
    match tag.len() {
        TAG_LEN => tag.copy_from_slice(computed),
        len => copy_short(computed, tag, len),
    }
}

/// `tag`, filled up with zeros.
#[inline(always)]
pub(super) fn read_tag(tag: &[u8]) -> [u8; TAG_LEN] {
    if let Ok(whole) = tag.try_into() {
        return whole;
    }
    let mut filled = [0; TAG_LEN];
    copy_short(tag, &mut filled, tag.len());
    filled
}

/// Whether `computed` starts with the short tag `received`. It stays out of line, so that `judge`
/// is small enough to be inlined.
#[inline(never)]
fn starts_with(computed: &[u8; TAG_LEN], received: &[u8]) -> Choice {
    // Both sides get the same ending, so only the bytes that were received can differ.
    let mut completed = *computed;
    completed[..received.len()].copy_from_slice(received);
    let verdict = equal(&completed, computed);
    wipe(&mut completed);
    verdict
}

impl Subkey {
    /// Whether a message of `len` bytes can be sealed with this nonce.
    #[inline]
    pub(super) fn check_seal(&self, nonce: &[u8], len: usize) -> Result<(), Error> {
        let hidden = self.config.hidden_nonce_len();
        if (1..MAX_HIDDEN).contains(&hidden) && nonce.len() != hidden {
            Err(Error::NonceLength)
        } else if len as u64 > MAX_MESSAGE_LEN {
            Err(Error::TooLong)
        } else {
            Ok(())
        }
    }

    /// The length of the message that a ciphertext of `len` bytes would hold.
    #[inline]
    pub(super) fn check_open(&self, nonce: &[u8], len: usize) -> Result<usize, Error> {
        if self.config.hidden_nonce_len() > 0 && !nonce.is_empty() {
            return Err(Error::NonceLength);
        }
        let len = len.checked_sub(self.config.overhead());
        len.filter(|&len| len as u64 <= MAX_MESSAGE_LEN)
            .ok_or(Error::Rejected)
    }

    /// Checks a buffer that is to be sealed, and fills in what is encrypted with the message.
    #[inline]
    pub(super) fn prepare_seal(&self, nonce: &[u8], buffer: &mut [u8]) -> Result<(), Error> {
        let len = buffer
            .len()
            .checked_sub(self.config.overhead())
            .ok_or(Error::BufferLength)?;
        self.check_seal(nonce, len)?;
        self.write_hidden_nonce(nonce, buffer);
        if self.config.mode() == Mode::Robust {
            buffer[self.config.hidden_nonce_len() + len..].fill(0);
        }
        Ok(())
    }

    /// Starts `buffer` with a nonce that has passed `check_seal`, if nonces are hidden.
    #[inline]
    pub(super) fn write_hidden_nonce(&self, nonce: &[u8], buffer: &mut [u8]) {
        match self.config.hidden_nonce_len() {
            0 => {}
            MAX_HIDDEN => {
                let mut state = hash::absorb_one(self.pi, &self.k1, nonce, Domain::Nonce);
                buffer[..MAX_HIDDEN].copy_from_slice(&state[..MAX_HIDDEN]);
                wipe(&mut state);
            }
            hidden => buffer[..hidden].copy_from_slice(nonce),
        }
    }

    /// The payload of a checked buffer, and its tag, which is empty in the robust mode.
    #[inline]
    pub(super) fn split<'a>(&self, buffer: &'a mut [u8]) -> (&'a mut [u8], &'a mut [u8]) {
        buffer.split_at_mut(self.payload_len(buffer.len()))
    }

    #[inline]
    pub(super) fn payload_len(&self, buffer_len: usize) -> usize {
        if self.config.mode() == Mode::Robust {
            buffer_len
        } else {
            buffer_len - self.config.stretch()
        }
    }

    /// Runs one payload through its mode, and gives the tag that it should have.
    #[inline(always)]
    pub(super) fn run<const OPEN: bool>(
        &self,
        nonce: &[u8],
        ad: &[u8],
        payload: &mut [u8],
        tag: [u8; TAG_LEN],
    ) -> [u8; TAG_LEN] {
        let route = Route::of(self.config, payload.len());
        let mut lanes = Lanes::<1>::new();
        lanes.push(nonce, ad, payload, tag);
        route.run::<OPEN, 1>(self, &mut lanes);
        lanes.tags[0]
    }

    /// Accepts a decrypted payload, or wipes it. Either way `computed` is wiped: after a rejection
    /// it is the tag that a forger wants.
    #[inline]
    pub(super) fn judge(
        &self,
        payload: &mut [u8],
        received: &[u8],
        computed: &mut [u8; TAG_LEN],
    ) -> Result<(), Error> {
        let verdict = match received.try_into() {
            Ok(whole) => equal(whole, computed),
            Err(_) if self.config.mode() != Mode::Robust => starts_with(computed, received),
            Err(_) => {
                let stretch = self.config.stretch();
                *computed = [0; TAG_LEN];
                computed[..stretch].copy_from_slice(&payload[payload.len() - stretch..]);
                equal(&[0; TAG_LEN], computed)
            }
        };
        wipe(computed);
        if accepted(verdict) {
            Ok(())
        } else {
            wipe(payload);
            Err(Error::Rejected)
        }
    }
}
