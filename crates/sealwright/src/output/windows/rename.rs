//! Renaming over a file that is read-only, or that someone has open.

use std::fs::{self, File};
use std::io;
use std::os::windows::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;
use std::time::Duration;

use windows_sys::Win32::Foundation::ERROR_SHARING_VIOLATION;
use windows_sys::Win32::Storage::FileSystem::{
    DELETE, FILE_ATTRIBUTE_NORMAL, FILE_ATTRIBUTE_READONLY,
};

use super::{Original, PATIENCE, aside, may_be_busy, patiently};
use crate::win32;

/// How long to hope for a rename in one step.
const BRIEFLY: Duration = Duration::from_millis(500);

/// Renames `new` to `target`. If that is an `original`, it must not have changed.
pub(super) fn over(new: &Path, target: &Path, original: Option<&Original>) -> io::Result<()> {
    let old = target.symlink_metadata().ok().filter(|old| old.is_file());
    let read_only = (old.as_ref().map(MetadataExt::file_attributes))
        .filter(|attributes| attributes & FILE_ATTRIBUTE_READONLY != 0);
    // As on Unix, the right to replace a file is not the right to write to it.
    if let Some(attributes) = read_only {
        let writable = attributes & !FILE_ATTRIBUTE_READONLY | FILE_ATTRIBUTE_NORMAL;
        win32::set_attributes(target, writable)?;
    }
    let hold = || original.map(|original| original.hold(target)).transpose();
    let in_one_step = || {
        // `std` asks for POSIX's rules, under which NTFS replaces a file that is open.
        let held = hold()?;
        match fs::rename(new, target) {
            // FAT and shares cannot, and then even our own handle is in the way.
            Err(error) if may_be_busy(&error) && held.is_some() => {
                drop(held);
                win32::rename(new, target, true)
            }
            renamed => renamed,
        }
    };
    let renamed = match patiently(BRIEFLY, in_one_step) {
        Err(error) if may_be_busy(&error) => patiently(PATIENCE, || {
            // Two steps are no help against a scanner. It is looked for first, or one that let go
            // just after the attempt would cause them.
            let can_move = !is_pinned(new) && !is_pinned(target);
            match in_one_step() {
                Err(error) if may_be_busy(&error) && can_move && target.is_file() => {
                    hold().and_then(|_held| aside::replace(new, target))
                }
                renamed => renamed,
            }
        }),
        renamed => renamed,
    };
    if let (Err(_), Some(attributes)) = (&renamed, read_only) {
        let _ = win32::set_attributes(target, attributes);
    }
    renamed.map_err(explain)
}

/// Whether a program has the file open and forbids its renaming.
fn is_pinned(path: &Path) -> bool {
    let opened = File::options().access_mode(DELETE).open(path);
    opened.is_err_and(|error| win32::is_any(&error, &[ERROR_SHARING_VIOLATION]))
}

/// Names the likely cause, which "access denied" does not.
pub(super) fn explain(error: io::Error) -> io::Error {
    if !may_be_busy(&error) {
        return error;
    }
    let cause = "another program has the file open, or its permissions forbid replacing it";
    io::Error::new(error.kind(), format!("{cause}: {error}"))
}

#[cfg(test)]
mod tests {
    use windows_sys::Win32::Storage::FileSystem::FILE_SHARE_READ;

    use super::*;

    #[test]
    fn a_scanner_on_the_new_file_does_not_make_the_old_one_step_aside() {
        let directory = tempfile::tempdir().unwrap();
        let [new, target] = ["new", "target"].map(|name| directory.path().join(name));
        // Stepping aside would clear this name first.
        let witness = aside::path_for(&target).unwrap();
        for path in [&new, &target, &witness] {
            fs::write(path, "").unwrap();
        }
        let mut options = File::options();
        let _scanner = (options.read(true).share_mode(FILE_SHARE_READ).open(&new)).unwrap();
        over(&new, &target, None).unwrap_err();
        assert!(target.exists() && witness.exists());
    }
}
