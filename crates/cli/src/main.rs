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
#[cfg(windows)]
mod windows;

use std::process::ExitCode;

use crate::args::Command;
use crate::failure::{Failure, Result};

fn main() -> ExitCode {
    // The main thread may have only 1 MiB of stack there. Other systems give it 8.
    #[cfg(windows)]
    if let Ok(thread) = std::thread::Builder::new().stack_size(8 << 20).spawn(start) {
        return (thread.join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic));
    }
    start()
}

fn start() -> ExitCode {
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
    #[cfg(windows)]
    let command = command.with_wildcards()?;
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
