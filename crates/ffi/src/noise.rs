//! The two roles of a Noise channel, and its handshake over blocking callbacks.

use std::ffi::{c_char, c_void};

use sealwright::channel::Channel;
use sealwright::channel::noise::{Initiator, Responder};

use crate::call::{Call, export, handle};
use crate::callback::{sealwright_read_fn, sealwright_write_fn};
use crate::channel::sealwright_channel;
use crate::duplex::{Duplex, sealwright_wait_fn};
use crate::keyring::sealwright_keyring;
use crate::memory;
use crate::noise_options::{sealwright_noise_options, to_options};
use crate::status::sealwright_status;

/// The side of a Noise channel that connects. One serves any number of channels, from any thread,
/// and also after a fork.
pub struct sealwright_noise_initiator(pub(crate) Initiator);

/// The side of a Noise channel that accepts. One serves any number of channels, from any thread,
/// and also after a fork.
pub struct sealwright_noise_responder(pub(crate) Responder);

/// Makes an initiator with the primary key of `keyring`, for the listener named `service`, such as
/// "redis@db1". The name is UTF-8 and not empty. `options` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_noise_initiator_new(
    keyring: Option<&sealwright_keyring>,
    service: *const c_char,
    options: *const sealwright_noise_options,
    initiator: *mut *mut sealwright_noise_initiator,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let (place, service) = (call.result(initiator)?, call.text(service)?);
        let (keyring, options) = (handle(keyring)?, to_options(call, options)?);
        memory::require(service.len().saturating_mul(2))?;
        let made = Initiator::new(&keyring.keys, service, options)?;
        export(place, sealwright_noise_initiator(made))
    })
}

/// Frees an initiator. Its handshakes and channels go on.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_noise_initiator_free(
    initiator: Option<Box<sealwright_noise_initiator>>,
) {
    drop(initiator);
}

/// Makes a responder that takes any key of `keyring`. More than 1,024 give SEALWRIGHT_ERROR_KEY.
/// `service` is as for an initiator. No two listeners with one key may have the same, or the
/// network can lead a client from one to the other. `options` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_noise_responder_new(
    keyring: Option<&sealwright_keyring>,
    service: *const c_char,
    options: *const sealwright_noise_options,
    responder: *mut *mut sealwright_noise_responder,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let (place, service) = (call.result(responder)?, call.text(service)?);
        let (keyring, options) = (handle(keyring)?, to_options(call, options)?);
        memory::require(
            keyring
                .cost()
                .saturating_add(service.len().saturating_mul(2)),
        )?;
        let made = Responder::new(&keyring.keys, service, options)?;
        export(place, sealwright_noise_responder(made))
    })
}

/// Frees a responder. Its handshakes and channels go on.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_noise_responder_free(
    responder: Option<Box<sealwright_noise_responder>>,
) {
    drop(responder);
}

/// Starts a Noise channel, and returns once the responder has shown that it has the key and the
/// service's name. One that hangs up instead gives SEALWRIGHT_ERROR_REJECTED, and never says why.
/// `user` goes to all three callbacks, and may be null. A failure cannot be resumed: end the
/// connection.
///
/// The handshake's time limit gives SEALWRIGHT_ERROR_IO. It is kept by calling `wait` before each
/// read, so it holds against a silent peer only if `wait` returns in time and `read` does not block
/// after it. `wait` is not called without a limit, nor once this has returned.
///
/// Writes are not timed. There are 1,241 bytes, and after the responder's answer one chunk. If the
/// stream may not buffer that much, `write` needs a timeout of its own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_channel_connect(
    initiator: Option<&sealwright_noise_initiator>,
    read: sealwright_read_fn,
    write: sealwright_write_fn,
    wait: sealwright_wait_fn,
    user: *mut c_void,
    channel: *mut *mut sealwright_channel,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let (place, initiator) = (call.result(channel)?, handle(initiator)?);
        let stream = Duplex::new(read, write, user)?.with_wait(wait)?;
        memory::require(0)?;
        export(place, Channel::connect(stream, &initiator.0)?.into())
    })
}

/// As `sealwright_channel_connect`, for a responder, which writes 1,140 bytes. It returns once the
/// initiator has shown that it has the key `sealwright_channel_key_id`, and is no replay. Another
/// key or service, forbidden settings, garbage and a replay give SEALWRIGHT_ERROR_REJECTED.
///
/// Anyone can make it wait for the handshake's limit, so do not call it on the thread that accepts.
/// A server that forks must do so first, since only the process that calls this can send.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_channel_accept(
    responder: Option<&sealwright_noise_responder>,
    read: sealwright_read_fn,
    write: sealwright_write_fn,
    wait: sealwright_wait_fn,
    user: *mut c_void,
    channel: *mut *mut sealwright_channel,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let (place, responder) = (call.result(channel)?, handle(responder)?);
        let stream = Duplex::new(read, write, user)?.with_wait(wait)?;
        memory::require(0)?;
        export(place, Channel::accept(stream, &responder.0)?.into())
    })
}
