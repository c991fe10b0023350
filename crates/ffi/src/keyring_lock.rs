//! Keyrings that are themselves encrypted.

use std::ffi::{c_char, c_void};
use std::io::Write;
use std::path::Path;

use sealwright::output::Output;
use sealwright::{Keyring, KeyringFile, Lock};

use crate::call::{Call, export, handle};
use crate::callback::{Sink, sealwright_write_fn};
use crate::decryptor::sealwright_decryptor;
use crate::encryptor::sealwright_encryptor;
use crate::keyring::{cost_of_key_file, cost_of_key_file_at, sealwright_keyring};
use crate::memory;
use crate::status::{Failure, Result, guard, sealwright_status};

/// Opens a keyring file that is locked if there is a decryptor and plain if not, provided that there
/// is memory to change it and `more` besides.
pub(crate) fn open_file(
    path: &Path,
    decryptor: Option<&sealwright_decryptor>,
    more: usize,
) -> Result<KeyringFile> {
    // The keys before a change are kept beside those after it.
    let cost = more.saturating_add(2 * cost_of_key_file_at(path));
    let decryptor = match decryptor {
        Some(decryptor) => Some(decryptor.0.ready_beside(cost)?),
        None => memory::require_heap(cost).map(|()| None)?,
    };
    // Reading a pipe could wait for good. This says why it cannot be changed.
    if !path.is_file() {
        drop(Output::replace(path).map_err(|error| Failure::at(path, error))?);
    }
    let opened = KeyringFile::open(path).and_then(|mut file| {
        decryptor.map_or(Ok(()), |decryptor| file.unlock(decryptor))?;
        file.keyring()?;
        Ok(file)
    });
    opened.map_err(|error| Failure::at(path, error))
}

fn lock_for(
    keyring: &sealwright_keyring,
    encryptor: Option<&sealwright_encryptor>,
) -> Result<Lock> {
    let encryptor = handle(encryptor)?.0.ready_beside(2 * keyring.cost())?;
    Ok(Lock::new(encryptor)?)
}

/// Reads the contents of a locked keyring file with `decryptor`, whose context does not count. A
/// plain one gives SEALWRIGHT_ERROR_KEY, since anyone could have put it in a locked one's place. One
/// that `decryptor` does not open gives SEALWRIGHT_ERROR_REJECTED. A lock is never signed, so a
/// decryptor with signers opens none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_keyring_parse_locked(
    contents: *const u8,
    contents_len: usize,
    decryptor: Option<&sealwright_decryptor>,
    keyring: *mut *mut sealwright_keyring,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let (keyring, contents) = (call.result(keyring)?, call.input(contents, contents_len)?);
        let decryptor = handle(decryptor)?
            .0
            .ready_beside(cost_of_key_file(contents.len()))?;
        export(keyring, Keyring::parse_locked(contents, decryptor)?.into())
    })
}

/// As `sealwright_keyring_parse_locked`, for the file at `path`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_keyring_load_locked(
    path: *const c_char,
    decryptor: Option<&sealwright_decryptor>,
    keyring: *mut *mut sealwright_keyring,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let (keyring, path) = (call.result(keyring)?, call.path(path)?);
        let decryptor = handle(decryptor)?
            .0
            .ready_beside(cost_of_key_file_at(path))?;
        let loaded = Keyring::load_locked(path, decryptor);
        export(
            keyring,
            loaded.map_err(|error| Failure::at(path, error))?.into(),
        )
    })
}

/// As `sealwright_keyring_save_new`, but locked: the passphrase of `encryptor`, or any one of its
/// recipients and outside keys, unlocks it. Its context and layout do not count, and an encryptor
/// with a keyring is refused. The keys do not touch the disk in the clear.
///
/// A lock keeps the keys secret. It does not stop whoever can write the file from replacing it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_keyring_save_locked(
    keyring: Option<&sealwright_keyring>,
    encryptor: Option<&sealwright_encryptor>,
    path: *const c_char,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let (path, keyring) = (call.path(path)?, handle(keyring)?);
        let saved = keyring
            .keys
            .save_locked(path, lock_for(keyring, encryptor)?);
        saved.map_err(|error| Failure::at(path, error))
    })
}

/// Gives `write` the text that `sealwright_keyring_save_locked` would save, whose length is not known
/// until the lock is made. No NUL is added. `user` goes to the callback, and may be null.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_keyring_write_locked(
    keyring: Option<&sealwright_keyring>,
    encryptor: Option<&sealwright_encryptor>,
    write: sealwright_write_fn,
    user: *mut c_void,
) -> sealwright_status {
    guard(|| {
        let (keyring, mut sink) = (handle(keyring)?, Sink::new(write, user)?);
        let text = keyring.keys.to_locked_text(lock_for(keyring, encryptor)?)?;
        Ok(sink.write_all(text.as_bytes())?)
    })
}

/// Locks a keyring file in place, by the rules of `sealwright_keyring_save_locked` and
/// `sealwright_keyring_change_file`. `decryptor` is null for a plain file, and unlocks a locked one,
/// whose whole lock is then replaced. Backups and freed disk blocks may still hold the old file.
/// Nothing checks that the new lock opens, so keep a copy until you have loaded the result.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_keyring_lock_file(
    path: *const c_char,
    decryptor: Option<&sealwright_decryptor>,
    encryptor: Option<&sealwright_encryptor>,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let (path, encryptor) = (call.path(path)?, &handle(encryptor)?.0);
        let mut file = open_file(path, decryptor, encryptor.working_cost())?;
        let locked = file.set_lock(Lock::new(&encryptor.builder)?);
        locked.map_err(|error| Failure::at(path, error))
    })
}

/// Turns a locked keyring file into a plain one, by the rules of `sealwright_keyring_change_file`.
/// THIS PUTS ITS KEYS ON THE DISK IN THE CLEAR. To use them, call `sealwright_keyring_load_locked`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_keyring_unlock_file(
    path: *const c_char,
    decryptor: Option<&sealwright_decryptor>,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let path = call.path(path)?;
        let unlocked = open_file(path, Some(handle(decryptor)?), 0)?.remove_lock();
        unlocked.map_err(|error| Failure::at(path, error))
    })
}
