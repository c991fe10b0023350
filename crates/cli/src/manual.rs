//! Shell completions and the manual page, from the argument definitions.

use std::io;

use clap::{Command, CommandFactory};
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};

use crate::args::Cli;
use crate::failure::{Failure, Result};

pub fn completions(shell: clap_complete::Shell) -> Vec<u8> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "sealwright", &mut script);
    script
}

/// One page, with a section for each subcommand.
pub fn page() -> Result<String> {
    render().map_err(|error| Failure::about("the manual", error))
}

fn render() -> io::Result<String> {
    let mut command = Cli::command()
        .version(env!("CARGO_PKG_VERSION"))
        .disable_help_subcommand(true);
    command.build();
    let mut page = Vec::new();
    let man = Man::new(command.clone());
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    man.render_synopsis_section(&mut page)?;
    man.render_options_section(&mut page)?;
    let page = String::from_utf8_lossy(&page).into_owned() + &after_help(&command);
    Ok(page + &sections(&command, "SEALWRIGHT")?)
}

/// A section for each subcommand of `command`, whose own heading is `title`.
fn sections(command: &Command, title: &str) -> io::Result<String> {
    let mut page = String::new();
    for subcommand in command.get_subcommands() {
        let mut part = Vec::new();
        let man = Man::new(subcommand.clone());
        man.render_description_section(&mut part)?;
        man.render_synopsis_section(&mut part)?;
        man.render_options_section(&mut part)?;
        let part = String::from_utf8_lossy(&part).into_owned() + &after_help(subcommand);
        let title = format!("{title} {}", subcommand.get_name().to_uppercase());
        let heading = format!(".SH \"{title}\"");
        page += &part
            .replace(".SH ", ".SS ")
            .replacen(".SS DESCRIPTION", &heading, 1);
        page += &sections(subcommand, &title)?;
    }
    Ok(page)
}

/// Each `Heading:` paragraph of the text after the help becomes a section that keeps its lines.
fn after_help(command: &Command) -> String {
    let text = command
        .get_after_help()
        .map(ToString::to_string)
        .unwrap_or_default();
    let mut roff = Roff::new();
    for (heading, lines) in text.split("\n\n").filter_map(|part| part.split_once(":\n")) {
        roff.control("SH", [heading.to_uppercase().as_str()])
            .control("nf", []);
        for line in lines.lines() {
            roff.text([roman(line.trim_start())]);
        }
        roff.control("fi", []);
    }
    roff.render()
}
