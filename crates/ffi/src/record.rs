//! Records.

use std::ffi::c_char;

use sealwright::flex::Flex;
use sealwright::record::{Records, from_text, to_text};
use sealwright::{Error, Key, KeyId, Keyring};
use zeroize::Zeroizing;

use crate::call::{Call, export, handle};
use crate::keyring::sealwright_keyring;
use crate::memory;
use crate::status::{Failure, Result, sealwright_status};

/// Seals and opens short values of one purpose, such as "users.email", and one kind. A record opens
/// under no other purpose or kind. No kind hides the length of a value.
pub struct sealwright_records {
    pub(crate) inner: Records,
    keys: usize,
}

impl sealwright_records {
    /// Names the key if `record` was rejected for the lack of it.
    pub(crate) fn explain(&self, record: &[u8], error: Error) -> Failure {
        explain(error, "record", || self.inner.missing_key(record))
    }
}

/// Names the key if a record or a token was rejected for the lack of it.
pub(crate) fn explain(
    error: Error,
    what: &str,
    missing: impl FnOnce() -> Option<KeyId>,
) -> Failure {
    match matches!(error, Error::Rejected).then(missing).flatten() {
        Some(id) => Failure::new(
            sealwright_status::SEALWRIGHT_ERROR_REJECTED,
            format_args!(
                "the {what} needs key {id}, which the keyring lacks, or it is not authentic"
            ),
        ),
        None => error.into(),
    }
}

/// The keys, if there is memory to derive a subkey from each.
pub(crate) fn all_keys<'a>(
    keyring: Option<&'a sealwright_keyring>,
    purpose: &str,
) -> Result<&'a Keyring> {
    let keys = &handle(keyring)?.keys;
    memory::require(keys.keys().len() * (size_of::<Flex>() + 128) + purpose.len())?;
    Ok(keys)
}

fn only_key<'a>(keyring: Option<&'a sealwright_keyring>, purpose: &str) -> Result<&'a Key> {
    match all_keys(keyring, purpose)?.keys() {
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
        let keyring = all_keys(keyring, purpose)?;
        let (inner, keys) = (Records::randomized(keyring, purpose), keyring.keys().len());
        export(records, sealwright_records { inner, keys })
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
        let keyring = all_keys(keyring, purpose)?;
        let (inner, keys) = (
            Records::deterministic(keyring, purpose),
            keyring.keys().len(),
        );
        export(records, sealwright_records { inner, keys })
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
        let inner = Records::compact(only_key(keyring, purpose)?, purpose, stretch)?;
        export(records, sealwright_records { inner, keys: 1 })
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
        let inner = Records::compact_unauthenticated(only_key(keyring, purpose)?, purpose);
        export(records, sealwright_records { inner, keys: 1 })
    })
}

/// How much longer a record is than its value.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_records_overhead(records: Option<&sealwright_records>) -> usize {
    records.map_or(0, |records| records.inner.overhead())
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
        out.put(&handle(records)?.inner.seal(ad, value)?)
    })
}

/// Decrypts a record that any key of the keyring sealed. On a failure `out` is unchanged.
/// One that names a key which the keyring lacks is rejected too, and the last error gives the id.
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
        let records = handle(records)?;
        let value = records.inner.open(ad, record);
        out.put(&Zeroizing::new(
            value.map_err(|error| records.explain(record, error))?,
        ))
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
        let records = handle(records)?;
        // The list and the records of a large keyring would fill the reserve.
        memory::require(records.keys.saturating_mul(value.len().saturating_add(256)))?;
        out.put_all(&records.inner.lookup_values(ad, value)?)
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
            .inner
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
        let records = handle(records)?;
        let resealed = records.inner.reseal(ad, record);
        out.put(&resealed.map_err(|error| records.explain(record, error))?)
    })
}

/// Writes the text form of a record, with no NUL: "swr1." and then only letters, digits, "-" and
/// "_". Equal records have equal texts. One above 1 MiB gives SEALWRIGHT_ERROR_ARGUMENT.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_record_to_text(
    record: *const u8,
    record_len: usize,
    out: *mut u8,
    out_capacity: usize,
    out_len: *mut usize,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let out = call.out(out, out_capacity, out_len)?;
        let record = call.input(record, record_len)?;
        require_for_text(record.len())?;
        out.put(to_text(record)?.as_bytes())
    })
}

/// Gives the record of such a text, without authenticating it. Any other spelling is rejected.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_record_from_text(
    text: *const u8,
    text_len: usize,
    out: *mut u8,
    out_capacity: usize,
    out_len: *mut usize,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let out = call.out(out, out_capacity, out_len)?;
        let text = call.input(text, text_len)?;
        require_for_text(text.len())?;
        out.put(&from_text(text)?)
    })
}

/// Fails unless there is memory for a text, its record and its plaintext, where one of them has
/// `len` bytes. What is above 1 MiB is refused unread.
pub(crate) fn require_for_text(len: usize) -> Result {
    memory::require(4 * len.min(1 << 20))
}

/// Frees a records handle.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_records_free(records: Option<Box<sealwright_records>>) {
    drop(records);
}
