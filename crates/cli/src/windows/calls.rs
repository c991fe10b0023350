//! The Win32 calls that neither the standard library nor `winapi-util` offers, each behind a safe function.

#![allow(unsafe_code)]

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::os::windows::ffi::OsStringExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle, IntoRawHandle, OwnedHandle};
use std::path::PathBuf;
use std::process::Child;
use std::ptr::{null, null_mut};
use std::time::Duration;

use windows_sys::Win32::Foundation::{ERROR_OPERATION_ABORTED, SetLastError, WAIT_OBJECT_0};
use windows_sys::Win32::Storage::FileSystem::GetFinalPathNameByHandleW;
use windows_sys::Win32::System::Console::{
    CTRL_BREAK_EVENT, GenerateConsoleCtrlEvent, INPUT_RECORD, KEY_EVENT, PeekConsoleInputW,
    ReadConsoleInputW, ReadConsoleW, STD_OUTPUT_HANDLE, SetConsoleCtrlHandler, SetStdHandle,
    WriteConsoleW,
};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_BREAKAWAY_OK,
    JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE, JOBOBJECT_EXTENDED_LIMIT_INFORMATION,
    JobObjectExtendedLimitInformation, SetInformationJobObject,
};
use windows_sys::Win32::System::Pipes::PeekNamedPipe;
use windows_sys::Win32::System::Threading::WaitForSingleObject;
use windows_sys::core::BOOL;

fn check(result: BOOL) -> io::Result<()> {
    match result {
        0 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}

/// Has the system call `handler` on a new thread for Ctrl-C, Ctrl-Break and the console's end.
pub fn on_console_event(handler: extern "system" fn(u32) -> BOOL) -> io::Result<()> {
    // SAFETY: the handler is a safe function of the right type, and lasts as long as the process.
    check(unsafe { SetConsoleCtrlHandler(Some(handler), 1) })
}

/// Sends Ctrl-Break to the process group that `leader` was started in.
pub fn send_break(leader: u32) -> io::Result<()> {
    // SAFETY: it takes no pointer.
    check(unsafe { GenerateConsoleCtrlEvent(CTRL_BREAK_EVENT, leader) })
}

/// Whether within `time` a process has ended, or a console has an event to read.
pub fn wait(object: &impl AsRawHandle, time: Duration) -> bool {
    let milliseconds = time.as_millis().try_into().unwrap_or(u32::MAX);
    // SAFETY: the handle is borrowed for the call.
    unsafe { WaitForSingleObject(object.as_raw_handle(), milliseconds) == WAIT_OBJECT_0 }
}

/// Whether the console's next event is a character. Any other, such as the release of a key, is dropped.
pub fn has_character(console: &File) -> io::Result<bool> {
    let (handle, mut event, mut count) = (console.as_raw_handle(), INPUT_RECORD::default(), 0);
    // SAFETY: both calls get room for the one event that they are asked for, and any bits are a
    // valid key event.
    unsafe {
        check(PeekConsoleInputW(handle, &mut event, 1, &mut count))?;
        if count == 0 {
            return Ok(false);
        }
        /// Alt, whose release carries a character that was typed by its number.
        const ALT: u16 = 0x12;
        let key = event.Event.KeyEvent;
        let counts = key.bKeyDown != 0 || key.wVirtualKeyCode == ALT;
        if u32::from(event.EventType) == KEY_EVENT && counts && key.uChar.UnicodeChar != 0 {
            return Ok(true);
        }
        check(ReadConsoleInputW(handle, &mut event, 1, &mut count)).map(|()| false)
    }
}

/// The next UTF-16 unit that is typed, or `None` at the end of the input.
pub fn read_console(console: &File) -> io::Result<Option<u16>> {
    loop {
        let (mut unit, mut count) = (0_u16, 0);
        // SAFETY: the call gets room for the one unit that it is asked for.
        check(unsafe {
            SetLastError(0);
            let into = (&raw mut unit).cast();
            ReadConsoleW(console.as_raw_handle(), into, 1, &mut count, null())
        })?;
        // Ctrl-C ends a read with success and nothing read, and is then the handler's matter.
        let error = io::Error::last_os_error().raw_os_error();
        if count > 0 || error != Some(ERROR_OPERATION_ABORTED.cast_signed()) {
            return Ok((count > 0).then_some(unit));
        }
    }
}

/// Gives the number of units that were written.
pub fn write_console(console: &File, units: &[u16]) -> io::Result<usize> {
    let (len, mut count) = (units.len().try_into().unwrap_or(u32::MAX), 0);
    let handle = console.as_raw_handle();
    // SAFETY: the call reads at most `len` units of the slice.
    check(unsafe { WriteConsoleW(handle, units.as_ptr().cast(), len, &mut count, null()) })?;
    Ok(count as usize)
}

/// Whether `file` is a pipe that has a writer or unread data.
pub fn is_live_pipe(file: &File) -> bool {
    let (handle, none) = (file.as_raw_handle(), null_mut());
    // SAFETY: every pointer may be null.
    unsafe { PeekNamedPipe(handle, null_mut(), 0, none, none, none) != 0 }
}

/// Where an open file on a disk lies.
pub fn path_of(file: &File) -> Option<PathBuf> {
    /// No path is longer.
    const ROOM: u32 = 1 << 15;
    let mut path = vec![0; ROOM as usize];
    // SAFETY: the buffer has the room that the call is told of.
    let len =
        unsafe { GetFinalPathNameByHandleW(file.as_raw_handle(), path.as_mut_ptr(), ROOM, 0) };
    ((1..ROOM).contains(&len)).then(|| OsString::from_wide(&path[..len as usize]).into())
}

/// Closes standard output, and puts `file` in its place. No other thread may be writing to it.
pub fn replace_stdout(file: File) -> io::Result<()> {
    let old = io::stdout().as_raw_handle();
    // SAFETY: the process keeps the new handle for good.
    check(unsafe { SetStdHandle(STD_OUTPUT_HANDLE, file.into_raw_handle()) })?;
    // A parent may have given one handle for two streams.
    if ![
        null_mut(),
        io::stdin().as_raw_handle(),
        io::stderr().as_raw_handle(),
    ]
    .contains(&old)
    {
        // SAFETY: nothing else owns it, since the standard library looks it up for each use.
        drop(unsafe { OwnedHandle::from_raw_handle(old) });
    }
    Ok(())
}

/// A process and those that it starts. The system ends them when this is dropped or we end in any way.
pub struct Job(OwnedHandle);

impl Job {
    pub fn of(child: &Child) -> io::Result<Self> {
        // SAFETY: both pointers may be null.
        let handle = unsafe { CreateJobObjectW(null(), null()) };
        check((!handle.is_null()).into())?;
        // SAFETY: the handle is new, and ours alone.
        let job = Self(unsafe { OwnedHandle::from_raw_handle(handle) });
        job.limit(JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE)?;
        // SAFETY: both handles are borrowed for the call.
        check(unsafe { AssignProcessToJobObject(handle, child.as_raw_handle()) })?;
        Ok(job)
    }

    /// Lets the processes that are left live on.
    pub fn release(self) -> io::Result<()> {
        self.limit(0)
    }

    fn limit(&self, flags: u32) -> io::Result<()> {
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        // Without this, a program that asks to leave the job could not be started at all.
        limits.BasicLimitInformation.LimitFlags = flags | JOB_OBJECT_LIMIT_BREAKAWAY_OK;
        // SAFETY: the structure is that of the class, and has the length that is given.
        check(unsafe {
            SetInformationJobObject(
                self.0.as_raw_handle(),
                JobObjectExtendedLimitInformation,
                (&raw const limits).cast(),
                size_of_val(&limits) as u32,
            )
        })
    }
}
