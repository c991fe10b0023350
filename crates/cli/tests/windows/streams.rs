//! The standard streams: pipes, redirections and `NUL`.

use std::fs::File;
use std::io::{self, Write};
use std::process::Stdio;
use std::thread;

use crate::sandbox::*;

#[track_caller]
fn piped(sandbox: &Sandbox, line: &str, input: &[u8]) -> Vec<u8> {
    let mut child = sandbox.command(line).stdin(Stdio::piped()).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    let output = thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output().unwrap()
    });
    ended(&output, 0, "");
    output.stdout
}

#[test]
fn pipes_carry_every_byte_and_are_not_taken_for_files() {
    let sandbox = Sandbox::new();
    let sealed = piped(&sandbox, "encrypt -k key", &plain());
    assert!(piped(&sandbox, "decrypt -k key", &sealed) == plain());
    assert!(piped(&sandbox, "decrypt -k key --range 140000:9", &sealed) == plain()[140_000..][..9]);
    assert!(piped(&sandbox, "decrypt -k key --salvage", &sealed) == plain());
    let json = piped(&sandbox, "inspect --json", &sealed);
    assert!(
        String::from_utf8(json)
            .unwrap()
            .contains(r#""payload_bytes": null"#)
    );
}

#[test]
fn keys_pass_through_the_standard_streams() {
    let sandbox = Sandbox::new();
    let key = sandbox.ok("keygen -o -");
    piped(&sandbox, "encrypt -k - -o out plain", &key);
    piped(&sandbox, "verify -k - out", &key);
    let line = "encrypt --passphrase-fd 0 --passphrase-memory 64K -f -o out plain";
    piped(&sandbox, line, b"secret\r\n");
    piped(&sandbox, "verify --passphrase-file - out", b"secret");
    sandbox.fails(2, "the same stream", "encrypt -k - -o new");
    sandbox.fails(2, "the same stream", "encrypt --passphrase-fd 0 -o new");
    sandbox.fails(2, "takes only 0", "verify --passphrase-fd 3 out");
}

#[test]
fn nul_is_an_empty_input_and_a_willing_output() {
    let sandbox = Sandbox::new();
    for input in ["", "NUL"] {
        sandbox.ok(&format!("encrypt -k key -f -o empty {input}"));
        assert_eq!(sandbox.ok("decrypt -k key empty"), b"");
    }
    let before = sandbox.snapshot();
    sandbox.ok("decrypt -k key -o NUL sealed");
    ok(sandbox
        .command("encrypt -k key plain")
        .stdout(Stdio::null()));
    ok(sandbox.command("keygen -o -").stdout(Stdio::null()));
    assert!(sandbox.snapshot() == before);
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    let (sandbox, (_, writer)) = (Sandbox::new(), io::pipe().unwrap());
    let output = sandbox
        .command("decrypt -k key sealed")
        .stdout(writer)
        .output()
        .unwrap();
    assert_eq!((output.status.code(), &*output.stderr), (Some(3), &b""[..]));
}

#[test]
fn a_redirection_cannot_make_the_output_an_input() {
    const CAUSE: &str = "the same file";
    let sandbox = Sandbox::new();
    let from = |name| File::open(sandbox.path(name)).unwrap();
    let onto = |name| {
        File::options()
            .append(true)
            .open(sandbox.path(name))
            .unwrap()
    };
    let command = |line| sandbox.command(line);
    sandbox.refuses(
        2,
        CAUSE,
        command("encrypt -k key plain").stdout(onto("plain")),
    );
    sandbox.refuses(
        2,
        CAUSE,
        command("encrypt -k key plain").stdout(onto("key")),
    );
    sandbox.refuses(
        2,
        CAUSE,
        command("encrypt -k key")
            .stdin(from("plain"))
            .stdout(onto("plain")),
    );
    sandbox.refuses(
        2,
        CAUSE,
        command("encrypt -k key -f -o PLAIN").stdin(from("plain")),
    );
    sandbox.refuses(
        2,
        CAUSE,
        command("encrypt -k - -f -o key plain").stdin(from("key")),
    );
    let mut with_command = command("encrypt plain --key-command");
    sandbox.refuses(2, CAUSE, with_command.arg("type key").stdout(onto("key")));
    let out = File::create(sandbox.path("out")).unwrap();
    ok(command("decrypt -k key").stdin(from("sealed")).stdout(out));
    assert!(sandbox.read("out") == plain());
}

#[test]
fn powershells_redirection_spoils_only_binary_files_and_is_named() {
    let sandbox = Sandbox::new();
    // It decodes in the console's code page, and writes lines of UTF-16.
    let redirect = |name, bytes: Vec<u8>| {
        let text: String = bytes.into_iter().map(char::from).collect();
        let text = format!(
            "\u{feff}{}",
            text.replace("\r\n", "\n").replace('\n', "\r\n")
        );
        let units = text.encode_utf16().flat_map(u16::to_le_bytes);
        sandbox.write(name, units.collect::<Vec<_>>());
    };
    redirect("spoilt", sandbox.read("sealed"));
    redirect("armor", sandbox.ok("encrypt -k key --armor plain"));
    redirect("key", sandbox.read("key"));
    sandbox.fails(1, "PowerShell's `>`", "decrypt -k key -o out spoilt");
    assert!(sandbox.ok("decrypt -k key armor") == plain());
}

/// Runs `line` with `PIPE` for a named pipe that takes one connection. That gets each of `writes`, or
/// without any is read.
#[track_caller]
fn with_named_pipe(sandbox: &Sandbox, line: &str, writes: &[&[u8]]) -> Vec<u8> {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};
    use tokio::net::windows::named_pipe::{PipeMode, ServerOptions};
    let name = format!(r"\\.\pipe\sealwright-test-{}", fastrand::u64(..));
    let mut builder = tokio::runtime::Builder::new_current_thread();
    let runtime = builder.enable_io().build().unwrap();
    // Wine passes a write of no bytes on only as a message.
    let create = async { (ServerOptions::new().pipe_mode(PipeMode::Message)).create(&name) };
    let mut pipe = runtime.block_on(create).unwrap();
    let writes: Vec<_> = writes.iter().map(|bytes| bytes.to_vec()).collect();
    let serve = async move {
        let mut taken = Vec::new();
        pipe.connect().await.unwrap();
        if writes.is_empty() {
            pipe.read_to_end(&mut taken).await.unwrap();
        }
        for bytes in writes {
            // Only a reader that is waiting is woken by an empty one.
            thread::sleep(std::time::Duration::from_millis(100));
            assert_eq!(pipe.write(&bytes).await.unwrap(), bytes.len());
        }
        taken
    };
    let server = thread::spawn(move || runtime.block_on(serve));
    sandbox.ok(&line.replace("PIPE", &name));
    server.join().unwrap()
}

#[test]
fn a_named_pipe_is_connected_to_once_and_read_to_its_end() {
    let sandbox = Sandbox::new();
    let writes: [&[u8]; _] = [b"da", b"", b"", b"ta"];
    with_named_pipe(&sandbox, "encrypt -k key -o out PIPE", &writes);
    assert_eq!(sandbox.text("decrypt -k key out"), "data");
    let key = sandbox.read("key");
    with_named_pipe(&sandbox, "verify -k PIPE -k key out", &[&key]);
    sandbox.write("print.bat", "@type key\r\n");
    let line = r"decrypt --key-command .\print -o PIPE out";
    assert_eq!(with_named_pipe(&sandbox, line, &[]), b"data");
}
