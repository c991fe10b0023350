//! Files that appear whole or not at all.
//!
//! An [`Output`] is written beside its target and takes the target's name only in
//! [`commit`](Output::commit). Until then a failure, a full disk or a drop changes nothing.
//!
//! ```
//! use std::io::Write;
//! use sealwright::output::Output;
//!
//! # let directory = tempfile::tempdir()?;
//! # let path = directory.path().join("report.txt");
//! let mut output = Output::create(&path)?;
//! output.write_all(b"all or nothing")?;
//! assert!(!path.exists());
//! output.commit()?;
//! assert!(path.exists());
//! # Ok::<(), sealwright::Error>(())
//! ```

mod attributes;
mod durable;
#[cfg(not(windows))]
mod original;
mod place;
mod shared;
mod staged;
#[cfg(windows)]
mod windows;

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

pub(crate) use self::durable::Late;
#[cfg(not(windows))]
use self::original::Original;
pub use self::staged::Canceller;
use self::staged::Staged;
#[cfg(windows)]
use self::windows::Original;
use crate::{Error, Result};

const NOT_REGULAR: &str = "only a regular file can be replaced";
const REPLACED: &str = "another program replaced the file meanwhile; its version is kept";
const CHANGED: &str = "another program changed the file meanwhile; its version is kept";

/// Opens a file of keys, which another process may be replacing.
pub(crate) fn open_to_read(path: &Path) -> io::Result<File> {
    #[cfg(windows)]
    return windows::open_to_read(path);
    #[cfg(not(windows))]
    File::open(path)
}

/// Waits until no replacement of the file at `path` is under way.
///
/// [`Output::replace`] waits too, but goes on waiting after a signal. Call this first to let the user
/// end the wait. Whatever else is wrong with the file is left for `replace` to report.
///
/// # Errors
/// One of kind `Interrupted` if a signal was handled, and no other. Windows has no signal that ends a
/// wait, so there it comes five times a second.
pub fn wait_for(path: impl AsRef<Path>) -> io::Result<()> {
    #[cfg(windows)]
    return windows::wait_for(path.as_ref());
    #[cfg(not(windows))]
    original::wait_for(path.as_ref())
}

/// How to open an [`Output`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Options {
    overwrite: bool,
    pub(crate) protected: Vec<PathBuf>,
}

impl Options {
    /// Options that refuse to overwrite.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether an existing file may be replaced.
    pub fn overwrite(mut self, overwrite: bool) -> Self {
        self.overwrite = overwrite;
        self
    }

    /// Names a file that the output must not be, such as the input or a key, however either path
    /// is spelled. The file need not exist yet.
    pub fn protect(mut self, path: impl AsRef<Path>) -> Self {
        self.protected.push(path.as_ref().to_owned());
        self
    }

    /// Also protects the files that `other` does.
    pub fn and(mut self, other: Self) -> Self {
        self.protected.extend(other.protected);
        self
    }

    /// Checks that writing to `path` would harm no protected file. Opening and committing do so
    /// too; this is for a file that is already open, such as `/dev/stdout`.
    ///
    /// # Errors
    /// [`Error::OutputProtected`] if it would.
    pub fn check(&self, path: impl AsRef<Path>) -> Result<()> {
        if self
            .protected
            .iter()
            .any(|other| place::is_same(path.as_ref(), other))
        {
            return Err(Error::OutputProtected);
        }
        Ok(())
    }

    /// Starts an output that only its owner can read.
    ///
    /// A symbolic link is followed. A device or a pipe, such as `/dev/null`, is written directly.
    /// In a sticky directory that all may write to, a link or a pipe of another user is refused.
    ///
    /// # Errors
    /// [`Error::OutputProtected`], [`Error::OutputExists`] unless overwriting is allowed, and
    /// [`Error::Io`].
    pub fn open(&self, path: impl AsRef<Path>) -> Result<Output> {
        let path = path.as_ref();
        self.check(path)?;
        if let Some(file) = place::open_direct(path)? {
            return Ok(Output::new(file, None, self.clone()));
        }
        #[cfg(windows)]
        if !self.overwrite {
            windows::aside::check(path)?;
        }
        if !self.overwrite && path.symlink_metadata().is_ok() {
            return Err(Error::OutputExists);
        }
        let (file, staged) = Staged::beside(place::resolve(path)?)?;
        Ok(Output::new(file, Some(staged), self.clone()))
    }
}

/// A file being written. Dropping it without [`commit`](Self::commit) discards it.
///
/// On Linux it has no name until the commit, which gives it a hidden one, `.sealwright-…`, for a
/// sync and a rename. Elsewhere, and on file systems without `O_TMPFILE`, it has that name from the
/// start. A killed process can leave the hidden file behind; see [`canceller`](Self::canceller).
/// Windows removes it with the process, except on a share and during the commit.
/// Writes are not buffered.
#[derive(Debug)]
#[must_use = "an output is discarded unless it is committed"]
pub struct Output {
    file: File,
    /// `None` for a device or a pipe.
    staged: Option<Staged>,
    options: Options,
    /// The file being replaced, locked until this is dropped.
    replaced: Option<Box<Original>>,
    /// Whether nothing was written to a staged file since it was synced.
    synced: bool,
    /// Whether a sync has failed. The system reports lost pages only once.
    damaged: bool,
}

impl Output {
    fn new(file: File, staged: Option<Staged>, options: Options) -> Self {
        Self {
            file,
            staged,
            options,
            replaced: None,
            synced: false,
            damaged: false,
        }
    }

    /// Starts a new file.
    ///
    /// # Errors
    /// [`Error::OutputExists`] if there is one, and [`Error::Io`].
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        Options::new().open(path)
    }

    /// Starts a new version of an existing file, and returns the present version to read from.
    ///
    /// The new version keeps the permissions, the owner and the attributes, as far as the process
    /// and the file system allow. Where there are locks, the call waits until other replacements of
    /// the file have ended. If something else replaces or changes the file meanwhile,
    /// [`commit`](Self::commit) fails and keeps that version.
    ///
    /// On Windows, close the present version before the commit: FAT and shares cannot replace an open
    /// file in one step.
    ///
    /// # Errors
    /// [`Error::Usage`] if it is no regular file, and [`Error::Io`].
    pub fn replace(path: impl AsRef<Path>) -> Result<(File, Self)> {
        #[cfg(windows)]
        if windows::place::is_device(path.as_ref()) {
            return Err(Error::Usage(NOT_REGULAR));
        }
        let target = place::resolve(path.as_ref())?;
        let (present, original) = Original::open(&target)?;
        let (file, staged) = Staged::beside(target)?;
        let mut output = Self::new(file, Some(staged), Options::new().overwrite(true));
        output.replaced = Some(Box::new(original));
        Ok((present, output))
    }

    /// Makes an output from [`replace`](Self::replace) keep the old file's times of access and
    /// modification too, for when the data that it stands for stays the same.
    pub fn keep_times(mut self) -> Self {
        if let Some(original) = &mut self.replaced {
            original.keep_times = true;
        }
        self
    }

    /// Makes an output from [`replace`](Self::replace) keep the owner but no other reader, for when
    /// it holds in the clear what the old file hid.
    pub(crate) fn make_private(&mut self) {
        if let Some(original) = &mut self.replaced {
            original.private = true;
        }
    }

    /// The open file behind a direct output: a device or a pipe, where writes cannot be taken back.
    pub fn direct(&self) -> Option<&File> {
        self.staged.is_none().then_some(&self.file)
    }

    /// A handle with which a thread that handles signals can discard this output.
    pub fn canceller(&self) -> Canceller {
        self.staged
            .as_ref()
            .map(Staged::canceller)
            .unwrap_or(Canceller::IDLE)
    }

    /// Waits until what was written is on the disk. [`commit`](Self::commit) does so too; calling
    /// it earlier finds a full disk before some other step that cannot be undone.
    ///
    /// # Errors
    /// [`Error::Io`]. Data may be lost then, so every later sync or commit fails too.
    pub fn sync(&mut self) -> Result<()> {
        if self.damaged {
            return Err(io::Error::other("an earlier sync of this output failed").into());
        }
        if self.synced {
            return Ok(());
        }
        let result = durable::sync_file(&self.file);
        self.note_sync(result)
    }

    fn note_sync(&mut self, result: io::Result<()>) -> Result<()> {
        match result {
            // Pipes and most devices have nothing to sync.
            Err(error) if self.staged.is_some() || place::is_stored(&self.file)? => {
                self.damaged = true;
                Err(error.into())
            }
            _ => {
                self.synced = self.staged.is_some();
                Ok(())
            }
        }
    }

    /// Syncs the file and gives it its name, in one step that other processes cannot see half of.
    /// Once this has returned, the file survives a crash.
    ///
    /// # Errors
    /// Those of [`Options::open`], which are checked again. [`Error::Io`] also if the output was
    /// cancelled. The target is then as it was, unless [`Error::output_was_committed`] holds.
    pub fn commit(mut self) -> Result<()> {
        self.sync()?;
        let Some(staged) = &self.staged else {
            return Ok(durable::close_copy(&self.file)?);
        };
        self.options.check(staged.target())?;
        staged.commit(self.file, self.options.overwrite, self.replaced.as_deref())
    }
}

impl Write for Output {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        self.synced = false;
        self.file.write(data)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_sync_cannot_be_retried_into_a_commit() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("out");
        let mut output = Output::create(&path).unwrap();
        output.write_all(b"data").unwrap();
        let full = io::ErrorKind::StorageFull.into();
        assert!(output.note_sync(Err(full)).is_err());
        assert!(output.sync().is_err());
        assert!(output.commit().is_err());
        assert!(!path.exists());
    }
}
