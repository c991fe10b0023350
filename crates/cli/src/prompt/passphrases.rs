//! Asking for a passphrase, and asking again after a slip.

use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError};

use sealwright::{Error, Passphrase};
use zeroize::Zeroizing;

use super::terminal::{Input, NOT_UTF8, PATIENCE, is_end, read_line, tell, text};
use crate::failure::{Failure, Result, note};

/// How often a passphrase is asked for.
pub const TRIES: u32 = 3;

/// Asks twice, because a typing error would lock the file for good.
pub fn new_passphrase() -> Result<Passphrase> {
    let mut slip = None;
    for _ in 0..TRIES {
        match ask_twice(slip.map_or(Input::Hidden, retry)) {
            Ok(passphrase) => return Ok(passphrase),
            Err(Error::Usage(cause)) => slip = Some(cause),
            // An empty line or the end of the input gives up.
            Err(error) if slip.is_none() => return Err(error.into()),
            Err(_) => break,
        }
    }
    Err(Failure::usage(slip.unwrap_or_default()))
}

fn retry(cause: &str) -> Input {
    tell(&format!(
        "Sorry, {cause}. Start again within {PATIENCE} seconds, or press Enter to give up."
    ));
    Input::Retry
}

/// A slip is an [`Error::Usage`].
fn ask_twice(first: Input) -> sealwright::Result<Passphrase> {
    let ask = |question, input| {
        let text = text(&read_line(question, input)?)?;
        // Such a key is a slip, and another terminal would send something else for it.
        if text.contains(|c: char| c.is_control() && c != '\t' || c == '\u{fffd}') {
            return Err(Error::Usage(
                "the passphrase holds a control key, such as an arrow, or a character that the \
                 terminal could not encode",
            ));
        }
        Passphrase::new(&text)
    };
    let passphrase = ask("New passphrase: ", first)?;
    if ask("Repeat it: ", Input::Hidden)? != passphrase {
        return Err(Error::Usage("the passphrases differ"));
    }
    Ok(passphrase)
}

/// The question for one passphrase that exists. The library puts it again only after a wrong answer,
/// or for another file.
pub struct Question {
    text: String,
    answers: Mutex<Answers>,
}

#[derive(Default)]
struct Answers {
    typed: Vec<Zeroizing<Vec<u8>>>,
    /// How often it was asked.
    count: u32,
    /// After the file for which they were typed: how many of them are yet to be tried on this one.
    untried: Option<usize>,
}

impl Question {
    /// Asks for the passphrase of `name`, or without one for that of the input.
    pub fn new(name: Option<&str>) -> Self {
        Self {
            text: name.map_or("Passphrase: ".into(), |name| {
                format!("Passphrase for {name}: ")
            }),
            answers: Mutex::default(),
        }
    }

    fn answers(&self) -> MutexGuard<'_, Answers> {
        self.answers.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// If it has been asked, what was typed then answers it from now on, the last line first.
    pub fn next_file(&self) {
        let mut answers = self.answers();
        answers.untried = (answers.count > 0).then_some(answers.typed.len());
    }

    fn ask(&self) -> sealwright::Result<Zeroizing<Vec<u8>>> {
        const NONE: Error = Error::Usage("no passphrase was typed");
        let answers = &mut *self.answers();
        if let Some(untried) = &mut answers.untried {
            *untried = untried.checked_sub(1).ok_or(NONE)?;
            return Ok(answers.typed[*untried].clone());
        }
        let input = match answers.count {
            0 => Input::Hidden,
            // An empty line or the end of the input gave up.
            count if answers.typed.len() < count as usize => return Err(NONE),
            TRIES.. => return Err(Error::Usage("a wrong passphrase was typed three times")),
            _ => retry("that did not open it"),
        };
        answers.count += 1;
        let line = read_line(&self.text, input)?;
        if !line.is_empty() {
            answers.typed.push(line.clone());
        }
        Ok(line)
    }

    /// For a file, which may have been made from the line's [`lossy`] form.
    pub fn for_file(&self) -> sealwright::Result<Passphrase> {
        let line = self.ask()?;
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

    pub fn for_keyring(&self) -> sealwright::Result<Passphrase> {
        match self.ask() {
            Err(error) if is_end(&error) => Err(Error::Usage("no passphrase was typed")),
            line => Passphrase::new(&text(&line?)?),
        }
    }

    /// For a key that another program locked.
    pub fn for_identity(&self) -> sealwright::Result<String> {
        Ok(std::mem::take(&mut *text(&self.ask()?)?))
    }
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
