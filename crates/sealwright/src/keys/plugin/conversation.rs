//! The messages between us and a plugin, and those of them that are for the user.

use std::fmt::Display;
use std::io::{self, Read, Write};
use std::sync::Arc;

use age_core::format::read::age_stanza;
use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use zeroize::Zeroizing;

use crate::buffer::Buffer;
use crate::keys::interrupt::Interrupt;
use crate::{Error, Result, redact, text};

/// The longest message from a plugin. A post-quantum stanza has under 2 KiB.
const MAX_LEN: usize = 1 << 16;
const COLUMNS: usize = 64;
const BROKEN: &str = "it broke the plugin protocol";

/// Puts an age plugin's messages and questions to the user.
///
/// `plugin` is the program's name. No text holds a control code other than the line feed. An answer
/// of `None` tells the plugin that nobody can answer, and it decides what follows. An error ends the
/// plugin, and if it is an [`Error::Io`] of kind `Interrupted`, nothing else is tried on the file.
pub trait Prompts: Send + Sync {
    /// Shows a message, such as a request to touch a token.
    ///
    /// # Errors
    /// Whatever should end the plugin.
    fn show(&self, plugin: &str, message: &str) -> Result<()>;

    /// Asks for a line of text, which must not be echoed if it is `secret`.
    ///
    /// # Errors
    /// Whatever should end the plugin.
    fn ask(&self, plugin: &str, question: &str, secret: bool) -> Result<Option<String>>;

    /// Asks to choose `yes`, which gives true, or `no` if there is such a choice.
    ///
    /// # Errors
    /// Whatever should end the plugin.
    fn confirm(
        &self,
        plugin: &str,
        question: &str,
        yes: &str,
        no: Option<&str>,
    ) -> Result<Option<bool>>;
}

/// The caller's side of a conversation.
#[derive(Clone, Default)]
pub(crate) struct User {
    pub(crate) prompts: Option<Arc<dyn Prompts>>,
    pub(crate) interrupt: Interrupt,
}

/// A message from the plugin.
pub(super) struct Command {
    pub(super) tag: String,
    pub(super) args: Vec<String>,
    pub(super) body: Zeroizing<Vec<u8>>,
}

pub(super) struct Conversation<'a> {
    name: &'a str,
    input: &'a mut dyn Read,
    output: &'a mut dyn Write,
    user: &'a User,
    /// Its first `held` bytes have come and are not yet parsed.
    buffer: Buffer,
    held: usize,
    /// The first error that the plugin reported.
    complaint: Option<String>,
    /// Whether it asked a question that nobody could answer.
    unanswered: bool,
    /// Whether it stopped reading or writing before it was done.
    pub(super) hung_up: bool,
}

/// The error for a plugin that did not do its work. It is never of a kind that callers pass over,
/// as they do a broken pipe.
pub(super) fn failure(name: &str, cause: impl Display) -> Error {
    io::Error::other(format!("the plugin {name} failed: {cause}")).into()
}

fn printable(bytes: &[u8]) -> String {
    // A plugin may quote its identity, which can be the secret itself.
    redact(&text::printable(&String::from_utf8_lossy(bytes))).into_owned()
}

impl<'a> Conversation<'a> {
    pub(super) fn new(
        name: &'a str,
        input: &'a mut dyn Read,
        output: &'a mut dyn Write,
        user: &'a User,
    ) -> Self {
        let buffer = Buffer::default();
        Self {
            name,
            input,
            output,
            user,
            buffer,
            held: 0,
            complaint: None,
            unanswered: false,
            hung_up: false,
        }
    }

    pub(super) fn failure(&self, cause: impl Display) -> Error {
        failure(self.name, cause)
    }

    /// Fails if the plugin has asked a question in vain.
    pub(super) fn check_answered(&self) -> Result<()> {
        match self.unanswered {
            true => Err(self.failure("it asked a question, and nobody could answer")),
            false => Ok(()),
        }
    }

    /// Fails if the plugin has reported an error.
    pub(super) fn complaint(&self) -> Result<()> {
        let note = if self.unanswered {
            " (it asked a question, and nobody could answer)"
        } else {
            ""
        };
        (self.complaint.as_ref()).map_or(Ok(()), |text| {
            Err(self.failure(format_args!("{text}{note}")))
        })
    }

    fn hang_up(&mut self) -> Error {
        self.hung_up = self.complaint.is_none();
        self.complaint()
            .err()
            .unwrap_or_else(|| self.failure("it stopped before it was done"))
    }

    pub(super) fn send<'w>(
        &mut self,
        words: impl IntoIterator<Item = &'w str>,
        body: &[u8],
    ) -> Result<()> {
        let base64 = Zeroizing::new(STANDARD_NO_PAD.encode(body));
        let mut parts = vec!["->"];
        parts.extend(words.into_iter().flat_map(|word| [" ", word]));
        // The last line is short, and so may be empty.
        for start in (0..=base64.len()).step_by(COLUMNS) {
            parts.extend(["\n", &base64[start..base64.len().min(start + COLUMNS)]]);
        }
        parts.push("\n");
        let message = Zeroizing::new(parts.concat());
        self.output
            .write_all(message.as_bytes())
            .map_err(|_| self.hang_up())
    }

    fn receive(&mut self) -> Result<Command> {
        self.buffer.try_grow(MAX_LEN)?;
        loop {
            match age_stanza(&self.buffer[..self.held]) {
                Ok((rest, stanza)) => {
                    let command = Command {
                        tag: stanza.tag.into(),
                        args: stanza.args.iter().map(|&arg| arg.into()).collect(),
                        body: Zeroizing::new(stanza.body()),
                    };
                    let used = self.held - rest.len();
                    self.buffer.copy_within(used..self.held, 0);
                    self.held -= used;
                    return Ok(command);
                }
                Err(error) if !error.is_incomplete() => return Err(self.failure(BROKEN)),
                Err(_) if self.held == MAX_LEN => {
                    return Err(self.failure("it sent a message of more than 64 KiB"));
                }
                Err(_) => {}
            }
            self.user.interrupt.check()?;
            match self.input.read(&mut self.buffer[self.held..]) {
                Ok(count @ 1..) => self.held += count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                _ => return Err(self.hang_up()),
            }
        }
    }

    /// Ends our turn, and answers the plugin until it is done. `take` gets the commands with one of
    /// `tags`, and says whether each is well formed.
    pub(super) fn listen(
        &mut self,
        tags: &[&str],
        mut take: impl FnMut(Command) -> bool,
    ) -> Result<()> {
        self.send(["done"], b"")?;
        loop {
            let command = self.receive()?;
            match &command.tag.clone()[..] {
                "done" => return Ok(()),
                "msg" | "confirm" | "request-public" | "request-secret" => self.prompt(&command)?,
                "error" => {
                    self.complaint
                        .get_or_insert_with(|| printable(&command.body).replace('\n', " "));
                    self.send(["ok"], b"")?;
                }
                tag if !tags.contains(&tag) => self.send(["unsupported"], b"")?,
                _ if take(command) => self.send(["ok"], b"")?,
                _ => return Err(self.failure(BROKEN)),
            }
        }
    }

    fn prompt(&mut self, Command { tag, args, body }: &Command) -> Result<()> {
        let (name, text) = (self.name, printable(body));
        match (&tag[..], self.user.prompts.as_deref()) {
            ("msg", None) => return self.send(["fail"], b""),
            ("msg", Some(prompts)) => {
                prompts.show(name, &text)?;
                return self.send(["ok"], b"");
            }
            ("confirm", Some(prompts)) => {
                let choice = |arg| STANDARD_NO_PAD.decode(arg).map(|choice| printable(&choice));
                let choices: Result<Vec<_>, _> = args.iter().take(2).map(choice).collect();
                let Ok([yes, no @ ..]) = choices.as_deref() else {
                    return Err(self.failure(BROKEN));
                };
                if let Some(chosen) =
                    prompts.confirm(name, &text, yes, no.first().map(String::as_str))?
                {
                    return self.send(["ok", if chosen { "yes" } else { "no" }], b"");
                }
            }
            (_, Some(prompts)) => {
                if let Some(answer) = prompts.ask(name, &text, tag == "request-secret")? {
                    return self.send(["ok"], Zeroizing::new(answer).as_bytes());
                }
            }
            (_, None) => {}
        }
        self.unanswered = true;
        self.send(["fail"], b"")
    }
}

/// Agrees to everything, and checks that it is shown no control code.
#[cfg(feature = "_fuzzing")]
pub(super) struct Checking;

#[cfg(feature = "_fuzzing")]
impl Prompts for Checking {
    fn show(&self, _: &str, message: &str) -> Result<()> {
        assert!(!message.contains(|c: char| c.is_control() && c != '\n'));
        Ok(())
    }

    fn ask(&self, plugin: &str, question: &str, _: bool) -> Result<Option<String>> {
        self.show(plugin, question).map(|()| Some(question.into()))
    }

    fn confirm(
        &self,
        plugin: &str,
        question: &str,
        yes: &str,
        no: Option<&str>,
    ) -> Result<Option<bool>> {
        self.show(plugin, &[question, yes, no.unwrap_or_default()].concat())
            .map(|()| Some(true))
    }
}
