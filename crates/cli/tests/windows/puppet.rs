//! This program, as the command of `--exec` or `--key-command`.

#![allow(unsafe_code)]

use std::io::{self, Write};
use std::os::windows::io::{AsHandle, AsRawHandle};
use std::process::{self, Command, Stdio};
use std::{env, fs, thread};

use windows_sys::Win32::System::Console::SetConsoleCtrlHandler;

use crate::sandbox::until;

/// The words that make it take `steps`, in order.
pub fn puppet(steps: &str) -> Vec<String> {
    let program = env::current_exe().unwrap().display().to_string();
    let words = [&program, "puppet"].into_iter().chain(steps.split(' '));
    words.map(String::from).collect()
}

/// The test harness would print its own lines, so this runs before it.
#[used]
#[unsafe(link_section = ".CRT$XCU")]
static BEFORE_MAIN: extern "C" fn() = act;

extern "C" fn act() {
    let mut words = env::args().skip(1);
    if words.next().as_deref() != Some("puppet") {
        return;
    }
    let mut stdout = fs::File::from(io::stdout().as_handle().try_clone_to_owned().unwrap());
    while let Some(step) = words.next() {
        match step.split_once('=').unwrap_or((&step, "")) {
            ("print", name) => stdout.write_all(&fs::read(name).unwrap()).unwrap(),
            ("arguments", _) => write!(stdout, "{:?}", words.by_ref().collect::<Vec<_>>()).unwrap(),
            ("say", text) => eprint!("{text}"),
            ("await", name) => until(|| fs::exists(name).unwrap()),
            ("touch", name) => fs::write(name, "").unwrap(),
            ("start", steps) => {
                let words = puppet(&steps.replace(',', " "));
                let mut command = Command::new(&words[0]);
                // Or it would keep our output open.
                keep_to_ourselves();
                drop(
                    command
                        .args(&words[1..])
                        .stdout(Stdio::null())
                        .spawn()
                        .unwrap(),
                );
            }
            // SAFETY: the handler lasts as long as the process.
            ("polite", _) => assert_ne!(unsafe { SetConsoleCtrlHandler(Some(succeed), 1) }, 0),
            ("hang", _) => thread::sleep(std::time::Duration::from_secs(300)),
            ("exit", code) => process::exit(code.parse().unwrap()),
            _ => panic!("no such step: {step}"),
        }
    }
    process::exit(0);
}

extern "system" fn succeed(_event: u32) -> i32 {
    process::exit(0)
}

fn keep_to_ourselves() {
    use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};
    // SAFETY: it takes no pointer.
    let set = unsafe { SetHandleInformation(io::stdout().as_raw_handle(), HANDLE_FLAG_INHERIT, 0) };
    assert_ne!(set, 0);
}
