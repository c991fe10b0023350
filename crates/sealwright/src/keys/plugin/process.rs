//! Finding, starting and ending a plugin.
//!
//! The age crate has a client too. It takes a plugin that cannot start for a key that does not fit,
//! never waits for the process, and writes to a pipe, whose `SIGPIPE` would end a C caller.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;
use std::{env, io, thread};

use super::conversation::{Conversation, User, failure};
use crate::Result;

/// The first program called `name` on `PATH`. Relative entries are passed over, since the working
/// directory may hold anyone's files.
pub(super) fn find(name: &str) -> Option<PathBuf> {
    let name = [name, env::consts::EXE_SUFFIX].concat();
    let is_program = |metadata: std::fs::Metadata| {
        #[cfg(unix)]
        if std::os::unix::fs::MetadataExt::mode(&metadata) & 0o111 == 0 {
            return false;
        }
        metadata.is_file()
    };
    env::split_paths(&env::var_os("PATH")?)
        .map(|directory| directory.join(&name))
        .find(|path| path.is_absolute() && path.metadata().is_ok_and(is_program))
}

/// Starts `program` as the state machine `machine`, and lets `talk` converse with it. It shares our
/// standard error. However this ends, the process is gone afterwards. Its status comes back too, if known.
pub(super) fn run<T>(
    name: &str,
    program: &Path,
    machine: &str,
    user: &User,
    talk: impl FnOnce(&mut Conversation<'_>) -> Result<T>,
) -> Result<(T, Option<ExitStatus>)> {
    let cannot_start =
        |error: io::Error| failure(name, format_args!("it could not be started: {error}"));
    let (theirs, mut output) = input_of_plugin().map_err(cannot_start)?;
    let (mut input, answers) = io::pipe().map_err(cannot_start)?;
    let child = Command::new(program)
        .arg(format!("--age-plugin={machine}"))
        .stdin(theirs)
        .stdout(answers)
        .spawn();
    let mut running = Running(Some(child.map_err(cannot_start)?));

    let mut conversation = Conversation::new(name, &mut input, &mut output, user);
    let (result, hung_up) = (talk(&mut conversation), conversation.hung_up);
    drop((input, output));
    match running.end() {
        Some(status) if hung_up => Err(failure(
            name,
            format_args!("it ended before it was done ({status})"),
        )),
        status => Ok((result?, status)),
    }
}

/// The plugin's end of its standard input, and ours. Unlike a pipe, a socket raises no signal.
#[cfg(unix)]
fn input_of_plugin() -> io::Result<(Stdio, impl io::Write)> {
    let (theirs, ours) = std::os::unix::net::UnixStream::pair()?;
    // Elsewhere `std` says so with each write.
    #[cfg(target_vendor = "apple")]
    rustix::net::sockopt::set_socket_nosigpipe(&ours, true)?;
    Ok((std::os::fd::OwnedFd::from(theirs).into(), ours))
}

#[cfg(not(unix))]
fn input_of_plugin() -> io::Result<(Stdio, impl io::Write)> {
    io::pipe().map(|(theirs, ours)| (theirs.into(), ours))
}

struct Running(Option<Child>);

impl Running {
    /// Gives the plugin about two seconds to let go of its hardware, and then kills it. The status
    /// is known only if it ended by itself.
    fn end(&mut self) -> Option<ExitStatus> {
        let mut child = self.0.take()?;
        for pause in 0..64 {
            thread::sleep(Duration::from_millis(pause));
            // After an error someone else has waited for it, and its id may be another's by now.
            if let Some(status) = child.try_wait().ok()? {
                return Some(status);
            }
        }
        let _ = child.kill().and_then(|()| child.wait());
        None
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.end();
    }
}
