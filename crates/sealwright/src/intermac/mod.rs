//! The InterMAC scheme, which [`channel`](crate::channel) builds on and makes public.

mod chacha;
mod cipher;
mod counters;
mod error;
mod gcm;
mod padding;
mod receiver;
mod sender;

pub use cipher::{ChunkCipher, Cipher};
pub use counters::Counters;
pub use error::Error;
pub use receiver::Receiver;
pub use sender::Sender;

pub(crate) use cipher::keyed;

/// The length of a chunk's nonce.
pub const NONCE_LEN: usize = 12;
/// The length of a chunk's tag.
pub const TAG_LEN: usize = 16;
/// What each chunk adds to its N data bytes: the delimiter and the tag.
pub const CHUNK_OVERHEAD: usize = 1 + TAG_LEN;

/// Checks that N is in the format's range, and that a whole chunk's length fits a `usize`.
pub(crate) fn check_chunk_len(chunk_len: usize) -> Result<(), Error> {
    let fits = u32::try_from(chunk_len).is_ok() && chunk_len.checked_add(CHUNK_OVERHEAD).is_some();
    if chunk_len >= 3 && fits {
        Ok(())
    } else {
        Err(Error::ChunkLength)
    }
}

/// Appends `len` zeros, with an error in place of an abort if there is no memory.
pub(crate) fn grow(buffer: &mut Vec<u8>, len: usize) -> Result<(), Error> {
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
