//! Questions and text on a console.

use std::os::windows::process::CommandExt;
use std::process::Child;

use windows_sys::Win32::Foundation::STATUS_CONTROL_C_EXIT;
use windows_sys::Win32::System::Threading::DETACHED_PROCESS;

use crate::console::with_console;
use crate::files::frozen;
use crate::sandbox::*;

#[track_caller]
fn ends(mut child: Child, code: i32, cause: &str) {
    status(&mut child);
    ended(&child.wait_with_output().unwrap(), code, cause);
}

#[test]
fn a_typed_passphrase_is_hidden_and_is_that_of_a_file() {
    with_console(|console| {
        const SECRET: &str = "pä€ß\t語 🔑";
        let (sandbox, mode) = (Sandbox::new(), console.mode());
        let mut command = sandbox.command("encrypt -p --passphrase-memory 64K -o typed plain");
        let child = command.spawn().unwrap();
        console.answer("New passphrase:", &format!("slip\x15{SECRET}🔒\x08\r"));
        console.answer("Repeat it:", &format!("{SECRET}\r"));
        ends(child, 0, "");
        assert_eq!(console.text(), "New passphrase: Repeat it:");
        assert_eq!(console.mode(), mode);
        sandbox.write("pass", format!("{SECRET}\r\n"));
        assert!(sandbox.ok("decrypt --passphrase-file pass typed") == plain());
        ok(sandbox
            .command("verify --passphrase-env P typed")
            .env("P", SECRET));
    });
}

#[test]
fn what_was_typed_on_linux_opens_after_a_slip() {
    with_console(|console| {
        let sandbox = Sandbox::new();
        let sample = |ending| frozen(&format!("0.1.0/samples/passphrases/prompt-utf-8.{ending}"));
        let typed = std::fs::read_to_string(sample("input")).unwrap();
        assert!(!typed.is_ascii());
        let child = sandbox
            .command("verify")
            .arg(sample("swr"))
            .spawn()
            .unwrap();
        console.answer("Passphrase:", "wrong\r");
        console.answer(
            "give up. Passphrase:",
            &format!("{}\r", typed.trim_end_matches('\n')),
        );
        ends(child, 0, "");
    });
}

#[test]
fn a_prompt_is_given_up_by_a_key_or_by_silence() {
    with_console(|console| {
        let (sandbox, mode) = (Sandbox::new(), console.mode());
        sandbox.write("pass", "secret");
        sandbox.ok("key lock key --to-passphrase-file pass --passphrase-memory 64K");
        let child = sandbox.command("key list key").spawn().unwrap();
        console.answer("Passphrase for key:", "\x1a");
        ends(child, 2, "no passphrase was typed");
        let child = sandbox.command("key list key").spawn().unwrap();
        console.answer("key: Passphrase for key:", "wrong\r");
        ends(child, 2, "key");
        assert!(console.text().ends_with("give up. Passphrase for key:"));
        assert_eq!(console.mode(), mode);
    });
}

#[test]
fn ctrl_c_at_a_prompt_restores_the_console_and_leaves_nothing() {
    with_console(|console| {
        let sandbox = Sandbox::new();
        let (mode, before) = (console.mode(), sandbox.snapshot());
        let child = sandbox
            .command("encrypt -p -f -o sealed plain")
            .spawn()
            .unwrap();
        console.answer("New passphrase:", "half");
        assert_ne!(console.mode(), mode);
        console.interrupt();
        ends(child, STATUS_CONTROL_C_EXIT, "");
        assert_eq!(console.mode(), mode);
        assert!(sandbox.snapshot() == before);
    });
}

#[test]
fn without_a_console_nothing_asks() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command("encrypt -p -o out plain");
    sandbox.refuses(
        2,
        "there is no terminal",
        command.creation_flags(DETACHED_PROCESS),
    );
}

#[test]
fn a_console_gets_text_and_nothing_else() {
    with_console(|console| {
        let sandbox = Sandbox::new();
        let shown = |line| {
            let mut command = sandbox.command(line);
            command.stdout(console.screen.try_clone().unwrap());
            command
        };
        let seal = |bytes: &[u8]| {
            sandbox.write("text", bytes);
            sandbox.ok("encrypt -k key -f -o ñ text");
        };
        sandbox.refuses(2, "binary ciphertext", &mut shown("encrypt -k key plain"));
        sandbox.refuses(2, "not plain text", &mut shown("decrypt -k key sealed"));
        for latin_1 in [&b"\xe9 x"[..], b"\xe9"] {
            seal(latin_1);
            sandbox.refuses(2, "not UTF-8", &mut shown("decrypt -k key ñ"));
        }
        assert_eq!(console.text(), "");
        ok(&mut shown("decrypt -k key -o - ñ"));
        seal("Grüße €\n".as_bytes());
        ok(&mut shown("decrypt -k key ñ"));
        ok(&mut shown("verify -k key ñ ñ"));
        assert_eq!(
            console.text(),
            "\u{fffd}Grüße € ñ: ok, 12 bytes ñ: ok, 12 bytes"
        );
    });
}

#[test]
fn text_that_is_typed_is_encrypted_as_utf_8() {
    with_console(|console| {
        let sandbox = Sandbox::new();
        let mut command = sandbox.command("encrypt -k key -o typed");
        command.stderr(console.screen.try_clone().unwrap());
        let child = (command.stdin(console.keyboard.try_clone().unwrap()).spawn()).unwrap();
        console.answer("end with Ctrl-Z.", "é€\r\x1a");
        ends(child, 0, "");
        assert_eq!(sandbox.text("decrypt -k key typed"), "é€\r\n");
    });
}

#[test]
fn long_work_shows_its_progress_and_clears_it() {
    with_console(|console| {
        use std::io::Write;
        let sandbox = Sandbox::new();
        let mut command = sandbox.command("encrypt -k key -o out");
        command.stderr(console.screen.try_clone().unwrap());
        let mut child = command.stdin(std::process::Stdio::piped()).spawn().unwrap();
        let mut input = child.stdin.take().unwrap();
        until(|| {
            input.write_all(&[0; 20_000]).unwrap();
            console.text().contains("iB/s")
        });
        drop(input);
        ends(child, 0, "");
        assert_eq!(console.text(), "");
    });
}
