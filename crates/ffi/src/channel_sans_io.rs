//! A plain channel's start, and any open channel, for callers that do their own I/O.

use std::ffi::{CString, c_char};
use std::ptr;

use sealwright::channel::{Error, Event, HELLO_LEN, Handshake, Opener, Outbox, Sealer};

use crate::call::{Call, Loan, export, hand_over, handle};
use crate::channel::{require_for_context, sealwright_channel_options, to_options, to_role};
use crate::keyring::{id_string, sealwright_keyring};
use crate::status::{Failure, Result, guard, sealwright_status};

/// How many bytes each side of a plain channel sends first.
pub const SEALWRIGHT_HELLO_LEN: usize = 32;
const _: () = assert!(SEALWRIGHT_HELLO_LEN == HELLO_LEN);

/// The start of a plain channel that does no I/O. Its peer may be a `sealwright_channel`.
pub struct sealwright_handshake {
    started: Option<Handshake>,
    context_len: usize,
}

/// The sending direction of a channel that does no I/O. All that it gives must reach the peer, in
/// order. It refuses to work in a forked process.
pub struct sealwright_sealer {
    outbox: Outbox,
    /// How much of the outbox is on loan. The next call takes it as sent.
    lent: usize,
}

/// The receiving direction of such a channel. An error in the stream is permanent.
pub struct sealwright_opener {
    opener: Opener,
    key_id: CString,
}

impl From<Sealer> for sealwright_sealer {
    fn from(sealer: Sealer) -> Self {
        let outbox = Outbox::new(sealer);
        Self { outbox, lent: 0 }
    }
}

impl From<Opener> for sealwright_opener {
    fn from(opener: Opener) -> Self {
        let key_id = id_string(opener.key_id());
        Self { opener, key_id }
    }
}

impl sealwright_sealer {
    fn lend(
        &mut self,
        loan: Loan,
        step: impl FnOnce(&mut Outbox) -> std::result::Result<(), Error>,
    ) -> Result {
        self.outbox.advance(std::mem::take(&mut self.lent));
        step(&mut self.outbox)?;
        self.lent = self.outbox.waiting().len();
        loan.lend(self.outbox.waiting());
        Ok(())
    }
}

/// Starts a plain channel under the primary key of `keyring`, and writes to `hello` the
/// SEALWRIGHT_HELLO_LEN bytes to send first. `options` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_handshake_new(
    keyring: Option<&sealwright_keyring>,
    role: u32,
    options: *const sealwright_channel_options,
    hello: *mut u8,
    handshake: *mut *mut sealwright_handshake,
) -> sealwright_status {
    let none = ptr::null();
    // SAFETY: the rules are the same, and allow null with a length of 0.
    unsafe {
        sealwright_handshake_new_with_context(keyring, role, options, none, 0, hello, handshake)
    }
}

/// As `sealwright_handshake_new`, with the context of `sealwright_channel_new_with_context`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_handshake_new_with_context(
    keyring: Option<&sealwright_keyring>,
    role: u32,
    options: *const sealwright_channel_options,
    context: *const u8,
    context_len: usize,
    hello: *mut u8,
    handshake: *mut *mut sealwright_handshake,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let (handshake, hello) = (call.result(handshake)?, call.output(hello, HELLO_LEN)?);
        let options = to_options(call.settings(options)?)?;
        let context = call.input(context, context_len)?;
        let (key, role) = (handle(keyring)?.keys.primary(), to_role(role)?);
        require_for_context(context_len)?;
        let started = Handshake::new(key, role, options)?.with_context(context);
        hello.copy_from_slice(started.hello());
        let started = Some(started);
        export(
            handshake,
            sealwright_handshake {
                started,
                context_len,
            },
        )
    })
}

/// Takes the first SEALWRIGHT_HELLO_LEN bytes that the peer sent, and gives both directions. This
/// works once, and does not show that the peer has the key: its first message does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_handshake_finish(
    handshake: Option<&mut sealwright_handshake>,
    peer_hello: *const u8,
    sealer: *mut *mut sealwright_sealer,
    opener: *mut *mut sealwright_opener,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let places = call.results(sealer, opener)?;
        let mut hello = [0; HELLO_LEN];
        hello.copy_from_slice(call.input(peer_hello, HELLO_LEN)?);
        let this = handle(handshake)?;
        require_for_context(this.context_len)?;
        let handshake = this.started.take().ok_or_else(Failure::finished)?;
        let (sealer, opener) = handshake.finish(&hello)?;
        hand_over(places.0, sealer.into());
        hand_over(places.1, opener.into());
        Ok(())
    })
}

/// Frees a handshake, finished or not.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_handshake_free(handshake: Option<Box<sealwright_handshake>>) {
    drop(handshake);
}

/// Seals a message, which may be empty, and lends the bytes to send.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_sealer_seal(
    sealer: Option<&mut sealwright_sealer>,
    message: *const u8,
    message_len: usize,
    wire: *mut *const u8,
    wire_len: *mut usize,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let (loan, message) = (
            call.loan(wire, wire_len)?,
            call.input(message, message_len)?,
        );
        handle(sealer)?.lend(loan, |outbox| outbox.seal(message))
    })
}

/// Lends the bytes of filler, which the peer ignores. It shows the peer that this side is alive, and
/// lets a silent side change its key on time. There is no filler on a plain channel or after the
/// close: SEALWRIGHT_ERROR_STATE.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_sealer_filler(
    sealer: Option<&mut sealwright_sealer>,
    wire: *mut *const u8,
    wire_len: *mut usize,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let loan = call.loan(wire, wire_len)?;
        handle(sealer)?.lend(loan, Outbox::filler)
    })
}

/// As `sealwright_channel_max_message_len`.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_sealer_max_message_len(sealer: Option<&sealwright_sealer>) -> usize {
    sealer.map_or(0, |this| this.outbox.sealer().max_message_len())
}

/// Lends the bytes that tell the peer that it has every message. A second call gives none.
/// Keep a TCP socket open until the opener is closed too: see `sealwright_channel_close_and_wait`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_sealer_close(
    sealer: Option<&mut sealwright_sealer>,
    wire: *mut *const u8,
    wire_len: *mut usize,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let loan = call.loan(wire, wire_len)?;
        handle(sealer)?.lend(loan, Outbox::close)
    })
}

/// Frees a sealer.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_sealer_free(sealer: Option<Box<sealwright_sealer>>) {
    drop(sealer);
}

/// Takes bytes from the wire, cut anywhere, and sets `*used` to how many. It stops after a message,
/// which it lends, and after the close: call it again with the rest. Otherwise `*message` is null.
/// Any byte that it is fed after the close is rejected.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_opener_feed(
    opener: Option<&mut sealwright_opener>,
    input: *const u8,
    input_len: usize,
    used: *mut usize,
    message: *mut *const u8,
    message_len: *mut usize,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        call.feed(
            (input, input_len),
            used,
            (message, message_len),
            |rest| match handle(opener)?.opener.feed(rest)? {
                Some(Event::Message(message)) => Ok(Some(message)),
                _ => Ok(None),
            },
        )
    })
}

/// As `sealwright_channel_key_id`. The string lasts until the opener is freed.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_opener_key_id(opener: Option<&sealwright_opener>) -> *const c_char {
    opener.map_or(ptr::null(), |this| this.key_id.as_ptr())
}

/// Whether the peer's close has arrived.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_opener_is_closed(opener: Option<&sealwright_opener>) -> bool {
    opener.is_some_and(|this| this.opener.is_closed())
}

/// Call this at the end of the stream. It gives SEALWRIGHT_ERROR_TRUNCATED unless the peer closed.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_opener_finish(
    opener: Option<&mut sealwright_opener>,
) -> sealwright_status {
    guard(|| Ok(handle(opener)?.opener.finish()?))
}

/// Frees an opener.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_opener_free(opener: Option<Box<sealwright_opener>>) {
    drop(opener);
}
