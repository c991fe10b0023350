//! Files written and read through callbacks.

use std::ffi::c_void;
use std::io::{Read, Write};

use sealwright::Error;
use sealwright::file::{Decryptor, Info, Plaintext, SeekableReader, Writer, summarize};

use crate::call::{Call, export, handle};
use crate::callback::{
    Sink, Source, Store, sealwright_read_at_fn, sealwright_read_fn, sealwright_write_fn,
};
use crate::decryptor::sealwright_decryptor;
use crate::encryptor::sealwright_encryptor;
use crate::signing::{OwnedSigner, sealwright_signer};
use crate::status::{Failure, guard, sealwright_status};

/// Encrypts a file piece by piece. After an error it refuses all further work, as it does in a
/// forked process.
pub struct sealwright_writer(State);

enum State {
    Open(Box<Writer<Sink>>),
    /// A write was refused for its arguments, so a piece of the file is missing.
    Spoilt,
    Finished,
}

impl State {
    /// Why a writer that is not open does no more.
    fn refusal(&self) -> Failure {
        match self {
            Self::Spoilt => Failure::new(
                sealwright_status::SEALWRIGHT_ERROR_STATE,
                "an earlier write to this file failed",
            ),
            _ => Failure::finished(),
        }
    }
}

/// Decrypts a file piece by piece. After an error every read fails.
pub struct sealwright_reader(Plaintext<Source>, Option<OwnedSigner>);

/// Decrypts any part of a file that is not armored, reading only the chunks that hold it.
pub struct sealwright_seekable(Parts, Option<OwnedSigner>);

enum Parts {
    Ours(Box<SeekableReader<Store>>),
    Age(Plaintext<Store>),
}

impl Parts {
    /// `Decryptor::open` alone would unlock an armored file, at the price of a prompt or a passphrase's
    /// work, only for it to be refused. Asking first would read every header twice.
    fn open(decryptor: &Decryptor, store: Store) -> sealwright::Result<Self> {
        match decryptor.seekable(store.clone()) {
            Err(Error::NotSealwright(_)) => {}
            ours => return ours.map(Box::new).map(Self::Ours),
        }
        if summarize(store.clone())?.is_armored() {
            return Err(Error::NotSeekable);
        }
        decryptor.open(store).map(Self::Age)
    }

    fn info(&self) -> Option<&Info> {
        match self {
            Self::Ours(file) => Some(file.info()),
            Self::Age(file) => file.info(),
        }
    }
}

/// Starts a file and writes its header. `user` goes to the callback, and may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_writer_new(
    encryptor: Option<&sealwright_encryptor>,
    write: sealwright_write_fn,
    user: *mut c_void,
    writer: *mut *mut sealwright_writer,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let writer = call.result(writer)?;
        let started = handle(encryptor)?
            .0
            .ready()?
            .writer(Sink::new(write, user)?)?;
        export(writer, sealwright_writer(State::Open(Box::new(started))))
    })
}

/// Encrypts all of `data`. What does not fill a chunk waits in the writer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_writer_write(
    writer: Option<&mut sealwright_writer>,
    data: *const u8,
    data_len: usize,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let state = &mut handle(writer)?.0;
        let State::Open(writer) = state else {
            return Err(state.refusal());
        };
        match call.input(data, data_len) {
            Ok(data) => Ok(writer.write_all(data)?),
            Err(failure) => {
                *state = State::Spoilt;
                Err(failure)
            }
        }
    })
}

/// Completes the file. Nothing else does: without it, readers refuse the file as cut.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_writer_finish(
    writer: Option<&mut sealwright_writer>,
) -> sealwright_status {
    guard(
        || match std::mem::replace(&mut handle(writer)?.0, State::Finished) {
            State::Open(writer) => Ok(writer.finish().map(drop)?),
            ended => Err(ended.refusal()),
        },
    )
}

/// Frees a writer, finished or not.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_writer_free(writer: Option<Box<sealwright_writer>>) {
    drop(writer);
}

/// Reads and checks the header of a file. `user` goes to the callback, and may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_reader_new(
    decryptor: Option<&sealwright_decryptor>,
    read: sealwright_read_fn,
    user: *mut c_void,
    reader: *mut *mut sealwright_reader,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let reader = call.result(reader)?;
        let started = handle(decryptor)?
            .0
            .ready()?
            .open(Source::new(read, user)?)?;
        let signer = OwnedSigner::of(started.info());
        export(reader, sealwright_reader(started, signer))
    })
}

/// Who signed the file, or null if the decryptor had no signers. It lasts until the reader is freed.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_reader_signer(
    reader: Option<&sealwright_reader>,
) -> Option<&sealwright_signer> {
    reader?.1.as_ref().map(OwnedSigner::lend)
}

/// Gives some authentic plaintext. Success with `*out_len` 0 is the end, and only then is the file
/// known to be whole. `out_capacity` must be at least 1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_reader_read(
    reader: Option<&mut sealwright_reader>,
    out: *mut u8,
    out_capacity: usize,
    out_len: *mut usize,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let mut out = call.out(out, out_capacity, out_len)?;
        out.require(1)?;
        *out.len = handle(reader)?.0.read(out.buffer)?;
        Ok(())
    })
}

/// Frees a reader.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_reader_free(reader: Option<Box<sealwright_reader>>) {
    drop(reader);
}

/// Reads and checks the header and the last chunk of a file of `file_len` bytes. `user` goes to the
/// callback, and may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_seekable_new(
    decryptor: Option<&sealwright_decryptor>,
    read_at: sealwright_read_at_fn,
    user: *mut c_void,
    file_len: u64,
    seekable: *mut *mut sealwright_seekable,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let seekable = call.result(seekable)?;
        let store = Store::new(read_at, user, file_len)?;
        let started = Parts::open(handle(decryptor)?.0.ready()?, store)?;
        let signer = OwnedSigner::of(started.info());
        export(seekable, sealwright_seekable(started, signer))
    })
}

/// As `sealwright_reader_signer`.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_seekable_signer(
    seekable: Option<&sealwright_seekable>,
) -> Option<&sealwright_signer> {
    seekable?.1.as_ref().map(OwnedSigner::lend)
}

/// The length of the plaintext, which is authentic.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_seekable_len(seekable: Option<&sealwright_seekable>) -> u64 {
    seekable.map_or(0, |seekable| match &seekable.0 {
        Parts::Ours(file) => file.len(),
        Parts::Age(file) => file.length().unwrap_or(0),
    })
}

/// Fills `out` with the plaintext from `offset`. `*out_len` is below the capacity only at the end.
/// If a chunk is damaged or cannot be read, `out` is zeroed. The other chunks can still be read.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sealwright_seekable_read_at(
    seekable: Option<&mut sealwright_seekable>,
    offset: u64,
    out: *mut u8,
    out_capacity: usize,
    out_len: *mut usize,
) -> sealwright_status {
    // SAFETY: the caller keeps the header's rules for pointers.
    unsafe { Call::new() }.run(|call| {
        let out = call.out(out, out_capacity, out_len)?;
        *out.len = match &mut handle(seekable)?.0 {
            Parts::Ours(file) => file.read_at(out.buffer, offset),
            Parts::Age(file) => file.read_at(out.buffer, offset),
        }?;
        Ok(())
    })
}

/// Frees a seekable reader.
#[unsafe(no_mangle)]
pub extern "C" fn sealwright_seekable_free(seekable: Option<Box<sealwright_seekable>>) {
    drop(seekable);
}
