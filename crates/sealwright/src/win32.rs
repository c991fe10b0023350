//! The calls of Windows that `std` lacks. This is the library's only `unsafe`, and holds no policy.

#![allow(unsafe_code)]

use std::ffi::{OsStr, c_void};
use std::fs::File;
use std::io;
use std::os::windows::ffi::OsStrExt;
use std::os::windows::io::{AsRawHandle, HandleOrInvalid, OwnedHandle};
use std::path::Path;
use std::ptr::{null_mut, without_provenance_mut};

use windows_sys::Win32::Foundation::LocalFree;
use windows_sys::Win32::Security::Authorization::{
    ConvertSidToStringSidW, ConvertStringSecurityDescriptorToSecurityDescriptorW, SDDL_REVISION_1,
};
use windows_sys::Win32::Security::{
    GetKernelObjectSecurity, GetTokenInformation, SECURITY_ATTRIBUTES, SetKernelObjectSecurity,
    TOKEN_USER, TokenUser,
};
use windows_sys::Win32::Storage::FileSystem::{
    CREATE_NEW, CreateFileW, FILE_DISPOSITION_INFO, FILE_FLAG_OPEN_REPARSE_POINT,
    FILE_SHARE_DELETE, FILE_SHARE_READ, FILE_SHARE_WRITE, FileDispositionInfo,
    MOVEFILE_REPLACE_EXISTING, MOVEFILE_WRITE_THROUGH, MoveFileExW, SetFileAttributesW,
    SetFileInformationByHandle,
};
use windows_sys::Win32::System::Pipes::PeekNamedPipe;

/// Whether `error` is one of the system's `codes`.
pub(crate) fn is_any(error: &io::Error, codes: &[u32]) -> bool {
    (error.raw_os_error()).is_some_and(|code| codes.contains(&code.cast_unsigned()))
}

fn check(succeeded: i32) -> io::Result<()> {
    match succeeded {
        0 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}

/// `text` in UTF-16, with a zero at its end and nowhere else.
fn wide(text: impl AsRef<OsStr>) -> io::Result<Vec<u16>> {
    let mut units: Vec<u16> = text.as_ref().encode_wide().collect();
    if units.contains(&0) {
        return Err(io::ErrorKind::InvalidFilename.into());
    }
    units.push(0);
    Ok(units)
}

/// Null, or memory that the system has allocated for us.
struct Local(*mut c_void);

impl Drop for Local {
    fn drop(&mut self) {
        // SAFETY: the pointer is null or from `LocalAlloc`, and nothing else frees it.
        unsafe { LocalFree(self.0) };
    }
}

/// The id, as `S-1-…`, of the user for whom this thread acts.
pub(crate) fn user() -> io::Result<String> {
    // What the headers' inline `GetCurrentThreadEffectiveToken` returns.
    let token = without_provenance_mut((-6isize).cast_unsigned());
    // The answer is a `TOKEN_USER` and the id that it points to, which has at most 68 bytes.
    let (mut room, mut len) = ([0u64; 16], 0);
    let (size, answer) = (size_of_val(&room) as u32, room.as_mut_ptr());
    // SAFETY: `answer` has room for `size` bytes.
    check(unsafe { GetTokenInformation(token, TokenUser, answer.cast(), size, &mut len) })?;
    let mut text = null_mut();
    // SAFETY: the call has put a `TOKEN_USER` there, aligned, whose id lies in `room` too.
    check(unsafe { ConvertSidToStringSidW((*answer.cast::<TOKEN_USER>()).User.Sid, &mut text) })?;
    let _owner = Local(text.cast());
    // SAFETY: `text` ends in a zero, and nothing past that is read.
    let units = (0..).map(|index| unsafe { *text.add(index) });
    let units: Vec<u16> = units.take_while(|&unit| unit != 0).collect();
    Ok(String::from_utf16_lossy(&units))
}

/// Creates a file that has the `security` given in SDDL from its first moment.
pub(crate) fn create_new(
    path: &Path,
    access: u32,
    attributes: u32,
    security: &str,
) -> io::Result<File> {
    let (path, security) = (wide(path)?, wide(security)?);
    let mut descriptor = Local(null_mut());
    // SAFETY: the text ends in a zero, and the length need not be asked for.
    check(unsafe {
        ConvertStringSecurityDescriptorToSecurityDescriptorW(
            security.as_ptr(),
            SDDL_REVISION_1,
            &mut descriptor.0,
            null_mut(),
        )
    })?;
    let security = SECURITY_ATTRIBUTES {
        nLength: size_of::<SECURITY_ATTRIBUTES>() as u32,
        lpSecurityDescriptor: descriptor.0,
        bInheritHandle: 0,
    };
    // SAFETY: the path ends in a zero, and the descriptor outlives the call. Its result is a new
    // handle or the invalid one.
    let handle = unsafe {
        HandleOrInvalid::from_raw_handle(CreateFileW(
            path.as_ptr(),
            access,
            FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
            &security,
            CREATE_NEW,
            attributes | FILE_FLAG_OPEN_REPARSE_POINT,
            null_mut(),
        ))
    };
    let handle = OwnedHandle::try_from(handle).map_err(|_| io::Error::last_os_error())?;
    Ok(handle.into())
}

/// One part of a file's security descriptor, to be copied entry for entry. `SetSecurityInfo` would
/// add what the directory passes on, which the file may not have had.
pub(crate) struct Security {
    part: u32,
    descriptor: Vec<u64>,
}

impl Security {
    pub(crate) fn of(file: &File, part: u32) -> io::Result<Self> {
        // A file's descriptor has at most 64 KiB.
        let (mut descriptor, mut len) = (vec![0u64; 8 << 10], 0);
        let (size, room) = (
            size_of_val(&*descriptor) as u32,
            descriptor.as_mut_ptr().cast(),
        );
        // SAFETY: the handle is open, and `room` has `size` bytes.
        check(unsafe {
            GetKernelObjectSecurity(file.as_raw_handle(), part, room, size, &mut len)
        })?;
        Ok(Self { part, descriptor })
    }

    pub(crate) fn give_to(&self, file: &File) -> io::Result<()> {
        let descriptor = self.descriptor.as_ptr().cast_mut().cast();
        // SAFETY: the handle is open, and the descriptor, which is only read, is as the system wrote it.
        check(unsafe { SetKernelObjectSecurity(file.as_raw_handle(), self.part, descriptor) })
    }
}

/// Sets whether the file goes when its last handle closes. `file` needs the right to delete.
pub(crate) fn set_delete_on_close(file: &File, delete: bool) -> io::Result<()> {
    let info = FILE_DISPOSITION_INFO { DeleteFile: delete };
    let (size, info) = (size_of_val(&info) as u32, (&raw const info).cast());
    // SAFETY: the handle is open, and `info` has the type and size that its class wants.
    check(unsafe {
        SetFileInformationByHandle(file.as_raw_handle(), FileDispositionInfo, info, size)
    })
}

pub(crate) fn set_attributes(path: &Path, attributes: u32) -> io::Result<()> {
    let path = wide(path)?;
    // SAFETY: the path ends in a zero.
    check(unsafe { SetFileAttributesW(path.as_ptr(), attributes) })
}

/// Renames a file, and waits until that is on the disk. It cannot `replace` a file that is open.
pub(crate) fn rename(from: &Path, to: &Path, replace: bool) -> io::Result<()> {
    let (from, to) = (wide(from)?, wide(to)?);
    let flags = MOVEFILE_WRITE_THROUGH
        | if replace {
            MOVEFILE_REPLACE_EXISTING
        } else {
            0
        };
    // SAFETY: both paths end in a zero.
    check(unsafe { MoveFileExW(from.as_ptr(), to.as_ptr(), flags) })
}

/// Whether a read from `pipe` would return at once with data. It fails once the pipe has ended.
pub(crate) fn has_data(pipe: &File) -> io::Result<bool> {
    let (handle, mut count) = (pipe.as_raw_handle(), 0);
    // SAFETY: the handle is open, and every pointer but the count's may be null.
    check(unsafe { PeekNamedPipe(handle, null_mut(), 0, null_mut(), &mut count, null_mut()) })?;
    Ok(count > 0)
}
