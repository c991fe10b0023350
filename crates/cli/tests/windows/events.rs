//! Console events for one process, with or without a console.

#![allow(unsafe_code)]

use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::process::Child;
use std::ptr::{null, null_mut, without_provenance};

use windows_sys::Win32::System::LibraryLoader::{GetModuleHandleA, GetProcAddress};
use windows_sys::Win32::System::Threading::{CreateRemoteThread, LPTHREAD_START_ROUTINE};

/// Starts the thread in `child` that the system starts for `event`. No call closes a console for one
/// process, and Wine 8 sends no Ctrl-Break.
pub fn send(child: &Child, event: u32) {
    // SAFETY: `CtrlRoutine` is a thread's routine that takes the event, and has one address in all processes.
    unsafe {
        let library = GetModuleHandleA(c"kernelbase".as_ptr().cast());
        let routine = GetProcAddress(library, c"CtrlRoutine".as_ptr().cast()).unwrap();
        let routine: LPTHREAD_START_ROUTINE = std::mem::transmute(routine);
        let (process, event) = (child.as_raw_handle(), without_provenance(event as usize));
        let thread = CreateRemoteThread(process, null(), 0, routine, event, 0, null_mut());
        assert!(!thread.is_null());
        drop(OwnedHandle::from_raw_handle(thread));
    }
}
