//! A passphrase that is mistyped at a prompt is asked for again.

use crate::passphrases::lock;
use crate::sandbox::Sandbox;
use crate::terminal::Terminal;

const NEW: &str = "sealwright encrypt -p --passphrase-memory 32K -o out plain";

fn mistype(terminal: Terminal) -> Terminal {
    terminal
        .answer("New passphrase: ", "one\n")
        .answer("Repeat it: ", "two\n")
}

#[test]
fn a_new_passphrase_gets_three_tries() {
    let sandbox = Sandbox::new();
    let start = || Terminal::start(&sandbox, NEW);
    mistype(mistype(mistype(start()))).ends(2, "sealwright: the passphrases differ");
    mistype(start())
        .answer("New passphrase: ", "\x04")
        .ends(2, "sealwright: the passphrases differ");
    start().answer("New passphrase: ", "\n").ends(2, "empty");
    start()
        .answer("New passphrase: ", "\x04")
        .ends(3, "no passphrase was typed");
    assert!(!sandbox.path("out").exists());

    let screen = mistype(mistype(start()))
        .answer("New passphrase: ", "oops\x15plux\x7fm\r")
        .answer("Repeat it: ", "plum\n")
        .ends(0, "");
    assert!(!screen.contains("plu"), "{screen}");
    sandbox.ok("P=plum sealwright verify --passphrase-env P out");
}

#[test]
fn the_passphrase_of_a_file_a_keyring_or_an_identity_gets_three_tries() {
    let sandbox = Sandbox::with_locks();
    lock(&sandbox, "ours", "secret");
    sandbox.ok("sealwright encrypt --format age --passphrase-file pass --passphrase-memory 64K -o theirs plain
        ssh-keygen -q -t ed25519 -a 1 -N secret -f ssh; sealwright encrypt -R ssh.pub -o for-ssh plain");
    // The exit codes for a wrong passphrase, and for a first line that is empty or never comes.
    for (arguments, question, [wrong, empty, ended]) in [
        ("ours", "Passphrase: ", [1, 2, 3]),
        ("theirs", "Passphrase: ", [1, 2, 3]),
        ("-k for-pass sealed", "Passphrase for for-pass: ", [2, 2, 2]),
        ("-i ssh for-ssh", "Passphrase for ssh: ", [2, 2, 3]),
    ] {
        let answer = |lines: &[&str]| {
            let terminal = Terminal::start(&sandbox, &format!("sealwright verify {arguments}"));
            lines
                .iter()
                .fold(terminal, |terminal, line| terminal.answer(question, line))
        };
        answer(&["a\n", "b\n", "secret\n"]).ends(0, "authentic");
        for lines in [&["a\n", "b\n", "c\n"][..], &["a\n", "\n"], &["a\n", "\x04"]] {
            let screen = answer(lines).ends(wrong, "wrong passphrase");
            assert_eq!(screen.matches(question).count(), lines.len(), "{screen}");
        }
        for (line, code) in [("\n", empty), ("\x04", ended)] {
            assert!(!answer(&[line]).ends(code, "").contains("Sorry"));
        }
    }
}

#[test]
fn a_program_with_only_one_answer_still_gets_its_exit_code_and_a_slow_typist_gets_in() {
    let sandbox = Sandbox::new();
    let slow = mistype(Terminal::start(&sandbox, NEW)).answer("New passphrase: ", "pl");
    let script =
        format!("before=$(stty -g); {NEW}; echo $? $([ $(stty -g) = $before ] && echo restored)");
    mistype(Terminal::start(&sandbox, &script)).ends(0, "differ\r\n2 restored");
    slow.answer("", "um\n")
        .answer("Repeat it: ", "plum\n")
        .ends(0, "");
}
