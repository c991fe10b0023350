//! What may open files.

use std::ffi::c_char;

use sealwright::Identity;
use sealwright::file::Decryptor;

use crate::call::{Call, export, handle};
use crate::keyring::{cost_of_key_file, sealwright_keyring};
use crate::memory;
use crate::settings::{Settings, to_passphrase};
use crate::status::{guard, sealwright_status};

/// What may open files, ours and age's. It can open any number of them.
pub struct sealwright_decryptor(pub(crate) Settings<Decryptor>);

/// Makes a decryptor with no keys and an empty context.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_decryptor_new(
    decryptor: *mut *mut sealwright_decryptor,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        export(
            call.result(decryptor)?,
            sealwright_decryptor(Settings::default()),
        )
    })
}

/// Also tries every key of `keyring`.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_decryptor_add_keyring(
    decryptor: Option<&mut sealwright_decryptor>,
    keyring: Option<&sealwright_keyring>,
) -> sealwright_status {
    guard(|| {
        let (settings, keyring) = (&mut handle(decryptor)?.0, handle(keyring)?);
        settings.grow(keyring.cost(), |it| it.keyring(&keyring.keys))
    })
}

/// Also tries the keys in the contents of an age identity file or an SSH private key.
/// `passphrase` unlocks one that is protected, and may be null. Unusable lines among usable ones
/// are skipped, and a failure leaves the decryptor as it was.
///
/// For a plugin's identity, its program `age-plugin-NAME` must be on PATH. No other plugin is run,
/// whatever a file names.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_decryptor_add_identity(
    decryptor: Option<&mut sealwright_decryptor>,
    contents: *const u8,
    contents_len: usize,
    passphrase: *const c_char,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let contents = call.input(contents, contents_len)?;
        let cost = cost_of_key_file(contents.len());
        memory::require_heap(cost)?;
        let identity = if passphrase.is_null() {
            Identity::parse(contents)?
        } else {
            let passphrase = call.text(passphrase)?;
            // Before it unlocks anything, age times a run of scrypt in 1 MiB.
            let copies = passphrase.len().saturating_mul(2);
            memory::require(copies.saturating_add(cost + (2 << 20)))?;
            Identity::parse_locked(contents, || Ok(passphrase.to_owned()))?
        };
        handle(decryptor)?.0.grow(cost, |it| it.identity(&identity))
    })
}

/// Also tries a passphrase, in UTF-8, in place of any earlier one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_decryptor_set_passphrase(
    decryptor: Option<&mut sealwright_decryptor>,
    passphrase: *const c_char,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let passphrase = to_passphrase(call.text(passphrase)?)?;
        handle(decryptor)?.0.set(|it| it.passphrase(&passphrase))
    })
}

/// Sets the most memory that a file may ask for to try its passphrase. The default is 2 GiB.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_decryptor_set_max_passphrase_memory(
    decryptor: Option<&mut sealwright_decryptor>,
    bytes: u64,
) -> sealwright_status {
    guard(|| {
        handle(decryptor)?
            .0
            .set(|it| it.max_passphrase_memory(bytes))
    })
}

/// Sets the context that the file was made with. An age file has none, and is then refused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_decryptor_set_context(
    decryptor: Option<&mut sealwright_decryptor>,
    context: *const u8,
    context_len: usize,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let context = call.input(context, context_len)?;
        handle(decryptor)?
            .0
            .set_context(context, |it| it.context(context))
    })
}

/// Sets the threads for `sealwright_decrypt_file`. The default, 0, is one for each core, up to 8.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_decryptor_set_threads(
    decryptor: Option<&mut sealwright_decryptor>,
    threads: usize,
) -> sealwright_status {
    guard(|| handle(decryptor)?.0.set(|it| it.threads(threads)))
}

/// Frees a decryptor.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_decryptor_free(decryptor: Option<Box<sealwright_decryptor>>) {
    drop(decryptor);
}
