//! Sticky directories, where anyone can lay a link or a pipe under the name of an output.
//!
//! Linux has the same rule, but only if `fs.protected_symlinks` and `fs.protected_fifos` are set,
//! and not for links that a program follows by itself.

use std::io;
use std::path::Path;

/// Refuses the entry at `path`, an absolute one, if a stranger put it in a shared directory. No
/// stranger can replace an entry that passes.
#[cfg(unix)]
pub(super) fn check(path: &Path) -> io::Result<()> {
    use std::os::unix::fs::MetadataExt;
    /// Sticky, and writable by all.
    const SHARED: u32 = 0o1002;

    let directory = path.parent().unwrap_or(path).metadata()?;
    if directory.mode() & SHARED != SHARED {
        return Ok(());
    }
    let trusted = [rustix::process::geteuid().as_raw(), directory.uid()];
    if trusted.contains(&path.symlink_metadata()?.uid()) {
        return Ok(());
    }
    Err(io::Error::new(
        io::ErrorKind::PermissionDenied,
        "it is another user's link or pipe in a shared directory",
    ))
}

#[cfg(not(unix))]
pub(super) fn check(_: &Path) -> io::Result<()> {
    Ok(())
}
