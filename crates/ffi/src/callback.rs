//! C callbacks as Rust streams.

use std::ffi::c_void;
use std::io::{self, Read, Seek, SeekFrom, Write};

use crate::status::{Failure, Result};

/// Reads up to `len` bytes. Returns how many, 0 at the end, or a negated errno value.
/// After -EINTR it is called again; to give up at a signal, return another, such as -ECANCELED.
pub type sealwright_read_fn =
    Option<unsafe extern "C" fn(user: *mut c_void, buffer: *mut u8, len: usize) -> isize>;

/// As `sealwright_read_fn`, from `offset`.
pub type sealwright_read_at_fn = Option<
    unsafe extern "C" fn(user: *mut c_void, buffer: *mut u8, len: usize, offset: u64) -> isize,
>;

/// Writes up to `len` bytes and holds none back. Returns how many, or a negated errno value.
/// After -EINTR it is called again.
pub type sealwright_write_fn =
    Option<unsafe extern "C" fn(user: *mut c_void, data: *const u8, len: usize) -> isize>;

pub(crate) fn present<F>(callback: Option<F>) -> Result<F> {
    callback.ok_or_else(|| Failure::argument("a callback is null"))
}

/// What a callback's return value means, when it was given `len` bytes.
pub(crate) fn outcome(returned: isize, len: usize) -> io::Result<usize> {
    match (
        usize::try_from(returned),
        i32::try_from(returned.unsigned_abs()),
    ) {
        (Ok(count), _) if count <= len => Ok(count),
        (Err(_), Ok(errno)) => Err(io::Error::from_raw_os_error(errno)),
        _ => Err(io::Error::other("a callback returned an impossible count")),
    }
}

pub(crate) struct Source {
    read: unsafe extern "C" fn(*mut c_void, *mut u8, usize) -> isize,
    user: *mut c_void,
}

impl Source {
    /// `read` and `user` come from C, whose rules keep them valid while the handle lives.
    pub(crate) fn new(read: sealwright_read_fn, user: *mut c_void) -> Result<Self> {
        present(read).map(|read| Self { read, user })
    }
}

impl Read for Source {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // SAFETY: the callback is valid, as `new` says, and the length is the buffer's.
        let returned = unsafe { (self.read)(self.user, buffer.as_mut_ptr(), buffer.len()) };
        outcome(returned, buffer.len())
    }
}

impl Seek for Source {
    /// Always fails, which tells the library to stream.
    fn seek(&mut self, _: SeekFrom) -> io::Result<u64> {
        Err(io::ErrorKind::NotSeekable.into())
    }
}

pub(crate) struct Sink {
    write: unsafe extern "C" fn(*mut c_void, *const u8, usize) -> isize,
    user: *mut c_void,
}

impl Sink {
    /// See [`Source::new`].
    pub(crate) fn new(write: sealwright_write_fn, user: *mut c_void) -> Result<Self> {
        present(write).map(|write| Self { write, user })
    }
}

impl Write for Sink {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        // SAFETY: the callback is valid, as `new` says, and the length is the data's.
        let returned = unsafe { (self.write)(self.user, data.as_ptr(), data.len()) };
        outcome(returned, data.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The first `len` bytes of what a callback reads by offset.
#[derive(Clone)]
pub(crate) struct Store {
    read_at: unsafe extern "C" fn(*mut c_void, *mut u8, usize, u64) -> isize,
    user: *mut c_void,
    len: u64,
    position: u64,
}

impl Store {
    /// See [`Source::new`].
    pub(crate) fn new(read_at: sealwright_read_at_fn, user: *mut c_void, len: u64) -> Result<Self> {
        present(read_at).map(|read_at| Self {
            read_at,
            user,
            len,
            position: 0,
        })
    }
}

impl Read for Store {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let left = self.len.saturating_sub(self.position);
        let len = left.min(buffer.len() as u64) as usize;
        if len == 0 {
            return Ok(0);
        }
        // SAFETY: the callback is valid, as `new` says, and `len` is at most the buffer's length.
        let returned =
            unsafe { (self.read_at)(self.user, buffer.as_mut_ptr(), len, self.position) };
        outcome(returned, len).inspect(|&count| self.position += count as u64)
    }
}

impl Seek for Store {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(step) => self.len.checked_add_signed(step),
            SeekFrom::Current(step) => self.position.checked_add_signed(step),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
