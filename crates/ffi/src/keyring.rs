//! Keyrings.

use std::ffi::c_char;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use sealwright::{Key, Keyring};

use crate::call::{Call, export, handle};
use crate::status::{Failure, Result, sealwright_status};

/// One or more keys. The first is the primary and encrypts; all of them decrypt.
pub struct sealwright_keyring {
    pub(crate) keys: Keyring,
    /// The files that it was loaded from or saved to, which no output may replace.
    files: Mutex<Vec<PathBuf>>,
}

impl sealwright_keyring {
    fn from_file(path: &Path, keys: sealwright::Result<Keyring>) -> Result<Self> {
        let keyring = Self::from(keys.map_err(|error| Failure::at(path, error))?);
        keyring.remember(path)?;
        Ok(keyring)
    }

    fn remember(&self, path: &Path) -> Result {
        self.files().push(std::path::absolute(path)?);
        Ok(())
    }

    pub(crate) fn files(&self) -> MutexGuard<'_, Vec<PathBuf>> {
        self.files.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl From<Keyring> for sealwright_keyring {
    fn from(keys: Keyring) -> Self {
        let files = Mutex::default();
        Self { keys, files }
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

/// Reads the contents of a keyring file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_keyring_parse(
    contents: *const u8,
    contents_len: usize,
    keyring: *mut *mut sealwright_keyring,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let keyring = call.result(keyring)?;
        export(
            keyring,
            Keyring::parse(call.input(contents, contents_len)?)?.into(),
        )
    })
}

/// Reads a keyring file, such as `sealwright keygen` writes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_keyring_load(
    path: *const c_char,
    keyring: *mut *mut sealwright_keyring,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let (keyring, path) = (call.result(keyring)?, call.path(path)?);
        export(
            keyring,
            sealwright_keyring::from_file(path, Keyring::load(path))?,
        )
    })
}

/// Adds a new primary key to a keyring file, atomically, and gives the keyring that it now holds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_keyring_rotate_file(
    path: *const c_char,
    keyring: *mut *mut sealwright_keyring,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let (keyring, path) = (call.result(keyring)?, call.path(path)?);
        export(
            keyring,
            sealwright_keyring::from_file(path, Keyring::rotate_file(path))?,
        )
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
        let saved = keyring.keys.save_new(path);
        saved.map_err(|error| Failure::at(path, error))?;
        keyring.remember(path)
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
        call.out(out, out_capacity, out_len)?
            .put(handle(keyring)?.keys.to_text().as_bytes())
    })
}

/// Frees a keyring.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_keyring_free(keyring: Option<Box<sealwright_keyring>>) {
    drop(keyring);
}
