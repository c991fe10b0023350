//! The console. It takes and gives UTF-16; bytes would go through a code page that differs by country.

use std::fs::File;
use std::io;
use std::sync::{Arc, Weak};

use zeroize::Zeroizing;

use super::calls;
use crate::signals;

pub fn is_console(file: &File) -> bool {
    winapi_util::console::mode(file).is_ok()
}

/// The keys, whatever standard input is.
pub fn keyboard() -> io::Result<File> {
    open("CONIN$")
}

/// The window, whatever standard output is.
pub fn screen() -> io::Result<File> {
    open("CONOUT$")
}

fn open(name: &str) -> io::Result<File> {
    let file = File::options().read(true).write(true).open(name)?;
    winapi_util::console::mode(&file).map(|_| file)
}

pub fn show(screen: &File, text: &str) -> io::Result<()> {
    /// The bytes for one call. Older consoles refuse a long one.
    const PIECE: usize = 4096;
    let (mut units, mut rest) = (Zeroizing::new(Vec::with_capacity(PIECE)), text);
    while !rest.is_empty() {
        let piece;
        (piece, rest) = rest.split_at(rest.floor_char_boundary(PIECE));
        units.extend(piece.encode_utf16());
        while !units.is_empty() {
            match calls::write_console(screen, &units)? {
                0 => return Err(io::ErrorKind::WriteZero.into()),
                written => drop(units.drain(..written)),
            }
        }
    }
    Ok(())
}

/// Shows UTF-8 that comes in pieces of any length.
#[derive(Default)]
pub struct Decoder {
    /// The start of a character.
    pending: Vec<u8>,
}

impl Decoder {
    /// What is not UTF-8 shows as U+FFFD. If `is_strict`, it is an error of the kind `InvalidData`, and
    /// nothing is shown.
    pub fn show(&mut self, screen: &File, data: &[u8], is_strict: bool) -> io::Result<()> {
        let all = Zeroizing::new([&self.pending, data].concat());
        let tail = all.utf8_chunks().last().map_or(&[][..], |it| it.invalid());
        let may_go_on = str::from_utf8(tail).is_err_and(|it| it.error_len().is_none());
        let (whole, pending) = all.split_at(all.len() - if may_go_on { tail.len() } else { 0 });
        self.pending = pending.into();
        show_bytes(screen, whole, is_strict)
    }

    pub fn finish(self, screen: &File, is_strict: bool) -> io::Result<()> {
        show_bytes(screen, &self.pending, is_strict)
    }
}

fn show_bytes(screen: &File, bytes: &[u8], is_strict: bool) -> io::Result<()> {
    match str::from_utf8(bytes) {
        Ok(text) => show(screen, text),
        Err(_) if is_strict => Err(io::ErrorKind::InvalidData.into()),
        Err(_) => show(screen, &String::from_utf8_lossy(bytes)),
    }
}

/// A keyboard that gets its mode back when this is dropped or a signal ends the process.
pub struct SavedMode {
    pub keyboard: File,
    pub before: u32,
}

impl SavedMode {
    pub fn of(keyboard: File) -> io::Result<Arc<Self>> {
        let before = winapi_util::console::mode(&keyboard)?;
        let saved = Arc::new(Self { keyboard, before });
        let weak = Arc::downgrade(&saved);
        signals::on_signal(move |_| Weak::upgrade(&weak).iter().for_each(|it| it.restore()));
        Ok(saved)
    }

    pub fn set(&self, mode: u32) -> io::Result<()> {
        signals::uninterrupted(|| winapi_util::console::set_mode(&self.keyboard, mode))
    }

    fn restore(&self) {
        // The console may be gone.
        let _ = winapi_util::console::set_mode(&self.keyboard, self.before);
    }
}

impl Drop for SavedMode {
    fn drop(&mut self) {
        self.restore();
    }
}
