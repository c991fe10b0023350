//! Whole files by path.

use std::ffi::c_char;
use std::fs::File;
use std::path::Path;

use sealwright::file::InputFile;
use sealwright::output::{Options, Output};

use crate::call::{Call, handle};
use crate::decryptor::sealwright_decryptor;
use crate::encryptor::sealwright_encryptor;
use crate::status::{Failure, Result, sealwright_status};

/// Makes all of the file `to` out of the file `from`, or nothing.
fn convert(
    from: &Path,
    to: &Path,
    options: Options,
    work: impl FnOnce(InputFile, &mut Output) -> sealwright::Result<u64>,
) -> Result {
    let input = File::open(from).and_then(InputFile::new);
    let input = input.map_err(|error| Failure::at(from, error))?;
    let output = options.protect(from).open(to);
    let mut output = output.map_err(|error| Failure::at(to, error))?;
    work(input, &mut output)?;
    output.commit().map_err(|error| Failure::at(to, error))
}

/// Encrypts the file `from` into the file `to`, which appears whole, with mode 0600, or not at all.
/// Even with `overwrite`, `to` may not be `from`, or a file that its keys were loaded from or
/// saved to. A `from` that shrinks meanwhile gives SEALWRIGHT_ERROR_IO.
///
/// Success means that `to` is synced. A failure leaves it as it was, unless it is a pipe or a device,
/// or the last error says that it was written.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_encrypt_file(
    encryptor: Option<&sealwright_encryptor>,
    from: *const c_char,
    to: *const c_char,
    overwrite: bool,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let (from, to) = (call.path(from)?, call.path(to)?);
        let encryptor = handle(encryptor)?.0.ready()?;
        let options = encryptor.output_options().overwrite(overwrite);
        convert(from, to, options, |input, output| {
            encryptor.encrypt(input, output)
        })
    })
}

/// Decrypts the file `from` into the file `to`, by the rules of `sealwright_encrypt_file`.
/// Unless all of `from` is authentic, `to` stays as it was; a pipe or a device has then been given
/// the authentic part.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_decrypt_file(
    decryptor: Option<&sealwright_decryptor>,
    from: *const c_char,
    to: *const c_char,
    overwrite: bool,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let (from, to) = (call.path(from)?, call.path(to)?);
        let decryptor = handle(decryptor)?.0.ready()?;
        let options = decryptor.output_options().overwrite(overwrite);
        convert(from, to, options, |input, output| {
            decryptor.decrypt(input, output)
        })
    })
}
