//! Blind indexes.

use std::ffi::c_char;

use sealwright::record::Index;

use crate::call::{Call, export, handle};
use crate::keyring::sealwright_keyring;
use crate::record::all_keys;
use crate::status::{Failure, sealwright_status};
use crate::value::{Given, sealwright_value};

/// The length of a blind index.
pub const SEALWRIGHT_INDEX_SIZE: usize = 16;

/// Gives equal values an equal, short index, which a database can search and keep unique while the
/// records beside it move to a new key. It shows which rows are equal. It is not bound to its
/// record, and a wrong key gives no error, only no matches.
pub struct sealwright_index(Index);

/// The index of one purpose and `type`, which is named as for sealwright_typed_randomized and is
/// not JSON. The keyring must hold exactly one key: keep that out of the keyring that rotates.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_index_new(
    keyring: Option<&sealwright_keyring>,
    purpose: *const c_char,
    r#type: *const c_char,
    index: *mut *mut sealwright_index,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let (index, purpose) = (call.result(index)?, call.text(purpose)?);
        let of = call.text(r#type)?.parse()?;
        let [key] = all_keys(keyring, purpose)?.keys() else {
            return Err(Failure::argument(
                "an index does not rotate, so the keyring must hold only one key",
            ));
        };
        export(index, sealwright_index(Index::new(key, purpose, of)?))
    })
}

/// Writes the index of `value`, which is SEALWRIGHT_INDEX_SIZE bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_index_of(
    index: Option<&sealwright_index>,
    value: *const sealwright_value,
    out: *mut u8,
    out_capacity: usize,
    out_len: *mut usize,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let out = call.out(out, out_capacity, out_len)?;
        out.put(&handle(index)?.0.of(&Given::read(call, value)?.0)?)
    })
}

/// Frees an index.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_index_free(index: Option<Box<sealwright_index>>) {
    drop(index);
}
