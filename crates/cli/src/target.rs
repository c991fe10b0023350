//! The output, with its name in any error.

use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::path::Path;

use sealwright::Error;
use sealwright::output::{Options, Output};

use crate::failure::{Failure, Result};
use crate::streams::{self, Direction, STDOUT, named, named_error, widen};
#[cfg(windows)]
use crate::windows::console;
use crate::{args, inherited, signals};

enum Place {
    Stdout(File),
    Path(Output),
}

/// What is written.
pub struct Target {
    place: Place,
    name: String,
    /// Whether to refuse bytes that would garble a terminal.
    pub text_only: bool,
    #[cfg(windows)]
    console: Option<console::Decoder>,
}

impl Target {
    /// Opens OUT, which must be none of the files that `protected` names.
    pub fn open(args: &args::Output, protected: Options) -> Result<Self> {
        let Some(path) = named(args.output.as_deref()) else {
            return Self::stdout(&protected);
        };
        inherited::check_open(path).map_err(|error| Failure::about(path.display(), error))?;
        let is_stdout = inherited::stream_of(path) == Some(1);
        if cfg!(windows) && is_stdout {
            return Self::stdout(&protected);
        }
        let options = protected.clone().overwrite(args.force);
        match signals::while_opening(|| options.open(path).map(|it| Self::at(path, it))) {
            Ok(target) => Ok(target),
            Err(error @ Error::OutputExists) => {
                Err(Failure::about(path.display(), error).advise("--force overwrites it"))
            }
            // A socket, or another user's pipe, cannot be opened anew.
            Err(Error::Io(_)) if is_stdout => Self::stdout(&protected),
            Err(error) => Err(Failure::about_output(path, error)),
        }
    }

    pub fn stdout(protected: &Options) -> Result<Self> {
        let about = |error: Error| Failure::about(STDOUT, error);
        let file = streams::stdout().map_err(|error| about(error.into()))?;
        (protected.check(streams::behind("/dev/stdout".as_ref()))).map_err(about)?;
        signals::listen();
        Ok(Self::new(Place::Stdout(file), STDOUT.into()))
    }

    /// Takes over an output that was opened at `path`. A signal discards it.
    pub fn at(path: &Path, output: Output) -> Self {
        let canceller = output.canceller();
        signals::on_signal(move |_| canceller.cancel());
        Self::new(Place::Path(output), path.display().to_string())
    }

    fn new(place: Place, name: String) -> Self {
        let target = Self {
            place,
            name,
            text_only: false,
            #[cfg(windows)]
            console: None,
        };
        target.direct().map(widen);
        #[cfg(windows)]
        let target = Self {
            console: (target.direct().is_some_and(console::is_console)).then(Default::default),
            ..target
        };
        target
    }

    /// The stream, if what is written cannot be taken back.
    pub fn direct(&self) -> Option<&File> {
        match &self.place {
            Place::Stdout(file) => Some(file),
            Place::Path(output) => output.direct(),
        }
    }

    pub fn is_terminal(&self) -> bool {
        self.direct().is_some_and(File::is_terminal)
    }

    /// Finds out whether the disk has room for what was written.
    pub fn sync(&mut self) -> Result<()> {
        match &mut self.place {
            Place::Stdout(_) => Ok(()),
            Place::Path(output) => output
                .sync()
                .map_err(|error| Failure::about(&self.name, error)),
        }
    }

    /// Gives the file its name, unless a signal has come.
    pub fn commit(mut self) -> Result<()> {
        // A sync can take long, and a signal during it should still leave the target untouched.
        self.sync()?;
        signals::obey();
        self.commit_now()
    }

    /// Gives the file its name, signal or not.
    pub fn commit_now(mut self) -> Result<()> {
        (self.end_text()).map_err(|error| Failure::about(&self.name, error))?;
        match self.place {
            Place::Stdout(file) => streams::close(file).map_err(Error::from),
            Place::Path(output) => output.commit(),
        }
        .map_err(|error| Failure::about_output(Path::new(&self.name), error))
    }
}

#[cfg(unix)]
impl Target {
    fn show(&mut self, _: &[u8]) -> Option<io::Result<()>> {
        None
    }

    fn end_text(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A console takes characters, not bytes.
#[cfg(windows)]
impl Target {
    /// Writes `data` if the target is a console.
    fn show(&mut self, data: &[u8]) -> Option<io::Result<()>> {
        let mut decoder = self.console.take()?;
        let shown = decoder.show(self.direct()?, data, self.text_only);
        self.console = Some(decoder);
        Some(shown.map_err(|error| self.explain(error)))
    }

    fn end_text(&mut self) -> io::Result<()> {
        match (self.console.take(), self.direct()) {
            (Some(decoder), Some(screen)) => decoder.finish(screen, self.text_only),
            _ => Ok(()),
        }
        .map_err(|error| self.explain(error))
    }

    fn explain(&self, error: io::Error) -> io::Error {
        match error.kind() {
            io::ErrorKind::InvalidData => garbling("UTF-8"),
            _ => named_error(&self.name, error),
        }
    }
}

fn garbling(lacking: &str) -> io::Error {
    let failure = Failure::usage(format_args!(
        "the plaintext is not {lacking} and would garble the terminal; \
         write it to a file with -o, or insist with -o -"
    ));
    failure.into()
}

impl Write for Target {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        let garbles = |byte: &u8| byte.is_ascii_control() && !byte.is_ascii_whitespace();
        if self.text_only && data.iter().any(garbles) {
            return Err(garbling("plain text"));
        }
        if let Some(shown) = self.show(data) {
            return shown.map(|()| data.len());
        }
        let written = match &mut self.place {
            Place::Stdout(file) => file.write(data),
            Place::Path(output) => output.write(data),
        };
        written
            .map_err(|error| match self.direct() {
                Some(file) => streams::wait_if_blocked(error, file, Direction::Out),
                None => error,
            })
            .map_err(|error| named_error(&self.name, error))
    }

    /// Nothing is buffered.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
