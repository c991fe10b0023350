//! Records.

use std::ffi::c_char;

use sealwright::Key;
use sealwright::record::Records;
use zeroize::Zeroizing;

use crate::call::{Call, export, handle};
use crate::keyring::sealwright_keyring;
use crate::status::{Failure, Result, sealwright_status};

/// Seals and opens short values of one purpose, such as "users.email", and one kind. A record opens
/// under no other purpose or kind. No kind hides the length of a value.
pub struct sealwright_records(Records);

fn only_key(keyring: Option<&sealwright_keyring>) -> Result<&Key> {
    match handle(keyring)?.keys.keys() {
        [key] => Ok(key),
        _ => Err(Failure::argument(
            "a compact record names no key, so the keyring must hold only one",
        )),
    }
}

/// The usual kind: equal values give unrelated records, 52 bytes longer than the value.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_records_randomized(
    keyring: Option<&sealwright_keyring>,
    purpose: *const c_char,
    records: *mut *mut sealwright_records,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let (records, purpose) = (call.result(records)?, call.text(purpose)?);
        let made = Records::randomized(&handle(keyring)?.keys, purpose);
        export(records, sealwright_records(made))
    })
}

/// Equal values with equal associated data give equal records, 36 bytes longer than the value.
/// They can be searched for, and show which rows are equal.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_records_deterministic(
    keyring: Option<&sealwright_keyring>,
    purpose: *const c_char,
    records: *mut *mut sealwright_records,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let (records, purpose) = (call.result(records)?, call.text(purpose)?);
        let made = Records::deterministic(&handle(keyring)?.keys, purpose);
        export(records, sealwright_records(made))
    })
}

/// Deterministic records only `stretch` bytes longer than the value: 1 to 32. One forgery in
/// 2^(8 * stretch) is accepted. The keyring must hold exactly one key.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_records_compact(
    keyring: Option<&sealwright_keyring>,
    purpose: *const c_char,
    stretch: usize,
    records: *mut *mut sealwright_records,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let (records, purpose) = (call.result(records)?, call.text(purpose)?);
        let made = Records::compact(only_key(keyring)?, purpose, stretch)?;
        export(records, sealwright_records(made))
    })
}

/// Compact records of exactly the value's length, which ARE NOT AUTHENTICATED: a changed record
/// opens to random bytes without an error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_records_compact_unauthenticated(
    keyring: Option<&sealwright_keyring>,
    purpose: *const c_char,
    records: *mut *mut sealwright_records,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let (records, purpose) = (call.result(records)?, call.text(purpose)?);
        let made = Records::compact_unauthenticated(only_key(keyring)?, purpose);
        export(records, sealwright_records(made))
    })
}

/// How much longer a record is than its value.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_records_overhead(records: Option<&sealwright_records>) -> usize {
    records.map_or(0, |records| records.0.overhead())
}

/// Encrypts `value` under the primary key. Opening needs the same `ad`, which is not stored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_records_seal(
    records: Option<&sealwright_records>,
    ad: *const u8,
    ad_len: usize,
    value: *const u8,
    value_len: usize,
    out: *mut u8,
    out_capacity: usize,
    out_len: *mut usize,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let out = call.out(out, out_capacity, out_len)?;
        let (ad, value) = (call.input(ad, ad_len)?, call.input(value, value_len)?);
        out.put(&handle(records)?.0.seal(ad, value)?)
    })
}

/// Decrypts a record that any key of the keyring sealed. On a failure `out` is unchanged.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_records_open(
    records: Option<&sealwright_records>,
    ad: *const u8,
    ad_len: usize,
    record: *const u8,
    record_len: usize,
    out: *mut u8,
    out_capacity: usize,
    out_len: *mut usize,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let out = call.out(out, out_capacity, out_len)?;
        let (ad, record) = (call.input(ad, ad_len)?, call.input(record, record_len)?);
        out.put(&Zeroizing::new(handle(records)?.0.open(ad, record)?))
    })
}

/// Gives the record of `value` under each key, the primary's first, one after another. Each takes
/// `value_len` plus the overhead. Search for all of them, and no row is missed during a rotation.
/// Randomized records are refused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_records_lookup_values(
    records: Option<&sealwright_records>,
    ad: *const u8,
    ad_len: usize,
    value: *const u8,
    value_len: usize,
    out: *mut u8,
    out_capacity: usize,
    out_len: *mut usize,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let out = call.out(out, out_capacity, out_len)?;
        let (ad, value) = (call.input(ad, ad_len)?, call.input(value, value_len)?);
        out.put(&handle(records)?.0.lookup_values(ad, value)?.concat())
    })
}

/// Tells whether a record names a key other than the primary. This does not authenticate it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_records_needs_rotation(
    records: Option<&sealwright_records>,
    record: *const u8,
    record_len: usize,
    needed: *mut bool,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let needed = call.result(needed)?;
        *needed = handle(records)?
            .0
            .needs_rotation(call.input(record, record_len)?);
        Ok(())
    })
}

/// Opens a record and encrypts its value again, under the primary key.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_records_reseal(
    records: Option<&sealwright_records>,
    ad: *const u8,
    ad_len: usize,
    record: *const u8,
    record_len: usize,
    out: *mut u8,
    out_capacity: usize,
    out_len: *mut usize,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let out = call.out(out, out_capacity, out_len)?;
        let (ad, record) = (call.input(ad, ad_len)?, call.input(record, record_len)?);
        out.put(&handle(records)?.0.reseal(ad, record)?)
    })
}

/// Frees a records handle.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_records_free(records: Option<Box<sealwright_records>>) {
    drop(records);
}
