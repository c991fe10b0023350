//! Keyrings.

use std::ffi::{CString, c_char};
use std::io::Write;
use std::path::Path;

use sealwright::{Key, KeyId, Keyring};

use crate::call::{Call, export, hand_over, handle};
use crate::memory;
use crate::status::{Failure, Result, sealwright_status};

/// The room that a key's id takes: 8 hexadecimal digits and a NUL.
pub const SEALWRIGHT_KEY_ID_SIZE: usize = 9;

/// An id as a string that a handle can lend.
pub(crate) fn id_string(id: KeyId) -> CString {
    CString::new(id.to_string()).expect("an id is hexadecimal digits")
}

/// One or more keys. The first is the primary and encrypts; all of them decrypt.
pub struct sealwright_keyring {
    pub(crate) keys: Keyring,
}

impl sealwright_keyring {
    /// `read` may change the file, so all else that can fail comes before it.
    fn from_file(
        place: &mut *mut Self,
        path: &Path,
        read: impl FnOnce() -> sealwright::Result<Keyring>,
    ) -> Result {
        memory::require_heap(cost_of_key_file_at(path))?;
        hand_over(
            place,
            read().map_err(|error| Failure::at(path, error))?.into(),
        );
        Ok(())
    }

    /// A bound on the memory that a copy of the keys takes, or their text.
    pub(crate) fn cost(&self) -> usize {
        self.keys.keys().len() * 512
    }
}

/// A bound on the memory that reading a file of keys takes. One above 1 MiB is refused unread.
pub(crate) fn cost_of_key_file(len: usize) -> usize {
    12 * len.min(1 << 20)
}

/// The same for the file at `path`.
pub(crate) fn cost_of_key_file_at(path: &Path) -> usize {
    cost_of_key_file(match path.metadata() {
        Ok(file) if file.is_file() => file.len().try_into().unwrap_or(usize::MAX),
        Ok(_) => usize::MAX,
        Err(_) => 0,
    })
}

impl From<Keyring> for sealwright_keyring {
    fn from(keys: Keyring) -> Self {
        Self { keys }
    }
}

/// Makes a keyring with one new random key.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_keyring_generate(
    keyring: *mut *mut sealwright_keyring,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| export(call.result(keyring)?, Keyring::generate()?.into()))
}

/// Makes a keyring of one key from elsewhere: exactly 32 random bytes, and never a passphrase.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_keyring_from_key(
    key: *const u8,
    key_len: usize,
    keyring: *mut *mut sealwright_keyring,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let keyring = call.result(keyring)?;
        let key = call.input(key, key_len)?.try_into().map_err(|_| {
            Failure::new(
                sealwright_status::SEALWRIGHT_ERROR_KEY,
                "a key has 32 bytes",
            )
        })?;
        export(keyring, Keyring::from(Key::from_bytes(key)).into())
    })
}

/// Reads the contents of a keyring file. A locked one gives SEALWRIGHT_ERROR_KEY.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_keyring_parse(
    contents: *const u8,
    contents_len: usize,
    keyring: *mut *mut sealwright_keyring,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let (keyring, contents) = (call.result(keyring)?, call.input(contents, contents_len)?);
        memory::require(cost_of_key_file(contents.len()))?;
        export(keyring, Keyring::parse(contents)?.into())
    })
}

/// Reads a keyring file, such as `sealwright keygen` writes. A locked one gives SEALWRIGHT_ERROR_KEY.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_keyring_load(
    path: *const c_char,
    keyring: *mut *mut sealwright_keyring,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let (keyring, path) = (call.result(keyring)?, call.path(path)?);
        sealwright_keyring::from_file(keyring, path, || Keyring::load(path))
    })
}

/// Adds a new primary key to a plain keyring file, atomically, and gives the keyring that it now
/// holds. A failure leaves the file as it was, unless the last error says that it was replaced.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_keyring_rotate_file(
    path: *const c_char,
    keyring: *mut *mut sealwright_keyring,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let (keyring, path) = (call.result(keyring)?, call.path(path)?);
        sealwright_keyring::from_file(keyring, path, || Keyring::rotate_file(path))
    })
}

/// Writes a new keyring file that only its owner can read. It never overwrites a file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_keyring_save_new(
    keyring: Option<&sealwright_keyring>,
    path: *const c_char,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let (path, keyring) = (call.path(path)?, handle(keyring)?);
        memory::require_heap(keyring.cost())?;
        let saved = keyring.keys.save_new(path);
        saved.map_err(|error| Failure::at(path, error))
    })
}

/// Gives the contents of a keyring file, which are secret. No NUL is added.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_keyring_to_text(
    keyring: Option<&sealwright_keyring>,
    out: *mut u8,
    out_capacity: usize,
    out_len: *mut usize,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let (out, keyring) = (call.out(out, out_capacity, out_len)?, handle(keyring)?);
        memory::require(keyring.cost())?;
        out.put(keyring.keys.to_text().as_bytes())
    })
}

/// Gives the ids of the keys, the primary's first. They are public. Each is a string, and they lie
/// SEALWRIGHT_KEY_ID_SIZE bytes apart, so `*out_len` is that many for each key.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_keyring_ids(
    keyring: Option<&sealwright_keyring>,
    out: *mut c_char,
    out_capacity: usize,
    out_len: *mut usize,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let mut out = call.out(out.cast(), out_capacity, out_len)?;
        let keys = handle(keyring)?.keys.keys();
        let len = keys.len() * SEALWRIGHT_KEY_ID_SIZE;
        out.require(len)?;
        for (key, mut place) in keys
            .iter()
            .zip(out.buffer.chunks_mut(SEALWRIGHT_KEY_ID_SIZE))
        {
            write!(place, "{}\0", key.id())?;
        }
        *out.len = len;
        Ok(())
    })
}

/// Frees a keyring.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_keyring_free(keyring: Option<Box<sealwright_keyring>>) {
    drop(keyring);
}
