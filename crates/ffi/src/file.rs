//! Who may open a file, and whole files by path.

use std::ffi::c_char;
use std::fs::File;
use std::mem::take;
use std::path::Path;

use sealwright::file::{Decryptor, Encryptor, InputFile, PassphraseCost};
use sealwright::output::{self, Output};
use sealwright::{Identity, Passphrase, Recipient};

use crate::call::{Call, export, handle};
use crate::keyring::{cost_of_key_file, sealwright_keyring};
use crate::memory;
use crate::status::{Failure, Result, guard, sealwright_status};

/// Who may open new files, and how they are laid out. Give it at least one keyring, passphrase or
/// recipient: any one of them opens the file. It can make any number of files.
pub struct sealwright_encryptor(pub(crate) Settings<Encryptor>);

/// What may open files. It can open any number of them.
pub struct sealwright_decryptor(pub(crate) Settings<Decryptor>);

/// An encryptor or a decryptor, and the key files that its outputs must spare.
#[derive(Default)]
pub(crate) struct Settings<T> {
    builder: T,
    output: output::Options,
    /// A bound on the memory that the keys take, here or in a header.
    cost: usize,
    context_len: usize,
}

impl<T: Default> Settings<T> {
    fn set(&mut self, change: impl FnOnce(T) -> T) -> Result {
        self.builder = change(take(&mut self.builder));
        Ok(())
    }

    /// As `set`, for a change that keeps up to `cost` more bytes.
    fn grow(&mut self, cost: usize, change: impl FnOnce(T) -> T) -> Result {
        // A list that grows may move, so what is there counts too.
        let total = self.cost.saturating_add(cost);
        memory::require(total)?;
        self.cost = total;
        self.set(change)
    }

    /// Sets the context, which replaces the one before.
    fn set_context(&mut self, context: &[u8], set: impl FnOnce(T) -> T) -> Result {
        memory::require(context.len())?;
        self.context_len = context.len();
        self.set(set)
    }

    /// The builder, if there is memory to make or read a header with it. That takes several copies
    /// of the context, and a slot for each key.
    pub(crate) fn ready(&self) -> Result<&T> {
        /// What armor and the longest header have taken by then.
        const BUFFERS: usize = 3 << 20;
        let context = self.context_len.saturating_mul(4);
        memory::require_heap(context.saturating_add(self.cost).saturating_add(BUFFERS))?;
        Ok(&self.builder)
    }

    fn add(
        &mut self,
        keyring: &sealwright_keyring,
        add: fn(T, &sealwright::Keyring) -> T,
    ) -> Result {
        self.grow(keyring.cost(), |builder| add(builder, &keyring.keys))?;
        for path in keyring.files().iter() {
            self.output = take(&mut self.output).protect(path);
        }
        Ok(())
    }

    /// Makes all of the file `to` out of the file `from`, or nothing.
    fn convert(
        &self,
        from: &Path,
        to: &Path,
        overwrite: bool,
        work: impl FnOnce(&T, InputFile, &mut Output) -> sealwright::Result<u64>,
    ) -> Result {
        let builder = self.ready()?;
        let input = File::open(from).and_then(InputFile::new);
        let input = input.map_err(|error| Failure::at(from, error))?;
        let options = self.output.clone().overwrite(overwrite).protect(from);
        let mut output = options.open(to).map_err(|error| Failure::at(to, error))?;
        work(builder, input, &mut output)?;
        output.commit().map_err(|error| Failure::at(to, error))
    }
}

fn to_passphrase(text: &str) -> Result<Passphrase> {
    // Each of two readings takes up to three times the text, and the builder makes a copy.
    memory::require(12 * text.len().min(1 << 16))?;
    Ok(Passphrase::new(text)?)
}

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
        handle(encryptor)?
            .0
            .add(handle(keyring)?, Encryptor::keyring)
    })
}

/// Lets the owner of a public key open the file: "age1...", or an ssh-ed25519 or ssh-rsa line.
/// After the last, ask `sealwright_encryptor_mixes_post_quantum`.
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
/// lanes. Readers refuse more than 2 GiB, 16 passes or 64 lanes.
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

/// Encrypts the file `from` into the file `to`, which appears whole, with mode 0600, or not at all.
/// Even with `overwrite`, `to` may not be `from`, or a file that a keyring had been loaded from or
/// saved to when it was added. A `from` that shrinks meanwhile gives SEALWRIGHT_ERROR_IO.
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
        handle(encryptor)?
            .0
            .convert(from, to, overwrite, |it, input, output| {
                it.encrypt(input, output)
            })
    })
}

/// Frees an encryptor.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_encryptor_free(encryptor: Option<Box<sealwright_encryptor>>) {
    drop(encryptor);
}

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
        handle(decryptor)?
            .0
            .add(handle(keyring)?, Decryptor::keyring)
    })
}

/// Also tries the keys in the contents of an age identity file or an SSH private key.
/// `passphrase` unlocks one that is protected, and may be null. Unusable lines among usable ones
/// are skipped, and a failure leaves the decryptor as it was.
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

/// Sets the context that the file was made with.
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
        handle(decryptor)?
            .0
            .convert(from, to, overwrite, |it, input, output| {
                it.decrypt(input, output)
            })
    })
}

/// Frees a decryptor.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_decryptor_free(decryptor: Option<Box<sealwright_decryptor>>) {
    drop(decryptor);
}
