//! The Noise handshake for callers that do their own I/O.

use std::ffi::c_int;

use sealwright::channel::noise::Handshake;

use crate::call::{Call, export, hand_over, handle};
use crate::channel_sans_io::{sealwright_opener, sealwright_sealer};
use crate::duplex::to_poll_timeout;
use crate::memory;
use crate::noise::{sealwright_noise_initiator, sealwright_noise_responder};
use crate::status::{guard, sealwright_status};

/// The start of a Noise channel that does no I/O. Its peer may be a `sealwright_channel`.
///
/// It has no timer. Wait for the peer no longer than `sealwright_noise_handshake_time_left_ms`, or a
/// stranger can hold the connection for ever. Make it in the process that is to send.
///
/// As an exception to the rule for loans, the bytes that it lends stay valid until it is next fed
/// or is freed.
pub struct sealwright_noise_handshake {
    handshake: Handshake,
    /// The bytes on loan.
    wire: Vec<u8>,
}

/// Starts a handshake and its time limit, and lends the bytes to send first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_noise_initiator_start(
    initiator: Option<&sealwright_noise_initiator>,
    wire: *mut *const u8,
    wire_len: *mut usize,
    handshake: *mut *mut sealwright_noise_handshake,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let (loan, place) = (call.loan(wire, wire_len), call.result(handshake));
        let (loan, place, initiator) = (loan?, place?, handle(initiator)?);
        memory::require(0)?;
        let mut wire = Vec::new();
        let handshake = initiator.0.start(&mut wire)?;
        loan.lend(&wire);
        hand_over(place, sealwright_noise_handshake { handshake, wire });
        Ok(())
    })
}

/// Starts a handshake and its time limit. It has nothing to send until it is fed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_noise_responder_start(
    responder: Option<&sealwright_noise_responder>,
    handshake: *mut *mut sealwright_noise_handshake,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let place = call.result(handshake)?;
        let (handshake, wire) = (handle(responder)?.0.start(), Vec::new());
        export(place, sealwright_noise_handshake { handshake, wire })
    })
}

/// Takes bytes from the wire, cut anywhere, sets `*used` to how many, and lends the bytes to send,
/// which may be none. It takes all, and `*sealer` and `*opener` are null, until the peer has shown
/// its key. Then it gives both, and the rest of the input is for the opener. Send what that last
/// call lends too, ahead of the sealer's bytes and before freeing the handshake.
///
/// SEALWRIGHT_ERROR_ARGUMENT changes nothing. After any other error, end the connection and send
/// nothing more. The time limit gives SEALWRIGHT_ERROR_IO, also for an empty input.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_noise_handshake_feed(
    handshake: Option<&mut sealwright_noise_handshake>,
    input: *const u8,
    input_len: usize,
    used: *mut usize,
    wire: *mut *const u8,
    wire_len: *mut usize,
    sealer: *mut *mut sealwright_sealer,
    opener: *mut *mut sealwright_opener,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let (used, loan) = (call.result(used), call.loan(wire, wire_len));
        let (places, used, loan) = (call.results(sealer, opener)?, used?, loan?);
        let (mut rest, this) = (call.input(input, input_len)?, handle(handshake)?);
        memory::require(0)?;
        this.wire.clear();
        if let Some((sealer, opener)) = this.handshake.feed(&mut rest, &mut this.wire)? {
            hand_over(places.0, sealer.into());
            hand_over(places.1, opener.into());
        }
        loan.lend(&this.wire);
        *used = input_len - rest.len();
        Ok(())
    })
}

/// How much longer to wait for the peer, as a timeout for poll: -1 if there is no limit. Ask before
/// each wait. At 0, `sealwright_noise_handshake_feed` fails.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_noise_handshake_time_left_ms(
    handshake: Option<&sealwright_noise_handshake>,
) -> c_int {
    handshake.map_or(0, |this| {
        this.handshake.time_left().map_or(-1, to_poll_timeout)
    })
}

/// Call this if the stream ends or is reset during the handshake. It gives the error to report:
/// SEALWRIGHT_ERROR_REJECTED if a responder sent nothing, which is how it refuses, and otherwise
/// SEALWRIGHT_ERROR_TRUNCATED or an earlier one.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_noise_handshake_cut(
    handshake: Option<&mut sealwright_noise_handshake>,
) -> sealwright_status {
    guard(|| Err(handle(handshake)?.handshake.cut().into()))
}

/// Frees a handshake, finished or not.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_noise_handshake_free(
    handshake: Option<Box<sealwright_noise_handshake>>,
) {
    drop(handshake);
}
