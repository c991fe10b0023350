//! The `sealwright` command: arguments, messages and progress. The library does the rest.

mod args;
mod batch;
mod child;
mod decrypt;
mod dropped;
mod encrypt;
mod failure;
mod gate;
mod inherited;
mod inspect;
mod keyring;
mod keys;
mod losses;
mod manual;
mod progress;
mod prompt;
mod rewrite;
mod salvage;
mod signals;
mod size;
mod source;
mod streams;
mod target;
mod tunnel;
mod verify;

use std::process::ExitCode;

use crate::args::Command;
use crate::failure::{Failure, Result};

fn main() -> ExitCode {
    signals::watch_children();
    let result = match args::parse() {
        Ok(command) => run(command),
        Err(error) if error.use_stderr() => Err(Failure::from(error)),
        Err(help) => streams::stdout()
            .and_then(|stdout| help.print().and_then(|()| streams::close(stdout)))
            .map_err(|error| Failure::about(streams::STDOUT, error)),
    };
    progress::clear();
    result.map_or_else(
        |failure| {
            // A failure that a signal caused, such as an interrupted prompt, ends as that signal.
            signals::obey();
            failure.report()
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run(command: Command) -> Result<()> {
    match command {
        Command::Keygen(args) => keyring::generate(&args),
        Command::Key(command) => keyring::run(&command),
        Command::Rotate(args) => keyring::rotate(&args),
        Command::Encrypt(args) => encrypt::run(&args),
        Command::Decrypt(args) => decrypt::run(&args),
        Command::Verify(args) => verify::run(&args),
        Command::Inspect(args) => inspect::run(&args),
        Command::Rewrap(args) => rewrite::rewrap(&args),
        Command::Rekey(args) => rewrite::rekey(&args),
        Command::Tunnel(command) => tunnel::run(command),
        Command::Completions { shell } => streams::print(manual::completions(shell)),
        Command::Manual => streams::print(manual::page()?),
    }
}
