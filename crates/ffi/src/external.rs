//! Outside keys, which the caller's callbacks use.

use std::ffi::{c_char, c_void};
use std::io;

use sealwright::file::{Decryptor, Encryptor, External, Wrapper};

use crate::answer::{User, collect, for_library};
use crate::call::{Call, handle};
use crate::callback::present;
use crate::decryptor::sealwright_decryptor;
use crate::encryptor::sealwright_encryptor;
use crate::settings::Settings;
use crate::status::{Result, sealwright_status};

/// What a callback's output may add to its input.
const ROOM: usize = 16 << 10;

/// Encrypts or decrypts `input` with an outside key and no associated data, into `out`. Returns the
/// length of the result, or a negated errno value. After -EINTR it is called again. -ECANCELED ends
/// the call at once; after any other error a decryptor still tries its other keys.
///
/// `out_capacity` is 16 KiB more than `input_len`. Both buffers belong to the library and last until
/// the callback returns. The one with the plaintext holds a file's key: the library wipes it, and
/// the callback should wipe its own copies.
pub type sealwright_external_fn = Option<
    unsafe extern "C" fn(
        user: *mut c_void,
        input: *const u8,
        input_len: usize,
        out: *mut u8,
        out_capacity: usize,
    ) -> isize,
>;

/// One direction of an outside key. An encryptor only encrypts and a decryptor only decrypts, and C
/// cannot move a key from one to the other, so one callback stands for both of the trait's methods.
struct Callback {
    convert: unsafe extern "C" fn(*mut c_void, *const u8, usize, *mut u8, usize) -> isize,
    user: User,
}

impl Callback {
    fn run(&self, input: &[u8]) -> io::Result<Vec<u8>> {
        // An empty slice may have a dangling address, which C must not be given.
        let start = if input.is_empty() { &0 } else { input.as_ptr() };
        // SAFETY: the header's rules keep the callback and `user` valid while the handle is used,
        // and each length is its buffer's.
        let convert = |out: &mut [u8]| unsafe {
            (self.convert)(self.user.0, start, input.len(), out.as_mut_ptr(), out.len())
        };
        collect(input.len() + ROOM, convert).map_err(for_library)
    }
}

impl Wrapper for Callback {
    fn encrypt(&self, plaintext: &[u8]) -> io::Result<Vec<u8>> {
        let blob = self.run(plaintext)?;
        // The buffer starts as zeros. Such a slot would lose the file from the start.
        if blob.iter().all(|&byte| byte == 0) {
            return Err(io::Error::other("the callback wrote nothing"));
        }
        Ok(blob)
    }

    fn decrypt(&self, blob: &[u8]) -> io::Result<Vec<u8>> {
        self.run(blob)
    }
}

fn add<T: Default>(
    settings: &mut Settings<T>,
    name: &str,
    (convert, user): (sealwright_external_fn, *mut c_void),
    add: fn(T, &External) -> T,
) -> Result {
    let (convert, user) = (present(convert)?, User(user));
    let key = External::new(name, Callback { convert, user })?;
    // The key and a slot of the usual size. The room for a longer one is asked for in a way that can fail.
    settings.grow(4 << 10, |builder| add(builder, &key))
}

/// Lets an outside key, such as one in a KMS or an HSM, open the file. `name`, 1 to 255 bytes of
/// UTF-8, is stored in the clear. `encrypt` runs once for each file, and its failure gives
/// SEALWRIGHT_ERROR_IO. `user` goes to it, and may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_encryptor_add_external(
    encryptor: Option<&mut sealwright_encryptor>,
    name: *const c_char,
    encrypt: sealwright_external_fn,
    user: *mut c_void,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let (name, settings) = (call.text(name)?, &mut handle(encryptor)?.0);
        add(settings, name, (encrypt, user), Encryptor::external)
    })
}

/// Also tries an outside key. `decrypt` gets only what a file holds under exactly this `name`, which
/// is not yet known to be authentic. `user` goes to it, and may be null.
///
/// If it fails and no other key fits, the call gives SEALWRIGHT_ERROR_IO. To say instead that its
/// input is not authentic, which gives SEALWRIGHT_ERROR_REJECTED, it returns 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_decryptor_add_external(
    decryptor: Option<&mut sealwright_decryptor>,
    name: *const c_char,
    decrypt: sealwright_external_fn,
    user: *mut c_void,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let (name, settings) = (call.text(name)?, &mut handle(decryptor)?.0);
        add(settings, name, (decrypt, user), Decryptor::external)
    })
}
