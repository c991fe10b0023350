//! A plain channel's settings and start, and any open channel over blocking callbacks.

use std::ffi::{CString, c_char, c_void};
use std::ptr;

use sealwright::channel::{Channel, Cipher, Options, Role};
use zeroize::Zeroizing;

use crate::call::{Call, export, handle};
use crate::callback::{sealwright_read_fn, sealwright_write_fn};
use crate::duplex::Duplex;
use crate::keyring::{id_string, sealwright_keyring};
use crate::memory;
use crate::status::{Failure, Result, guard, sealwright_status};

/// The cipher im-aes128-gcm. A raw key for it has 16 bytes.
pub const SEALWRIGHT_CIPHER_AES128_GCM: u32 = 0;
/// The cipher im-chacha-poly. A raw key for it has 32 bytes.
pub const SEALWRIGHT_CIPHER_CHACHA_POLY: u32 = 1;
/// The cipher im-aes256-gcm, which libInterMAC lacks. A raw key for it has 32 bytes.
pub const SEALWRIGHT_CIPHER_AES256_GCM: u32 = 2;

/// The role of one side of a plain channel, usually the one that connects.
pub const SEALWRIGHT_INITIATOR: u32 = 1;
/// The role of the other side.
pub const SEALWRIGHT_RESPONDER: u32 = 2;

/// A plain channel's settings. A field that is 0 has its default, and so do all for a null pointer.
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
        SEALWRIGHT_CIPHER_AES256_GCM => Ok(Cipher::Aes256Gcm),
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

/// Fails unless there is memory for the copies that a handshake makes of a context.
pub(crate) fn require_for_context(len: usize) -> Result {
    memory::require(len.saturating_mul(3))
}

/// Whole messages in both directions over a blocking stream, between two sides that share a key.
/// A stream that is cut, replayed, or sent back into its own connection is refused.
///
/// `sealwright_channel_connect` and `_accept` start a Noise channel, which has forward secrecy, and
/// `sealwright_channel_new` a plain one. For an event loop, or a thread for each direction, start
/// from a `sealwright_noise_handshake` or a `sealwright_handshake`.
pub struct sealwright_channel {
    channel: Channel<Duplex>,
    /// The message on loan.
    message: Zeroizing<Option<Vec<u8>>>,
    key_id: CString,
}

impl From<Channel<Duplex>> for sealwright_channel {
    fn from(channel: Channel<Duplex>) -> Self {
        Self {
            key_id: id_string(channel.key_id()),
            channel,
            message: Zeroizing::new(None),
        }
    }
}

/// Starts a plain channel under the primary key of `keyring`. Both sides write 32 bytes first. A
/// peer with another key or other options is noticed by the first `sealwright_channel_recv`.
/// `user` goes to both callbacks. It and `options` may be null.
///
/// The peer can be anyone with the key and the other role, even this host, so give each service its
/// own key or context.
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
    let none = ptr::null();
    // SAFETY: the rules are the same, and allow null with a length of 0.
    unsafe {
        sealwright_channel_new_with_context(
            keyring, role, options, none, 0, read, write, user, channel,
        )
    }
}

/// As `sealwright_channel_new`, bound to `context`, such as a service's name. It is not sent, and a
/// peer with another is refused like one with another key. An empty one is the same as none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_channel_new_with_context(
    keyring: Option<&sealwright_keyring>,
    role: u32,
    options: *const sealwright_channel_options,
    context: *const u8,
    context_len: usize,
    read: sealwright_read_fn,
    write: sealwright_write_fn,
    user: *mut c_void,
    channel: *mut *mut sealwright_channel,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let (place, context) = (call.result(channel)?, call.input(context, context_len)?);
        let stream = Duplex::new(read, write, user)?;
        let options = to_options(call.settings(options)?)?;
        let (key, role) = (handle(keyring)?.keys.primary(), to_role(role)?);
        require_for_context(context.len())?;
        let channel = Channel::with_context(stream, key, role, options, context)?;
        export(place, channel.into())
    })
}

/// The id of the key that the channel is under, as `sealwright_keyring_ids` gives it. On a Noise
/// channel the peer has shown that it has this key; on a plain one, its first message does.
/// The string lasts until the channel is freed, and may be sent on it.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_channel_key_id(channel: Option<&sealwright_channel>) -> *const c_char {
    channel.map_or(ptr::null(), |this| this.key_id.as_ptr())
}

/// The longest message that can be sent. On a Noise channel that is the peer's cap, which may be 0,
/// or 1 GiB if that is less. A longer one gives SEALWRIGHT_ERROR_TOO_LONG, and the channel goes on.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_channel_max_message_len(
    channel: Option<&sealwright_channel>,
) -> usize {
    channel.map_or(0, |this| this.channel.max_message_len())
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

/// Sends filler, which the peer ignores, or else what is still queued. It shows the peer that this
/// side is alive, and lets a silent side change its key on time. After SEALWRIGHT_ERROR_IO, call it
/// again or flush. There is no filler on a plain channel or after the close: SEALWRIGHT_ERROR_STATE.
///
/// Nothing calls it for you. `sealwright_channel_recv` reads on through the peer's filler, so to
/// get a turn, have the read callback fail when one is due, however recently it read something.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_channel_keep_alive(
    channel: Option<&mut sealwright_channel>,
) -> sealwright_status {
    guard(|| Ok(handle(channel)?.channel.keep_alive()?))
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
