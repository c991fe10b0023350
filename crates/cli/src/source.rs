//! The input, with its name in any error.

use std::fs::File;
use std::io::{self, IsTerminal, Read, Seek, SeekFrom};
use std::path::Path;
use std::time::SystemTime;

use sealwright::file::InputFile;

use crate::failure::{Failure, Result, note};
use crate::progress::{self, Progress};
use crate::streams::{self, Direction, STDIN, named, named_error, widen};

/// What is read.
pub struct Source {
    file: InputFile,
    /// When a regular file was last written, until a change has been reported.
    modified: Option<SystemTime>,
    pub name: String,
    /// The bytes left, if it is a regular file.
    pub len: Option<u64>,
    pub progress: Progress,
}

impl Source {
    pub fn open(path: Option<&Path>) -> Result<Self> {
        let (file, name) = match named(path) {
            Some(path) => (streams::open(path), path.display().to_string()),
            None => (streams::stdin(), STDIN.into()),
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
            file: InputFile::new(file).map_err(|error| Failure::about(&name, error))?,
            modified: metadata.modified().ok().filter(|_| metadata.is_file()),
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
            note("Reading from the terminal; end with Ctrl-D.");
        }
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
        let count = self
            .file
            .read(buffer)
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
