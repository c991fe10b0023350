//! Renaming over a file that is read-only, or that someone has open.

use std::os::windows::fs::MetadataExt;
use std::path::Path;
use std::time::Duration;
use std::{fs, io};

use windows_sys::Win32::Storage::FileSystem::{FILE_ATTRIBUTE_NORMAL, FILE_ATTRIBUTE_READONLY};

use super::{Original, PATIENCE, may_be_busy, patiently, place};
use crate::output::Late;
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
        Err(error) if may_be_busy(&error) => patiently(PATIENCE, || match in_one_step() {
            Err(error) if may_be_busy(&error) && target.is_file() => {
                hold().and_then(|_held| in_two_steps(new, target))
            }
            renamed => renamed,
        }),
        renamed => renamed,
    };
    if let (Err(_), Some(attributes)) = (&renamed, read_only) {
        let _ = win32::set_attributes(target, attributes);
    }
    renamed.map_err(explain)
}

/// Moves the old file aside first, which every file system allows if its readers do. A crash in
/// between leaves both versions under other names.
fn in_two_steps(new: &Path, target: &Path) -> io::Result<()> {
    let mut aside = tempfile::Builder::new()
        .prefix("sealwright-old-")
        .make_in(place::directory(target), |name| {
            win32::rename(target, name, false)
        })?
        .into_temp_path();
    aside.disable_cleanup(true);
    let Err(error) = win32::rename(new, target, false) else {
        // It goes once its readers have closed it.
        let _ = patiently(PATIENCE, || fs::remove_file(&aside));
        return Ok(());
    };
    match patiently(PATIENCE, || win32::rename(&aside, target, false)) {
        Ok(()) => Err(error),
        Err(error) => Err(io::Error::other(Late {
            outcome: "may have been replaced",
            trouble: "the old one could not be put back",
            source: io::Error::other(format!("it is saved as {}: {error}", aside.display())),
        })),
    }
}

/// Names the likely cause, which "access denied" does not.
pub(super) fn explain(error: io::Error) -> io::Error {
    if !may_be_busy(&error) {
        return error;
    }
    let cause = "another program has the file open, or its permissions forbid replacing it";
    io::Error::new(error.kind(), format!("{cause}: {error}"))
}
