//! Changing who may open a file.

use std::ffi::c_char;
use std::path::Path;

use sealwright::file::{Decryptor, Encryptor, Slot};

use crate::call::{Call, handle};
use crate::decryptor::sealwright_decryptor;
use crate::encryptor::sealwright_encryptor;
use crate::status::{Failure, Result, sealwright_status};

/// Gives the number of readers that `work` may have dropped.
fn rewrite(
    decryptor: Option<&sealwright_decryptor>,
    encryptor: Option<&sealwright_encryptor>,
    path: &Path,
    work: impl FnOnce(&Decryptor, &Encryptor) -> sealwright::Result<Vec<Slot>>,
) -> Result<usize> {
    let (from, to) = (&handle(decryptor)?.0, &handle(encryptor)?.0);
    let dropped = work(from.ready_beside(to.working_cost())?, &to.builder);
    Ok(dropped.map_err(|error| Failure::at(path, error))?.len())
}

/// Replaces the readers of the file at `path`, which `decryptor` must open, with those of
/// `encryptor`. The file keeps its context, layout, armor, signature, permissions and times. It is
/// replaced atomically, and a failure leaves it as it was, unless the last error says that it was
/// replaced.
///
/// `*dropped` is how many of its former readers may have lost it; tell the user unless that is 0.
/// Only keys and outside keys can be recognised, so recipients and passphrases always count.
///
/// The file's own key stays, so a former reader who kept the old header can still read it. After a
/// leak, and for an age file, use `sealwright_rekey_file`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_rewrap_file(
    decryptor: Option<&sealwright_decryptor>,
    encryptor: Option<&sealwright_encryptor>,
    path: *const c_char,
    dropped: *mut usize,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let (dropped, path) = (call.result(dropped)?, call.path(path)?);
        *dropped = rewrite(decryptor, encryptor, path, |from, to| {
            from.rewrap_file(path, to)
        })?;
        Ok(())
    })
}

/// As `sealwright_rewrap_file`, but also encrypts the data again under a new file key. A former
/// reader can still forge files for every key that shared a file with them, so to shut one out, rekey
/// to a key that never did.
///
/// A signature cannot stay. A signed file gives SEALWRIGHT_ERROR_ARGUMENT, unless `decryptor` has
/// signers and `encryptor` a signing key, or `sealwright_encryptor_set_drop_signature` allows its loss.
///
/// An age file becomes one of ours, with the context and padding of `encryptor`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_rekey_file(
    decryptor: Option<&sealwright_decryptor>,
    encryptor: Option<&sealwright_encryptor>,
    path: *const c_char,
    dropped: *mut usize,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let (dropped, path) = (call.result(dropped)?, call.path(path)?);
        *dropped = rewrite(decryptor, encryptor, path, |from, to| {
            from.rekey_file(path, to)
        })?;
        Ok(())
    })
}
