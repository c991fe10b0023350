//! libsealwright: the C interface.
//!
//! `include/sealwright.h` is generated from this crate, so its public comments are written for C.
//! The safety contract of every function is the list of rules at the top of that header, which
//! comes from `cbindgen.toml`. Buffers and strings become references only after the checks in
//! `call`; handles arrive as `Option<&T>`, `Option<&mut T>` and `Option<Box<T>>`, which have the
//! layout of a C pointer.

#![allow(unsafe_code, reason = "this crate is the boundary")]
#![allow(non_camel_case_types, reason = "types have their C names")]
#![allow(clippy::missing_safety_doc, reason = "one contract serves all")]

mod answer;
mod call;
pub mod callback;
pub mod channel;
pub mod channel_sans_io;
pub mod decryptor;
pub mod duplex;
pub mod encryptor;
pub mod external;
pub mod file;
pub mod file_stream;
pub mod flex;
pub mod hazmat;
pub mod index;
pub mod inspect;
pub mod keyring;
pub mod keyring_change;
pub mod keyring_lock;
pub mod last_error;
mod memory;
pub mod noise;
pub mod noise_options;
pub mod noise_sans_io;
pub mod prompt;
pub mod record;
pub mod record_batch;
pub mod rewrite;
mod settings;
pub mod signing;
pub mod status;
pub mod token;
pub mod typed;
pub mod value;

/// The library's version, such as "0.1.0". The string is static.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_version() -> *const std::ffi::c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
