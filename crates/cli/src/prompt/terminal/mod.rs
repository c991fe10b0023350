//! Reading a line from the terminal, whatever the standard streams are.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::fs::File;
use std::io;
use std::sync::atomic::{AtomicBool, Ordering};

use sealwright::Error;
use zeroize::Zeroizing;

#[cfg(unix)]
use self::unix as system;
#[cfg(windows)]
use self::windows as system;
use crate::failure::{note, printable};
use crate::progress;

/// The seconds that a repeated question waits for the first key.
pub const PATIENCE: u8 = 10;

/// How a line is typed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Input {
    Shown,
    Hidden,
    /// Hidden, and at its end unless it starts within [`PATIENCE`]. A program that drives the
    /// terminal may have only one answer, and must then get its exit code.
    Retry,
}

pub fn has_terminal() -> bool {
    open().is_ok()
}

static IS_FORBIDDEN: AtomicBool = AtomicBool::new(false);

/// Acts from now on as if there were no terminal. A server that asked would wait for ever, or be
/// stopped by the system for reading in the background.
pub fn forbid() {
    IS_FORBIDDEN.store(true, Ordering::Relaxed);
}

fn open() -> io::Result<File> {
    if IS_FORBIDDEN.load(Ordering::Relaxed) {
        return Err(io::ErrorKind::NotFound.into());
    }
    system::open()
}

/// Shows a line to whoever answers the questions, or on standard error if there is no terminal.
pub fn tell(message: &str) {
    progress::make_way();
    let shown = open().and_then(|terminal| system::tell(terminal, &printable(message)));
    if shown.is_err() {
        note(message);
    }
}

/// The keys of one line.
pub fn read_line(question: &str, input: Input) -> sealwright::Result<Zeroizing<Vec<u8>>> {
    progress::make_way();
    system::read(&printable(question), input)
}

fn nothing_typed() -> io::Error {
    io::Error::new(io::ErrorKind::UnexpectedEof, "no passphrase was typed")
}

/// Whether [`read_line`] failed because the input has ended, as it does on Ctrl-D.
pub fn is_end(error: &Error) -> bool {
    matches!(error, Error::Io(error) if error.kind() == io::ErrorKind::UnexpectedEof)
}

const TOO_LONG: &str = "the line is too long for a terminal; give such a passphrase in a file";

pub const NOT_UTF8: &str = "the terminal did not send the passphrase as UTF-8";

/// What remains of the keys after Backspace and Ctrl-W.
pub fn text(line: &[u8]) -> sealwright::Result<Zeroizing<String>> {
    let typed = str::from_utf8(line).map_err(|_| Error::Usage(NOT_UTF8))?;
    let mut text = Zeroizing::new(String::with_capacity(typed.len()));
    for c in typed.chars() {
        match c {
            '\x08' | '\x7f' => drop(text.pop()),
            '\x17' => {
                let len = text.trim_end().rfind(' ').map_or(0, |blank| blank + 1);
                text.truncate(len);
            }
            _ => text.push(c),
        }
    }
    Ok(text)
}
