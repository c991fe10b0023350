//! The standard streams, as plain files whose errors are noticed.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Component, Path, Prefix};

use crate::failure::{Failure, Result};
use crate::inherited;
#[cfg(windows)]
use crate::windows::{calls, console};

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
pub fn open(path: &Path) -> io::Result<Stream> {
    inherited::check_open(path)?;
    let file = match inherited::stream_of(path) {
        // There the name is an ordinary one, and any user could make such a file.
        Some(0) if cfg!(windows) => stdin(),
        Some(0) => File::open(path).or_else(|_| stdin()),
        _ => File::open(path).map_err(|error| match cfg!(windows) && path.is_dir() {
            true => io::ErrorKind::IsADirectory.into(),
            false => error,
        }),
    };
    file.map(Stream)
}

/// Whether `path` leads to a regular file. On Windows, asking that of a named pipe would use up a
/// connection, and the answer would be yes.
pub fn is_file(path: &Path) -> bool {
    let is_pipe = |prefix| match prefix {
        Prefix::DeviceNS(name) | Prefix::Verbatim(name) => name.eq_ignore_ascii_case("pipe"),
        Prefix::UNC(_, share) | Prefix::VerbatimUNC(_, share) => share.eq_ignore_ascii_case("pipe"),
        _ => false,
    };
    match path.components().next() {
        Some(Component::Prefix(prefix)) if is_pipe(prefix.kind()) => false,
        _ => path.is_file(),
    }
}

/// A path by which the file at `path` can be compared with others. On Windows no name leads to a
/// standard stream, so it is that of the file that the stream is redirected to, or else `NUL`.
pub fn behind(path: &Path) -> Cow<'_, Path> {
    #[cfg(windows)]
    if let Some(stream @ (0 | 1)) = inherited::stream_of(path) {
        let file = [stdin, stdout][stream]().ok().filter(has_metadata);
        let path = file.and_then(|file| calls::path_of(&file));
        return path.unwrap_or_else(|| "NUL".into()).into();
    }
    path.into()
}

/// Whether the file's metadata and position mean anything. Windows has none for a console or `NUL`,
/// and passes a pipe off as a regular file that can seek.
pub fn has_metadata(_file: &File) -> bool {
    #[cfg(windows)]
    return winapi_util::file::typ(_file).is_ok_and(|it| it.is_disk());
    #[cfg(unix)]
    true
}

/// Reads any kind of file, and gives no bytes only at its end.
#[cfg(unix)]
pub fn read(mut file: &File, buffer: &mut [u8]) -> io::Result<usize> {
    file.read(buffer)
}

/// Reads any kind of file, and gives no bytes only at its end. A console gives UTF-8.
#[cfg(windows)]
pub fn read(mut file: &File, buffer: &mut [u8]) -> io::Result<usize> {
    if console::is_console(file) && io::IsTerminal::is_terminal(&io::stdin()) {
        return io::stdin().read(buffer);
    }
    loop {
        match file.read(buffer)? {
            // A write of no bytes reaches a pipe's reader.
            0 if !buffer.is_empty() && calls::is_live_pipe(file) => {}
            count => return Ok(count),
        }
    }
}

/// A file that is read with [`read`].
pub struct Stream(pub File);

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        read(&self.0, buffer)
    }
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
        #[cfg(windows)]
        if console::is_console(&file) {
            return console::show(&file, &String::from_utf8_lossy(text.as_ref()));
        }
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
