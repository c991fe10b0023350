//! The temporary file behind an output, and the step that gives it its name.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use tempfile::TempPath;

use super::Original;
use super::durable::{self, Late};
use super::place::{self, directory};
#[cfg(windows)]
use super::windows::Hidden;
use crate::platform::Process;
use crate::{Error, Result};

#[cfg(not(windows))]
type Hidden = TempPath;

#[derive(Debug)]
enum State {
    /// The file has no name, and vanishes with its descriptor.
    #[cfg(target_os = "linux")]
    Unnamed,
    /// The file has a hidden name, which is removed when this is dropped.
    Named(Hidden),
    /// Committed or cancelled.
    Over,
}

#[derive(Debug)]
pub(super) struct Staged {
    target: PathBuf,
    state: Arc<Mutex<State>>,
    /// The process that made the file. Its forks must leave the hidden name alone.
    process: Process,
}

impl Staged {
    /// Makes a file for its owner alone in the directory of `target`, an absolute path.
    pub(super) fn beside(target: PathBuf) -> io::Result<(File, Self)> {
        #[cfg(target_os = "linux")]
        if let Some(file) = unnamed::create(directory(&target)) {
            return Ok((file, Self::new(target, State::Unnamed)));
        }
        Self::named(target)
    }

    fn named(target: PathBuf) -> io::Result<(File, Self)> {
        #[cfg(windows)]
        let (file, name) = Hidden::beside(&target)?;
        #[cfg(not(windows))]
        let (file, name) = hidden_name(&target, create_private)?;
        Ok((file, Self::new(target, State::Named(name))))
    }

    fn new(target: PathBuf, state: State) -> Self {
        Self {
            target,
            state: Arc::new(Mutex::new(state)),
            process: Process::current(),
        }
    }

    pub(super) fn target(&self) -> &Path {
        &self.target
    }

    pub(super) fn canceller(&self) -> Canceller {
        Canceller(Arc::downgrade(&self.state))
    }

    /// Puts `file` in the target's place. Only a [`Late`] error has changed the target.
    pub(super) fn commit(
        &self,
        file: File,
        overwrite: bool,
        original: Option<&Original>,
    ) -> Result<()> {
        let target = &self.target;
        // Held throughout, so that a canceller never returns while a hidden name exists.
        let mut state = lock(&self.state);
        let (file, name) = match std::mem::replace(&mut *state, State::Over) {
            #[cfg(target_os = "linux")]
            State::Unnamed => unnamed::name(file, target)?,
            State::Named(name) => (file, name),
            State::Over => return Err(io::Error::other("the output was cancelled").into()),
        };
        let replaces = persist(&file, name, target, overwrite, original)?;

        let synced = durable::sync_name(&file, directory(target));
        #[cfg(not(windows))]
        original.map_or(Ok(()), |original| original.rescue(target))?;
        Ok(synced.map_err(|source| Late {
            outcome: if replaces {
                "was replaced"
            } else {
                "was written"
            },
            trouble: "a crash may undo that, because its directory could not be synced",
            source,
        })?)
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        // In a fork, a thread that is gone may hold the lock.
        if !self.process.is_current() {
            std::mem::forget(Arc::clone(&self.state));
        }
    }
}

/// Syncs `file` and gives it the name `target`. Returns whether another file had that.
#[cfg(not(windows))]
fn persist(
    file: &File,
    name: Hidden,
    target: &Path,
    overwrite: bool,
    original: Option<&Original>,
) -> Result<bool> {
    original.map_or(Ok(()), |original| original.pass_on(file))?;
    // btrfs records nothing for a file that is synced without a name. After a crash, the target
    // would be empty.
    durable::sync_file(file)?;

    let replaces = overwrite && target.symlink_metadata().is_ok();
    original.map_or(Ok(()), |original| original.check(target))?;
    if overwrite {
        name.persist(target)
            .or_else(|failed| settle(file, target, failed.error))?;
    } else {
        rename_new(file, name, target)?;
    }
    Ok(replaces)
}

#[cfg(windows)]
fn persist(
    file: &File,
    name: Hidden,
    target: &Path,
    overwrite: bool,
    original: Option<&Original>,
) -> Result<bool> {
    let replaces = overwrite && target.symlink_metadata().is_ok();
    (name.persist(file, target, overwrite, original))
        .or_else(|error| settle(file, target, error))?;
    Ok(replaces)
}

/// Renames `name` to `target` unless that exists.
#[cfg(not(windows))]
fn rename_new(file: &File, name: TempPath, target: &Path) -> Result<()> {
    let name = match name.persist_noclobber(target) {
        Err(failed) if durable::is_refused(&failed.error) => failed.path,
        renamed => return renamed.or_else(|failed| settle(file, target, failed.error)),
    };
    // With neither such a rename nor hard links, an empty file claims the name for a moment.
    create_private(target).map_err(refusal)?;
    let renamed = name
        .persist(target)
        .or_else(|failed| settle(file, target, failed.error));
    if renamed
        .as_ref()
        .is_err_and(|error| !error.output_was_committed())
    {
        let _ = std::fs::remove_file(target);
    }
    renamed
}

/// Finds out what a rename that reported `error` did. NFS sends a request again if the answer is
/// lost, and the second then fails because the first took effect.
fn settle(file: &File, target: &Path, error: io::Error) -> Result<()> {
    match place::is_name_of(target, file) {
        Ok(true) => Ok(()),
        Ok(false) => Err(refusal(error)),
        Err(_) => Err(Error::from(Late {
            outcome: "may have been written or replaced",
            trouble: "that cannot be told, because the rename gave an error",
            source: error,
        })),
    }
}

fn refusal(error: io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::AlreadyExists => Error::OutputExists,
        _ => Error::Io(error),
    }
}

#[cfg(not(windows))]
fn create_private(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    options.write(true).create_new(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.open(path)
}

/// Discards an [`Output`](super::Output) from another thread, before the process ends on a signal.
#[derive(Clone, Debug)]
pub struct Canceller(Weak<Mutex<State>>);

impl Canceller {
    /// For an output that has nothing to discard.
    pub(super) const IDLE: Self = Self(Weak::new());

    /// Removes the temporary file and makes any later commit fail. A commit that has begun
    /// finishes first. Windows may list the file until the output is dropped or the process ends.
    pub fn cancel(&self) {
        if let Some(state) = self.0.upgrade() {
            *lock(&state) = State::Over;
        }
    }
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Calls `create` with fresh hidden names beside `target` until one is free.
pub(super) fn hidden_name<T>(
    target: &Path,
    create: impl FnMut(&Path) -> io::Result<T>,
) -> io::Result<(T, TempPath)> {
    let made = tempfile::Builder::new()
        .prefix(".sealwright-")
        .make_in(directory(target), create)?;
    Ok(made.into_parts())
}

#[cfg(target_os = "linux")]
mod unnamed {
    use std::fs::File;
    use std::io::{self, Seek};
    use std::os::fd::AsRawFd;
    use std::path::{Path, PathBuf};

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};
    use tempfile::TempPath;

    use super::{create_private, hidden_name};

    /// `None` if the file system has no unnamed files, or if `/proc` is missing to name one later.
    pub(super) fn create(directory: &Path) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
        let file = File::from(rustix::fs::open(directory, flags, Mode::RUSR | Mode::WUSR).ok()?);
        proc_path(&file).exists().then_some(file)
    }

    /// Gives `file` a hidden name beside `target`. Where it cannot be linked, it is copied.
    pub(super) fn name(mut file: File, target: &Path) -> io::Result<(File, TempPath)> {
        if let Ok(((), name)) = hidden_name(target, |name| link(&file, name)) {
            return Ok((file, name));
        }
        let (mut copy, name) = hidden_name(target, create_private)?;
        file.rewind()?;
        io::copy(&mut file, &mut copy)?;
        Ok((copy, name))
    }

    fn link(file: &File, name: &Path) -> io::Result<()> {
        Ok(rustix::fs::linkat(
            CWD,
            proc_path(file),
            CWD,
            name,
            AtFlags::SYMLINK_FOLLOW,
        )?)
    }

    fn proc_path(file: &File) -> PathBuf {
        format!("/proc/self/fd/{}", file.as_raw_fd()).into()
    }
}

/// The fallback, which the other tests never reach on Linux.
#[cfg(test)]
mod tests {
    use std::fs;
    use std::io::Write;

    use super::*;

    fn start() -> (tempfile::TempDir, File, Staged) {
        let directory = tempfile::tempdir().unwrap();
        fs::write(directory.path().join("target"), "old").unwrap();
        let (mut file, staged) = Staged::named(directory.path().join("target")).unwrap();
        file.write_all(b"new").unwrap();
        assert_eq!(fs::read_dir(&directory).unwrap().count(), 2);
        (directory, file, staged)
    }

    fn assert_only_target(directory: &tempfile::TempDir, contents: &str) {
        assert_eq!(fs::read_dir(directory).unwrap().count(), 1);
        assert_eq!(
            fs::read_to_string(directory.path().join("target")).unwrap(),
            contents
        );
    }

    #[test]
    fn a_named_file_replaces_its_target_privately() {
        let (directory, file, staged) = start();
        staged
            .commit(file.try_clone().unwrap(), true, None)
            .unwrap();
        assert_only_target(&directory, "new");
        #[cfg(unix)]
        assert_eq!(
            std::os::unix::fs::MetadataExt::mode(&file.metadata().unwrap()) & 0o777,
            0o600
        );
    }

    #[test]
    fn a_named_file_does_not_overwrite_unasked() {
        let (directory, file, staged) = start();
        assert!(matches!(
            staged.commit(file, false, None),
            Err(Error::OutputExists)
        ));
        assert_only_target(&directory, "old");
    }

    #[cfg(not(windows))]
    #[test]
    fn a_rename_that_took_effect_is_a_success_whatever_it_reported() {
        for overwrite in [false, true] {
            let (directory, file, staged) = start();
            if let State::Named(name) = &*lock(&staged.state) {
                fs::rename(name, staged.target()).unwrap();
            }
            staged.commit(file, overwrite, None).unwrap();
            assert_only_target(&directory, "new");
        }
    }

    #[test]
    fn dropping_removes_a_named_file() {
        let (directory, _file, staged) = start();
        #[cfg(windows)]
        drop(_file);
        let _outliving = staged.canceller();
        drop(staged);
        assert_only_target(&directory, "old");
    }

    #[test]
    fn cancelling_removes_a_named_file() {
        let (directory, file, staged) = start();
        staged.canceller().cancel();
        #[cfg(not(windows))]
        assert_only_target(&directory, "old");
        assert!(staged.commit(file, true, None).is_err());
        assert_only_target(&directory, "old");
    }
}
