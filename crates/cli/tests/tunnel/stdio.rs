//! `connect` on the standard streams.

use std::io::{Read, Write};
#[cfg(unix)]
use std::os::{fd::OwnedFd, unix::net::UnixStream, unix::process::ExitStatusExt};
use std::process::{Child, Stdio};
#[cfg(unix)]
use std::{fs, thread};

use crate::rig::*;

fn connect(server: &Daemon) -> String {
    format!(
        "exec sealwright tunnel connect {KEYS} --to {}",
        server.address
    )
}

fn piped(site: &Site, script: &str) -> Child {
    let mut command = site.shell(script);
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    command.spawn().unwrap()
}

#[cfg(unix)]
#[test]
fn files_and_pipes_pass_whole() {
    let site = Site::new();
    let (server, up, down) = (site.serve(""), bytes(1, 3_000_000), bytes(2, 2_000_000));
    fs::write(site.path("up"), &up).unwrap();
    for script in ["CONNECT < up > down", "cat up | CONNECT | cat > down"] {
        thread::scope(|scope| {
            scope.spawn(|| {
                let far = site.accept();
                assert!(until_end(&far) == up);
                send_and_end(&far, &down);
            });
            site.ok(&script.replace("CONNECT", &connect(&server)));
        });
        assert!(fs::read(site.path("down")).unwrap() == down);
    }
}

#[test]
fn the_output_ends_while_the_input_goes_on() {
    let site = Site::new();
    let server = site.serve("");
    let mut child = piped(&site, &connect(&server));
    let far = site.accept();
    send_and_end(&far, b"greeting");
    assert_eq!(until_end(child.stdout.take().unwrap()), b"greeting");
    child.stdin.take().unwrap().write_all(b"late").unwrap();
    assert!(until_end(far) == b"late" && child.wait().unwrap().success());
}

#[cfg(unix)]
#[test]
fn one_socket_that_does_not_block_can_be_both_streams() {
    let site = Site::new();
    let (server, (near, theirs), down) = (
        site.serve(""),
        UnixStream::pair().unwrap(),
        bytes(3, 2_000_000),
    );
    theirs.set_nonblocking(true).unwrap();
    let [input, output] = [theirs.try_clone().unwrap(), theirs].map(OwnedFd::from);
    let mut client = Daemon::of(
        site.shell(&connect(&server))
            .stdin(input)
            .stdout(output)
            .spawn()
            .unwrap(),
    );
    let far = site.accept();
    thread::scope(|scope| {
        scope.spawn(|| send_and_end(&far, &down));
        assert!(until_end(&near) == down);
    });
    (&near).write_all(b"late").unwrap();
    drop(near);
    assert!(until_end(far) == b"late" && client.wait().success());
}

#[test]
fn a_cut_is_exit_code_1_after_the_authentic_bytes() {
    let site = Site::new();
    let server = site.serve("");
    let mut child = piped(&site, &connect(&server));
    let (_input, mut far) = (child.stdin.take(), site.accept());
    far.write_all(b"half").unwrap();
    child
        .stdout
        .as_mut()
        .unwrap()
        .read_exact(&mut [0; 4])
        .unwrap();
    // Wine 8 may give the server an end in the place of a reset, so there the server cuts.
    #[cfg(windows)]
    (0..2).for_each(|_| server.signal(Signal::TERM));
    #[cfg(unix)]
    reset(far);
    failed(&child.wait_with_output().unwrap(), 1, "the tunnel was cut");
}

#[cfg(unix)]
#[test]
fn failures_before_the_tunnel_have_their_exit_codes() {
    let site = Site::new();
    let server = site.serve("");
    let script = connect(&server);
    site.fails(1, "another service name", &script.replace("test", "other"));
    site.fails(
        3,
        "cannot reach ./absent",
        &script.replace(&server.address, "./absent"),
    );
    site.fails(3, "standard input: it is closed", &format!("{script} <&-"));
    site.fails(3, "standard output: it is closed", &format!("{script} >&-"));
    site.fails(
        2,
        "the same stream",
        &format!("{} < keys", script.replace("-k keys", "-k -")),
    );
    assert!(!site.was_dialled());
}

#[cfg(unix)]
#[test]
fn a_stream_that_fails_resets_the_target() {
    let site = Site::new();
    let server = site.serve("");
    for (redirection, cause) in [
        ("< .", "standard input: Is a directory"),
        ("> /dev/full", "standard output: No space"),
    ] {
        let mut child = piped(&site, &format!("{} {redirection}", connect(&server)));
        let (_input, far) = (child.stdin.take(), site.accept());
        if redirection.starts_with('>') {
            (&far).write_all(b"answer").unwrap();
        }
        until_reset(far);
        failed(&child.wait_with_output().unwrap(), 3, cause);
    }
}

/// Ctrl-C kills the program that feeds us too, and that looks like the end of the input.
#[cfg(unix)]
#[test]
fn a_signal_and_then_the_end_of_the_input_is_no_clean_end() {
    let site = Site::new();
    let server = site.serve("");
    for signal in [Signal::INT, Signal::HUP, Signal::TERM] {
        let mut client = Daemon::of(piped(&site, &connect(&server)));
        let (mut input, mut far) = (client.child.stdin.take().unwrap(), site.accept());
        input.write_all(b"half").unwrap();
        far.read_exact(&mut [0; 4]).unwrap();
        client.signal(signal);
        drop(input);
        until_reset(far);
        assert_eq!(client.wait().signal(), Some(signal.as_raw()));
    }
}
