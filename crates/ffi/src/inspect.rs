//! What a file's header says, without a key.

use std::ffi::c_char;
use std::fs::File;
use std::io::Read;

use sealwright::file::summarize;

use crate::call::Call;
use crate::memory;
use crate::status::{Failure, Result, sealwright_status};

/// A bound on the memory that the longest header takes, with its slots and their JSON.
const COST: usize = 8 << 20;

fn describe(file: impl Read, len: Option<u64>) -> Result<String> {
    memory::require(COST)?;
    Ok(summarize(file)?.to_json(len))
}

/// Describes a file, ours or age's, as the JSON of `sealwright inspect --json`. No NUL is added. It
/// needs no key, so nothing that it says is known to be authentic.
///
/// `contents` must hold the header. "payload_bytes" is right only if it holds the whole file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_inspect(
    contents: *const u8,
    contents_len: usize,
    out: *mut u8,
    out_capacity: usize,
    out_len: *mut usize,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let out = call.out(out, out_capacity, out_len)?;
        let contents = call.input(contents, contents_len)?;
        out.put(describe(contents, Some(contents.len() as u64))?.as_bytes())
    })
}

/// As `sealwright_inspect`, for the file at `path`. Each call reads the header anew.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_inspect_file(
    path: *const c_char,
    out: *mut u8,
    out_capacity: usize,
    out_len: *mut usize,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let (out, path) = (call.out(out, out_capacity, out_len)?, call.path(path)?);
        let json = File::open(path).map_err(Failure::from).and_then(|file| {
            let status = file.metadata()?;
            describe(file, status.is_file().then_some(status.len()))
        });
        out.put(json.map_err(|error| Failure::at(path, error))?.as_bytes())
    })
}
