//! The commands in the guides and in the help run as they are written, in order.

use std::fs;

use crate::sandbox::Sandbox;

/// What the examples expect a user to have.
const BELONGINGS: &str = "echo notes > notes.txt; echo report > report.pdf
    mkdir photos; seq 100000 > photos/cat.jpg; ssh-keygen -q -t ed25519 -N '' -f id_ed25519";

pub fn guide(name: &str) -> String {
    fs::read_to_string(format!("{}/../../docs/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

pub fn commands(text: &str) -> String {
    text.split("```sh\n")
        .skip(1)
        .map(|rest| rest.split_once("```").unwrap().0)
        .collect()
}

fn run_guide(name: &str) {
    let script = commands(&guide(name));
    assert!(script.contains("sealwright "));
    Sandbox::empty().ok(&format!("{BELONGINGS}\n{script}"));
}

#[test]
fn backups() {
    run_guide("backups.md");
}

#[test]
fn key_rotation() {
    run_guide("key-rotation.md");
}

#[test]
fn keys() {
    run_guide("keys.md");
}

#[test]
fn age() {
    run_guide("age.md");
}

#[test]
fn command() {
    run_guide("command.md");
}

#[test]
fn help() {
    let sandbox = Sandbox::empty();
    sandbox.ok(BELONGINGS);
    let subcommands = "keygen,rotate,encrypt,decrypt,verify,inspect,rewrap,rekey,completions,manual,\
         key,key list,key add,key promote,key retire,key lock,key unlock,tunnel";
    for subcommand in std::iter::once("").chain(subcommands.split(',')) {
        let help = sandbox.ok(&format!("sealwright {subcommand} --help"));
        let (_, examples) = help.split_once("Examples:\n").unwrap();
        sandbox.ok(examples.split("\n\n").next().unwrap());
    }
}
