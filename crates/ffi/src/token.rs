//! Tokens.

use std::ffi::c_char;
use std::time::Duration;

use sealwright::record::Tokens;
use zeroize::Zeroizing;

use crate::call::{Call, export, handle};
use crate::keyring::sealwright_keyring;
use crate::record::{all_keys, explain, require_for_text};
use crate::status::sealwright_status;

/// The `max_age` that sets no limit beyond a token's own.
pub const SEALWRIGHT_ANY_AGE: u64 = 0xffff_ffff_ffff_ffff;

/// Issues and opens the tokens of one purpose, such as "password reset". A token is text that is
/// safe in a URL and a cookie. It hides its data, and can be used any number of times until it
/// expires.
pub struct sealwright_tokens(Tokens);

/// The primary key issues, and every key opens.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_tokens_new(
    keyring: Option<&sealwright_keyring>,
    purpose: *const c_char,
    tokens: *mut *mut sealwright_tokens,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let (tokens, purpose) = (call.result(tokens)?, call.text(purpose)?);
        let inner = Tokens::new(all_keys(keyring, purpose)?, purpose);
        export(tokens, sealwright_tokens(inner))
    })
}

/// Writes a token, with no NUL, that expires after `ttl` seconds. Opening needs the same `ad`,
/// which is not stored. It takes at most 97 + 4 * data_len / 3 bytes. A `ttl` of 0, or a token
/// above 1 MiB, gives SEALWRIGHT_ERROR_ARGUMENT.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_tokens_issue(
    tokens: Option<&sealwright_tokens>,
    ad: *const u8,
    ad_len: usize,
    data: *const u8,
    data_len: usize,
    ttl: u64,
    out: *mut u8,
    out_capacity: usize,
    out_len: *mut usize,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let out = call.out(out, out_capacity, out_len)?;
        let (ad, data) = (call.input(ad, ad_len)?, call.input(data, data_len)?);
        let tokens = &handle(tokens)?.0;
        require_for_text(data.len())?;
        out.put(tokens.issue(ad, data, Duration::from_secs(ttl))?.as_bytes())
    })
}

/// Gives a token's data, which is shorter than the token. On a failure `out` is unchanged.
///
/// An authentic token that has expired, or was issued more than `max_age` seconds ago, gives
/// SEALWRIGHT_ERROR_EXPIRED. Pass SEALWRIGHT_ANY_AGE for no such limit; 0 means 0. One that is
/// malformed, not authentic, or issued more than 60 seconds from now gives
/// SEALWRIGHT_ERROR_REJECTED. If the keyring lacks its key, the last error gives the id.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_tokens_open(
    tokens: Option<&sealwright_tokens>,
    ad: *const u8,
    ad_len: usize,
    token: *const u8,
    token_len: usize,
    max_age: u64,
    out: *mut u8,
    out_capacity: usize,
    out_len: *mut usize,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let out = call.out(out, out_capacity, out_len)?;
        let (ad, token) = (call.input(ad, ad_len)?, call.input(token, token_len)?);
        let tokens = &handle(tokens)?.0;
        require_for_text(token.len())?;
        let data = tokens.open(ad, token, Some(Duration::from_secs(max_age)));
        let data = data.map_err(|error| explain(error, "token", || tokens.missing_key(token)))?;
        out.put(&Zeroizing::new(data))
    })
}

/// Frees a tokens handle.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_tokens_free(tokens: Option<Box<sealwright_tokens>>) {
    drop(tokens);
}
