//! What a path leads to, and who may use the file there.

use std::fs::{self, File, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use same_file::Handle;

use super::shared;

/// As many symbolic links in a row as Linux follows.
const MAX_LINKS: usize = 40;

/// The absolute path at which a file written to `path` ends up. The file need not exist.
pub(super) fn resolve(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..MAX_LINKS {
        let ends_in_separator = path.to_string_lossy().ends_with(std::path::is_separator);
        let (Some(parent), Some(name), false) =
            (path.parent(), path.file_name(), ends_in_separator)
        else {
            return Err(io::ErrorKind::IsADirectory.into());
        };
        match fs::read_link(&path) {
            Ok(next) => {
                shared::check(&path)?;
                path = parent.join(next);
            }
            Err(_) => return Ok(fs::canonicalize(parent)?.join(name)),
        }
    }
    Err(io::Error::other("too many levels of symbolic links"))
}

/// Whether both paths lead to the same stored bytes, or would once they exist. Reading and writing
/// one terminal or `/dev/null` destroys nothing, so those never count.
pub(super) fn is_same(a: &Path, b: &Path) -> bool {
    match (a.metadata(), b.metadata()) {
        // Unlike `same_file`, this needs no permission to read either file.
        #[cfg(unix)]
        (Ok(a), Ok(b)) => {
            use std::os::unix::fs::MetadataExt;
            is_storage(&a) && (a.dev(), a.ino()) == (b.dev(), b.ino())
        }
        #[cfg(not(unix))]
        (Ok(first), Ok(_)) => is_storage(&first) && same_file::is_same_file(a, b).unwrap_or(false),
        (Err(_), Err(_)) => matches!((resolve(a), resolve(b)), (Ok(a), Ok(b)) if a == b),
        _ => false,
    }
}

/// Whether the file keeps what is written to it.
pub(super) fn is_storage(metadata: &Metadata) -> bool {
    #[cfg(unix)]
    if std::os::unix::fs::FileTypeExt::is_block_device(&metadata.file_type()) {
        return true;
    }
    metadata.is_file()
}

/// Opens `path` if it is not something that a rename could replace.
pub(super) fn open_direct(path: &Path) -> io::Result<Option<File>> {
    let metadata = match path.metadata() {
        Ok(metadata) => metadata,
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        // This includes a link that the system forbids us to follow, which `resolve` would.
        Err(error) => return Err(error),
    };
    // These name a descriptor that the shell has opened, even when that is a regular file.
    let is_descriptor = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"]
        .iter()
        .any(|name| path.starts_with(name));
    if metadata.is_file() && !is_descriptor {
        return Ok(None);
    }
    if !is_descriptor {
        shared::check(&resolve(path)?)?;
    }
    let mut options = File::options();
    options.write(true).append(metadata.is_file());
    options.open(path).map(Some)
}

/// Opens and locks the file at `path`.
pub(super) fn lock(path: &Path) -> io::Result<Handle> {
    loop {
        // NFS grants the lock to writers only; elsewhere a read-only file can be locked too.
        let writable = File::options().read(true).write(true).open(path);
        let file = writable.or_else(|_| File::open(path))?;
        file.lock()?;
        // Whoever held the lock may have put a new file in this one's place.
        let locked = Handle::from_file(file)?;
        if locked == Handle::from_path(path)? {
            return Ok(locked);
        }
    }
}

/// Gives `new` the permissions of `old` and, as far as this process may, its owner and group.
pub(super) fn copy_access(old: &File, new: &File) -> io::Result<()> {
    let metadata = old.metadata()?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
        let group = Some(metadata.gid());
        if fchown(new, Some(metadata.uid()), group)
            .or_else(|_| fchown(new, None, group))
            .is_err()
        {
            // The group's rights must not pass to a different group.
            return new.set_permissions(fs::Permissions::from_mode(metadata.mode() & !0o070));
        }
    }
    #[cfg(target_os = "linux")]
    copy_acl(old, new)?;
    new.set_permissions(metadata.permissions())
}

#[cfg(target_os = "linux")]
fn copy_acl(old: &File, new: &File) -> io::Result<()> {
    use rustix::fs::{XattrFlags, fgetxattr, fremovexattr, fsetxattr};
    use rustix::io::Errno;
    const NAME: &str = "system.posix_acl_access";
    // No extended attribute is larger.
    let mut acl = vec![0; 1 << 16];
    let copied = match fgetxattr(old, NAME, &mut acl[..]) {
        Ok(len) => fsetxattr(new, NAME, &acl[..len], XattrFlags::empty()),
        // The new file may have inherited one from its directory.
        Err(Errno::NODATA) => fremovexattr(new, NAME),
        Err(error) => Err(error),
    };
    match copied {
        Ok(()) | Err(Errno::NODATA | Errno::NOTSUP) => Ok(()),
        Err(error) => Err(error.into()),
    }
}
