//! What the new version of a file inherits: owner, permissions and extended attributes.

#[cfg(not(windows))]
use std::fs::File;
use std::io;

use super::durable;

/// Passes over what this file system, or this process, cannot do.
pub(super) fn if_possible(result: io::Result<()>) -> io::Result<()> {
    match result {
        Err(error) if durable::is_refused(&error) => Ok(()),
        result => result,
    }
}

/// Gives `new` the attributes of `old` as far as possible, and never more readers than `old` has. A
/// `private` file gets no reader but its owner.
#[cfg(unix)]
pub(super) fn copy(old: &File, new: &File, private: bool) -> io::Result<()> {
    use std::fs::Permissions;
    use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
    const MODE: u32 = 0o7777;
    const GROUP: u32 = 0o070;
    const OTHERS: u32 = 0o007;

    // These need the right to write, which the next steps may take away.
    #[cfg(any(target_os = "linux", target_vendor = "apple"))]
    extended::copy_others(old, new)?;

    let (wanted, made) = (old.metadata()?, new.metadata()?);
    if wanted.uid() != made.uid() {
        if_possible(fchown(new, Some(wanted.uid()), None))?;
    }
    if wanted.gid() != made.gid() {
        if_possible(fchown(new, None, Some(wanted.gid())))?;
    }
    // The group's rights must not pass to a different group. With an access list, those bits stand
    // for the list's mask.
    let group_fits = !private && new.metadata()?.gid() == wanted.gid();
    #[cfg(target_os = "linux")]
    let group_fits = group_fits && extended::copy_access_list(old, new)?;
    let mode = wanted.mode() & if group_fits { MODE } else { MODE & !GROUP };
    let mode = if private { mode & !OTHERS } else { mode };

    let present = new.metadata()?.mode() & MODE;
    if present == mode {
        return Ok(());
    }
    let changed = new.set_permissions(Permissions::from_mode(mode));
    if present & !mode & (GROUP | OTHERS) == 0 {
        if_possible(changed)
    } else {
        changed
    }
}

#[cfg(not(any(unix, windows)))]
pub(super) fn copy(old: &File, new: &File, _private: bool) -> io::Result<()> {
    if_possible(new.set_permissions(old.metadata()?.permissions()))
}

#[cfg(any(target_os = "linux", target_vendor = "apple"))]
mod extended {
    use std::fs::File;
    use std::io;

    use rustix::fs::{XattrFlags, fgetxattr, flistxattr, fsetxattr};

    use super::if_possible;
    use crate::buffer::Buffer;

    const ACCESS_LIST: &[u8] = b"system.posix_acl_access";
    /// These vouch for the old contents.
    #[cfg(target_os = "linux")]
    const STALE: [&[u8]; 3] = [b"security.capability", b"security.evm", b"security.ima"];
    /// These hold the old contents, if the file system has compressed them.
    #[cfg(target_vendor = "apple")]
    const STALE: [&[u8]; 2] = [b"com.apple.decmpfs", b"com.apple.ResourceFork"];

    /// Room for any value, and for any list of names, on Linux.
    fn room() -> io::Result<Buffer> {
        Ok(Buffer::try_zeros(1 << 16).ok_or(io::ErrorKind::OutOfMemory)?)
    }

    pub(super) fn copy_others(old: &File, new: &File) -> io::Result<()> {
        let (mut names, mut value) = (room()?, room()?);
        let len = match flistxattr(old, &mut *names) {
            Ok(len) => len,
            Err(error) => return if_possible(Err(error.into())),
        };
        for name in names[..len].split(|&byte| byte == 0) {
            if !name.is_empty() && name != ACCESS_LIST && !STALE.contains(&name) {
                let copied = fgetxattr(old, name, &mut *value)
                    .and_then(|len| fsetxattr(new, name, &value[..len], XattrFlags::empty()));
                // macOS has longer values, and lists some that it will not give.
                #[cfg(target_vendor = "apple")]
                if let Err(rustix::io::Errno::RANGE | rustix::io::Errno::NOATTR) = copied {
                    continue;
                }
                if_possible(copied.map_err(io::Error::from))?;
            }
        }
        Ok(())
    }

    /// Returns whether `new` now has the list of `old`, or like it has none.
    #[cfg(target_os = "linux")]
    pub(super) fn copy_access_list(old: &File, new: &File) -> io::Result<bool> {
        use rustix::fs::fremovexattr;
        use rustix::io::Errno;

        use super::durable;

        let mut list = room()?;
        let copied = match fgetxattr(old, ACCESS_LIST, &mut *list) {
            Ok(len) => fsetxattr(new, ACCESS_LIST, &list[..len], XattrFlags::empty()),
            // The new file may have inherited one from its directory.
            Err(Errno::NODATA) => match fremovexattr(new, ACCESS_LIST) {
                Err(Errno::NODATA | Errno::NOTSUP | Errno::NOSYS) => Ok(()),
                removed => removed,
            },
            Err(error) if durable::is_unsupported(&error.into()) => Ok(()),
            Err(error) => Err(error),
        };
        if_possible(copied.map_err(io::Error::from))?;
        Ok(copied.is_ok())
    }
}
