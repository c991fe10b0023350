//! The file that an output replaces: locked against other replacements, and watched for writers
//! that take no lock.

use std::fs::{File, FileTimes, Metadata};
use std::io::{self, Seek};
use std::path::Path;

use same_file::Handle;

use super::durable::{self, Late};
use super::{CHANGED, NOT_REGULAR, REPLACED, attributes, place};
use crate::Error;
use crate::platform::Process;

pub(super) fn wait_for(path: &Path) -> io::Result<()> {
    let wait = || {
        let file = File::open(path)?;
        file.lock_shared()?;
        // A child that was forked meanwhile shares the lock, so closing would not release it.
        file.unlock()
    };
    match path.is_file().then(wait) {
        Some(Err(error)) if error.kind() == io::ErrorKind::Interrupted => Err(error),
        _ => Ok(()),
    }
}

#[derive(Debug)]
pub(super) struct Original {
    handle: Handle,
    /// As it was before anything was read.
    before: Metadata,
    /// The process that took the lock. Its forks share the lock, and must not release it.
    process: Process,
    pub(super) keep_times: bool,
    /// Whether the new version is for its owner alone.
    pub(super) private: bool,
}

impl Original {
    /// Opens the file at `path`, once other replacements of it have ended.
    pub(super) fn open(path: &Path) -> Result<(File, Self), Error> {
        if !path.metadata()?.is_file() {
            return Err(Error::Usage(NOT_REGULAR));
        }
        let original = Self::lock(path)?;
        Ok((original.file().try_clone()?, original))
    }

    fn lock(path: &Path) -> io::Result<Self> {
        loop {
            // NFS grants the lock to writers only; elsewhere a read-only file can be locked too.
            let writable = File::options().read(true).write(true).open(path);
            let file = writable.or_else(|_| File::open(path))?;
            lock_if_possible(&file)?;
            let locked = Self {
                before: file.metadata()?,
                handle: Handle::from_file(file)?,
                process: Process::current(),
                keep_times: false,
                private: false,
            };
            // Whoever held the lock may have put a new file in this one's place.
            if locked.handle == Handle::from_path(path)? {
                return Ok(locked);
            }
        }
    }

    fn file(&self) -> &File {
        self.handle.as_file()
    }

    /// Gives `new`, which is fully written, what it inherits.
    pub(super) fn pass_on(&self, new: &File) -> io::Result<()> {
        if self.keep_times {
            let times = FileTimes::new()
                .set_accessed(self.before.accessed()?)
                .set_modified(self.before.modified()?);
            attributes::if_possible(new.set_times(times))?;
        }
        attributes::copy(self.file(), new, self.private)
    }

    /// Fails if another program has replaced or changed the file at `path`.
    pub(super) fn check(&self, path: &Path) -> io::Result<()> {
        let current = Handle::from_path(path)?;
        if current != self.handle {
            return Err(io::Error::other(REPLACED));
        }
        let now = current.as_file().metadata()?;
        if self.was_written(&now) || change_time(&now) != change_time(&self.before) {
            return Err(io::Error::other(CHANGED));
        }
        Ok(())
    }

    /// For after the rename: saves the old file beside `path` if it was written to since the last
    /// [`check`](Self::check). No system call checks and renames in one step.
    pub(super) fn rescue(&self, path: &Path) -> Result<(), Late> {
        let now = self.file().metadata();
        if !now.is_ok_and(|now| lost_a_name(&self.before, &now) && self.was_written(&now)) {
            return Ok(());
        }
        let save = || -> io::Result<io::Error> {
            let directory = place::directory(path);
            let mut copy = tempfile::Builder::new()
                .prefix("sealwright-conflict-")
                .tempfile_in(directory)?;
            self.file().rewind()?;
            io::copy(&mut self.file(), &mut copy)?;
            durable::sync_file(copy.as_file())?;
            let (file, name) = copy.keep()?;
            durable::sync_name(&file, directory)?;
            let saved = format!("its version is saved as {}", name.display());
            Ok(io::Error::other(saved))
        };
        Err(Late {
            outcome: "was replaced",
            trouble: "another program wrote to the old one at that moment",
            source: save().unwrap_or_else(|error| {
                io::Error::new(error.kind(), format!("saving its version failed: {error}"))
            }),
        })
    }

    fn was_written(&self, now: &Metadata) -> bool {
        (now.len(), now.modified().ok()) != (self.before.len(), self.before.modified().ok())
    }
}

impl Drop for Original {
    fn drop(&mut self) {
        // Closing is not enough: a fork, or the caller's copy of the descriptor, would hold on.
        if self.process.is_current() {
            let _ = self.file().unlock();
        }
    }
}

/// Where the file system has no locks, [`Original::check`] alone keeps replacements apart.
fn lock_if_possible(file: &File) -> io::Result<()> {
    loop {
        match file.lock() {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            #[cfg(unix)]
            Err(error) if error.raw_os_error() == Some(nix::libc::ENOLCK) => return Ok(()),
            Err(error) if durable::is_bad_descriptor(&error) => return Ok(()),
            locked => return attributes::if_possible(locked),
        }
    }
}

/// Unlike the time of modification, no program can set this back.
fn change_time(_metadata: &Metadata) -> (i64, i64) {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        (_metadata.ctime(), _metadata.ctime_nsec())
    }
    #[cfg(not(unix))]
    (0, 0)
}

/// Whether `now` still describes the old file. Some shares answer for whichever has the name.
fn lost_a_name(_before: &Metadata, _now: &Metadata) -> bool {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        _now.nlink() < _before.nlink()
    }
    #[cfg(not(unix))]
    false
}
