//! A line from the console, as the bytes that a UTF-8 terminal would send.

use std::fs::File;
use std::time::{Duration, Instant};
use std::{io, iter};

use sealwright::Error;
use windows_sys::Win32::System::Console::{
    ENABLE_ECHO_INPUT, ENABLE_LINE_INPUT, ENABLE_PROCESSED_INPUT, ENABLE_VIRTUAL_TERMINAL_INPUT,
};
use zeroize::Zeroizing;

use super::{Input, PATIENCE, TOO_LONG, nothing_typed};
use crate::windows::calls;
pub use crate::windows::console::keyboard as open;
use crate::windows::console::{SavedMode, screen, show};

/// As on Linux, so that what can be typed here can be typed there.
const LONGEST: usize = 4094;

const CTRL_D: char = '\x04';
const CTRL_U: char = '\x15';
const CTRL_Z: char = '\x1a';

pub fn tell(_keyboard: File, line: &str) -> io::Result<()> {
    show(&screen()?, &format!("{line}\r\n"))
}

pub fn read(question: &str, input: Input) -> sealwright::Result<Zeroizing<Vec<u8>>> {
    // The console's own line editing also keeps a history, which no secret may enter.
    const EDITING: u32 = ENABLE_LINE_INPUT | ENABLE_ECHO_INPUT;
    let (saved, screen) = (SavedMode::of(super::open()?)?, screen()?);
    let is_shown = input == Input::Shown;
    let mode = saved.before & !(EDITING | ENABLE_VIRTUAL_TERMINAL_INPUT) | ENABLE_PROCESSED_INPUT;
    saved.set(if is_shown { mode | EDITING } else { mode })?;
    show(&screen, question)?;
    let line = match input == Input::Retry && !starts_in_time(&saved.keyboard)? {
        true => Err(nothing_typed().into()),
        false => keys(&saved.keyboard, is_shown),
    };
    if !is_shown {
        show(&screen, "\r\n")?;
    }
    line
}

fn starts_in_time(keyboard: &File) -> io::Result<bool> {
    let deadline = Instant::now() + Duration::from_secs(PATIENCE.into());
    while calls::wait(keyboard, deadline.saturating_duration_since(Instant::now())) {
        if calls::has_character(keyboard)? {
            return Ok(true);
        }
    }
    Ok(false)
}

fn keys(keyboard: &File, is_shown: bool) -> sealwright::Result<Zeroizing<Vec<u8>>> {
    let mut line = Zeroizing::new(Vec::with_capacity(LONGEST));
    let (mut failure, mut is_full, mut has_ended) = (None, false, false);
    let units = iter::from_fn(|| {
        calls::read_console(keyboard).unwrap_or_else(|error| {
            failure = Some(error);
            None
        })
    });
    // To its end in any case, or the shell would get the rest as a command.
    for key in char::decode_utf16(units) {
        // Half a character becomes a key that no new passphrase may hold.
        match key.unwrap_or(char::REPLACEMENT_CHARACTER) {
            // The console ends a line that it has edited with both.
            '\r' if is_shown => {}
            '\r' | '\n' if is_full => return Err(Error::Usage(TOO_LONG)),
            '\r' | '\n' if has_ended => break,
            '\r' | '\n' => return Ok(line),
            CTRL_D | CTRL_Z if line.is_empty() && is_shown => has_ended = true,
            CTRL_D | CTRL_Z if line.is_empty() => break,
            CTRL_U => {
                line.clear();
                is_full = false;
            }
            key if line.len() + key.len_utf8() > LONGEST => is_full = true,
            key => line.extend(key.encode_utf8(&mut *Zeroizing::new([0; 4])).bytes()),
        }
    }
    Err(failure.unwrap_or_else(nothing_typed).into())
}
