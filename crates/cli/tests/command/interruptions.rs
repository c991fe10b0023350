use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use crate::sandbox::Sandbox;

/// Starts a command, and returns once it has consumed part of `input`, which exceeds any pipe.
fn midway(sandbox: &Sandbox, command: &str, input: &[u8]) -> Child {
    let arguments: Vec<_> = command.split(' ').collect();
    let mut child = sandbox
        .command(&arguments)
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.as_mut().unwrap().write_all(input).unwrap();
    child
}

#[test]
fn a_signal_leaves_nothing_behind_even_if_the_input_then_ends() {
    let sandbox = Sandbox::new();
    sandbox.ok("echo precious > out");
    let long = sandbox
        .run("head -c 3M /dev/zero | sealwright encrypt -k key")
        .stdout;
    let before = sandbox.snapshot();
    for signal in [Signal::INT, Signal::TERM, Signal::HUP, Signal::KILL] {
        for command in ["encrypt -k key", "encrypt --new-key new", "decrypt -k key"] {
            for input_ends in [false, true] {
                let mut child = midway(
                    &sandbox,
                    &format!("sealwright {command} --force -o out"),
                    &long,
                );
                kill_process(Pid::from_child(&child), signal).unwrap();
                let _open = child.stdin.take().filter(|_| !input_ends);
                assert_eq!(
                    child.wait().unwrap().signal(),
                    Some(signal.as_raw()),
                    "{command}"
                );
                assert!(sandbox.snapshot() == before, "{command} {signal:?}");
            }
        }
    }
}

#[test]
fn nohup_is_respected() {
    let sandbox = Sandbox::new();
    let mut child = midway(
        &sandbox,
        "--ignore-signal=HUP sealwright encrypt -k key -o out",
        &[0; 3 << 20],
    );
    kill_process(Pid::from_child(&child), Signal::HUP).unwrap();
    assert!(child.wait().unwrap().success());
    sandbox.ok("sealwright decrypt -k key out | cmp - <(head -c 3M /dev/zero)");
}

#[test]
fn exec_seals_only_what_a_successful_command_wrote() {
    let sandbox = Sandbox::new();
    sandbox.ok("sealwright encrypt -k key -o out --exec -- cat plain
                sealwright decrypt -k key out | cmp plain");
    let encrypt = "sealwright encrypt -k key --force -o out --exec --";
    sandbox.fails(
        3,
        "exit status: 7",
        &format!("{encrypt} sh -c 'cat plain; exit 7'"),
    );
    sandbox.fails(
        3,
        "SIGKILL",
        &format!("{encrypt} sh -c 'cat plain; kill -9 $$'"),
    );
    sandbox.fails(
        3,
        "cannot run no-such-program",
        &format!("{encrypt} no-such-program"),
    );

    let streamed =
        sandbox.run("sealwright encrypt -k key --exec -- sh -c 'cat plain; false' > cut");
    assert_eq!(streamed.status.code(), Some(3));
    sandbox.fails(1, "cut", "sealwright verify -k key cut");
}

/// Runs a program whose own command prints a line on standard error, and then sends it `SIGTERM`.
pub fn assert_sigterm_ends_both(sandbox: &Sandbox, arguments: &[&str]) {
    let mut child = sandbox
        .command(arguments)
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut shared_stderr = BufReader::new(child.stderr.take().unwrap());
    shared_stderr.read_line(&mut String::new()).unwrap();
    kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
    // This returns only when the command has let go of the pipe too.
    assert_eq!(shared_stderr.read_to_end(&mut Vec::new()).unwrap(), 0);
    assert_eq!(child.wait().unwrap().signal(), Some(Signal::TERM.as_raw()));
}

#[test]
fn the_command_of_exec_ends_with_us() {
    let sandbox = Sandbox::new();
    let script = "echo started >&2; for _ in $(seq 600); do sleep 0.1; done; echo survived >&2";
    let encrypt = [
        "sealwright",
        "encrypt",
        "-k",
        "key",
        "-o",
        "out",
        "--exec",
        "--",
        "sh",
        "-c",
        script,
    ];
    assert_sigterm_ends_both(&sandbox, &encrypt);

    let full = format!("sealwright encrypt -k key -o /dev/full --exec -- sh -c '{script}'");
    assert!(!sandbox.fails(3, "No space", &full).contains("survived"));
}

#[test]
fn damage_is_reported_without_waiting_for_a_stalled_input() {
    let sandbox = Sandbox::new();
    let mut damaged = sandbox.read("sealed");
    damaged[500] ^= 1;
    let mut child = midway(
        &sandbox,
        "timeout 60 sealwright verify -k key",
        &damaged[..65_689],
    );
    let _open = child.stdin.take();
    assert_eq!(child.wait().unwrap().code(), Some(1));
}

#[test]
fn exec_works_when_the_parent_ignores_its_children() {
    Sandbox::new().ok(
        "env --ignore-signal=CHLD sealwright encrypt -k key -o out --exec -- cat plain
                       sealwright decrypt -k key out | cmp plain",
    );
}

#[test]
fn a_signal_waits_for_a_slow_commit_and_not_for_a_lock() {
    let sandbox = Sandbox::new();
    sandbox.run(
        r"strace -o /dev/null --inject=fsync:delay_enter=3s:when=2 \
            sh -c 'echo $$ > pid; exec sealwright rotate key' &
        until [ -e .sealwright-* ]; do kill -0 $!; sleep 0.01; done
        kill $(cat pid); wait $!",
    );
    sandbox.ok("[ ! -e .sealwright-* ]; [ $(grep -c ^SEALWRIGHT key) = 2 ]");
    let locked = "flock key timeout --kill-after 30 0.3 sealwright rotate key";
    sandbox.fails(124, "", locked);
}
