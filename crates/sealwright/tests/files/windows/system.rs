//! The calls that the tests need and `std` lacks.

#![allow(unsafe_code)]

use std::ffi::OsStr;
use std::fs::File;
use std::os::windows::ffi::OsStrExt;
use std::os::windows::io::{AsRawHandle, HandleOrInvalid, OwnedHandle};
use std::path::Path;
use std::ptr::{null, null_mut};

use windows_sys::Win32::Security::Authorization::{
    ConvertSecurityDescriptorToStringSecurityDescriptorW,
    ConvertStringSecurityDescriptorToSecurityDescriptorW,
};
use windows_sys::Win32::Security::{
    DACL_SECURITY_INFORMATION as LIST, GetFileSecurityW, SetFileSecurityW,
};
use windows_sys::Win32::Storage::FileSystem::PIPE_ACCESS_DUPLEX;
use windows_sys::Win32::System::Pipes::{ConnectNamedPipe, CreateNamedPipeW, PIPE_TYPE_BYTE};

fn wide(text: impl AsRef<OsStr>) -> Vec<u16> {
    text.as_ref().encode_wide().chain([0]).collect()
}

/// The file's access list, in SDDL.
pub fn access_list(path: &Path) -> String {
    let (path, mut room, mut text, mut len) = (wide(path), [0u64; 512], null_mut(), 0);
    let descriptor = room.as_mut_ptr().cast();
    // SAFETY: the room has 4,096 bytes, and the second call gives a text of `len` units, never freed.
    let units = unsafe {
        assert_ne!(
            GetFileSecurityW(path.as_ptr(), LIST, descriptor, 4096, &mut len),
            0
        );
        let convert = ConvertSecurityDescriptorToStringSecurityDescriptorW;
        assert_ne!(convert(descriptor, 1, LIST, &mut text, &mut len), 0);
        std::slice::from_raw_parts(text, len as usize)
    };
    String::from_utf16_lossy(units)
        .trim_end_matches('\0')
        .into()
}

pub fn set_access_list(path: &Path, list: &str) {
    let (path, list, mut descriptor) = (wide(path), wide(list), null_mut());
    // SAFETY: both texts end in a zero, and the descriptor is never freed.
    unsafe {
        let convert = ConvertStringSecurityDescriptorToSecurityDescriptorW;
        assert_ne!(convert(list.as_ptr(), 1, &mut descriptor, null_mut()), 0);
        assert_ne!(SetFileSecurityW(path.as_ptr(), LIST, descriptor), 0);
    }
}

/// A new pipe's name, and a call that waits for its one client.
pub fn pipe() -> (String, impl FnOnce() -> File + Send) {
    pipe_of(PIPE_TYPE_BYTE)
}

pub fn pipe_of(kind: u32) -> (String, impl FnOnce() -> File + Send) {
    let name = format!(
        r"\\.\pipe\sealwright-test-{}-{}",
        std::process::id(),
        fastrand::u64(..)
    );
    // SAFETY: the name ends in a zero, and the result is a new handle or the invalid one.
    let handle = unsafe {
        let (name, duplex) = (wide(&name), PIPE_ACCESS_DUPLEX);
        HandleOrInvalid::from_raw_handle(CreateNamedPipeW(
            name.as_ptr(),
            duplex,
            kind,
            1,
            1 << 16,
            1 << 16,
            0,
            null(),
        ))
    };
    let handle = OwnedHandle::try_from(handle).unwrap();
    (name, move || {
        // SAFETY: the handle is open. This fails if the client came first, which is as good.
        unsafe { ConnectNamedPipe(handle.as_raw_handle(), null_mut()) };
        handle.into()
    })
}

/// Runs before `main`, whose harness would refuse a plugin's arguments.
#[used]
#[unsafe(link_section = ".CRT$XCU")]
static AT_START: extern "C" fn() = super::peers::play_plugin_if_asked;
