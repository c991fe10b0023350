//! The temporary file on Windows: private from its first moment, and gone with its process.

use std::fs::File;
use std::io;
use std::os::windows::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;

use tempfile::TempPath;
use windows_sys::Win32::Foundation::{GENERIC_READ, GENERIC_WRITE};
use windows_sys::Win32::Security::DACL_SECURITY_INFORMATION;
use windows_sys::Win32::Storage::FileSystem::{
    DELETE, FILE_ATTRIBUTE_ARCHIVE, FILE_ATTRIBUTE_ENCRYPTED, WRITE_DAC, WRITE_OWNER,
};

use super::{Original, PATIENCE, aside, patiently, place, rename};
use crate::output::durable;
use crate::output::staged::hidden_name;
use crate::win32;

/// The name of a temporary file, which is removed when this is dropped.
#[derive(Debug)]
pub(in crate::output) struct Hidden {
    /// Through this the file is marked for deletion. It is not the handle that is written to, since
    /// many programs cannot open a file while someone has the right to delete it.
    mark: Option<File>,
    name: TempPath,
}

impl Hidden {
    /// Makes a file beside `target` that only our user can open.
    pub(in crate::output) fn beside(target: &Path) -> io::Result<(File, Self)> {
        place::check_name(target)?;
        let (user, remote) = (win32::user()?, place::is_remote(target));
        // `P` keeps out what the directory passes on. A server may know us as someone else, who is
        // then the owner, `OW`.
        let security = match remote {
            false => format!("O:{user}D:P(A;;FA;;;{user})"),
            true => format!("D:P(A;;FA;;;{user})(A;;FA;;;OW)"),
        };
        // What the file system kept encrypted must not reach the disk in the clear.
        let present = target.metadata().map_or(0, |old| old.file_attributes());
        let attributes = present & FILE_ATTRIBUTE_ENCRYPTED | FILE_ATTRIBUTE_ARCHIVE;
        let (file, name) = hidden_name(target, |name| {
            let create = |more| {
                win32::create_new(
                    name,
                    GENERIC_READ | GENERIC_WRITE | more,
                    attributes,
                    &security,
                )
            };
            // A share may let us change files, but not their permissions.
            match create(WRITE_DAC | WRITE_OWNER) {
                Err(error) if error.kind() == io::ErrorKind::PermissionDenied => create(0),
                created => created,
            }
        })?;
        // A server that took the mark and never let go of it would delete the finished file.
        let mark = if remote { None } else { mark(&name).ok() };
        Ok((file, Self { mark, name }))
    }

    /// Syncs `file` and gives it the name `target`.
    pub(in crate::output) fn persist(
        mut self,
        file: &File,
        target: &Path,
        overwrite: bool,
        original: Option<&Original>,
    ) -> io::Result<()> {
        if let Some(mark) = self.mark.take() {
            win32::set_delete_on_close(&mark, false)?;
        }
        let private = win32::Security::of(file, DACL_SECURITY_INFORMATION);
        let renamed = self.rename(file, target, overwrite, original);
        if renamed.is_ok() {
            self.name.disable_cleanup(true);
        } else if let (Ok(private), true) = (private, self.name.exists()) {
            // The access list that it has inherited may forbid its removal.
            let _ = private.give_to(file);
        }
        renamed
    }

    fn rename(
        &self,
        file: &File,
        target: &Path,
        overwrite: bool,
        original: Option<&Original>,
    ) -> io::Result<()> {
        if let Some(original) = original {
            let old = patiently(PATIENCE, || original.hold(target)).map_err(rename::explain)?;
            original.pass_on(&old, file, &self.name)?;
        }
        durable::sync_file(file)?;
        match overwrite {
            true => rename::over(&self.name, target, original),
            false => patiently(PATIENCE, || {
                aside::check(target)?;
                win32::rename(&self.name, target, false)
            }),
        }
    }
}

impl Drop for Hidden {
    fn drop(&mut self) {
        // It may have inherited "read-only", which forbids its removal.
        let _ = win32::set_attributes(&self.name, FILE_ATTRIBUTE_ARCHIVE);
    }
}

fn mark(path: &Path) -> io::Result<File> {
    let mark = File::options().access_mode(DELETE).open(path)?;
    win32::set_delete_on_close(&mark, true)?;
    Ok(mark)
}
