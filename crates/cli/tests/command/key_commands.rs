//! `--key-command`.

use crate::interruptions::assert_sigterm_ends_both;
use crate::sandbox::Sandbox;
use crate::terminal::Terminal;

#[test]
fn a_command_stands_in_for_a_keyring_and_leaves_the_data_alone() {
    Sandbox::with_locks().says(
        "a word from the command",
        "fetch='echo a word from the command >&2; cat > /dev/null; cat key'
        cat plain | sealwright encrypt --key-command \"$fetch\" | sealwright decrypt --key-command \"$fetch\" |
          cmp plain
        sealwright verify --key-command 'sealwright keygen -o -' --key-command 'cat key' sealed
        sealwright verify --key-command 'cat for-id' --unlock-identity id sealed
        sealwright key list --key-command 'cat key' | cmp - <(sealwright key list key)
        env --ignore-signal=CHLD sealwright verify --key-command 'cat key' sealed
        sealwright rewrap --key-command 'cat key' --to-recipient $(cat id.pub) sealed
        sealwright verify -i id sealed",
    );
}

#[test]
fn a_command_that_fails_gives_no_keys_and_is_never_quoted() {
    let sandbox = Sandbox::with_locks();
    let key = sandbox.ok("tail -1 key");
    for (code, command, cause) in [
        (3, "cat key; exit 7", "exit status: 7"),
        (3, "echo hunter2; exit 7", "exit status: 7"),
        (3, "cat key; exec >&-; sleep 0.1; exit 7", "exit status: 7"),
        (3, "cat key; kill -9 $$", "SIGKILL"),
        (2, "echo hunter2", "the output of --key-command: line 1"),
        (2, "true", "holds no key"),
        (2, "cat key; exec yes \"# hunter2\"", "MiB"),
        (
            2,
            "trap \"\" PIPE TERM; while :; do cat plain; done 2>&-",
            "MiB",
        ),
        (2, "cat for-id", "give --unlock-identity"),
    ] {
        let said = sandbox.fails(
            code,
            cause,
            &format!(
                "timeout -k1 60 env --ignore-signal=CHLD sealwright encrypt --key-command 'TOKEN=hunter2; {command}' \
                 -o out --exec -- touch ran"
            ),
        );
        assert!(
            !said.contains("hunter2") && !said.contains(&key[20..30]),
            "{said}"
        );
    }
    sandbox.fails(
        2,
        "--force",
        "sealwright encrypt --key-command 'touch ran' -o sealed plain",
    );
    sandbox.fails(
        2,
        "cannot be used with",
        "sealwright encrypt -k key --key-command 'touch ran' plain",
    );
}

#[test]
fn a_slip_with_a_command_neither_exposes_nor_destroys_a_key() {
    let sandbox = Sandbox::with_locks();
    let key = sandbox.ok("tail -1 key");
    let said = sandbox.fails(
        2,
        "was given a key",
        "sealwright verify --key-command \"$(cat key)\" sealed",
    );
    assert!(!said.contains(&key[20..30]), "{said}");
    sandbox.ok("sealwright verify --key-command \"K=$(tail -1 key) printenv K\" sealed");

    let unlock = "sealwright key unlock for-id --unlock-identity id";
    sandbox.fails(
        3,
        "-o -",
        &format!("sealwright verify --key-command '{unlock}' sealed"),
    );
    sandbox.ok(&format!(
        "sealwright verify --key-command '{unlock} -o -' sealed"
    ));

    for script in [
        "sealwright encrypt --key-command 'cat key' -f -o key plain",
        "sealwright encrypt --key-command 'cat key' plain >> key",
        "sealwright decrypt --key-command 'cat for-id' --unlock-identity id -f -o for-id sealed",
    ] {
        sandbox.fails(2, "key file", script);
    }
    sandbox.ok("sealwright encrypt --key-command 'cat key' -f -o sealed plain");
}

#[test]
fn a_signal_ends_the_command_too() {
    let sandbox = Sandbox::new();
    let before = sandbox.snapshot();
    let script =
        "cat key; echo started >&2; for _ in $(seq 600); do sleep 0.1; done; echo survived >&2";
    let encrypt = [
        "sealwright",
        "encrypt",
        "--key-command",
        script,
        "-o",
        "out",
        "plain",
    ];
    assert_sigterm_ends_both(&sandbox, &encrypt);
    assert!(sandbox.snapshot() == before);
}

#[test]
fn a_command_can_ask_on_the_terminal() {
    let script = "sealwright verify --key-command 'sealwright key unlock -o - for-pass' < sealed";
    Terminal::start(&Sandbox::with_locks(), script)
        .answer("Passphrase for for-pass: ", "secret\n")
        .ends(0, "authentic");
}
