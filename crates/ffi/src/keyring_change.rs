//! A key's life: added, promoted and retired, in a keyring or in its file.

use std::ffi::c_char;

use sealwright::{KeyId, Keyring, KeyringFile};

use crate::call::{Call, export, hand_over, handle};
use crate::decryptor::sealwright_decryptor;
use crate::keyring::sealwright_keyring;
use crate::keyring_lock::open_file;
use crate::memory;
use crate::status::{Failure, Result, sealwright_status};

/// Adds a new key at the end of a keyring, where it only decrypts.
pub const SEALWRIGHT_KEY_ADD: u32 = 1;
/// Makes the key with the given id the primary.
pub const SEALWRIGHT_KEY_PROMOTE: u32 = 2;
/// Removes the key with the given id, which must not be the primary.
pub const SEALWRIGHT_KEY_RETIRE: u32 = 3;
/// Adds a new key and promotes it, in one step.
pub const SEALWRIGHT_KEY_ROTATE: u32 = 4;

#[derive(Clone, Copy)]
enum Change {
    Add,
    Promote(KeyId),
    Retire(KeyId),
    Rotate,
}

impl Change {
    fn new(call: &mut Call<'_>, change: u32, id: *const c_char) -> Result<Self> {
        match change {
            SEALWRIGHT_KEY_ADD | SEALWRIGHT_KEY_ROTATE if !id.is_null() => Err(Failure::argument(
                "a new key's id cannot be chosen, so the id must be null",
            )),
            SEALWRIGHT_KEY_ADD => Ok(Self::Add),
            SEALWRIGHT_KEY_PROMOTE => Ok(Self::Promote(call.text(id)?.parse()?)),
            SEALWRIGHT_KEY_RETIRE => Ok(Self::Retire(call.text(id)?.parse()?)),
            SEALWRIGHT_KEY_ROTATE => Ok(Self::Rotate),
            _ => Err(Failure::argument(
                "the change is not a SEALWRIGHT_KEY_ value",
            )),
        }
    }

    fn of_keyring(self, keyring: &Keyring) -> sealwright::Result<Keyring> {
        match self {
            Self::Add => keyring.added(),
            Self::Promote(id) => keyring.promoted(id),
            Self::Retire(id) => keyring.retired(id),
            Self::Rotate => keyring.rotated(),
        }
    }

    fn of_file(self, file: &mut KeyringFile) -> sealwright::Result<Keyring> {
        match self {
            Self::Add => file.add().map(drop),
            Self::Promote(id) => file.promote(id),
            Self::Retire(id) => file.retire(id),
            Self::Rotate => file.rotate().map(drop),
        }?;
        file.keyring().cloned()
    }
}

/// Makes a copy of `keyring` with one change, a SEALWRIGHT_KEY_ value. `id` is null to add or rotate.
/// An id that the keyring lacks gives SEALWRIGHT_ERROR_KEY. A failure makes `*changed` null, so it
/// should not be the variable that holds `keyring`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_keyring_change(
    keyring: Option<&sealwright_keyring>,
    change: u32,
    id: *const c_char,
    changed: *mut *mut sealwright_keyring,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let (changed, keyring) = (call.result(changed)?, handle(keyring)?);
        let change = Change::new(call, change, id)?;
        memory::require(keyring.cost())?;
        export(changed, change.of_keyring(&keyring.keys)?.into())
    })
}

/// As `sealwright_keyring_change`, in a keyring file, and gives the keyring that it now holds.
/// `decryptor` is null for a plain file, and unlocks a locked one, which keeps its lock.
///
/// The file is replaced atomically, and keeps its comments and permissions. A failure leaves it as it
/// was, unless the last error says that it was replaced.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_keyring_change_file(
    path: *const c_char,
    decryptor: Option<&sealwright_decryptor>,
    change: u32,
    id: *const c_char,
    changed: *mut *mut sealwright_keyring,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let (changed, path) = (call.result(changed)?, call.path(path)?);
        let change = Change::new(call, change, id)?;
        let keyring = change.of_file(&mut open_file(path, decryptor, 0)?);
        hand_over(
            changed,
            keyring.map_err(|error| Failure::at(path, error))?.into(),
        );
        Ok(())
    })
}
