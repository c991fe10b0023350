//! Getting bytes and names onto the disk, on file systems that offer more or less for it.

use std::fs::File;
use std::io;
use std::path::Path;

/// Whether the call failed because this file system does not have it.
pub(super) fn is_unsupported(error: &io::Error) -> bool {
    use io::ErrorKind::{InvalidInput, Unsupported};
    // `std` has no kind for these.
    #[cfg(target_vendor = "apple")]
    if let Some(nix::libc::ENOTSUP | nix::libc::ENOTTY) = error.raw_os_error() {
        return true;
    }
    #[cfg(windows)]
    {
        use windows_sys::Win32::Foundation::{ERROR_INVALID_FUNCTION, ERROR_NOT_SUPPORTED};
        if crate::win32::is_any(error, &[ERROR_INVALID_FUNCTION, ERROR_NOT_SUPPORTED]) {
            return true;
        }
    }
    matches!(error.kind(), InvalidInput | Unsupported)
}

/// Like [`is_unsupported`], for the calls that FAT and some shares answer with "not permitted".
pub(super) fn is_refused(error: &io::Error) -> bool {
    is_unsupported(error) || error.kind() == io::ErrorKind::PermissionDenied
}

fn sync_all(file: &File) -> io::Result<()> {
    match file.sync_all() {
        // There `std` asks for `F_FULLFSYNC`, which many shares and foreign file systems lack.
        #[cfg(target_vendor = "apple")]
        Err(error) if is_unsupported(&error) => {
            Ok(rustix::io::retry_on_intr(|| rustix::fs::fsync(file))?)
        }
        synced => synced,
    }
}

/// Waits until `file` is on the disk. One that cannot be synced reports its errors when closed.
pub(super) fn sync_file(file: &File) -> io::Result<()> {
    match sync_all(file) {
        Err(error) if is_unsupported(&error) => close_copy(file),
        synced => synced,
    }
}

/// Closes a copy of the descriptor, which makes a network file system send what it still holds.
/// Dropping a `File` would ignore the answer.
pub(super) fn close_copy(_file: &File) -> io::Result<()> {
    #[cfg(unix)]
    nix::unistd::close(_file.try_clone()?)?;
    Ok(())
}

/// Makes the new name of `file` in `directory` survive a crash.
pub(super) fn sync_name(file: &File, directory: &Path) -> io::Result<()> {
    // Windows has no documented sync for a directory. A file's sync writes its metadata too.
    if cfg!(windows) {
        return sync_file(file);
    }
    match File::open(directory).and_then(|directory| sync_all(&directory)) {
        // A directory that we may write but not read, for one. On ext4, btrfs and XFS a sync of the
        // file takes its name along.
        Err(error) if is_refused(&error) || is_bad_descriptor(&error) => sync_file(file),
        synced => synced,
    }
}

/// What some systems answer to a call that wants a descriptor open for writing.
pub(super) fn is_bad_descriptor(_error: &io::Error) -> bool {
    #[cfg(unix)]
    return rustix::io::Errno::from_io_error(_error) == Some(rustix::io::Errno::BADF);
    #[cfg(not(unix))]
    false
}

/// A failure that came after the output had, or may have, taken its name.
#[derive(Debug, thiserror::Error)]
#[error("the file {outcome}, but {trouble}: {source}")]
pub(crate) struct Late {
    pub(super) outcome: &'static str,
    pub(super) trouble: &'static str,
    pub(super) source: io::Error,
}

impl From<Late> for crate::Error {
    fn from(late: Late) -> Self {
        Self::Io(io::Error::new(late.source.kind(), late))
    }
}
