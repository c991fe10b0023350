//! Signing files, and checking who signed one.

use std::ffi::{CString, c_char};

use sealwright::file::Info;
use sealwright::{Signers, SigningKey};

use crate::call::{Call, handle};
use crate::decryptor::sealwright_decryptor;
use crate::encryptor::sealwright_encryptor;
use crate::keyring::{cost_of_key_file, cost_of_key_file_at};
use crate::memory;
use crate::status::{Failure, Result, guard, sealwright_status};

/// Who signed a file, as a decryptor's trusted signers name them. Later versions may add members.
#[repr(C)]
pub struct sealwright_signer {
    /// The line's principals, or the comment of a plain public key, which may be empty. It is UTF-8
    /// without control codes, and comes from the list and never from the file.
    pub name: *const c_char,
    /// The key's fingerprint, as `ssh-keygen -l` prints it.
    pub fingerprint: *const c_char,
}

/// A signer, and the strings that it points to.
pub(crate) struct OwnedSigner {
    lent: sealwright_signer,
    _strings: [CString; 2],
}

impl OwnedSigner {
    /// The checked signer of a file, if it has one.
    pub(crate) fn of(info: Option<&Info>) -> Option<Self> {
        let signer = info?.signer()?;
        let strings = [signer.name(), signer.fingerprint()]
            .map(|text| CString::new(text).expect("it has no control codes"));
        let [name, fingerprint] = strings.each_ref().map(|text| text.as_ptr());
        Some(Self {
            lent: sealwright_signer { name, fingerprint },
            _strings: strings,
        })
    }

    pub(crate) fn lend(&self) -> &sealwright_signer {
        &self.lent
    }
}

/// `read` takes up to `cost` bytes, and `passphrase` and `agent` may be null.
fn set_signing_key(
    call: &mut Call<'_>,
    encryptor: Option<&mut sealwright_encryptor>,
    (passphrase, agent): (*const c_char, *const c_char),
    cost: usize,
    read: impl FnOnce() -> Result<SigningKey>,
) -> Result {
    let settings = &mut handle(encryptor)?.0;
    memory::require_heap(cost)?;
    let mut key = read()?;
    if !passphrase.is_null() {
        key = key.unlock(call.text(passphrase)?)?;
    }
    if !agent.is_null() {
        key = key.agent(call.path(agent)?);
    }
    settings.grow(cost, |it| it.sign(&key))
}

/// Signs each file with an SSH key, in place of any earlier one. `contents` is a private key in
/// OpenSSH's format, or the line of a public one. A failure leaves the encryptor as it was.
///
/// `passphrase` unlocks a protected key, and may be null. For a public key, a security key, or a key
/// that is still locked, ssh-agent is asked whenever a file is started. `agent` is its socket, or
/// null for the variable SSH_AUTH_SOCK.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_encryptor_set_signing_key(
    encryptor: Option<&mut sealwright_encryptor>,
    contents: *const u8,
    contents_len: usize,
    passphrase: *const c_char,
    agent: *const c_char,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let contents = call.input(contents, contents_len)?;
        let cost = cost_of_key_file(contents.len());
        set_signing_key(call, encryptor, (passphrase, agent), cost, || {
            Ok(SigningKey::parse(contents)?)
        })
    })
}

/// As `sealwright_encryptor_set_signing_key`, for the file at `path`. No output of this encryptor
/// replaces that file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_encryptor_set_signing_key_file(
    encryptor: Option<&mut sealwright_encryptor>,
    path: *const c_char,
    passphrase: *const c_char,
    agent: *const c_char,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let path = call.path(path)?;
        let cost = cost_of_key_file_at(path);
        set_signing_key(call, encryptor, (passphrase, agent), cost, || {
            SigningKey::load(path).map_err(|error| Failure::at(path, error))
        })
    })
}

/// Lets `sealwright_rekey_file` turn a signed file into one that is not signed.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_encryptor_set_drop_signature(
    encryptor: Option<&mut sealwright_encryptor>,
    drops: bool,
) -> sealwright_status {
    guard(|| handle(encryptor)?.0.set(|it| it.drop_signature(drops)))
}

/// Gives the number of lines that were skipped. `cost` is that of a key file as long as the list.
fn add_signers(
    decryptor: Option<&mut sealwright_decryptor>,
    cost: usize,
    read: impl FnOnce() -> Result<Signers>,
) -> Result<usize> {
    /// A line of two bytes leaves an error, in a list that grows and is then copied.
    const WHILE_READING: usize = 12;
    let settings = &mut handle(decryptor)?.0;
    memory::require_heap(WHILE_READING * cost)?;
    let signers = read()?;
    settings.grow(cost, |it| it.signers(&signers))?;
    Ok(signers.skipped().count())
}

/// Also trusts the SSH keys in `contents`, whose lines are public keys or are in the allowed_signers
/// format of ssh-keygen. Once this has succeeded, a file that no trusted key has signed gives
/// SEALWRIGHT_ERROR_REJECTED, however it is read. Until then a signature proves nothing.
///
/// `*skipped` is how many lines were unusable, and trust nobody; tell the user unless that is 0. A list
/// with no usable line gives SEALWRIGHT_ERROR_KEY. A failure leaves the decryptor as it was.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_decryptor_add_signers(
    decryptor: Option<&mut sealwright_decryptor>,
    contents: *const u8,
    contents_len: usize,
    skipped: *mut usize,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let (skipped, contents) = (call.result(skipped)?, call.input(contents, contents_len)?);
        *skipped = add_signers(decryptor, cost_of_key_file(contents.len()), || {
            Ok(Signers::parse(contents)?)
        })?;
        Ok(())
    })
}

/// As `sealwright_decryptor_add_signers`, for the file at `path`. No output of this decryptor
/// replaces that file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_decryptor_add_signers_file(
    decryptor: Option<&mut sealwright_decryptor>,
    path: *const c_char,
    skipped: *mut usize,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let (skipped, path) = (call.result(skipped)?, call.path(path)?);
        *skipped = add_signers(decryptor, cost_of_key_file_at(path), || {
            Signers::load(path).map_err(|error| Failure::at(path, error))
        })?;
        Ok(())
    })
}
