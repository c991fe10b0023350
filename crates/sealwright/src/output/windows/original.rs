//! The file that an output replaces. It is not kept open, as that can prevent the rename.

use std::fs::{File, FileTimes, Metadata};
use std::io;
use std::os::windows::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;

use windows_sys::Win32::Foundation::{ERROR_INVALID_OWNER, ERROR_INVALID_PRIMARY_GROUP};
use windows_sys::Win32::Security::{
    DACL_SECURITY_INFORMATION, GROUP_SECURITY_INFORMATION, OWNER_SECURITY_INFORMATION,
};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_ATTRIBUTE_ARCHIVE, FILE_ATTRIBUTE_HIDDEN, FILE_ATTRIBUTE_NOT_CONTENT_INDEXED,
    FILE_ATTRIBUTE_READONLY, FILE_ATTRIBUTE_SYSTEM, FILE_SHARE_DELETE, FILE_SHARE_READ,
};

use super::place::{self, Id};
use super::{PATIENCE, lock, patiently};
use crate::output::attributes::if_possible;
use crate::output::{CHANGED, NOT_REGULAR, REPLACED};
use crate::{Error, Result, win32};

#[derive(Debug)]
pub(in crate::output) struct Original {
    _lock: File,
    id: Id,
    /// As it was before anything was read.
    before: Metadata,
    pub(in crate::output) keep_times: bool,
    /// Whether the new version is for our user alone.
    pub(in crate::output) private: bool,
}

impl Original {
    /// Opens the file at `path`, once other replacements of it have ended.
    pub(in crate::output) fn open(path: &Path) -> Result<(File, Self)> {
        place::check_name(path)?;
        let _lock = lock::take(path)?;
        if !path.metadata()?.is_file() {
            return Err(Error::Usage(NOT_REGULAR));
        }
        let file = patiently(PATIENCE, || File::open(path))?;
        let original = Self {
            _lock,
            id: Id::of(&file)?,
            before: file.metadata()?,
            keep_times: false,
            private: false,
        };
        Ok((file, original))
    }

    /// Fails if another program has replaced or changed the file at `path`, or has it open to write.
    /// While the result is open, none can change it.
    pub(super) fn hold(&self, path: &Path) -> io::Result<File> {
        let mut options = File::options();
        options
            .read(true)
            .share_mode(FILE_SHARE_READ | FILE_SHARE_DELETE);
        let file = options.open(path)?;
        let state = |of: &Metadata| (of.len(), of.last_write_time());
        if Id::of(&file)? != self.id {
            Err(io::Error::other(REPLACED))
        } else if state(&file.metadata()?) != state(&self.before) {
            Err(io::Error::other(CHANGED))
        } else {
            Ok(file)
        }
    }

    /// Gives `new`, which is fully written and has the name `hidden`, what it inherits from `old`.
    /// Where the access list cannot be copied, it stays private.
    pub(super) fn pass_on(&self, old: &File, new: &File, hidden: &Path) -> io::Result<()> {
        const KEPT: u32 = FILE_ATTRIBUTE_READONLY
            | FILE_ATTRIBUTE_HIDDEN
            | FILE_ATTRIBUTE_SYSTEM
            | FILE_ATTRIBUTE_NOT_CONTENT_INDEXED;
        if self.keep_times {
            let times = FileTimes::new()
                .set_accessed(self.before.accessed()?)
                .set_modified(self.before.modified()?);
            if_possible(new.set_times(times))?;
        }
        // "Archive" tells backup programs that the file has changed.
        let attributes = old.metadata()?.file_attributes() & KEPT | FILE_ATTRIBUTE_ARCHIVE;
        if_possible(win32::set_attributes(hidden, attributes))?;
        if self.private {
            return Ok(());
        }
        for part in [
            OWNER_SECURITY_INFORMATION,
            GROUP_SECURITY_INFORMATION,
            DACL_SECURITY_INFORMATION,
        ] {
            match win32::Security::of(old, part).and_then(|security| security.give_to(new)) {
                Err(error)
                    if win32::is_any(
                        &error,
                        &[ERROR_INVALID_OWNER, ERROR_INVALID_PRIMARY_GROUP],
                    ) => {}
                copied => if_possible(copied)?,
            }
        }
        Ok(())
    }
}
