//! The channel for callers that do their own I/O.

use sealwright::channel::{Error, Event, HELLO_LEN, Handshake, Opener, Outbox};

use crate::call::{Call, Loan, export, hand_over, handle};
use crate::channel::{sealwright_channel_options, to_options, to_role};
use crate::keyring::sealwright_keyring;
use crate::memory;
use crate::status::{Failure, Result, guard, sealwright_status};

/// How many bytes each side of a channel sends first.
pub const SEALWRIGHT_HELLO_LEN: usize = 32;
const _: () = assert!(SEALWRIGHT_HELLO_LEN == HELLO_LEN);

/// The start of a channel that does no I/O. Its peer may be a `sealwright_channel`.
pub struct sealwright_handshake(Option<Handshake>);

/// The sending direction of such a channel. All that it gives must reach the peer, in order.
/// It refuses to work in a forked process.
pub struct sealwright_sealer {
    outbox: Outbox,
    /// How much of the outbox is on loan. The next call takes it as sent.
    lent: usize,
}

/// The receiving direction of such a channel. An error in the stream is permanent.
pub struct sealwright_opener(Opener);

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

/// Starts a channel under the primary key of `keyring`, and writes to `hello` the
/// SEALWRIGHT_HELLO_LEN bytes to send first. `options` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_handshake_new(
    keyring: Option<&sealwright_keyring>,
    role: u32,
    options: *const sealwright_channel_options,
    hello: *mut u8,
    handshake: *mut *mut sealwright_handshake,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let (handshake, hello) = (call.result(handshake)?, call.output(hello, HELLO_LEN)?);
        let options = to_options(call.settings(options)?)?;
        let key = handle(keyring)?.keys.primary();
        let started = Handshake::new(key, to_role(role)?, options)?;
        hello.copy_from_slice(started.hello());
        export(handshake, sealwright_handshake(Some(started)))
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
        let handshake = &mut handle(handshake)?.0;
        memory::require(0)?;
        let handshake = handshake.take().ok_or_else(Failure::finished)?;
        let (sealer, opener) = handshake.finish(&hello)?;
        let outbox = Outbox::new(sealer);
        hand_over(places.0, sealwright_sealer { outbox, lent: 0 });
        hand_over(places.1, sealwright_opener(opener));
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
            |rest| match handle(opener)?.0.feed(rest)? {
                Some(Event::Message(message)) => Ok(Some(message)),
                _ => Ok(None),
            },
        )
    })
}

/// Whether the peer's close has arrived.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_opener_is_closed(opener: Option<&sealwright_opener>) -> bool {
    opener.is_some_and(|opener| opener.0.is_closed())
}

/// Call this at the end of the stream. It gives SEALWRIGHT_ERROR_TRUNCATED unless the peer closed.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_opener_finish(
    opener: Option<&mut sealwright_opener>,
) -> sealwright_status {
    guard(|| Ok(handle(opener)?.0.finish()?))
}

/// Frees an opener.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_opener_free(opener: Option<Box<sealwright_opener>>) {
    drop(opener);
}
