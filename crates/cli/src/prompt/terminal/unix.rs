//! A line from a Unix terminal.

use std::fs::File;
use std::io::{self, Read, Write};
use std::sync::{Arc, Weak};

use rustix::termios::{self, InputModes, LocalModes, OptionalActions, SpecialCodeIndex, Termios};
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

pub fn open() -> io::Result<File> {
    File::options().read(true).write(true).open("/dev/tty")
}

pub fn tell(mut terminal: File, line: &str) -> io::Result<()> {
    writeln!(terminal, "{line}")
}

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
        return Err(Error::Usage(super::TOO_LONG));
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
