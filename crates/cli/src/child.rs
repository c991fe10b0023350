//! A command whose output we read: that of `--exec`, or of `--key-command`.

use std::fs::File;
use std::process::{self, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use sealwright::ErrorKind;

use crate::failure::{Failure, Result, note};
use crate::{progress, signals, streams};

/// A running command. It does not outlive this value, and gets any signal that ends us.
pub struct Child {
    child: process::Child,
    name: String,
    /// The process id, or 0 while it may belong to someone else.
    id: Arc<AtomicU32>,
}

impl Child {
    /// Starts the command, and returns its standard output too. Messages call it `name`.
    pub fn spawn(command: &mut Command, name: &str) -> Result<(Self, File)> {
        let cannot_run = |error| Failure::about(format_args!("cannot run {name}"), error);
        let id = Arc::new(AtomicU32::new(0));
        #[cfg(unix)]
        forward_signals(Arc::clone(&id));
        // A signal before the id is known would leave the command running.
        let child = signals::uninterrupted(|| {
            command
                .stdout(Stdio::piped())
                .spawn()
                .inspect(|child| id.store(child.id(), Ordering::SeqCst))
        });
        let mut running = Self {
            child: child.map_err(cannot_run)?,
            name: name.into(),
            id,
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

#[cfg(unix)]
fn forward_signals(id: Arc<AtomicU32>) {
    use rustix::process::{Pid, Signal, kill_process};
    signals::on_signal(move |signal| {
        let pid = Pid::from_raw(id.load(Ordering::SeqCst).cast_signed());
        if let (Some(pid), Some(signal)) = (pid, Signal::from_named_raw(signal)) {
            // It may have ended by itself.
            let _ = kill_process(pid, signal);
        }
    });
}

impl Drop for Child {
    fn drop(&mut self) {
        self.id.store(0, Ordering::SeqCst);
        // This does nothing to a command that was waited for.
        if self.child.kill().is_ok() {
            let _ = self.child.wait();
        }
    }
}
