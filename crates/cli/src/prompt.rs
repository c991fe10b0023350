//! Asking for a passphrase on the terminal.

use std::fs::File;
use std::io;

use sealwright::{Error, Passphrase};
use zeroize::Zeroizing;

use crate::failure::{Failure, Result, note};

const NOT_UTF8: &str = "the terminal did not send the passphrase as UTF-8";

pub fn has_terminal() -> bool {
    terminal().is_ok()
}

fn terminal() -> io::Result<File> {
    let name = if cfg!(windows) { "CONIN$" } else { "/dev/tty" };
    File::options().read(true).write(true).open(name)
}

/// Asks twice, because a typing error would lock the file for good.
pub fn new_passphrase() -> Result<Passphrase> {
    let ask = |question| {
        let text = text(&read_line(question)?)?;
        // Such a key is a slip, and another terminal would send something else for it.
        if text.contains(|c: char| c.is_control() && c != '\t' || c == '\u{fffd}') {
            return Err(Error::Usage(
                "the passphrase holds a control key, such as an arrow, or a character that the \
                 terminal could not encode",
            ));
        }
        Passphrase::new(&text)
    };
    let passphrase = ask("New passphrase: ")?;
    if ask("Repeat it: ")? != passphrase {
        return Err(Failure::usage("the passphrases differ"));
    }
    Ok(passphrase)
}

/// Asks for the passphrase of a file that exists, which may have been made from its [`lossy`] form.
pub fn old_passphrase() -> sealwright::Result<Passphrase> {
    let line = read_line("Passphrase: ")?;
    let lossy = Passphrase::new(&lossy(&line)?);
    let Ok(text) = text(&line) else {
        note(format_args!(
            "Warning: {NOT_UTF8}, so parts of it are lost. If it opens the file, others do too; \
             give the file a new one with `sealwright rekey`."
        ));
        return lossy;
    };
    let whole = Passphrase::new(&text)?;
    Ok(lossy.iter().fold(whole, Passphrase::or))
}

/// Asks for the passphrase of a key that another program locked.
pub fn key_passphrase(name: &str) -> sealwright::Result<String> {
    let mut text = text(&read_line(&format!("Passphrase for {name}: "))?)?;
    Ok(std::mem::take(&mut *text))
}

/// What remains of the keys after Backspace and Ctrl-W.
fn text(line: &[u8]) -> sealwright::Result<Zeroizing<String>> {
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

/// The line as version 0.1.0 read it: without tabs and other control keys, and with U+FFFD for
/// whatever is not UTF-8.
fn lossy(line: &[u8]) -> io::Result<Zeroizing<String>> {
    // A malformed character swallows up to three bytes, and with them presses of Enter.
    let keys = io::Cursor::new(Zeroizing::new([line, b"\n\n\n\n"].concat()));
    let config = rpassword::ConfigBuilder::new()
        .input_reader(keys)
        .output_discard();
    rpassword::read_password_with_config(config.build()).map(Zeroizing::new)
}

#[cfg(unix)]
use unix::read_line;

#[cfg(not(unix))]
fn read_line(question: &str) -> sealwright::Result<Zeroizing<Vec<u8>>> {
    Ok(Zeroizing::new(rpassword::prompt_password(question)?.into()))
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

    use crate::signals;

    /// The system drops what is typed past this many bytes in a line.
    const FULL_LINE: usize = if cfg!(target_os = "linux") {
        4095
    } else {
        1023
    };

    /// The keys of one line, which the terminal does not show.
    pub fn read_line(question: &str) -> sealwright::Result<Zeroizing<Vec<u8>>> {
        let hidden = Hidden::start(super::terminal()?)?;
        let mut terminal = &hidden.terminal;
        terminal.write_all(question.as_bytes())?;
        let mut line = Zeroizing::new(Vec::with_capacity(FULL_LINE));
        let mut byte = Zeroizing::new([0]);
        let mut is_full = false;
        // To its end in any case, or the shell would get the rest as a command.
        loop {
            match terminal.read_exact(&mut *byte) {
                Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                    terminal.write_all(b"\n")?;
                    return Err(io::Error::other("no passphrase was typed").into());
                }
                read => read?,
            }
            match byte[0] {
                b'\n' | b'\r' => break,
                _ if line.len() + 1 == FULL_LINE => is_full = true,
                other => line.push(other),
            }
        }
        if is_full {
            return Err(Error::Usage(
                "the passphrase is too long for a terminal; use --passphrase-file",
            ));
        }
        Ok(line)
    }

    /// A terminal that shows nothing until this is dropped or a signal ends the process.
    struct Hidden {
        terminal: File,
        before: Termios,
    }

    impl Hidden {
        fn start(terminal: File) -> io::Result<Arc<Self>> {
            let before = termios::tcgetattr(&terminal)?;
            let mut modes = before.clone();
            modes.local_modes -= LocalModes::ECHO | LocalModes::IEXTEN;
            modes.local_modes |= LocalModes::ECHONL | LocalModes::ICANON | LocalModes::ISIG;
            modes.input_modes |= InputModes::ICRNL;
            modes.special_codes[SpecialCodeIndex::VERASE] = nix::libc::_POSIX_VDISABLE;
            // After Ctrl-Z and `fg`, the shell would have turned the echo back on.
            modes.special_codes[SpecialCodeIndex::VSUSP] = nix::libc::_POSIX_VDISABLE;

            let hidden = Arc::new(Self { terminal, before });
            let weak = Arc::downgrade(&hidden);
            signals::on_signal(move |_| Weak::upgrade(&weak).iter().for_each(|it| it.restore()));
            let hide = || termios::tcsetattr(&hidden.terminal, OptionalActions::Now, &modes);
            signals::uninterrupted(hide)?;
            Ok(hidden)
        }

        fn restore(&self) {
            // The terminal may be gone.
            let _ = termios::tcsetattr(&self.terminal, OptionalActions::Now, &self.before);
        }
    }

    impl Drop for Hidden {
        fn drop(&mut self) {
            self.restore();
        }
    }
}
