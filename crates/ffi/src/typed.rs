//! Records of typed values.

use std::ffi::c_char;

use sealwright::record::{Encoding, Type, TypedRecords};
use sealwright::{Error, Keyring};
use zeroize::Zeroizing;

use crate::call::{Call, export, handle};
use crate::keyring::sealwright_keyring;
use crate::memory;
use crate::record::{all_keys, explain};
use crate::status::{Failure, Result, sealwright_status};
use crate::value::{Given, decode_into, sealwright_value};

/// Seals and opens the values of one purpose, kind and type, the same in every language. A record
/// opens as no other type. Those of bytes and text without padding are sealwright_records' own.
pub struct sealwright_typed {
    inner: TypedRecords,
    keys: usize,
}

impl sealwright_typed {
    /// The records, if there is memory to check a value of `len` bytes. Only JSON needs any that
    /// the library cannot ask for: a byte for each level, in a list that doubles.
    fn ready_for(&self, len: usize) -> Result<&TypedRecords> {
        let encoding = self.inner.encoding();
        let of = encoding.value_type();
        if of.element().unwrap_or(of) == Type::JSON {
            memory::require(encoding.message_len(len, 0).saturating_mul(5))?;
        }
        Ok(&self.inner)
    }

    fn explain(&self, record: &[u8], error: Error) -> Failure {
        explain(error, "record", || self.inner.records().missing_key(record))
    }
}

fn encoding(name: &str, pad_to: usize) -> Result<Encoding> {
    let of: Type = name.parse()?;
    Ok(match pad_to {
        0 => of.into(),
        _ => Encoding::padded(of, pad_to)?,
    })
}

/// The body of both constructors.
///
/// # Safety
/// The pointers keep the header's rules.
unsafe fn start(
    keyring: Option<&sealwright_keyring>,
    purpose: *const c_char,
    r#type: *const c_char,
    pad_to: usize,
    typed: *mut *mut sealwright_typed,
    make: fn(&Keyring, &str, Encoding) -> sealwright::Result<TypedRecords>,
) -> sealwright_status {
    // SAFETY: the caller's.
    unsafe { Call::new() }.run(|call| {
        let (typed, purpose) = (call.result(typed)?, call.text(purpose)?);
        let encoding = encoding(call.text(r#type)?, pad_to)?;
        let keyring = all_keys(keyring, purpose)?;
        let (inner, keys) = (make(keyring, purpose, encoding)?, keyring.keys().len());
        export(typed, sealwright_typed { inner, keys })
    })
}

/// As sealwright_records_randomized, for values of `type`: "bytes", "text", "bool", "int", "float",
/// "date", "timestamp", "local_timestamp", "decimal", "uuid", "json", or a list such as "list[int]".
///
/// A `pad_to` of 1 to 65,536 pads each value by at least a byte, to a multiple of that; 0 means
/// no padding. A padded record opens under any `pad_to` but 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_typed_randomized(
    keyring: Option<&sealwright_keyring>,
    purpose: *const c_char,
    r#type: *const c_char,
    pad_to: usize,
    typed: *mut *mut sealwright_typed,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe {
        start(
            keyring,
            purpose,
            r#type,
            pad_to,
            typed,
            |keyring, purpose, encoding| Ok(TypedRecords::randomized(keyring, purpose, encoding)),
        )
    }
}

/// The same for deterministic records. A search needs the `pad_to` of the records that it is to
/// find. JSON has many spellings, so it and lists of it are refused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_typed_deterministic(
    keyring: Option<&sealwright_keyring>,
    purpose: *const c_char,
    r#type: *const c_char,
    pad_to: usize,
    typed: *mut *mut sealwright_typed,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe {
        start(
            keyring,
            purpose,
            r#type,
            pad_to,
            typed,
            |keyring, purpose, encoding| TypedRecords::deterministic(keyring, purpose, encoding),
        )
    }
}

/// Encrypts `value` under the primary key. Opening needs the same `ad`; see sealwright_row_id.
/// A value of another type, or out of range, gives SEALWRIGHT_ERROR_ARGUMENT.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_typed_seal(
    typed: Option<&sealwright_typed>,
    ad: *const u8,
    ad_len: usize,
    value: *const sealwright_value,
    out: *mut u8,
    out_capacity: usize,
    out_len: *mut usize,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let out = call.out(out, out_capacity, out_len)?;
        let (ad, value) = (call.input(ad, ad_len)?, Given::read(call, value)?);
        out.put(&handle(typed)?.ready_for(value.size())?.seal(ad, &value.0)?)
    })
}

/// Decrypts a record into `*value`, whose `data` and `elements` then point into `out`.
///
/// A bool, an int, a float, a date or a timestamp needs no `out`, and a decimal at most 80 bytes.
/// Other types need less than `record_len`, but a list may need more. `out` need not be aligned.
/// On a failure `out` is unchanged and `*value` is null. An authentic record whose value is not of
/// the type is rejected, as is one whose key the keyring lacks; the last error gives that id.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_typed_open(
    typed: Option<&sealwright_typed>,
    ad: *const u8,
    ad_len: usize,
    record: *const u8,
    record_len: usize,
    value: *mut sealwright_value,
    out: *mut u8,
    out_capacity: usize,
    out_len: *mut usize,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let (value, out) = (call.result(value), call.out(out, out_capacity, out_len));
        let (value, out) = (value?, out?);
        let (ad, record) = (call.input(ad, ad_len)?, call.input(record, record_len)?);
        let typed = handle(typed)?;
        let inner = typed.ready_for(record.len())?;
        let message = inner.records().open(ad, record);
        let message = Zeroizing::new(message.map_err(|error| typed.explain(record, error))?);
        *value = decode_into(inner.encoding(), &message, out)?;
        Ok(())
    })
}

/// Gives the record of `value` under each key, the primary's first, one after another. Each takes
/// `*record_len` bytes. Search for all of them, and no row is missed during a rotation.
/// Randomized records are refused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_typed_lookup_values(
    typed: Option<&sealwright_typed>,
    ad: *const u8,
    ad_len: usize,
    value: *const sealwright_value,
    record_len: *mut usize,
    out: *mut u8,
    out_capacity: usize,
    out_len: *mut usize,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let (record_len, out) = (
            call.result(record_len),
            call.out(out, out_capacity, out_len),
        );
        let (record_len, out) = (record_len?, out?);
        let (ad, value) = (call.input(ad, ad_len)?, Given::read(call, value)?);
        let typed = handle(typed)?;
        // The list and the records of a large keyring would fill the reserve.
        let each = typed.inner.encoding().message_len(value.size(), 0);
        memory::require((typed.keys + 1).saturating_mul(each.saturating_add(256)))?;
        let found = typed.ready_for(value.size())?.lookup_values(ad, &value.0)?;
        out.put_all(&found)?;
        *record_len = found[0].len();
        Ok(())
    })
}

/// Tells whether a record names a key other than the primary. This does not authenticate it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_typed_needs_rotation(
    typed: Option<&sealwright_typed>,
    record: *const u8,
    record_len: usize,
    needed: *mut bool,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let (needed, record) = (call.result(needed)?, call.input(record, record_len)?);
        *needed = handle(typed)?.inner.records().needs_rotation(record);
        Ok(())
    })
}

/// Opens a record and encrypts its value again, under the primary key and with this `pad_to`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_typed_reseal(
    typed: Option<&sealwright_typed>,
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
        let typed = handle(typed)?;
        let resealed = typed.ready_for(record.len())?.reseal(ad, record);
        out.put(&resealed.map_err(|error| typed.explain(record, error))?)
    })
}

/// Frees a handle of typed records.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_typed_free(typed: Option<Box<sealwright_typed>>) {
    drop(typed);
}
