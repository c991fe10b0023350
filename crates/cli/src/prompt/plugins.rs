//! What an age plugin has to say and to ask.

use std::sync::Arc;

use sealwright::{Prompts, Result};

use super::terminal::{Input, has_terminal, is_end, read_line, tell, text};

pub fn for_plugins() -> Arc<dyn Prompts> {
    Arc::new(Terminal)
}

struct Terminal;

/// The line that is typed, or `None` if there is no terminal or its input has ended.
fn answer(plugin: &str, question: &str, input: Input) -> Result<Option<String>> {
    let question = question.trim_end();
    if !has_terminal() {
        tell(&format!(
            "{plugin} asks, but there is no terminal to answer on: {question}"
        ));
        return Ok(None);
    }
    match read_line(&format!("{plugin}: {question} "), input) {
        Err(error) if is_end(&error) => Ok(None),
        line => Ok(Some(std::mem::take(&mut *text(&line?)?))),
    }
}

impl Prompts for Terminal {
    fn show(&self, plugin: &str, message: &str) -> Result<()> {
        tell(&format!("{plugin}: {message}"));
        Ok(())
    }

    fn ask(&self, plugin: &str, question: &str, secret: bool) -> Result<Option<String>> {
        answer(
            plugin,
            question,
            if secret { Input::Hidden } else { Input::Shown },
        )
    }

    fn confirm(
        &self,
        plugin: &str,
        question: &str,
        yes: &str,
        no: Option<&str>,
    ) -> Result<Option<bool>> {
        let question = match no {
            Some(no) => format!("{question} [y: {yes}, n: {no}]"),
            None => format!("{question} [Enter: {yes}]"),
        };
        while let Some(line) = answer(plugin, &question, Input::Shown)? {
            match &*line.trim().to_lowercase() {
                "y" | "yes" => return Ok(Some(true)),
                "n" | "no" => return Ok(Some(false)),
                "" if no.is_none() => return Ok(Some(true)),
                "" => break,
                _ => tell("Answer y or n."),
            }
        }
        Ok(None)
    }
}
