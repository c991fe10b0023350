//! A command whose output we read: that of `--exec`, or of `--key-command`.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::process::{self, Command, Stdio};

use sealwright::ErrorKind;

#[cfg(unix)]
use self::unix::Leash;
use crate::failure::{Failure, Result, note};
#[cfg(windows)]
use crate::windows::programs::Leash;
use crate::{progress, signals, streams};

/// A running command. It does not outlive this value, and gets any signal that ends us.
pub struct Child {
    child: process::Child,
    name: String,
    leash: Leash,
}

impl Child {
    /// Like [`spawn`](Self::spawn) for a program and its arguments, which no shell reads.
    pub fn exec(words: &[OsString], name: &str) -> Result<(Self, File)> {
        let program = &words[0];
        #[cfg(windows)]
        let program = crate::windows::programs::find(program).map_err(|it| cannot_run(name, it))?;
        Self::spawn(Command::new(program).args(&words[1..]), name)
    }

    /// Starts the command, and returns its standard output too. Messages call it `name`.
    pub fn spawn(command: &mut Command, name: &str) -> Result<(Self, File)> {
        let cannot_run = |error| cannot_run(name, error);
        let mut leash = Leash::new(command);
        // A signal before the id is known would leave the command running.
        let child = signals::uninterrupted(|| {
            command
                .stdout(Stdio::piped())
                .spawn()
                .inspect(|child| leash.attach(child))
        });
        let mut running = Self {
            child: child.map_err(cannot_run)?,
            name: name.into(),
            leash,
        };

        let stdout = running.child.stdout.take().expect("its output was piped");
        Ok((running, streams::unbuffered(stdout).map_err(cannot_run)?))
    }

    /// Waits for the command, and fails unless it exited with 0 or with one of `also_ok`. The message
    /// ends in `consequence`.
    pub fn finish(mut self, also_ok: &[u8], consequence: &str) -> Result<()> {
        let status = self
            .child
            .wait()
            .map_err(|error| Failure::about(&self.name, error))?;
        self.leash.release();
        if status.success() {
            return Ok(());
        }
        if (also_ok.iter()).any(|&code| status.code() == Some(code.into())) {
            progress::clear();
            note(format_args!(
                "{} ended with {status}, which --exec-ok allows.",
                self.name
            ));
            return Ok(());
        }
        let message = format!("{} failed ({status}), so {consequence}", self.name);
        Err(Failure::new(ErrorKind::Io, message))
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        #[cfg(unix)]
        self.leash.release();
        // This does nothing to a command that was waited for.
        if self.child.kill().is_ok() {
            let _ = self.child.wait();
        }
    }
}

fn cannot_run(name: &str, error: io::Error) -> Failure {
    Failure::about(format_args!("cannot run {name}"), error)
}

#[cfg(unix)]
mod unix {
    use std::process::{Child, Command};
    use std::sync::Arc;
    use std::sync::atomic::{AtomicU32, Ordering};

    use rustix::process::{Pid, Signal, kill_process};

    use crate::signals;

    /// Passes signals on. It holds the process id, or 0 while that may belong to someone else.
    pub struct Leash(Arc<AtomicU32>);

    impl Leash {
        pub fn new(_: &mut Command) -> Self {
            let id = Arc::new(AtomicU32::new(0));
            let leash = Self(Arc::clone(&id));
            signals::on_signal(move |signal| {
                let pid = Pid::from_raw(id.load(Ordering::SeqCst).cast_signed());
                if let (Some(pid), Some(signal)) = (pid, Signal::from_named_raw(signal)) {
                    // It may have ended by itself.
                    let _ = kill_process(pid, signal);
                }
            });
            leash
        }

        pub fn attach(&mut self, child: &Child) {
            self.0.store(child.id(), Ordering::SeqCst);
        }

        pub fn release(&mut self) {
            self.0.store(0, Ordering::SeqCst);
        }
    }
}
