use std::io::{Read, Write};
use std::process::{Child, Stdio};

use crate::passphrases::{lock, with_locked_file};
use crate::sandbox::Sandbox;

/// A script on a pseudo-terminal.
pub struct Terminal {
    child: Child,
    screen: Vec<u8>,
}

impl Terminal {
    pub fn start(sandbox: &Sandbox, script: &str) -> Self {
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
    pub fn wait_for(mut self, text: &str) -> Self {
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
    pub fn answer(self, question: &str, keys: impl AsRef<[u8]>) -> Self {
        let mut terminal = self.wait_for(question);
        terminal
            .child
            .stdin
            .as_mut()
            .unwrap()
            .write_all(keys.as_ref())
            .unwrap();
        terminal
    }

    /// Requires this exit code, and that the screen shows `text`. Returns the screen.
    #[track_caller]
    pub fn ends(mut self, code: i32, text: &str) -> String {
        self.child
            .stdout
            .as_mut()
            .unwrap()
            .read_to_end(&mut self.screen)
            .unwrap();
        let screen = String::from_utf8_lossy(&self.screen);
        assert_eq!(self.child.wait().unwrap().code(), Some(code), "{screen}");
        assert!(screen.contains(text), "{screen}");
        screen.into()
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
    let ask = |second: &str| {
        Terminal::start(&sandbox, "sealwright encrypt -p -o out < plain")
            .answer("New passphrase: ", "one\n")
            .answer("Repeat it: ", second)
    };
    ask("two\n")
        .answer("New passphrase: ", "\n")
        .ends(2, "differ");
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
    let ask = |keys: &str| {
        Terminal::start(&sandbox, "sealwright verify -i id out").answer("Passphrase for id: ", keys)
    };
    ask("secret\n").ends(0, "200000 bytes are authentic");
    ask("wrong\n")
        .answer("Passphrase for id: ", "\n")
        .ends(2, "id: wrong passphrase");

    let armor = sandbox.ok("seq 300 | sealwright encrypt -R id.pub --armor");
    Terminal::start(&sandbox, "sealwright verify -i id")
        .answer("Ctrl-D.\r\n", armor + "\x04")
        .answer("Passphrase for id: ", "secret\n")
        .ends(0, "authentic");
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

#[test]
fn a_locked_key_is_asked_for_only_if_a_slot_is_for_it() {
    let sandbox = Sandbox::new();
    sandbox.ok(
        r"for id in one two; do ssh-keygen -q -t ed25519 -a 1 -N $'a\tb' -f $id; done
        ssh-keygen -q -t ecdsa -a 1 -N secret -f ecdsa
        sealwright encrypt -k key -R two.pub -o out plain",
    );
    let run = |script| Terminal::start(&sandbox, script);
    run("sealwright verify -i one -i two -k key out").ends(0, "authentic");
    run("sealwright verify -i one out").ends(1, "no key fits");
    run("sealwright verify -i ecdsa out").ends(2, "only ssh-ed25519 and ssh-rsa");
    run("sealwright verify -i one -i two out")
        .answer("Passphrase for two: ", "a\tb\n")
        .ends(0, "authentic");
}

#[test]
fn a_typed_passphrase_keeps_its_tab() {
    let sandbox = Sandbox::new();
    Terminal::start(&sandbox, "sealwright encrypt -p -o out plain")
        .answer("New passphrase: ", "plum\tkettle\r")
        .answer("Repeat it: ", "plum\tketté\x7fx\x08le\n")
        .ends(0, "");
    sandbox.ok(r"P=$'plum\tkettle' sealwright verify --passphrase-env P out");
}

#[test]
fn a_new_passphrase_that_would_not_arrive_whole_is_refused() {
    let sandbox = Sandbox::new();
    let long = [&[b'x'; 5000][..], b"\n"].concat();
    for (keys, cause) in [
        (&b"\xa4\xa2\xa4\xa4\xa4\xa6\n"[..], "UTF-8"),
        (b"caf\xe9\n", "UTF-8"),
        (b"left\x1b[D\n", "control key"),
        (&long, "too long"),
    ] {
        Terminal::start(&sandbox, "sealwright encrypt -p -o out plain")
            .answer("New passphrase: ", keys)
            .answer("give up.\r\nNew passphrase: ", "\n")
            .ends(2, cause);
    }
    assert!(!sandbox.path("out").exists());
}

#[test]
fn a_file_from_a_lossy_prompt_opens_to_the_same_keys() {
    let sandbox = Sandbox::empty();
    for (stored, keys, shown) in [
        ("plumkettle", &b"plum\tkettle\n"[..], "hello"),
        ("one three", b"one two-x\x17three\n", "hello"),
        ("pasword", b"pass\x1b[D\x7fword\n", "hello"),
        ("left", b"le\x1b[Dft\n", "hello"),
        ("caf\u{fffd}", b"caf\xe9\n", "sealwright rekey"),
    ] {
        lock(&sandbox, "old", stored);
        Terminal::start(&sandbox, "sealwright decrypt -p old")
            .answer("Passphrase: ", keys)
            .ends(0, shown);
    }
}

#[test]
fn a_signal_at_a_prompt_restores_the_terminal() {
    let sandbox = with_locked_file();
    for signal in ["TERM", "HUP", "INT", "QUIT"] {
        let script = "ulimit -c 0; before=$(stty -g); trap : INT
            sh -c 'echo $$ > pid; exec sealwright verify -p locked'
            [ $? -gt 128 ] && [ \"$(stty -g)\" = \"$before\" ] && echo restored";
        let terminal = Terminal::start(&sandbox, script).wait_for("Passphrase: ");
        sandbox.ok(&format!("kill -{signal} $(cat pid)"));
        terminal.ends(0, "restored");
    }
}
