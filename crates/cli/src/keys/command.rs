//! `--key-command`. No message quotes its output, or its text, which may hold a token.

use std::ffi::OsStr;
use std::io::{self, Read};
use std::process::Stdio;

use sealwright::KeyringFile;

use crate::child::Child;
use crate::failure::{Failure, Result};
use crate::signals;
use crate::streams::Stream;
#[cfg(windows)]
use crate::windows::programs::shell;

/// Set for a key command, so that a `sealwright` inside it knows that a keyring is to be printed.
const MARK: &str = "_SEALWRIGHT_KEY_COMMAND";

/// Whether this process is part of another's key command.
pub fn is_inside() -> bool {
    std::env::var_os(MARK).is_some()
}

/// The keyring that the shell command `text` prints. Messages call the command `name`.
pub fn run(text: &OsStr, name: &str) -> Result<KeyringFile> {
    // The shell would quote it, as a program that it cannot find.
    if text.to_string_lossy().lines().any(starts_with_secret) {
        return Err(Failure::usage(format_args!(
            "{name} takes a command that prints a keyring, and was given a key"
        )));
    }
    let mut command = shell(text).map_err(|error| Failure::bad_key(name, error))?;
    // Our own standard input may be the data.
    command.env(MARK, "1").stdin(Stdio::null());
    let (child, pipe) = Child::spawn(&mut command, name)?;
    let mut output = Output {
        pipe: Stream(pipe),
        has_ended: false,
    };
    // The library limits what it reads, and wipes it.
    let keyring = KeyringFile::read(&mut output);
    // One that went past the limit is not waited for, but killed as it is dropped.
    if output.has_ended || keyring.is_ok() {
        child.finish(&[], "what it printed does not count")?;
    }
    signals::obey();
    keyring.map_err(|error| Failure::bad_key(format_args!("the output of {name}"), error))
}

#[cfg(unix)]
fn shell(text: &OsStr) -> io::Result<std::process::Command> {
    let mut command = std::process::Command::new("sh");
    command.args(["-c", "--"]).arg(text);
    Ok(command)
}

fn starts_with_secret(line: &str) -> bool {
    let word = line.split_whitespace().next().unwrap_or_default();
    sealwright::redact(word) != word && !word.contains('=')
}

struct Output {
    pipe: Stream,
    has_ended: bool,
}

impl Read for Output {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.pipe.read(buffer)?;
        self.has_ended |= count == 0 && !buffer.is_empty();
        Ok(count)
    }
}
