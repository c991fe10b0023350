//! Who may open new files, and how they are laid out.

use std::ffi::c_char;

use sealwright::Recipient;
use sealwright::file::{Encryptor, Format, PassphraseCost};

use crate::call::{Call, export, handle};
use crate::keyring::sealwright_keyring;
use crate::memory;
use crate::settings::{Settings, to_passphrase};
use crate::status::{Failure, guard, sealwright_status};

/// Our own format for files, which is the default.
pub const SEALWRIGHT_FORMAT_SEALWRIGHT: u32 = 0;
/// The format of age. It takes either recipients or a passphrase, and no context or padding.
pub const SEALWRIGHT_FORMAT_AGE: u32 = 1;

/// Who may open new files, and how they are laid out. Give it at least one keyring, passphrase,
/// recipient or outside key: any one of them opens the file. It can make any number of files.
pub struct sealwright_encryptor(pub(crate) Settings<Encryptor>);

/// Makes an encryptor for nobody yet, with no context, padding or armor.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_encryptor_new(
    encryptor: *mut *mut sealwright_encryptor,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        export(
            call.result(encryptor)?,
            sealwright_encryptor(Settings::default()),
        )
    })
}

/// Lets the primary key of `keyring` open the file.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_encryptor_add_keyring(
    encryptor: Option<&mut sealwright_encryptor>,
    keyring: Option<&sealwright_keyring>,
) -> sealwright_status {
    guard(|| {
        let (settings, keyring) = (&mut handle(encryptor)?.0, handle(keyring)?);
        settings.grow(keyring.cost(), |it| it.keyring(&keyring.keys))
    })
}

/// Lets the owner of a public key open the file: "age1...", or an ssh-ed25519 or ssh-rsa line.
/// After the last, ask `sealwright_encryptor_mixes_post_quantum`.
///
/// For a plugin's recipient, its program `age-plugin-NAME` must be on PATH, and runs for each file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_encryptor_add_recipient(
    encryptor: Option<&mut sealwright_encryptor>,
    recipient: *const c_char,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let text = call.text(recipient)?;
        let cost = text.len().saturating_mul(8);
        memory::require_heap(cost)?;
        let recipient: Recipient = text.parse()?;
        handle(encryptor)?
            .0
            .grow(cost, |it| it.recipient(&recipient))
    })
}

/// Whether there is both a post-quantum recipient and a classical one. A quantum computer would
/// then open the file through the classical one. The library prints nothing, so tell the user.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_encryptor_mixes_post_quantum(
    encryptor: Option<&sealwright_encryptor>,
) -> bool {
    encryptor.is_some_and(|encryptor| encryptor.0.builder.mixes_post_quantum())
}

/// Lets a passphrase, in UTF-8, open the file. It replaces any earlier one. A single line loses
/// its line end, as it does when the command reads it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_encryptor_set_passphrase(
    encryptor: Option<&mut sealwright_encryptor>,
    passphrase: *const c_char,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let passphrase = to_passphrase(call.text(passphrase)?)?;
        handle(encryptor)?.0.set(|it| it.passphrase(&passphrase))
    })
}

/// Sets Argon2id's work for each guess at the passphrase. The default is 256 MiB, 3 passes and 4
/// lanes. Readers refuse more than 2 GiB, 16 passes or 64 lanes. For an age file, the memory is
/// scrypt's and must be a power of two, and the passes and lanes must stay 3 and 4.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_encryptor_set_passphrase_cost(
    encryptor: Option<&mut sealwright_encryptor>,
    memory_kib: u32,
    passes: u32,
    lanes: u32,
) -> sealwright_status {
    guard(|| {
        let cost = PassphraseCost::new(memory_kib, passes, lanes)?;
        handle(encryptor)?.0.set(|it| it.passphrase_cost(cost))
    })
}

/// Binds the file to a context, such as its name. It is not stored: a reader must give it again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_encryptor_set_context(
    encryptor: Option<&mut sealwright_encryptor>,
    context: *const u8,
    context_len: usize,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let context = call.input(context, context_len)?;
        handle(encryptor)?
            .0
            .set_context(context, |it| it.context(context))
    })
}

/// Hides the exact length: pads to at least 256 bytes, and above that by less than 7%.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_encryptor_set_padding(
    encryptor: Option<&mut sealwright_encryptor>,
    padded: bool,
) -> sealwright_status {
    guard(|| handle(encryptor)?.0.set(|it| it.pad(padded)))
}

/// Sets the format, a SEALWRIGHT_FORMAT_ value. A setting that it cannot honour gives
/// SEALWRIGHT_ERROR_ARGUMENT when a file is started.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_encryptor_set_format(
    encryptor: Option<&mut sealwright_encryptor>,
    format: u32,
) -> sealwright_status {
    guard(|| {
        let format = match format {
            SEALWRIGHT_FORMAT_SEALWRIGHT => Format::Sealwright,
            SEALWRIGHT_FORMAT_AGE => Format::Age,
            _ => {
                return Err(Failure::argument(
                    "the format is not a SEALWRIGHT_FORMAT_ value",
                ));
            }
        };
        handle(encryptor)?.0.set(|it| it.format(format))
    })
}

/// Writes the file as text.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_encryptor_set_armor(
    encryptor: Option<&mut sealwright_encryptor>,
    armored: bool,
) -> sealwright_status {
    guard(|| handle(encryptor)?.0.set(|it| it.armor(armored)))
}

/// Sets the threads for `sealwright_encrypt_file`. The default, 0, is one for each core, up to 8.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_encryptor_set_threads(
    encryptor: Option<&mut sealwright_encryptor>,
    threads: usize,
) -> sealwright_status {
    guard(|| handle(encryptor)?.0.set(|it| it.threads(threads)))
}

/// Frees an encryptor.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_encryptor_free(encryptor: Option<Box<sealwright_encryptor>>) {
    drop(encryptor);
}
