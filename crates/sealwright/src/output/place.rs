//! What a path leads to.

use std::fs;
#[cfg(not(windows))]
use std::fs::{File, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use super::shared;
#[cfg(windows)]
pub(super) use super::windows::place::{is_name_of, is_same, is_stored, open_direct};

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
            #[cfg(windows)]
            Err(_) => return super::windows::place::true_path(parent, name),
            #[cfg(not(windows))]
            Err(_) => return Ok(fs::canonicalize(parent)?.join(name)),
        }
    }
    Err(io::Error::other("too many levels of symbolic links"))
}

/// Whether both paths lead to the same stored bytes, or would once they exist. Reading and writing
/// one terminal or `/dev/null` destroys nothing, so those never count.
#[cfg(not(windows))]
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

/// Whether `path` itself names the open `file`.
#[cfg(not(windows))]
pub(super) fn is_name_of(path: &Path, file: &File) -> io::Result<bool> {
    #[cfg(unix)]
    let same = path.symlink_metadata().and_then(|named| {
        use std::os::unix::fs::MetadataExt;
        let open = file.metadata()?;
        Ok((named.dev(), named.ino()) == (open.dev(), open.ino()))
    });
    #[cfg(not(unix))]
    let same = same_file::Handle::from_path(path)
        .and_then(|named| Ok(named == same_file::Handle::from_file(file.try_clone()?)?));
    match same {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
        same => same,
    }
}

/// Whether the file keeps what is written to it.
#[cfg(not(windows))]
pub(super) fn is_stored(file: &File) -> io::Result<bool> {
    Ok(is_storage(&file.metadata()?))
}

#[cfg(not(windows))]
fn is_storage(metadata: &Metadata) -> bool {
    #[cfg(unix)]
    if std::os::unix::fs::FileTypeExt::is_block_device(&metadata.file_type()) {
        return true;
    }
    metadata.is_file()
}

/// Opens `path` if it is not something that a rename could replace.
#[cfg(not(windows))]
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

/// The directory of `target`, an absolute path.
pub(super) fn directory(target: &Path) -> &Path {
    target.parent().unwrap_or(target)
}
