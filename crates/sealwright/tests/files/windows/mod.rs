//! What Windows does differently.

mod names;
mod peers;
mod replacing;
mod security;
mod system;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use sealwright::output::{Options, Output};

fn written(output: sealwright::Result<Output>) -> Output {
    let mut output = output.unwrap();
    output.write_all(b"new").unwrap();
    output
}

fn overwriting(path: &Path) -> Output {
    written(Options::new().overwrite(true).open(path))
}

fn replacing(path: &Path) -> Output {
    written(Output::replace(path).map(|(_, output)| output))
}

/// Checks that the file has `contents`, and nothing beside it.
#[track_caller]
fn assert_alone(path: &Path, contents: &str) {
    assert_eq!(fs::read_to_string(path).unwrap(), contents);
    let entries = fs::read_dir(path.parent().unwrap()).unwrap();
    let names: Vec<_> = entries.map(|entry| entry.unwrap().file_name()).collect();
    assert_eq!(names, [path.file_name().unwrap()]);
}

const GIVEN: &str = "SEALWRIGHT_TEST_PATH";

/// Runs the calling test again in another process, where [`given`] is `path`.
fn again(path: &Path) -> Command {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--exact", std::thread::current().name().unwrap()]);
    command.env(GIVEN, path);
    command
}

fn given() -> Option<PathBuf> {
    env::var_os(GIVEN).map(Into::into)
}
