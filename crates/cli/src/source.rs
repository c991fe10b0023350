//! The input, with its name in any error.

use std::fs::{File, Metadata};
use std::io::{self, Cursor, IsTerminal, Read, Seek, SeekFrom};
use std::path::Path;
use std::time::SystemTime;

use sealwright::file::InputFile;

use crate::failure::{Failure, Result, note};
use crate::progress::{self, Progress};
use crate::streams::{self, Direction, STDIN, named, named_error, widen};

/// What is read.
pub struct Source {
    file: InputFile,
    has_metadata: bool,
    /// When a regular file was last written, until a change has been reported.
    modified: Option<SystemTime>,
    pub name: String,
    /// The bytes left, if it is a regular file.
    pub len: Option<u64>,
    pub progress: Progress,
}

/// What messages call the input at `path`.
pub fn name(path: Option<&Path>) -> String {
    named(path).map_or(STDIN.into(), |path| path.display().to_string())
}

impl Source {
    pub fn open(path: Option<&Path>) -> Result<Self> {
        let (file, name) = (
            named(path).map_or_else(streams::stdin, |path| Ok(streams::open(path)?.0)),
            name(path),
        );
        Self::new(file.map_err(|error| Failure::about(&name, error))?, name)
    }

    pub fn new(mut file: File, name: String) -> Result<Self> {
        let metadata = (streams::has_metadata(&file).then(|| file.metadata()))
            .transpose()
            .map_err(|error| Failure::about(&name, error))?;
        if metadata.as_ref().is_some_and(Metadata::is_dir) {
            return Err(Failure::about(
                &name,
                io::Error::from(io::ErrorKind::IsADirectory),
            ));
        }
        let regular = metadata.as_ref().filter(|it| it.is_file());
        let position = metadata.as_ref().and_then(|_| file.stream_position().ok());
        let len = (regular.zip(position)).map(|(it, position)| it.len().saturating_sub(position));
        let mut progress = Progress::new(len);
        if file.is_terminal() {
            progress.hide();
        }
        widen(&file);
        Ok(Self {
            file: InputFile::new(file).map_err(|error| Failure::about(&name, error))?,
            has_metadata: metadata.is_some(),
            modified: regular.and_then(|it| it.modified().ok()),
            name,
            len,
            progress,
        })
    }

    pub fn is_terminal(&self) -> bool {
        self.file.get_ref().is_terminal()
    }

    /// Call just before reading, so that a user who forgot IN does not wait for nothing.
    pub fn announce(&self) {
        if self.is_terminal() {
            let key = if cfg!(windows) { "Ctrl-Z" } else { "Ctrl-D" };
            note(format_args!("Reading from the terminal; end with {key}."));
        }
    }

    /// Reads all that is pasted into a terminal at once, or a prompt would take its next line for the
    /// passphrase. Unless the result `may_seek`, it refuses to.
    pub fn into_input(mut self, may_seek: bool) -> io::Result<Input> {
        self.announce();
        let mut pasted = Vec::new();
        let inner: Box<dyn Seekable> = match self.is_terminal() {
            true => self
                .read_to_end(&mut pasted)
                .map(|_| Box::new(Cursor::new(pasted)))?,
            false => Box::new(self),
        };
        Ok(Input { inner, may_seek })
    }

    /// A log that grows is worth encrypting, but a database that was written to meanwhile is not.
    fn warn_if_changed(&mut self) {
        let now = self.file.get_ref().metadata().and_then(|it| it.modified());
        let changed = |before: &mut SystemTime| now.is_ok_and(|now| now != *before);
        if self.modified.take_if(changed).is_some() {
            progress::clear();
            let name = &self.name;
            note(format_args!(
                "Warning: {name} changed while it was being read."
            ));
        }
    }
}

impl Read for Source {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = match self.has_metadata {
            true => self.file.read(buffer),
            false => streams::read(self.file.get_ref(), buffer),
        };
        let count = read
            .map_err(|error| streams::wait_if_blocked(error, self.file.get_ref(), Direction::In))
            .map_err(|error| named_error(&self.name, error))?;
        if count == 0 {
            self.warn_if_changed();
        }
        self.progress.advance(count);
        Ok(count)
    }
}

impl Seek for Source {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        // The kind tells the library whether to read in order instead.
        (self.file.seek(to))
            .map_err(|error| io::Error::new(error.kind(), Failure::about(&self.name, error)))
    }
}

trait Seekable: Read + Seek + Send {}

impl<T: Read + Seek + Send> Seekable for T {}

/// An encrypted file, ready to be opened.
pub struct Input {
    inner: Box<dyn Seekable>,
    may_seek: bool,
}

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.inner.read(buffer)
    }
}

impl Seek for Input {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        match self.may_seek {
            true => self.inner.seek(to),
            false => Err(io::ErrorKind::NotSeekable.into()),
        }
    }
}
