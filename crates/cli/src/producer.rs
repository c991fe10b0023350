//! The command that `encrypt --exec` runs.

use std::ffi::OsString;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use sealwright::ErrorKind;

use crate::failure::{Failure, Result};
use crate::signals;
use crate::streams::{self, Source};

/// A running command. It does not outlive this value.
pub struct Producer {
    child: Child,
    name: String,
    /// Cleared once the process id may belong to someone else.
    running: Arc<AtomicBool>,
}

impl Producer {
    /// Starts the command, and returns its standard output too.
    pub fn spawn(program: &OsString, arguments: &[OsString]) -> Result<(Self, Source)> {
        let name = program.display().to_string();
        let cannot_run = |error| Failure::about(format_args!("cannot run {name}"), error);
        let child = Command::new(program)
            .args(arguments)
            .stdout(Stdio::piped())
            .spawn();
        let running = Arc::new(AtomicBool::new(true));
        let mut producer = Self {
            child: child.map_err(cannot_run)?,
            name: name.clone(),
            running,
        };
        producer.forward_signals();

        let stdout = producer.child.stdout.take().expect("its output was piped");
        let output = streams::unbuffered(stdout).map_err(cannot_run)?;
        Ok((
            producer,
            Source::new(output, format!("the output of {name}"))?,
        ))
    }

    /// Waits for the command, and fails unless it succeeded.
    pub fn finish(mut self) -> Result<()> {
        let status = self
            .child
            .wait()
            .map_err(|error| Failure::about(&self.name, error))?;
        if status.success() {
            return Ok(());
        }
        let message = format!(
            "{} failed ({status}), so the file was not finished",
            self.name
        );
        Err(Failure::new(ErrorKind::Io, message))
    }

    fn forward_signals(&self) {
        #[cfg(unix)]
        {
            use rustix::process::{Pid, Signal, kill_process};
            let (pid, running) = (Pid::from_child(&self.child), Arc::clone(&self.running));
            signals::on_signal(move |signal| {
                if let (Some(signal), true) = (
                    Signal::from_named_raw(signal),
                    running.load(Ordering::SeqCst),
                ) {
                    // It may have ended by itself.
                    let _ = kill_process(pid, signal);
                }
            });
        }
    }
}

impl Drop for Producer {
    fn drop(&mut self) {
        self.running.store(false, Ordering::SeqCst);
        // This does nothing to a command that was waited for.
        if self.child.kill().is_ok() {
            let _ = self.child.wait();
        }
    }
}
