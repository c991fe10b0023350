//! Bare InterMAC.

use sealwright::channel::Error;
use sealwright::channel::hazmat::{CHUNK_OVERHEAD, Counters, Receiver, Sender};

use crate::call::{Call, export, handle};
use crate::channel::to_cipher;
use crate::status::{Failure, guard, sealwright_status};

/// What each chunk adds to its data bytes on the wire.
pub const SEALWRIGHT_CHUNK_OVERHEAD: usize = 17;
const _: () = assert!(SEALWRIGHT_CHUNK_OVERHEAD == CHUNK_OVERHEAD);

/// The sending end of bare InterMAC, wire-compatible with libInterMAC under the two ciphers that it
/// has. Prefer a channel.
///
/// A KEY MUST SERVE ONE DIRECTION OF ONE CONNECTION. Nonces count from 0, so a second sender with
/// the key, or a forked copy that also sends, gives away plaintext and lets others forge.
/// Nothing here marks the end of a stream or changes keys.
pub struct sealwright_hazmat_sender(Sender);

/// The receiving end of bare InterMAC. An error in the stream is permanent.
pub struct sealwright_hazmat_receiver(Receiver);

/// All that changes in a sender or a receiver from one message to the next.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct sealwright_hazmat_counters {
    /// The index of the next message.
    pub messages: u64,
    /// How many chunks the key has protected.
    pub chunks: u64,
}

impl From<Counters> for sealwright_hazmat_counters {
    fn from(counters: Counters) -> Self {
        Self {
            messages: counters.messages(),
            chunks: counters.chunks(),
        }
    }
}

impl From<sealwright_hazmat_counters> for Counters {
    fn from(counters: sealwright_hazmat_counters) -> Self {
        Self::new(counters.messages, counters.chunks)
    }
}

/// The library's message for a rejection also blames the roles, which only a channel has.
fn bare(error: Error) -> Failure {
    match error {
        Error::Rejected => Failure::new(
            sealwright_status::SEALWRIGHT_ERROR_REJECTED,
            "the stream is not authentic: it is damaged, or the sender has another key, cipher or chunk length",
        ),
        other => other.into(),
    }
}

/// Makes a sender with a SEALWRIGHT_CIPHER_ value and `chunk_len` data bytes, at least 3, in a chunk.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_hazmat_sender_new(
    cipher: u32,
    key: *const u8,
    key_len: usize,
    chunk_len: usize,
    sender: *mut *mut sealwright_hazmat_sender,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let (sender, key) = (call.result(sender)?, call.input(key, key_len)?);
        let made = Sender::new(to_cipher(cipher)?, key, chunk_len)?;
        export(sender, sealwright_hazmat_sender(made))
    })
}

/// Seals a message, which may not be empty. It takes `chunk_len` + SEALWRIGHT_CHUNK_OVERHEAD bytes
/// for every `chunk_len` bytes or part of them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_hazmat_sender_seal(
    sender: Option<&mut sealwright_hazmat_sender>,
    message: *const u8,
    message_len: usize,
    out: *mut u8,
    out_capacity: usize,
    out_len: *mut usize,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let mut out = call.out(out, out_capacity, out_len)?;
        let (sender, message) = (&mut handle(sender)?.0, call.input(message, message_len)?);
        out.require(sender.sealed_len(message.len())?)?;
        *out.len = sender.seal(message, out.buffer)?;
        Ok(())
    })
}

/// Whether half of the key's life is spent. The other half leaves time to agree on a new key.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_hazmat_sender_needs_rekey(
    sender: Option<&sealwright_hazmat_sender>,
) -> bool {
    sender.is_some_and(|sender| sender.0.needs_rekey())
}

/// Lowers the number of chunks that the key may seal in all. The counters do not carry this limit.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_hazmat_sender_lower_chunk_limit(
    sender: Option<&mut sealwright_hazmat_sender>,
    chunks: u64,
) -> sealwright_status {
    guard(|| {
        handle(sender)?.0.lower_chunk_limit(chunks);
        Ok(())
    })
}

/// Gives the counters, so that another process can take over. This sender must never send again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_hazmat_sender_counters(
    sender: Option<&sealwright_hazmat_sender>,
    counters: *mut sealwright_hazmat_counters,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let counters = call.result(counters)?;
        *counters = handle(sender)?.0.counters()?.into();
        Ok(())
    })
}

/// Carries on from where another sender with the key stopped for good. Counters cannot go back.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_hazmat_sender_restore(
    sender: Option<&mut sealwright_hazmat_sender>,
    counters: sealwright_hazmat_counters,
) -> sealwright_status {
    guard(|| Ok(handle(sender)?.0.restore(counters.into())?))
}

/// Frees a sender.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_hazmat_sender_free(sender: Option<Box<sealwright_hazmat_sender>>) {
    drop(sender);
}

/// Makes a receiver of messages of up to `max_message_len` bytes, and allocates that much now.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_hazmat_receiver_new(
    cipher: u32,
    key: *const u8,
    key_len: usize,
    chunk_len: usize,
    max_message_len: usize,
    receiver: *mut *mut sealwright_hazmat_receiver,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let (receiver, key) = (call.result(receiver)?, call.input(key, key_len)?);
        let made = Receiver::new(to_cipher(cipher)?, key, chunk_len, max_message_len)?;
        export(receiver, sealwright_hazmat_receiver(made))
    })
}

/// Takes bytes from the wire, cut anywhere, and sets `*used` to how many. It stops right after a
/// message, which it lends, so keys can change there. Otherwise it takes all, and `*message` is null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_hazmat_receiver_feed(
    receiver: Option<&mut sealwright_hazmat_receiver>,
    input: *const u8,
    input_len: usize,
    used: *mut usize,
    message: *mut *const u8,
    message_len: *mut usize,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        call.feed((input, input_len), used, (message, message_len), |rest| {
            handle(receiver)?.0.feed(rest).map_err(bare)
        })
    })
}

/// Call this at the end of the stream. It gives SEALWRIGHT_ERROR_TRUNCATED inside a message.
/// A cut between messages cannot be seen.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_hazmat_receiver_finish(
    receiver: Option<&mut sealwright_hazmat_receiver>,
) -> sealwright_status {
    guard(|| handle(receiver)?.0.finish().map_err(bare))
}

/// Whether half of the key's life is spent, so that the peer should be asked for a new one.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_hazmat_receiver_needs_rekey(
    receiver: Option<&sealwright_hazmat_receiver>,
) -> bool {
    receiver.is_some_and(|receiver| receiver.0.needs_rekey())
}

/// Lowers the number of chunks that the key may open in all. The counters do not carry this limit.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_hazmat_receiver_lower_chunk_limit(
    receiver: Option<&mut sealwright_hazmat_receiver>,
    chunks: u64,
) -> sealwright_status {
    guard(|| {
        handle(receiver)?.0.lower_chunk_limit(chunks);
        Ok(())
    })
}

/// Gives the counters, so that another process can take over. It is refused inside a message.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_hazmat_receiver_counters(
    receiver: Option<&sealwright_hazmat_receiver>,
    counters: *mut sealwright_hazmat_counters,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let counters = call.result(counters)?;
        *counters = handle(receiver)?.0.counters()?.into();
        Ok(())
    })
}

/// Carries on from where another receiver with the key stopped. Counters cannot go back.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_hazmat_receiver_restore(
    receiver: Option<&mut sealwright_hazmat_receiver>,
    counters: sealwright_hazmat_counters,
) -> sealwright_status {
    guard(|| Ok(handle(receiver)?.0.restore(counters.into())?))
}

/// Frees a receiver.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_hazmat_receiver_free(
    receiver: Option<Box<sealwright_hazmat_receiver>>,
) {
    drop(receiver);
}
