//! The temporary file behind an output, and the step that gives it its name.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use tempfile::TempPath;

use crate::{Error, Result};

#[derive(Debug)]
enum State {
    /// The file has no name, and vanishes with its descriptor.
    #[cfg(target_os = "linux")]
    Unnamed,
    /// The file has a hidden name, which is removed when this is dropped.
    Named(TempPath),
    /// Committed or cancelled.
    Over,
}

#[derive(Debug)]
pub(super) struct Staged {
    target: PathBuf,
    state: Arc<Mutex<State>>,
}

impl Staged {
    /// Makes a file with mode 0600 in the directory of `target`, an absolute path.
    pub(super) fn beside(target: PathBuf) -> io::Result<(File, Self)> {
        #[cfg(target_os = "linux")]
        if let Some(file) = unnamed::create(directory(&target)) {
            return Ok((
                file,
                Self {
                    target,
                    state: Arc::new(Mutex::new(State::Unnamed)),
                },
            ));
        }
        Self::named(target)
    }

    fn named(target: PathBuf) -> io::Result<(File, Self)> {
        let mut options = File::options();
        options.write(true).create_new(true);
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let (file, name) = hidden_name(&target, |name| options.open(name))?;
        Ok((
            file,
            Self {
                target,
                state: Arc::new(Mutex::new(State::Named(name))),
            },
        ))
    }

    pub(super) fn target(&self) -> &Path {
        &self.target
    }

    pub(super) fn canceller(&self) -> Canceller {
        Canceller(Arc::downgrade(&self.state))
    }

    #[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
    pub(super) fn commit(&self, file: &File, overwrite: bool) -> Result<()> {
        let target = &self.target;
        // Held throughout, so that a canceller never returns while a hidden name exists.
        let mut state = lock(&self.state);
        let named = match std::mem::replace(&mut *state, State::Over) {
            #[cfg(target_os = "linux")]
            State::Unnamed => match unnamed::link(file, target) {
                // A link cannot replace a file, but a rename can.
                Err(error) if overwrite && error.kind() == io::ErrorKind::AlreadyExists => {
                    let ((), name) = hidden_name(target, |name| unnamed::link(file, name))?;
                    name.persist(target).map_err(|failed| failed.error)
                }
                linked => linked,
            },
            State::Named(name) if overwrite => name.persist(target).map_err(|failed| failed.error),
            State::Named(name) => name
                .persist_noclobber(target)
                .map_err(|failed| failed.error),
            State::Over => Err(io::Error::other("the output was cancelled")),
        };
        named.map_err(|error| match error.kind() {
            io::ErrorKind::AlreadyExists => Error::OutputExists,
            _ => Error::Io(error),
        })?;
        Ok(sync_directory(directory(target))?)
    }
}

/// Discards an [`Output`](super::Output) from another thread, before the process ends on a signal.
#[derive(Clone, Debug)]
pub struct Canceller(Weak<Mutex<State>>);

impl Canceller {
    /// For an output that has nothing to discard.
    pub(super) const IDLE: Self = Self(Weak::new());

    /// Removes the temporary file and makes any later commit fail. A commit that has begun
    /// finishes first.
    pub fn cancel(&self) {
        if let Some(state) = self.0.upgrade() {
            *lock(&state) = State::Over;
        }
    }
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

fn directory(target: &Path) -> &Path {
    target.parent().unwrap_or(target)
}

/// Calls `create` with fresh hidden names beside `target` until one is free.
fn hidden_name<T>(
    target: &Path,
    create: impl FnMut(&Path) -> io::Result<T>,
) -> io::Result<(T, TempPath)> {
    let made = tempfile::Builder::new()
        .prefix(".sealwright-")
        .make_in(directory(target), create)?;
    Ok(made.into_parts())
}

/// Makes a new name survive a crash, where the directory can be opened and synced at all.
fn sync_directory(directory: &Path) -> io::Result<()> {
    use io::ErrorKind::{InvalidInput, PermissionDenied, Unsupported};
    match File::open(directory).and_then(|directory| directory.sync_all()) {
        Err(error) if matches!(error.kind(), InvalidInput | PermissionDenied | Unsupported) => {
            Ok(())
        }
        synced => synced,
    }
}

#[cfg(target_os = "linux")]
mod unnamed {
    use std::fs::File;
    use std::io;
    use std::os::fd::AsRawFd;
    use std::path::{Path, PathBuf};

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    /// `None` if the file system has no unnamed files, or if `/proc` is missing to name one later.
    pub(super) fn create(directory: &Path) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = File::from(rustix::fs::open(directory, flags, Mode::RUSR | Mode::WUSR).ok()?);
        proc_path(&file).exists().then_some(file)
    }

    pub(super) fn link(file: &File, name: &Path) -> io::Result<()> {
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
        staged.commit(&file, true).unwrap();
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
            staged.commit(&file, false),
            Err(Error::OutputExists)
        ));
        assert_only_target(&directory, "old");
    }

    #[test]
    fn dropping_removes_a_named_file() {
        let (directory, _file, staged) = start();
        let _outliving = staged.canceller();
        drop(staged);
        assert_only_target(&directory, "old");
    }

    #[test]
    fn cancelling_removes_a_named_file() {
        let (directory, file, staged) = start();
        staged.canceller().cancel();
        assert_only_target(&directory, "old");
        assert!(staged.commit(&file, true).is_err());
    }
}
