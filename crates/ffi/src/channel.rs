//! A channel's settings, and the channel over blocking callbacks.

use std::ffi::c_void;

use sealwright::channel::{Channel, Cipher, Options, Role};
use zeroize::Zeroizing;

use crate::call::{Call, export, handle};
use crate::callback::{Duplex, Sink, Source, sealwright_read_fn, sealwright_write_fn};
use crate::keyring::sealwright_keyring;
use crate::status::{Failure, Result, guard, sealwright_status};

/// The cipher im-aes128-gcm. A raw key for it has 16 bytes.
pub const SEALWRIGHT_CIPHER_AES128_GCM: u32 = 0;
/// The cipher im-chacha-poly. A raw key for it has 32 bytes.
pub const SEALWRIGHT_CIPHER_CHACHA_POLY: u32 = 1;

/// The role of one side of a channel, usually the one that connects.
pub const SEALWRIGHT_INITIATOR: u32 = 1;
/// The role of the other side.
pub const SEALWRIGHT_RESPONDER: u32 = 2;

/// A channel's settings. A field that is 0 has its default, and so do all for a null pointer.
/// Nothing is negotiated: both sides need the same cipher and chunk length.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct sealwright_channel_options {
    /// A SEALWRIGHT_CIPHER_ value. The default is AES-128-GCM, whose key has 128 bits.
    pub cipher: u32,
    /// The data bytes in each chunk: at least 3. The default is 1,024.
    pub chunk_len: usize,
    /// The longest message, which the receiver allocates: at most 1 GiB. The default is 1 MiB.
    pub max_message_len: usize,
    /// Changes the sending key after this many bytes. By default it changes at the cipher's limit.
    pub rekey_interval: u64,
}

pub(crate) fn to_cipher(cipher: u32) -> Result<Cipher> {
    match cipher {
        SEALWRIGHT_CIPHER_AES128_GCM => Ok(Cipher::Aes128Gcm),
        SEALWRIGHT_CIPHER_CHACHA_POLY => Ok(Cipher::ChaChaPoly),
        _ => Err(Failure::argument("there is no such cipher")),
    }
}

pub(crate) fn to_role(role: u32) -> Result<Role> {
    match role {
        SEALWRIGHT_INITIATOR => Ok(Role::Initiator),
        SEALWRIGHT_RESPONDER => Ok(Role::Responder),
        _ => Err(Failure::argument("there is no such role")),
    }
}

pub(crate) fn to_options(given: Option<sealwright_channel_options>) -> Result<Options> {
    let Some(given) = given else {
        return Ok(Options::default());
    };
    let mut options = Options::default().with_cipher(to_cipher(given.cipher)?);
    if given.chunk_len != 0 {
        options = options.with_chunk_len(given.chunk_len)?;
    }
    if given.max_message_len != 0 {
        options = options.with_max_message_len(given.max_message_len)?;
    }
    if given.rekey_interval != 0 {
        options = options.with_rekey_interval(given.rekey_interval);
    }
    Ok(options)
}

/// Whole messages in both directions over a blocking stream, between two sides that share a key.
/// A stream that is cut, replayed, or sent back into its own connection is refused. The peer can be
/// anyone with the key and the other role, even this host, so give each service its own key.
/// For an event loop, or a thread for each direction, start from `sealwright_handshake_new`.
pub struct sealwright_channel {
    channel: Channel<Duplex>,
    /// The message on loan.
    message: Zeroizing<Option<Vec<u8>>>,
}

/// Exchanges hellos, under the primary key of `keyring`. Both sides write 32 bytes first. A peer
/// with another key or other options is noticed by the first `sealwright_channel_recv`.
/// `user` goes to both callbacks. It and `options` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_channel_new(
    keyring: Option<&sealwright_keyring>,
    role: u32,
    options: *const sealwright_channel_options,
    read: sealwright_read_fn,
    write: sealwright_write_fn,
    user: *mut c_void,
    channel: *mut *mut sealwright_channel,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let place = call.result(channel)?;
        let stream = Duplex(Source::new(read, user)?, Sink::new(write, user)?);
        let options = to_options(call.settings(options)?)?;
        let key = handle(keyring)?.keys.primary();
        let channel = Channel::new(stream, key, to_role(role)?, options)?;
        let message = Zeroizing::new(None);
        export(place, sealwright_channel { channel, message })
    })
}

/// Sends a message, which may be empty. After SEALWRIGHT_ERROR_IO it is still queued: do not send
/// it again, and call `sealwright_channel_flush` until that succeeds. After any other error it is
/// not queued. SEALWRIGHT_ERROR_MEMORY also refuses it once 16 MiB wait behind a failed send.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_channel_send(
    channel: Option<&mut sealwright_channel>,
    message: *const u8,
    message_len: usize,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        Ok(handle(channel)?
            .channel
            .send(call.input(message, message_len)?)?)
    })
}

/// Waits for the next message and lends it. Success with `*message` null means that the peer
/// closed and nothing is missing; any later bytes are ignored. SEALWRIGHT_ERROR_IO, as from a
/// timeout, loses nothing, and neither does SEALWRIGHT_ERROR_MEMORY.
///
/// As an exception to the rule for loans, the message stays valid until the next call of this
/// function, and may be passed to `sealwright_channel_send`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_channel_recv(
    channel: Option<&mut sealwright_channel>,
    message: *mut *const u8,
    message_len: *mut usize,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let loan = call.loan(message, message_len)?;
        let this = handle(channel)?;
        this.message = Zeroizing::new(this.channel.recv()?);
        if let Some(message) = &*this.message {
            loan.lend(message);
        }
        Ok(())
    })
}

/// Writes what a failed send or close left in the queue.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_channel_flush(
    channel: Option<&mut sealwright_channel>,
) -> sealwright_status {
    guard(|| Ok(handle(channel)?.channel.flush()?))
}

/// Tells the peer that no more messages follow. Receiving goes on, and the stream stays open.
/// It does not wait, so DO NOT CLOSE THE SOCKET YET: see `sealwright_channel_close_and_wait`.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_channel_close(
    channel: Option<&mut sealwright_channel>,
) -> sealwright_status {
    guard(|| Ok(handle(channel)?.channel.close()?))
}

/// Closes, and waits for the peer's close. Messages that are still to be received are discarded.
///
/// Call this, or receive up to the peer's close, before closing a TCP socket. Otherwise bytes left
/// unread reset the connection, which destroys what was sent and has not yet arrived. After a
/// timeout it can be called again. If it never succeeds, messages may have been lost.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_channel_close_and_wait(
    channel: Option<&mut sealwright_channel>,
) -> sealwright_status {
    guard(|| Ok(handle(channel)?.channel.close_and_wait()?))
}

/// Frees a channel. This never closes it, so the peer of a program that fails sees a cut stream.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_channel_free(channel: Option<Box<sealwright_channel>>) {
    drop(channel);
}
