//! A console of a test's own, which it types into and reads.

#![allow(unsafe_code)]

use std::fs::File;
use std::os::windows::io::AsRawHandle;
use std::os::windows::process::CommandExt;
use std::process::Command;
use std::{env, thread};

use windows_sys::Win32::System::Console::*;
use windows_sys::Win32::System::Threading::CREATE_NO_WINDOW;

use crate::sandbox::until;

pub struct Console {
    pub keyboard: File,
    pub screen: File,
}

/// Runs the calling test again in a process with a new console, where it does `test`.
pub fn with_console(test: impl FnOnce(&Console)) {
    const MARK: &str = "SEALWRIGHT_TEST_CONSOLE";
    if env::var_os(MARK).is_some() {
        extern "system" fn survive(_event: u32) -> i32 {
            1
        }
        // SAFETY: the handler lasts as long as the process. The first call undoes a parent's wish to ignore Ctrl-C.
        unsafe {
            SetConsoleCtrlHandler(None, 0);
            SetConsoleCtrlHandler(Some(survive), 1);
        }
        let open = |name| File::options().read(true).write(true).open(name).unwrap();
        let (keyboard, screen) = (open("CONIN$"), open("CONOUT$"));
        return test(&Console { keyboard, screen });
    }
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--exact", thread::current().name().unwrap()]);
    let output = (command
        .env(MARK, "1")
        .creation_flags(CREATE_NO_WINDOW)
        .output())
    .unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(
        output.status.success() && report.contains("1 passed"),
        "{report}"
    );
}

impl Drop for Console {
    fn drop(&mut self) {
        if thread::panicking() {
            println!("The screen: {}", self.text());
        }
    }
}

impl Console {
    pub fn mode(&self) -> u32 {
        winapi_util::console::mode(&self.keyboard).unwrap()
    }

    /// Presses and releases a key for each UTF-16 unit.
    pub fn press(&self, keys: &str) {
        for (unit, is_down) in keys.encode_utf16().flat_map(|it| [(it, 1), (it, 0)]) {
            let mut event = INPUT_RECORD {
                EventType: KEY_EVENT as u16,
                ..Default::default()
            };
            event.Event.KeyEvent = KEY_EVENT_RECORD {
                bKeyDown: is_down,
                wRepeatCount: 1,
                wVirtualKeyCode: if unit == 13 { 13 } else { 0 },
                uChar: KEY_EVENT_RECORD_0 { UnicodeChar: unit },
                ..Default::default()
            };
            // SAFETY: it reads the one event.
            let written =
                unsafe { WriteConsoleInputW(self.keyboard.as_raw_handle(), &event, 1, &mut 0) };
            assert_ne!(written, 0);
        }
    }

    /// Ctrl-C, for every program of the console.
    pub fn interrupt(&self) {
        // SAFETY: it takes no pointer.
        assert_ne!(unsafe { GenerateConsoleCtrlEvent(CTRL_C_EVENT, 0) }, 0);
    }

    /// What is on the screen, with one blank between words.
    pub fn text(&self) -> String {
        let (mut units, mut count) = (vec![0; 8000], 0);
        let (handle, corner) = (self.screen.as_raw_handle(), COORD::default());
        // SAFETY: the buffer has that room.
        let read = unsafe {
            ReadConsoleOutputCharacterW(handle, units.as_mut_ptr(), 8000, corner, &mut count)
        };
        assert_ne!(read, 0);
        let text = String::from_utf16_lossy(&units[..count as usize]);
        text.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// Waits until the screen ends in `question`, and then types `keys`.
    #[track_caller]
    pub fn answer(&self, question: &str, keys: &str) {
        until(|| self.text().ends_with(question));
        self.press(keys);
    }
}
