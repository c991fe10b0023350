//! What a path leads to on Windows.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::os::windows::fs::OpenOptionsExt;
use std::path::{self, Component, Path, PathBuf, Prefix};

use windows_sys::Win32::Storage::FileSystem::{FILE_FLAG_BACKUP_SEMANTICS, SECURITY_ANONYMOUS};

pub(super) use crate::output::place::{directory, resolve};

fn prefix(path: &Path) -> Option<Prefix<'_>> {
    match path.components().next()? {
        Component::Prefix(prefix) => Some(prefix.kind()),
        _ => None,
    }
}

/// Whether `path`, a resolved one, is on a share. A mapped drive's letter is resolved too.
pub(super) fn is_remote(path: &Path) -> bool {
    matches!(
        prefix(path),
        Some(Prefix::UNC(..) | Prefix::VerbatimUNC(..))
    )
}

/// Whether `path` names a device or a pipe. This goes by the name, since a look at a pipe's metadata
/// would connect to it. The system knows which names, such as `NUL`, it reserves.
pub(in crate::output) fn is_device(path: &Path) -> bool {
    let is_console = |name| path.as_os_str().eq_ignore_ascii_case(name);
    let Ok(absolute) = path::absolute(path) else {
        return false;
    };
    match prefix(&absolute) {
        Some(Prefix::DeviceNS(name) | Prefix::Verbatim(name)) => {
            name.eq_ignore_ascii_case("pipe") || absolute.file_name().is_none()
        }
        Some(Prefix::UNC(_, share) | Prefix::VerbatimUNC(_, share)) => {
            share.eq_ignore_ascii_case("pipe")
        }
        _ => ["CONIN$", "CONOUT$"].into_iter().any(is_console),
    }
}

/// Tells files apart while they keep their names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Id {
    volume: u64,
    /// Zero where the file system has none.
    index: u64,
}

impl Id {
    pub(super) fn of(file: &File) -> io::Result<Self> {
        let information = winapi_util::file::information(file)?;
        Ok(Self {
            volume: information.volume_serial_number(),
            // All ones stands for an id that does not fit, as on ReFS.
            index: match information.file_index() {
                u64::MAX => 0,
                index => index,
            },
        })
    }

    /// This needs no permission to read, and works whoever has the file open.
    fn at(path: &Path) -> io::Result<Self> {
        let mut options = File::options();
        options
            .access_mode(0)
            .custom_flags(FILE_FLAG_BACKUP_SEMANTICS);
        Self::of(&options.open(path)?)
    }
}

/// The path of `name` in `parent`, an absolute path, as the file system spells it. It is verbatim,
/// and so may have any length.
pub(in crate::output) fn true_path(parent: &Path, name: &OsStr) -> io::Result<PathBuf> {
    let parent = match fs::canonicalize(parent) {
        // Some RAM disks and mounted cloud drives cannot tell.
        Err(_) if parent.is_dir() => verbatim(&path::absolute(parent)?),
        parent => parent?,
    };
    let given = parent.join(name);
    // The answer comes from a handle, whose file another process may have renamed since. Only a short
    // name, such as `APP~1.KEY`, can differ from it by more than case.
    let fits = |found: &PathBuf| {
        let is_short = name.as_encoded_bytes().contains(&b'~');
        fold(found) == fold(&given)
            || is_short && matches!((Id::at(found), Id::at(&given)), (Ok(a), Ok(b)) if a == b)
    };
    Ok(fs::canonicalize(&given).ok().filter(fits).unwrap_or(given))
}

fn verbatim(path: &Path) -> PathBuf {
    let mut verbatim = match prefix(path) {
        Some(Prefix::Disk(letter)) => PathBuf::from(format!(r"\\?\{}:\", char::from(letter))),
        Some(Prefix::UNC(server, share)) => {
            let parts = [OsStr::new(r"\\?\UNC"), server, share, OsStr::new("")];
            parts.join(OsStr::new(r"\")).into()
        }
        _ => return path.into(),
    };
    verbatim.extend(
        path.components()
            .filter(|part| matches!(part, Component::Normal(_))),
    );
    verbatim
}

/// A name beside `path` that stands for it under any spelling. Every version of this library must
/// agree on it.
pub(super) fn companion(path: &Path, prefix: &str) -> io::Result<PathBuf> {
    let path = resolve(path)?;
    let hash = blake3::hash(fold(path.file_name().unwrap_or_default()).as_bytes());
    Ok(path.with_file_name(format!("{prefix}{}", &hash.to_hex()[..16])))
}

/// The same for texts that differ only in case.
fn fold(text: impl AsRef<OsStr>) -> String {
    text.as_ref().to_string_lossy().to_uppercase()
}

/// Whether both paths lead to the same stored bytes, or would once they exist.
pub(in crate::output) fn is_same(a: &Path, b: &Path) -> bool {
    if is_device(a) || is_device(b) {
        let disk = |path| {
            Some(
                path::absolute(path)
                    .ok()?
                    .to_str()?
                    .get(4..)?
                    .to_uppercase(),
            )
        };
        let is_disk = |name: &str| name.starts_with("PHYSICALDRIVE") || name.ends_with(':');
        return disk(a).is_some_and(|name| is_disk(&name) && Some(name) == disk(b));
    }
    match (Id::at(a), Id::at(b)) {
        (Ok(first), Ok(second)) if first.index != 0 => first == second && !a.is_dir(),
        _ => matches!((resolve(a), resolve(b)), (Ok(a), Ok(b)) if fold(&a) == fold(&b)),
    }
}

/// Whether `path` names the open `file`.
pub(in crate::output) fn is_name_of(path: &Path, file: &File) -> io::Result<bool> {
    // Our own file can be looked at, so a forbidden one is another.
    match Id::at(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound || super::may_be_busy(&error) => {
            Ok(false)
        }
        named => Ok(named? == Id::of(file)? && Id::of(file)?.index != 0),
    }
}

/// Whether the file keeps what is written to it.
pub(in crate::output) fn is_stored(file: &File) -> io::Result<bool> {
    Ok(winapi_util::file::typ(file)?.is_disk())
}

/// Opens `path` if it is not something that a rename could replace.
pub(in crate::output) fn open_direct(path: &Path) -> io::Result<Option<File>> {
    if is_device(path) {
        let absolute = path::absolute(path)?;
        let is_console = |name| absolute.as_os_str().eq_ignore_ascii_case(name);
        let mut options = File::options();
        // Without this, a pipe's server could act as our user.
        options.write(true).security_qos_flags(SECURITY_ANONYMOUS);
        // Only with the right to read can the caller tell that it has the console.
        return match [r"\\.\CON", r"\\.\CONOUT$"].into_iter().any(is_console) {
            true => options.read(true).open("CONOUT$").map(Some),
            false => options.open(path).map(Some),
        };
    }
    match path.metadata() {
        Ok(metadata) if metadata.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
        Err(error) if error.kind() != io::ErrorKind::NotFound && !super::may_be_busy(&error) => {
            check_name(path)?;
            Err(error)
        }
        _ => Ok(None),
    }
}

/// Refuses `file:stream`. A stream cannot appear whole, and has the readers of its file.
pub(super) fn check_name(path: &Path) -> io::Result<()> {
    match path.file_name() {
        Some(name) if name.as_encoded_bytes().contains(&b':') => Err(io::Error::new(
            io::ErrorKind::InvalidFilename,
            "on Windows a colon names a stream inside another file, which cannot be an output",
        )),
        _ => Ok(()),
    }
}
