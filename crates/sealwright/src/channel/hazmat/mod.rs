//! Bare InterMAC, wire-compatible with libInterMAC. Prefer the [channel](super).
//!
//! **A key must serve one direction of one connection.** Nonces are counters that start at 0,
//! so two senders with one key repeat them, which gives away plaintext and lets others forge.
//! Nothing here marks the end of a stream or changes keys: the protocol above must do both.
//!
//! ```
//! use sealwright::channel::Cipher;
//! use sealwright::channel::hazmat::{Receiver, Sender};
//!
//! # let key = [7; 16];
//! let mut sender = Sender::new(Cipher::Aes128Gcm, &key, 128)?;
//! let mut receiver = Receiver::new(Cipher::Aes128Gcm, &key, 128, 4096)?;
//!
//! let mut wire = vec![0; sender.sealed_len(5)?];
//! sender.seal(b"hello", &mut wire)?;
//!
//! let (mut first, mut second) = wire.split_at(100);
//! assert_eq!(receiver.feed(&mut first)?, None);
//! assert_eq!(receiver.feed(&mut second)?, Some(&b"hello"[..]));
//! receiver.finish()?;
//! # Ok::<(), sealwright::channel::Error>(())
//! ```

mod chacha;
mod cipher;
mod counters;
mod gcm;
mod padding;
mod receiver;
mod sender;

pub use cipher::ChunkCipher;
pub use counters::Counters;
pub use receiver::Receiver;
pub use sender::Sender;

pub(super) use cipher::keyed;

use super::Error;

/// The length of a chunk's nonce.
pub const NONCE_LEN: usize = 12;
/// The length of a chunk's tag.
pub const TAG_LEN: usize = 16;
/// What each chunk adds to its N data bytes: the delimiter and the tag.
pub const CHUNK_OVERHEAD: usize = 1 + TAG_LEN;

/// Checks that N is in the format's range, and that a whole chunk's length fits a `usize`.
pub(super) fn check_chunk_len(chunk_len: usize) -> Result<(), Error> {
    let fits = u32::try_from(chunk_len).is_ok() && chunk_len.checked_add(CHUNK_OVERHEAD).is_some();
    if chunk_len >= 3 && fits {
        Ok(())
    } else {
        Err(Error::ChunkLength)
    }
}

/// Appends `len` zeros, with an error in place of an abort if there is no memory.
pub(super) fn grow(buffer: &mut Vec<u8>, len: usize) -> Result<(), Error> {
    buffer.try_reserve(len).map_err(|_| Error::OutOfMemory)?;
    buffer.resize(buffer.len() + len, 0);
    Ok(())
}

/// Moves what fits from the front of `source` into `space`, and returns the space left.
#[inline]
fn take_into<'a>(source: &mut &[u8], space: &'a mut [u8]) -> &'a mut [u8] {
    let (taken, rest) = source.split_at(source.len().min(space.len()));
    let (used, spare) = space.split_at_mut(taken.len());
    used.copy_from_slice(taken);
    *source = rest;
    spare
}
