//! Ctrl-C, Ctrl-Break, a console that closes, and a kill.

use std::io::{Read, Write};
use std::process::{Child, Stdio};

use windows_sys::Win32::Foundation::STATUS_CONTROL_C_EXIT;
use windows_sys::Win32::System::Console::{CTRL_BREAK_EVENT, CTRL_C_EVENT, CTRL_CLOSE_EVENT};

use crate::console::with_console;
use crate::events;
use crate::puppet::puppet;
use crate::sandbox::*;

/// Waits for a puppet's `say=!`.
fn hear(child: &mut Child) {
    let mut mark = [0];
    child
        .stderr
        .as_mut()
        .unwrap()
        .read_exact(&mut mark)
        .unwrap();
    assert_eq!(&mark, b"!");
}

/// Waits until every process that shares the child's standard error has ended.
#[track_caller]
fn all_end(mut child: Child) {
    let mut stderr = child.stderr.take().unwrap();
    let reader = std::thread::spawn(move || stderr.read_to_end(&mut Vec::new()).unwrap());
    until(|| reader.is_finished());
}

#[test]
fn no_event_leaves_a_file_or_harms_the_old_one() {
    let sandbox = Sandbox::new();
    let before = sandbox.snapshot();
    for (event, line, input) in [
        (CTRL_C_EVENT, "encrypt --new-key new -f -o sealed", "plain"),
        (CTRL_BREAK_EVENT, "decrypt -k key -f -o plain", "sealed"),
        (CTRL_CLOSE_EVENT, "encrypt -k key -o out", "plain"),
    ] {
        let mut child = sandbox.command(line).stdin(Stdio::piped()).spawn().unwrap();
        let stdin = child.stdin.as_mut().unwrap();
        stdin.write_all(&sandbox.read(input)[..190_000]).unwrap();
        until(|| sandbox.names().len() > before.len());
        events::send(&child, event);
        assert_eq!(status(&mut child).code(), Some(STATUS_CONTROL_C_EXIT));
        assert!(
            sandbox.snapshot() == before,
            "{line}: {:?}",
            sandbox.names()
        );
    }
}

#[test]
fn a_command_that_answers_ctrl_c_with_success_seals_nothing() {
    with_console(|console| {
        let sandbox = Sandbox::new();
        let before = sandbox.snapshot();
        let mut command = sandbox.command("encrypt -k key -f -o sealed --exec --");
        let mut child = (command.args(puppet("polite print=key say=! hang")).spawn()).unwrap();
        hear(&mut child);
        console.interrupt();
        assert_eq!(status(&mut child).code(), Some(STATUS_CONTROL_C_EXIT));
        all_end(child);
        assert!(sandbox.snapshot() == before);
    });
}

#[test]
fn a_kill_ends_the_command_and_what_that_started() {
    let sandbox = Sandbox::new();
    let before = sandbox.snapshot();
    let mut command = sandbox.command("encrypt -k key -f -o sealed --exec --");
    // The pipe holds less than it prints, so the command is on its leash before it starts another.
    let mut child = (command
        .args(puppet("print=plain start=say=!,hang hang"))
        .spawn())
    .unwrap();
    hear(&mut child);
    child.kill().unwrap();
    all_end(child);
    until(|| sandbox.snapshot() == before);
}

#[test]
fn what_a_finished_command_started_lives_on() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command("encrypt -k key -o out --exec --");
    command.args(puppet("print=plain start=await=go,touch=alive"));
    let status = command.stdout(Stdio::null()).stderr(Stdio::null()).status();
    assert!(status.unwrap().success());
    sandbox.write("go", "");
    until(|| sandbox.path("alive").exists());
}
