//! Replacing an open file in two steps, where the file system cannot do it in one.
//!
//! In between, and after a crash there, nothing has the target's name. The old version then has a
//! name that follows from the target's, so that nobody takes it for a file that never was.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::{PATIENCE, patiently, place};
use crate::output::Late;
use crate::win32;

const PREFIX: &str = "sealwright-old-";

pub(super) fn path_for(target: &Path) -> io::Result<PathBuf> {
    place::companion(target, PREFIX)
}

/// Fails if `target` is missing because it has stepped aside.
pub(in crate::output) fn check(target: &Path) -> io::Result<()> {
    match path_for(target) {
        Ok(aside) if aside.exists() && !target.exists() => Err(io::Error::other(format!(
            "a replacement of it has not finished; unless that still runs, rename {} back to get the old version",
            aside.file_name().unwrap_or_default().display()
        ))),
        _ => Ok(()),
    }
}

/// Moves the old file aside first, which every file system allows if its readers do.
pub(super) fn replace(new: &Path, target: &Path) -> io::Result<()> {
    let aside = path_for(target)?;
    // What a crash has left there may be the only copy of a key.
    let _ = vacate(&aside);
    win32::rename(target, &aside, false)?;
    let Err(error) = win32::rename(new, target, false) else {
        // It keeps a name until its readers have closed it.
        let old = vacate(&aside).unwrap_or(aside);
        let _ = patiently(PATIENCE, || fs::remove_file(&old));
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

/// Gives the file at `aside` a random name.
fn vacate(aside: &Path) -> io::Result<PathBuf> {
    let rename = |name: &Path| win32::rename(aside, name, false);
    let moved = tempfile::Builder::new()
        .prefix(PREFIX)
        .disable_cleanup(true)
        .make_in(place::directory(aside), rename)?;
    Ok(moved.path().into())
}
