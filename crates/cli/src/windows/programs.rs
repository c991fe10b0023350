//! Finding a program, and ending it with us.

use std::env;
use std::ffi::OsStr;
use std::io;
use std::os::windows::io::{AsHandle, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;

use windows_sys::Win32::System::Threading::CREATE_NEW_PROCESS_GROUP;

use super::calls::{self, Job};
use super::console;
use crate::signals;

/// How long a command has to clean up after Ctrl-C. A console that is closing gives us five seconds.
const LAST_MOMENT: Duration = Duration::from_secs(2);

/// The program that `name` stands for, in the order of `PATH` and never in the current directory. The
/// standard library would look beside ourselves and in the system's directories first, and for no batch file.
pub fn find(name: &OsStr) -> io::Result<PathBuf> {
    const ENDINGS: [&str; 4] = ["com", "exe", "bat", "cmd"];
    let name = Path::new(name);
    let ending = name.extension().unwrap_or_default();
    let has_ending = ENDINGS.iter().any(|it| ending.eq_ignore_ascii_case(it));
    let complete = |path: PathBuf| match has_ending {
        true => path.exists().then_some(path),
        false => (ENDINGS.iter().map(|it| path.with_added_extension(it))).find(|it| it.is_file()),
    };
    if name.file_name() != Some(name.as_os_str()) {
        return Ok(complete(name.into()).unwrap_or_else(|| name.into()));
    }
    let found = env::split_paths(&env::var_os("PATH").unwrap_or_default())
        .filter(|directory| directory.is_absolute())
        .find_map(|directory| complete(directory.join(name)));
    found.ok_or_else(|| {
        let message = r"it is not on PATH; a program in this directory needs .\ before its name";
        io::Error::new(io::ErrorKind::NotFound, message)
    })
}

/// Has `cmd.exe` run `text` as if it were typed.
pub fn shell(text: &OsStr) -> io::Result<Command> {
    if text.as_encoded_bytes().trim_ascii().contains(&b'\n') {
        return Err(io::Error::other("cmd.exe would run only its first line"));
    }
    let windows = env::var_os("SystemRoot").unwrap_or_else(|| r"C:\Windows".into());
    let mut command = Command::new(Path::new(&windows).join(r"System32\cmd.exe"));
    // No commands from the registry, `!` is a letter, and only our own pair of quotes is taken off.
    command.raw_arg("/d /e:on /v:off /s /c");
    command.raw_arg([OsStr::new("\""), text, OsStr::new("\"")].join(OsStr::new("")));
    command.env("NoDefaultCurrentDirectoryInExePath", "1");
    Ok(command)
}

/// Ties a command, and whatever that starts, to our own life.
#[derive(Default)]
pub struct Leash {
    /// The open handle keeps the id from going to another process.
    process: Arc<OnceLock<(u32, OwnedHandle)>>,
    job: Option<Job>,
}

impl Leash {
    /// Call before `command` starts.
    pub fn new(command: &mut Command) -> Self {
        // Such a group gets no Ctrl-C. A command that answered it by exiting with 0 before we had
        // heard of it would seem to have finished.
        command.creation_flags(CREATE_NEW_PROCESS_GROUP);
        let leash = Self::default();
        let process = Arc::downgrade(&leash.process);
        let mode = console::keyboard().and_then(winapi_util::console::mode);
        signals::on_signal(move |_| {
            if let Some((id, handle)) = Weak::upgrade(&process).as_deref().and_then(OnceLock::get) {
                if !calls::wait(handle, Duration::ZERO) && calls::send_break(*id).is_ok() {
                    calls::wait(handle, LAST_MOMENT);
                }
                // It may have been asking for a password.
                if let (Ok(keyboard), Ok(mode)) = (console::keyboard(), &mode) {
                    let _ = winapi_util::console::set_mode(keyboard, *mode);
                }
            }
        });
        leash
    }

    /// Where the system refuses, the command ends as on any other: at its next write.
    pub fn attach(&mut self, child: &Child) {
        self.job = Job::of(child).ok();
        if let Ok(handle) = child.as_handle().try_clone_to_owned() {
            self.process.get_or_init(|| (child.id(), handle));
        }
    }

    /// For a command that has ended by itself. An agent that it started is meant to stay.
    pub fn release(&mut self) {
        drop(self.job.take().map(Job::release));
    }
}
