//! `--exec` and `--key-command`.

use std::fs;

use windows_sys::Win32::Foundation::STATUS_CONTROL_C_EXIT;

use crate::puppet::puppet;
use crate::sandbox::*;

#[test]
fn only_a_command_that_succeeds_finishes_the_file() {
    let sandbox = Sandbox::new();
    let exec = |code: i32| {
        let mut command = sandbox.command("encrypt -k key -f -o sealed --exec-ok 1,58 --exec --");
        command.args(puppet(&format!("print=key exit={code}")));
        command
    };
    // The low bytes of the last two are allowed.
    for code in [2, 256, STATUS_CONTROL_C_EXIT] {
        sandbox.refuses(3, "the file was not finished", &mut exec(code));
    }
    ended(&exec(1).output().unwrap(), 0, "which --exec-ok allows");
    assert_eq!(sandbox.ok("decrypt -k key sealed"), sandbox.read("key"));
}

#[test]
fn arguments_arrive_as_they_were_given() {
    let sandbox = Sandbox::new();
    let words = [
        "",
        "a b",
        "*",
        "\"",
        r"c:\d e\",
        "%PATH%",
        "x&echo>made",
        "^é語",
    ];
    let mut command = sandbox.command("encrypt -k key -o out --exec --");
    ok(command.args(puppet("arguments")).args(words));
    assert_eq!(sandbox.text("decrypt -k key out"), format!("{words:?}"));
}

#[test]
fn a_batch_file_is_found_on_the_path_and_never_here() {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("my tools")).unwrap();
    sandbox.write("dump.bat", "@echo here\r\n");
    sandbox.write(r"my tools\dump.cmd", "@echo there %1\r\n");
    let exec = |name: &str, path: &std::path::Path| {
        let mut command = sandbox.command("encrypt -k key -f -o sealed --exec --");
        command.arg(name).env("PATH", path);
        command
    };
    let tools = sandbox.path("my tools");
    sandbox.refuses(
        3,
        r"needs .\ before its name",
        &mut exec("dump", ".".as_ref()),
    );
    sandbox.refuses(3, "cannot run dump", exec("dump", &tools).arg("a\nb"));
    ok(exec("dump", &tools).arg("a&echo b"));
    assert_eq!(
        sandbox.text("decrypt -k key sealed"),
        "there \"a&echo b\"\r\n"
    );
    ok(&mut exec(r".\dump", &tools));
    assert_eq!(sandbox.text("decrypt -k key sealed"), "here\r\n");
}

#[test]
fn a_key_command_is_a_line_for_cmd() {
    let sandbox = Sandbox::new();
    sandbox.write("my é key!", sandbox.read("key"));
    let verify = |text: &str| {
        let mut command = sandbox.command("verify sealed --key-command");
        command.arg(text).env("STORE", "key");
        command
    };
    let program = &puppet("")[0];
    ok(&mut verify("type %STORE%"));
    ok(&mut verify(&format!(
        r#""{program}" puppet "print=my é key!""#
    )));
    let failing = format!(r#""{program}" puppet print=key exit=7"#);
    sandbox.refuses(3, "what it printed does not count", &mut verify(&failing));
    sandbox.refuses(2, "only its first line", &mut verify("type key\nexit 1"));
}
