//! Standard streams that are closed, or whose errors come late.

use std::fs::File;
use std::io::{Read, Write};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::thread;

use crate::sandbox::Sandbox;

#[test]
fn a_closed_input_is_not_an_empty_one() {
    let sandbox = Sandbox::new();
    for arguments in [
        "encrypt -k key --force -o sealed",
        "encrypt -k key --force -o sealed /dev/stdin",
        "encrypt -k - --force -o sealed plain",
        "decrypt -k key",
        "inspect",
    ] {
        sandbox.fails(3, "it is closed", &format!("sealwright {arguments} <&-"));
    }
    let exec = "sealwright encrypt -k key --force -o sealed --exec -- cat <&-";
    sandbox.fails(3, "cat failed", exec);
    sandbox.ok("sealwright encrypt -k key -o out --exec -- sh -c '[ ! -e /dev/stdin ]' <&-");
    sandbox.fails(3, "", "sealwright keygen -o /dev/stderr 2>&-");
    sandbox.ok("sealwright decrypt -k key -o copy sealed <&- >&- 2>&-; cmp copy plain");
}

#[test]
fn a_closed_or_read_only_output_is_an_error() {
    let sandbox = Sandbox::new();
    for arguments in [
        "encrypt -k key plain",
        "encrypt --new-key new plain",
        "decrypt -k key sealed",
        "keygen -o -",
        "inspect sealed",
        "manual",
    ] {
        sandbox.fails(3, "it is closed", &format!("sealwright {arguments} >&-"));
        sandbox.fails(
            3,
            "Bad file",
            &format!("sealwright {arguments} 1< /dev/null"),
        );
    }
    for arguments in [
        "encrypt -k key -o /dev/stdout plain",
        "keygen -o /dev/fd/1",
        "--help",
    ] {
        sandbox.fails(3, "it is closed", &format!("sealwright {arguments} >&-"));
    }
}

#[test]
fn dev_null_is_an_empty_input_however_it_was_opened() {
    let sandbox = Sandbox::new();
    let null = || {
        File::options()
            .read(true)
            .write(true)
            .open("/dev/null")
            .unwrap()
    };
    let mut encrypt = sandbox.command(&["sealwright", "encrypt", "-k", "key", "-o", "out"]);
    assert!(encrypt.stdin(null()).status().unwrap().success());
    let mut decrypt = sandbox.command(&["sealwright", "decrypt", "-k", "key", "out"]);
    assert_eq!(decrypt.output().unwrap().stdout, b"");
    assert!(decrypt.stdout(null()).status().unwrap().success());
}

#[test]
fn an_error_at_the_close_of_a_redirected_output_is_noticed() {
    let sandbox = Sandbox::new();
    for arguments in [
        "encrypt -k key plain",
        "encrypt -k key -o /dev/stdout plain",
        "decrypt -k key sealed",
        "keygen -o -",
        "inspect sealed",
    ] {
        let output = sandbox.run(&format!(
            "strace -o /dev/null -P \"$(pwd -P)/out\" --inject=close:error=EDQUOT sealwright {arguments} > out"
        ));
        assert_eq!(output.status.code(), Some(3), "{arguments}");
        assert!(String::from_utf8_lossy(&output.stderr).contains("quota"));
    }
}

#[test]
fn a_new_key_stays_only_if_something_needs_it() {
    let sandbox = Sandbox::new();
    sandbox.fails(
        3,
        "No space",
        "sealwright encrypt --new-key new plain > /dev/full",
    );
    let weak = "sealwright encrypt --new-key new --passphrase-file key plain";
    sandbox.fails(2, "no secret", weak);

    let cut =
        sandbox.run("sealwright encrypt --new-key new --exec -- sh -c 'cat plain; false' > cut");
    assert!(String::from_utf8_lossy(&cut.stderr).contains("Wrote key"));
    assert_eq!(
        sandbox.run("sealwright decrypt -k new cut").stdout.len(),
        3 << 16
    );
}

#[test]
fn a_range_does_not_vouch_for_what_it_skipped() {
    let sandbox = Sandbox::new();
    sandbox.ok("cp sealed cut; truncate -s -1 cut
                printf x | dd of=sealed bs=1 seek=100000 conv=notrunc; printf yy | dd of=sealed bs=1 seek=100001 conv=notrunc");
    for arguments in ["--range 0:1 cut", "--range 70000:1 sealed"] {
        sandbox.fails(
            1,
            "only the end was checked",
            &format!("sealwright verify -k key {arguments}"),
        );
    }
    let said = sandbox.fails(1, "at byte 65689", "sealwright verify -k key sealed");
    assert!(!said.contains("only the end"), "{said}");
}

/// Runs the command with non-blocking sockets as its streams, and returns its output.
fn over_sockets(sandbox: &Sandbox, command: &str, input: &[u8]) -> Vec<u8> {
    let [(mut feed, stdin), (mut drain, stdout)] = [(); 2].map(|()| {
        let (ours, theirs) = UnixStream::pair().unwrap();
        theirs.set_nonblocking(true).unwrap();
        (ours, OwnedFd::from(theirs))
    });
    let arguments: Vec<_> = command.split(' ').collect();
    let mut child = sandbox
        .command(&arguments)
        .stdin(stdin)
        .stdout(stdout)
        .spawn()
        .unwrap();
    let mut output = Vec::new();
    thread::scope(|scope| {
        scope.spawn(|| {
            feed.write_all(input)
                .and_then(|()| feed.shutdown(Shutdown::Write))
        });
        drain.read_to_end(&mut output).unwrap();
    });
    assert!(child.wait().unwrap().success(), "{command}");
    output
}

#[test]
fn sockets_serve_as_streams_under_any_name() {
    let sandbox = Sandbox::new();
    let data = vec![7; 8 << 20];
    let sealed = over_sockets(&sandbox, "sealwright encrypt -k key -o /dev/stdout", &data);
    assert!(over_sockets(&sandbox, "sealwright decrypt -k key /dev/stdin", &sealed) == data);

    let (mut feed, stdin) = UnixStream::pair().unwrap();
    feed.write_all(&sandbox.read("key")).unwrap();
    drop(feed);
    let mut verify = sandbox.command(&["sealwright", "verify", "-k", "-", "sealed"]);
    assert!(
        verify
            .stdin(OwnedFd::from(stdin))
            .status()
            .unwrap()
            .success()
    );
}
