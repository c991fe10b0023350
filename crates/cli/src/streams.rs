//! The input and the output, with their names in any error.

use std::fs::File;
use std::io::{self, IsTerminal, Read, Seek, SeekFrom, Write};
use std::path::Path;

use sealwright::Error;
use sealwright::output::{Options, Output};

use crate::failure::{Failure, Result, note};
use crate::progress::Progress;
use crate::{args, signals};

pub const STDOUT: &str = "standard output";
const STDIN: &str = "standard input";

/// The path, unless it is absent or `-`, which both mean a standard stream.
pub fn named(path: Option<&Path>) -> Option<&Path> {
    path.filter(|path| path.as_os_str() != "-")
}

/// The path itself, or for standard input one that leads there.
pub fn or_stdin(path: Option<&Path>) -> &Path {
    named(path).unwrap_or(Path::new("/dev/stdin"))
}

pub fn print(text: impl AsRef<[u8]>) -> Result<()> {
    let mut stdout = io::stdout();
    let printed = stdout
        .write_all(text.as_ref())
        .and_then(|()| stdout.flush());
    printed.map_err(|error| Failure::about(STDOUT, error))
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
fn widen(_pipe: &File) {
    #[cfg(target_os = "linux")]
    let _ = rustix::pipe::fcntl_setpipe_size(_pipe, 1 << 20);
}

/// Keeps the kind of an interruption, which callers answer by trying again.
fn named_error(name: &str, error: io::Error) -> io::Error {
    match error.kind() {
        io::ErrorKind::Interrupted => error,
        _ => Failure::about(name, error).into(),
    }
}

/// What is read.
pub struct Source {
    file: File,
    pub name: String,
    /// The bytes left, if it is a regular file.
    pub len: Option<u64>,
    pub progress: Progress,
}

impl Source {
    pub fn open(path: Option<&Path>) -> Result<Self> {
        let (file, name) = match named(path) {
            Some(path) => (File::open(path), path.display().to_string()),
            None => (unbuffered(io::stdin()), STDIN.into()),
        };
        Self::new(file.map_err(|error| Failure::about(&name, error))?, name)
    }

    pub fn new(mut file: File, name: String) -> Result<Self> {
        let metadata = file
            .metadata()
            .map_err(|error| Failure::about(&name, error))?;
        if metadata.is_dir() {
            return Err(Failure::about(
                &name,
                io::Error::from(io::ErrorKind::IsADirectory),
            ));
        }
        let position = file.stream_position().ok().filter(|_| metadata.is_file());
        let len = position.map(|position| metadata.len().saturating_sub(position));
        let mut progress = Progress::new(len);
        if file.is_terminal() {
            progress.hide();
        }
        widen(&file);
        Ok(Self {
            file,
            name,
            len,
            progress,
        })
    }

    pub fn is_terminal(&self) -> bool {
        self.file.is_terminal()
    }

    /// Call just before reading, so that a user who forgot IN does not wait for nothing.
    pub fn announce(&self) {
        if self.is_terminal() {
            note("Reading from the terminal; end with Ctrl-D.");
        }
    }
}

impl Read for Source {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self
            .file
            .read(buffer)
            .map_err(|error| named_error(&self.name, error))?;
        self.progress.advance(count);
        Ok(count)
    }
}

impl Seek for Source {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file
            .seek(to)
            .map_err(|error| named_error(&self.name, error))
    }
}

enum Place {
    Stdout(File),
    Path(Output),
}

/// What is written.
pub struct Target {
    place: Place,
    name: String,
    /// Whether to refuse bytes that would garble a terminal.
    pub text_only: bool,
}

impl Target {
    /// Opens OUT, which must be none of the files that `protected` names.
    pub fn open(args: &args::Output, protected: Options) -> Result<Self> {
        let Some(path) = named(args.output.as_deref()) else {
            let about = |error: Error| Failure::about(STDOUT, error);
            protected.check("/dev/stdout").map_err(about)?;
            let file = unbuffered(io::stdout()).map_err(|error| about(error.into()))?;
            signals::listen();
            return Ok(Self::new(Place::Stdout(file), STDOUT.into()));
        };
        signals::listen();
        match protected.overwrite(args.force).open(path) {
            Ok(output) => Ok(Self::at(path, output)),
            Err(error @ Error::OutputExists) => {
                Err(Failure::about(path.display(), error).advise("--force overwrites it"))
            }
            Err(error) => Err(Failure::about(path.display(), error)),
        }
    }

    /// Takes over an output that was opened at `path`. A signal discards it.
    pub fn at(path: &Path, output: Output) -> Self {
        let canceller = output.canceller();
        signals::on_signal(move |_| canceller.cancel());
        Self::new(Place::Path(output), path.display().to_string())
    }

    fn new(place: Place, name: String) -> Self {
        let target = Self {
            place,
            name,
            text_only: false,
        };
        target.direct().map(widen);
        target
    }

    /// The stream, if what is written cannot be taken back.
    pub fn direct(&self) -> Option<&File> {
        match &self.place {
            Place::Stdout(file) => Some(file),
            Place::Path(output) => output.direct(),
        }
    }

    pub fn is_terminal(&self) -> bool {
        self.direct().is_some_and(File::is_terminal)
    }

    /// Finds out whether the disk has room for what was written.
    pub fn sync(&mut self) -> Result<()> {
        match &mut self.place {
            Place::Stdout(_) => Ok(()),
            Place::Path(output) => output
                .sync()
                .map_err(|error| Failure::about(&self.name, error)),
        }
    }

    /// Gives the file its name, unless a signal has come.
    pub fn commit(mut self) -> Result<()> {
        // A sync can take long, and a signal during it should still leave the target untouched.
        self.sync()?;
        signals::obey();
        match self.place {
            Place::Stdout(_) => Ok(()),
            Place::Path(output) => output
                .commit()
                .map_err(|error| Failure::about(self.name, error)),
        }
    }
}

impl Write for Target {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        let garbles = |byte: &u8| byte.is_ascii_control() && !byte.is_ascii_whitespace();
        if self.text_only && data.iter().any(garbles) {
            let message = "the plaintext is not plain text and would garble the terminal; \
                           write it to a file with -o, or insist with -o -";
            return Err(Failure::usage(message).into());
        }
        let written = match &mut self.place {
            Place::Stdout(file) => file.write(data),
            Place::Path(output) => output.write(data),
        };
        written.map_err(|error| named_error(&self.name, error))
    }

    /// Nothing is buffered.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
