//! Doing one job to many files: all are tried, each gets a line, and the exit code is the highest.

use std::path::Path;

use serde_json::Value;

use crate::failure::{Failure, Result, printable};
use crate::{progress, signals, source, streams};

/// What goes to standard output.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// There is one file. The job prints what it likes, and its failure is the command's.
    Single,
    Lines,
    Json,
}

/// What there is to say of a file, in each style that prints.
#[derive(Default)]
pub struct Line {
    pub text: String,
    pub members: serde_json::Map<String, Value>,
}

impl Style {
    pub fn of(paths: &[&Path], is_json: bool) -> Self {
        match (paths, is_json) {
            (_, true) => Self::Json,
            ([_], false) => Self::Single,
            _ => Self::Lines,
        }
    }

    /// Calls `job` with each path, and with its line to fill in.
    pub fn run(
        self,
        paths: &[&Path],
        mut job: impl FnMut(&Path, &mut Line) -> Result<()>,
    ) -> Result<()> {
        let (mut failures, mut worst) = (0, None::<Failure>);
        for &path in paths {
            let mut line = Line::default();
            let failure = match job(path, &mut line) {
                Err(failure) if self == Self::Single || failure.concerns_all => {
                    return Err(failure);
                }
                result => result.err(),
            };
            progress::make_way();
            if failure.is_some() {
                // It may be no more than an interrupted prompt.
                signals::obey();
            }
            self.print(path, line, failure.as_ref())?;
            if let Some(failure) = failure {
                failures += 1;
                worst = worst.into_iter().chain([failure]).max_by_key(Failure::code);
            }
        }
        match (worst, paths.len()) {
            (None, _) => Ok(()),
            (Some(failure), 1) => Err(failure),
            (Some(worst), all) => {
                Err(worst.saying(format_args!("{failures} of {all} files failed")))
            }
        }
    }

    fn print(self, path: &Path, mut line: Line, failure: Option<&Failure>) -> Result<()> {
        let name = source::name(Some(path));
        let cause = failure.map(|failure| failure.cause(&name));
        let text = match (self, cause) {
            (Self::Single, _) => return Ok(()),
            (Self::Lines, None) => return print_line(&name, &line.text),
            (Self::Lines, Some(cause)) => return print_line(&name, &format!("FAILED: {cause}")),
            (Self::Json, _) => {
                line.set("file", sealwright::redact(&path.to_string_lossy()));
                line.set("ok", failure.is_none());
                line.set("exit_code", failure.map_or(0, Failure::code));
                line.set("error", cause.map(sealwright::redact));
                Value::Object(line.members).to_string()
            }
        };
        streams::print(text + "\n")
    }
}

impl Line {
    pub fn set(&mut self, name: &str, value: impl Into<Value>) {
        self.members.insert(name.into(), value.into());
    }
}

/// Whoever chose a file's name cannot make it look like a second line.
pub fn print_line(name: &str, text: &str) -> Result<()> {
    streams::print(printable(&format!("{name}: {text}")).replace('\n', "\\n") + "\n")
}
