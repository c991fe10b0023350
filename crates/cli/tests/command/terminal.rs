use std::io::{Read, Write};
use std::process::{Child, Stdio};

use crate::passphrases::with_locked_file;
use crate::sandbox::Sandbox;

/// A script on a pseudo-terminal.
struct Terminal {
    child: Child,
    screen: Vec<u8>,
}

impl Terminal {
    fn start(sandbox: &Sandbox, script: &str) -> Self {
        // The limit turns a prompt that nobody expected into a failure.
        let mut command =
            sandbox.command(&["timeout", "120", "script", "-qec", script, "/dev/null"]);
        command
            .env("TERM", "xterm")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        Self {
            child: command.spawn().unwrap(),
            screen: Vec::new(),
        }
    }

    #[track_caller]
    fn wait_for(mut self, text: &str) -> Self {
        while !self.screen.ends_with(text.as_bytes()) {
            let mut byte = [0];
            let read = self.child.stdout.as_mut().unwrap().read_exact(&mut byte);
            assert!(
                read.is_ok(),
                "no {text:?} in {:?}",
                String::from_utf8_lossy(&self.screen)
            );
            self.screen.extend(byte);
        }
        self
    }

    #[track_caller]
    fn answer(self, question: &str, keys: &str) -> Self {
        let mut terminal = self.wait_for(question);
        terminal
            .child
            .stdin
            .as_mut()
            .unwrap()
            .write_all(keys.as_bytes())
            .unwrap();
        terminal
    }

    /// Requires this exit code, and that the screen shows `text`.
    #[track_caller]
    fn ends(mut self, code: i32, text: &str) {
        self.child
            .stdout
            .as_mut()
            .unwrap()
            .read_to_end(&mut self.screen)
            .unwrap();
        let screen = String::from_utf8_lossy(&self.screen);
        assert_eq!(self.child.wait().unwrap().code(), Some(code), "{screen}");
        assert!(screen.contains(text), "{screen}");
    }
}

#[test]
fn binary_output_is_kept_off_the_terminal() {
    let sandbox = Sandbox::new();
    sandbox.ok("sealwright encrypt -k key -o binary sealed");
    let run = |script| Terminal::start(&sandbox, script);
    run("sealwright encrypt -k key plain").ends(2, "--armor");
    run("sealwright encrypt -k key -o /dev/tty plain").ends(2, "--armor");
    run("echo hi | sealwright encrypt -k key --armor").ends(0, "END SEALWRIGHT FILE");
    run("sealwright decrypt -k key binary").ends(2, "garble");
    run("sealwright decrypt -k key --range 0:8 -o - binary").ends(0, "SWR");
    run("sealwright decrypt -k key --range 0:4 sealed").ends(0, "1\r\n2\r\n");
}

#[test]
fn typed_text_stays_out_of_the_armor() {
    Terminal::start(&Sandbox::new(), "sealwright encrypt -k key --armor")
        .answer("Ctrl-D.\r\n", "hello\n")
        .answer("hello\r\n", "\x04")
        .ends(0, "hello\r\n-----BEGIN");
}

#[test]
fn encrypting_asks_twice() {
    let sandbox = Sandbox::new();
    let ask = |second| {
        Terminal::start(&sandbox, "sealwright encrypt -p -o out < plain")
            .answer("New passphrase: ", "one\n")
            .answer("Repeat it: ", second)
    };
    ask("two\n").ends(2, "differ");
    assert!(!sandbox.path("out").exists());
    ask("one\n").ends(0, "");
    sandbox.ok("P=one sealwright decrypt --passphrase-env P out | cmp plain");
}

#[test]
fn decrypting_asks_only_when_it_must() {
    let sandbox = with_locked_file();
    for script in ["sealwright decrypt -p locked", "sealwright decrypt locked"] {
        Terminal::start(&sandbox, script)
            .answer("Passphrase: ", " café \n")
            .ends(0, "hello");
    }
    Terminal::start(&sandbox, "sealwright verify -p -k key sealed").ends(0, "authentic");
    Terminal::start(&sandbox, "sealwright encrypt -p -o sealed plain").ends(2, "--force");
}

#[test]
fn ctrl_c_at_a_prompt_leaves_nothing() {
    let sandbox = Sandbox::new();
    let before = sandbox.snapshot();
    Terminal::start(&sandbox, "sealwright encrypt -p -o out plain")
        .answer("New passphrase: ", "\x03")
        .ends(130, "");
    assert!(sandbox.snapshot() == before);
}

#[test]
fn an_ssh_key_with_a_passphrase_is_asked_for() {
    let sandbox = Sandbox::new();
    sandbox.ok(
        "ssh-keygen -q -t ed25519 -a 1 -N secret -f id; sealwright encrypt -R id.pub -o out plain",
    );
    let ask = |keys| {
        Terminal::start(&sandbox, "sealwright verify -i id out").answer("Passphrase for id: ", keys)
    };
    ask("secret\n").ends(0, "200000 bytes are authentic");
    ask("wrong\n").ends(2, "wrong passphrase");
}

#[test]
fn long_work_shows_progress_and_ctrl_c_seals_nothing() {
    let sandbox = Sandbox::new();
    let script = "while cat plain; do sleep 0.1; done | sealwright encrypt -k key -o out";
    Terminal::start(&sandbox, script)
        .answer("iB/s", "\x03")
        .ends(130, "");
    assert!(!sandbox.path("out").exists());
}
