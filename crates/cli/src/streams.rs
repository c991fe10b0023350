//! The standard streams, as plain files whose errors are noticed.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use crate::failure::{Failure, Result};
use crate::inherited;

pub const STDOUT: &str = "standard output";
pub const STDIN: &str = "standard input";

/// The path, unless it is absent or `-`, which both mean a standard stream.
pub fn named(path: Option<&Path>) -> Option<&Path> {
    path.filter(|path| path.as_os_str() != "-")
}

/// The path itself, or for standard input one that leads there.
pub fn or_stdin(path: Option<&Path>) -> &Path {
    named(path).unwrap_or(Path::new("/dev/stdin"))
}

/// Opens a file to read. Standard input cannot be opened anew if it is a socket or another user's
/// pipe, so then the descriptor is copied.
pub fn open(path: &Path) -> io::Result<File> {
    inherited::check_open(path)?;
    File::open(path).or_else(|error| match inherited::stream_of(path) {
        Some(0) => stdin(),
        _ => Err(error),
    })
}

#[derive(Clone, Copy)]
pub enum Direction {
    In,
    Out,
}

/// Waits until `file` is ready, for a parent may have left a stream in non-blocking mode. The error
/// that it returns tells the caller to try again.
pub fn wait_if_blocked(error: io::Error, _file: &File, _direction: Direction) -> io::Error {
    #[cfg(unix)]
    if error.kind() == io::ErrorKind::WouldBlock {
        use rustix::event::{PollFd, PollFlags, poll};
        let events = match _direction {
            Direction::In => PollFlags::IN,
            Direction::Out => PollFlags::OUT,
        };
        return match poll(&mut [PollFd::new(_file, events)], None) {
            Ok(_) => io::ErrorKind::Interrupted.into(),
            Err(error) => error.into(),
        };
    }
    error
}

pub fn stdin() -> io::Result<File> {
    inherited::check_open(Path::new("/dev/stdin"))?;
    unbuffered(io::stdin())
}

pub fn stdout() -> io::Result<File> {
    inherited::check_open(Path::new("/dev/stdout"))?;
    unbuffered(io::stdout())
}

pub fn print(text: impl AsRef<[u8]>) -> Result<()> {
    let printed = stdout().and_then(|mut file| {
        file.write_all(text.as_ref())?;
        close(file)
    });
    printed.map_err(|error| Failure::about(STDOUT, error))
}

/// NFS and other shares report a full disk or a lost server only here. Dropping would ignore that.
pub fn close(_file: File) -> io::Result<()> {
    #[cfg(unix)]
    nix::unistd::close(_file)?;
    Ok(())
}

/// A stream as a plain file, free of the standard library's line buffering.
#[cfg(unix)]
pub fn unbuffered(stream: impl std::os::fd::AsFd) -> io::Result<File> {
    stream.as_fd().try_clone_to_owned().map(File::from)
}

#[cfg(windows)]
pub fn unbuffered(stream: impl std::os::windows::io::AsHandle) -> io::Result<File> {
    stream.as_handle().try_clone_to_owned().map(File::from)
}

/// Lets a pipe hold several batches, so that both its ends can work at once. On anything but a
/// pipe, or past the user's quota, the call fails and nothing is lost.
pub fn widen(_pipe: &File) {
    #[cfg(target_os = "linux")]
    let _ = rustix::pipe::fcntl_setpipe_size(_pipe, 1 << 20);
}

/// Keeps the kind of an interruption, which callers answer by trying again.
pub fn named_error(name: &str, error: io::Error) -> io::Error {
    match error.kind() {
        io::ErrorKind::Interrupted => error,
        _ => Failure::about(name, error).into(),
    }
}
