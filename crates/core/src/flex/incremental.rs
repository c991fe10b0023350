//! OCH encryption of a message that arrives in pieces.

use core::fmt;

use super::civ::Civ;
use super::engine::{Engine, Single};
use super::framing::write_tag;
use super::lanes::{Lanes, Route, Steps};
use super::pass::Cursor;
use super::subkey::Subkey;
use super::{Flex, MAX_MESSAGE_LEN, Mode, TAG_LEN, och};
use crate::Error;
use crate::backend::{Block, Job, Token};
use crate::secret::wipe;

/// Encrypts one message piece by piece. The outputs, joined, are what [`Flex::seal`] would give.
///
/// Only [`Sealer::finish`] writes the tag. There is no such type for decryption, which would hand
/// out plaintext before it is checked: cut long streams into messages, as the file format does.
///
/// ```
/// use sealwright_core::flex::{Config, Flex};
///
/// # let (key, nonce) = ([7; 32], [9; 32]);
/// let flex = Flex::new(Config::OCH, &key, b"")?;
/// let mut sealed = [0; 150 + 32];
/// let mut sealer = flex.sealer(&nonce, b"")?;
/// let mut len = sealer.update(&[1; 100], &mut sealed)?;
/// len += sealer.update(&[1; 50], &mut sealed[len..])?;
/// sealer.finish(&mut sealed[len..])?;
///
/// assert_eq!(flex.open_in_place(&nonce, b"", &mut sealed)?, [1; 150]);
/// # Ok::<(), sealwright_core::Error>(())
/// ```
pub struct Sealer<'a> {
    key: &'a Subkey,
    progress: Progress,
    /// Payload that does not yet fill a block.
    held: [u8; 64],
    held_len: usize,
    message_len: u64,
}

struct Progress {
    context: [u8; 64],
    cursor: Cursor<[u8; 64]>,
}

impl Flex {
    /// Starts a message that will arrive in pieces.
    ///
    /// # Errors
    ///
    /// [`Error::Config`] unless the mode is OCH: the others must see the whole message first.
    /// [`Error::NonceLength`] for a hidden nonce of the wrong length.
    pub fn sealer(&self, nonce: &[u8], ad: &[u8]) -> Result<Sealer<'_>, Error> {
        let key = &self.0;
        if key.config.mode() != Mode::Och {
            return Err(Error::Config);
        }
        key.check_seal(nonce, 0)?;
        let mut lanes = Lanes::new();
        lanes.push(nonce, ad, &mut [], [0; TAG_LEN]);
        let mut sealer = Sealer {
            key,
            progress: key.pi.backend.run_narrow(Start(key, &lanes)),
            held: [0; 64],
            held_len: key.config.hidden_nonce_len(),
            message_len: 0,
        };
        key.write_hidden_nonce(nonce, &mut sealer.held);
        Ok(sealer)
    }
}

impl Sealer<'_> {
    /// The most that [`Sealer::finish`] writes.
    pub const MAX_FINISH_LEN: usize = 63 + TAG_LEN;

    /// Takes the next piece, writes the whole blocks that are ready to the start of `out`, and
    /// returns their length. That is at most 63 bytes more than the piece.
    ///
    /// # Errors
    ///
    /// [`Error::BufferLength`] if `out` is too short, and [`Error::TooLong`] past
    /// [`MAX_MESSAGE_LEN`]. Nothing is then taken or written.
    pub fn update(&mut self, piece: &[u8], out: &mut [u8]) -> Result<usize, Error> {
        if piece.len() as u64 > MAX_MESSAGE_LEN - self.message_len {
            return Err(Error::TooLong);
        }
        let ready = (self.held_len + piece.len()) / 64 * 64;
        let out = out.get_mut(..ready).ok_or(Error::BufferLength)?;
        self.message_len += piece.len() as u64;

        let mut rest = piece;
        if ready > 0 {
            let used;
            (used, rest) = piece.split_at(ready - self.held_len);
            out[..self.held_len].copy_from_slice(&self.held[..self.held_len]);
            out[self.held_len..].copy_from_slice(used);
            self.held_len = 0;
            self.key
                .pi
                .backend
                .run_narrow(Update(self.key, &mut self.progress, out));
        }
        self.held[self.held_len..][..rest.len()].copy_from_slice(rest);
        self.held_len += rest.len();
        Ok(ready)
    }

    /// Writes the last bytes and the tag to the start of `out`, and returns their length.
    ///
    /// # Errors
    ///
    /// [`Error::BufferLength`] if `out` is too short; [`Sealer::MAX_FINISH_LEN`] always suffices.
    pub fn finish(self, out: &mut [u8]) -> Result<usize, Error> {
        let out = out
            .get_mut(..self.held_len + self.key.config.stretch())
            .ok_or(Error::BufferLength)?;
        let (rest, tag) = out.split_at_mut(self.held_len);
        rest.copy_from_slice(&self.held[..self.held_len]);
        let finish = Finish(self.key, &self.progress, rest);
        write_tag(&self.key.pi.backend.run_narrow(finish), tag);
        Ok(out.len())
    }
}

impl Drop for Sealer<'_> {
    fn drop(&mut self) {
        let Progress { context, cursor } = &mut self.progress;
        for secret in [context, &mut cursor.mask, &mut cursor.value, &mut self.held] {
            wipe(secret);
        }
    }
}

impl fmt::Debug for Sealer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sealer")
            .field("message_len", &self.message_len)
            .finish_non_exhaustive()
    }
}

struct Start<'a>(&'a Subkey, &'a Lanes<'a, 1>);

impl Job for Start<'_> {
    type Output = Progress;

    #[inline(always)]
    fn run<T: Token>(self, token: T) -> Progress {
        let Self(key, lanes) = self;
        let e = Single(token, key.pi);
        let [context] = lanes.contexts(e, key);
        Progress {
            context: context.to_bytes(),
            cursor: Cursor::new(context.repeat_low(), e.zero()).save(),
        }
    }
}

struct Update<'a>(&'a Subkey, &'a mut Progress, &'a mut [u8]);

impl Job for Update<'_> {
    type Output = ();

    #[inline(always)]
    fn run<T: Token>(self, token: T) {
        let Self(key, progress, blocks) = self;
        let e = Single(token, key.pi);
        let (mut contexts, mut cursors) = (
            [e.load(&progress.context)],
            [Cursor::load(token, &progress.cursor)],
        );
        och::blocks::<_, 1, false>(e, key, &mut contexts, &mut cursors, &mut [blocks]);
        *progress = Progress {
            context: contexts[0].to_bytes(),
            cursor: cursors[0].save(),
        };
    }
}

struct Finish<'a>(&'a Subkey, &'a Progress, &'a mut [u8]);

impl Job for Finish<'_> {
    type Output = [u8; TAG_LEN];

    #[inline(always)]
    fn run<T: Token>(self, token: T) -> [u8; TAG_LEN] {
        let Self(key, Progress { context, cursor }, rest) = self;
        let e = Single(token, key.pi);
        let short = cursor.index == 0 && Route::of(key.config, rest.len()) == Route::Civ;
        let (mut contexts, mut lanes) = ([e.load(context)], Lanes::new());
        lanes.push(&[], &[], rest, [0; TAG_LEN]);
        if short {
            Civ::run::<_, 1, false>(e, key, &mut contexts, &mut lanes);
        } else {
            och::finish::<_, 1, false>(
                e,
                key,
                &contexts,
                &[Cursor::load(token, cursor)],
                &mut lanes,
            );
        }
        lanes.tags[0]
    }
}
