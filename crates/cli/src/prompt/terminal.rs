//! Reading a line from the terminal, whatever the standard streams are.

use std::fs::File;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use sealwright::Error;
use zeroize::Zeroizing;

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
    let name = if cfg!(windows) { "CONIN$" } else { "/dev/tty" };
    File::options().read(true).write(true).open(name)
}

/// Shows a line to whoever answers the questions, or on standard error if there is no terminal.
pub fn tell(message: &str) {
    progress::make_way();
    let shown = open().and_then(|mut terminal| writeln!(terminal, "{}", printable(message)));
    if shown.is_err() {
        note(message);
    }
}

/// The keys of one line.
pub fn read_line(question: &str, input: Input) -> sealwright::Result<Zeroizing<Vec<u8>>> {
    progress::make_way();
    read(&printable(question), input)
}

fn nothing_typed() -> io::Error {
    io::Error::new(io::ErrorKind::UnexpectedEof, "no passphrase was typed")
}

/// Whether [`read_line`] failed because the input has ended, as it does on Ctrl-D.
pub fn is_end(error: &Error) -> bool {
    matches!(error, Error::Io(error) if error.kind() == io::ErrorKind::UnexpectedEof)
}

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

#[cfg(unix)]
use unix::read;

#[cfg(not(unix))]
fn read(question: &str, input: Input) -> sealwright::Result<Zeroizing<Vec<u8>>> {
    use std::io::BufRead;
    if input != Input::Shown {
        return Ok(Zeroizing::new(rpassword::prompt_password(question)?.into()));
    }
    write!(io::stderr(), "{question}")?;
    let line = io::BufReader::new(open()?).lines().next();
    Ok(Zeroizing::new(line.ok_or_else(nothing_typed)??.into()))
}

#[cfg(unix)]
mod unix {
    use std::fs::File;
    use std::io::{self, Read, Write};
    use std::sync::{Arc, Weak};

    use rustix::termios::{
        self, InputModes, LocalModes, OptionalActions, SpecialCodeIndex, Termios,
    };
    use sealwright::Error;
    use zeroize::Zeroizing;

    use super::{Input, PATIENCE};
    use crate::signals;

    /// The system drops what is typed past this many bytes in a line.
    const FULL_LINE: usize = if cfg!(target_os = "linux") {
        4095
    } else {
        1023
    };

    pub fn read(question: &str, input: Input) -> sealwright::Result<Zeroizing<Vec<u8>>> {
        let asking = Asking::start(super::open()?)?;
        let mut modes = asking.modes(input);
        asking.set(&modes)?;
        let mut terminal = &asking.terminal;
        terminal.write_all(question.as_bytes())?;
        // Only outside its line mode does a terminal pass on the first key, and then it edits nothing.
        let is_raw = input == Input::Retry;
        let [end, kill] = [SpecialCodeIndex::VEOF, SpecialCodeIndex::VKILL]
            .map(|key| asking.before.special_codes[key]);
        let mut line = Zeroizing::new(Vec::with_capacity(FULL_LINE));
        let mut byte = Zeroizing::new([0]);
        let mut is_full = false;
        // To its end in any case, or the shell would get the rest as a command.
        loop {
            let has_ended = match terminal.read_exact(&mut *byte) {
                Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => true,
                // A Ctrl-D that was typed ahead, in line mode, arrives as a zero.
                read => read.map(|()| is_raw && line.is_empty() && [end, 0].contains(&byte[0]))?,
            };
            if has_ended {
                terminal.write_all(b"\n")?;
                return Err(super::nothing_typed().into());
            }
            if is_raw && modes.special_codes[SpecialCodeIndex::VMIN] == 0 {
                modes.special_codes[SpecialCodeIndex::VMIN] = 1;
                asking.set(&modes)?;
            }
            match byte[0] {
                b'\n' | b'\r' => break,
                key if is_raw && key == kill => line.clear(),
                _ if line.len() + 1 == FULL_LINE => is_full = true,
                other => line.push(other),
            }
        }
        if is_raw {
            terminal.write_all(b"\n")?;
        }
        if is_full {
            return Err(Error::Usage(
                "the line is too long for a terminal; give such a passphrase in a file",
            ));
        }
        Ok(line)
    }

    /// A terminal that gets its modes back when this is dropped or a signal ends the process.
    struct Asking {
        terminal: File,
        before: Termios,
    }

    impl Asking {
        fn start(terminal: File) -> io::Result<Arc<Self>> {
            let before = termios::tcgetattr(&terminal)?;
            let asking = Arc::new(Self { terminal, before });
            let weak = Arc::downgrade(&asking);
            signals::on_signal(move |_| Weak::upgrade(&weak).iter().for_each(|it| it.restore()));
            Ok(asking)
        }

        fn modes(&self, input: Input) -> Termios {
            let mut modes = self.before.clone();
            modes.local_modes |= LocalModes::ECHONL | LocalModes::ICANON | LocalModes::ISIG;
            modes.input_modes |= InputModes::ICRNL;
            if input != Input::Shown {
                modes.local_modes -= LocalModes::ECHO | LocalModes::IEXTEN;
                modes.special_codes[SpecialCodeIndex::VERASE] = nix::libc::_POSIX_VDISABLE;
                // After Ctrl-Z and `fg`, the shell would have turned the echo back on.
                modes.special_codes[SpecialCodeIndex::VSUSP] = nix::libc::_POSIX_VDISABLE;
            }
            if input == Input::Retry {
                modes.local_modes -= LocalModes::ICANON | LocalModes::ECHONL;
                modes.special_codes[SpecialCodeIndex::VMIN] = 0;
                modes.special_codes[SpecialCodeIndex::VTIME] = PATIENCE * 10;
            }
            modes
        }

        fn set(&self, modes: &Termios) -> io::Result<()> {
            let set = || termios::tcsetattr(&self.terminal, OptionalActions::Now, modes);
            Ok(signals::uninterrupted(set)?)
        }

        fn restore(&self) {
            // The terminal may be gone.
            let _ = termios::tcsetattr(&self.terminal, OptionalActions::Now, &self.before);
        }
    }

    impl Drop for Asking {
        fn drop(&mut self) {
            self.restore();
        }
    }
}
