//! Locked keyrings: making them, using them and taking the lock off.

use crate::sandbox::Sandbox;
use crate::terminal::Terminal;

#[test]
fn every_command_takes_a_locked_keyring() {
    Sandbox::with_locks().ok(r#"
        for ring in 'for-id --unlock-identity id' 'for-pass --unlock-passphrase-file pass'; do
          sealwright encrypt -k $ring --context c plain | sealwright decrypt -k key --context c | cmp plain
          sealwright encrypt -k key --context c plain | sealwright decrypt -k $ring --context c | cmp plain
          sealwright verify -k - ${ring#* } sealed < ${ring%% *}
          for command in rewrap rekey; do
            sealwright encrypt -R id.pub --force -o out plain
            sealwright $command -i id --to-key $ring out; sealwright verify -k key out
          done
        done
        sealwright verify -k for-id -k for-pass --unlock-identity id --unlock-passphrase-file - sealed < pass"#);
}

#[test]
fn unlock_is_the_inverse_of_lock() {
    Sandbox::with_locks().ok("echo '# a note' >> key; sed 's/$/\r/' key | iconv -t UTF-16 > ring; cp ring before
        sealwright key lock ring --to-recipient $(cat id.pub) --to-passphrase-file pass --passphrase-memory 1M
        sealwright inspect ring | grep 'memory 1 MiB'; cp ring locked
        sealwright key unlock --unlock-identity id -o - ring | cmp before
        sealwright key unlock --unlock-identity id - < ring | cmp before
        sealwright key unlock --unlock-passphrase-file pass -o copy ring
        cmp copy before; [ $(stat -c %a copy) = 600 ]; cmp ring locked
        chmod 644 ring; sealwright key unlock --unlock-identity id ring
        cmp ring before; [ $(stat -c %a ring) = 600 ]
        sealwright key lock - --to-recipient $(cat id.pub) < ring | sealwright key unlock - --unlock-identity id |
          cmp before");
}

#[test]
fn a_new_lock_shuts_out_the_old_one_and_says_what_it_cannot_do() {
    let sandbox = Sandbox::with_locks();
    let relock = "--unlock-passphrase-file pass --to-recipient $(cat id.pub)";
    sandbox.says(
        "still know its keys",
        &format!("sealwright key lock - {relock} < for-pass > piped"),
    );
    sandbox.says(
        "still know its keys",
        &format!("sealwright key lock for-pass {relock}"),
    );
    for name in ["for-pass", "piped"] {
        sandbox.ok(&format!(
            "sealwright verify -k {name} --unlock-identity id sealed"
        ));
        sandbox.fails(
            2,
            "age identity",
            &format!("sealwright key list {name} --unlock-passphrase-file pass"),
        );
    }
    sandbox.says(
        "hard links to key still hold the keys in the clear",
        "ln key link; sealwright key lock key --to-recipient $(cat id.pub)",
    );
}

#[test]
fn what_does_not_lock_or_unlock_is_explained_and_changes_nothing() {
    let sandbox = Sandbox::with_locks();
    sandbox.ok(
        "age-keygen -o stranger; echo wrong > wrong; tail -1 key > bare; sed 4d for-id > damaged",
    );
    for (arguments, cause) in [
        ("verify -k for-id sealed", "give --unlock-identity"),
        ("verify -k for-pass sealed", "give --unlock-passphrase-file"),
        (
            "verify -k for-pass --passphrase-file pass sealed",
            "give --unlock-passphrase-file",
        ),
        (
            "verify -k for-id --unlock-identity stranger sealed",
            "for-id: ",
        ),
        (
            "verify -k for-id --unlock-identity missing sealed",
            "missing: No such file",
        ),
        ("verify -k damaged --unlock-identity id sealed", "damaged: "),
        (
            "rotate for-pass --unlock-passphrase-file wrong",
            "for-pass: wrong passphrase for the keyring",
        ),
        (
            "encrypt -k for-pass --unlock-passphrase-file wrong -o out --exec -- touch ran",
            "wrong passphrase",
        ),
        (
            "encrypt -k for-pass --unlock-passphrase-file - -o out < pass",
            "same stream",
        ),
        (
            "encrypt -k for-id --unlock-identity id --force -o id plain",
            "same file",
        ),
        (
            "decrypt -k for-id --unlock-identity id --force -o for-id sealed",
            "same file",
        ),
        (
            "decrypt -k for-pass --unlock-passphrase-file pass --force -o pass sealed",
            "same file",
        ),
        ("key lock key", "no terminal"),
        (
            "key lock key --to-recipient nobody",
            "--to-recipient number 1",
        ),
        ("key lock bare --to-passphrase-file bare", "same file"),
        ("key lock plain --to-passphrase-file pass", "line 1"),
        (
            "key lock for-id --to-passphrase-file pass",
            "give --unlock-identity",
        ),
        (
            "key lock - --to-passphrase-file pass < key >> key",
            "same file",
        ),
        ("key unlock key", "not locked"),
        ("key unlock -o - key", "not locked"),
        (
            "key unlock for-id --unlock-identity id -o key",
            "never overwritten",
        ),
        (
            "key unlock for-id --unlock-identity id -o - >> id",
            "same file",
        ),
        ("keygen -o new --lock", "no terminal"),
        (
            "keygen -o key --to-passphrase-file pass",
            "never overwritten",
        ),
    ] {
        sandbox.fails(2, cause, &format!("sealwright {arguments}"));
    }
}

#[test]
fn a_plain_keyring_cannot_pass_for_a_locked_one() {
    let sandbox = Sandbox::with_locks();
    for arguments in [
        "encrypt -k key -o out plain",
        "encrypt --key-command 'cat key' -o out plain",
        "decrypt -k key sealed",
        "rewrap -k key --to-key key sealed",
        "rotate key",
        "key list key",
        "key add key",
        "key lock key --to-passphrase-file pass",
    ] {
        for option in ["--unlock-identity id", "--unlock-passphrase-file pass"] {
            sandbox.fails(2, "swapped", &format!("sealwright {arguments} {option}"));
        }
    }
    sandbox.fails(
        2,
        "none is named",
        "sealwright encrypt --new-key new --unlock-identity id -o out plain",
    );
    sandbox.says(
        "key is not locked",
        "sealwright rekey -k for-id --to-key key --unlock-identity id sealed",
    );
}

#[test]
fn the_cost_of_a_passphrase_can_be_set_and_limited() {
    let sandbox = Sandbox::with_locks();
    for script in [
        "encrypt --passphrase-file pass -o out plain",
        "keygen --to-passphrase-file pass -o out",
        "rewrap -k key --to-passphrase-file pass out",
        "rekey -k key --to-passphrase-file pass out",
    ] {
        let start = if script.starts_with("re") {
            "cp sealed out"
        } else {
            "rm -f out"
        };
        sandbox.ok(&format!(
            "{start}; sealwright {script} --passphrase-memory 2M; sealwright inspect out | grep 'memory 2 MiB'"
        ));
    }
    for script in [
        "encrypt -k key -o new plain",
        "keygen -o new",
        "key lock key --to-recipient $(cat id.pub)",
        "rewrap -k key --to-key key sealed",
    ] {
        sandbox.fails(
            2,
            "none is being set",
            &format!("sealwright {script} --passphrase-memory 1M"),
        );
    }
    let encrypt = "sealwright encrypt --passphrase-file pass -o new plain --passphrase-memory";
    sandbox.fails(2, "32 KiB", &format!("{encrypt} 256"));
    sandbox.fails(
        3,
        "opens only with --max-passphrase-memory",
        &format!("ulimit -d 500000; {encrypt} 3G"),
    );
    for script in [
        "key list",
        "rotate",
        "key unlock",
        "encrypt plain -k",
        "verify sealed -k",
    ] {
        sandbox.fails(
            2,
            "--max-passphrase-memory raises",
            &format!("sealwright {script} for-pass --unlock-passphrase-file pass --max-passphrase-memory 32K"),
        );
    }
}

#[test]
fn no_write_holds_a_key_in_the_clear() {
    let sandbox = Sandbox::with_locks();
    // The last command shows that the trace would hold one.
    sandbox.ok(r#"trace() { strace -fAo trace -s 100000 -e trace='/write|^send|splice|copy_file' sealwright "$@"; }
        lock="--to-recipient $(cat id.pub)" unlock='--unlock-identity id'
        trace keygen -o new $lock; trace keygen -o - $lock; trace key lock key $lock
        old=$(trace key list new $unlock | cut -c-8); added=$(trace key add new $unlock)
        trace key promote new $added $unlock; trace key retire new $old $unlock; trace rotate new $unlock
        trace key lock new $unlock --to-passphrase-file pass --passphrase-memory 32K $lock
        trace key lock - $unlock $lock < new
        trace encrypt -k new $unlock -o out plain; trace rekey -k new --to-key key $unlock out
        mv trace locked-trace; trace key unlock new $unlock"#);
    let trace = |name| String::from_utf8(sandbox.read(name)).unwrap();
    assert!(trace("locked-trace").contains("BEGIN SEALWRIGHT FILE"));
    assert!(!trace("locked-trace").contains("SEALWRIGHT-KEY-"));
    assert!(trace("trace").contains("SEALWRIGHT-KEY-"));
}

#[test]
fn standard_input_is_never_replaced_under_any_name() {
    Sandbox::with_locks().ok("cp for-id before
        sealwright key unlock /dev/stdin --unlock-identity id < for-id | cmp key
        sealwright key lock /dev/stdin --unlock-identity id --to-recipient $(cat id.pub) < for-id > new
        sealwright verify -k new --unlock-identity id sealed
        cmp for-id before");
}

#[test]
fn a_new_lock_names_the_readers_that_it_drops() {
    let sandbox = Sandbox::with_locks();
    sandbox.says(
        "Dropped from the readers of for-id: 1 age or SSH recipient.",
        "sealwright key lock for-id --unlock-identity id --to-passphrase-file pass --passphrase-memory 32K",
    );
    sandbox.says(
        "Dropped from the readers of the keyring: the passphrase.",
        "sealwright key lock - --unlock-passphrase-file pass --to-recipient $(cat id.pub) < for-pass",
    );
}

#[test]
fn a_prompt_names_the_keyring_and_comes_once() {
    let sandbox = Sandbox::with_locks();
    let run = |script| Terminal::start(&sandbox, script);
    run("sealwright rewrap -k for-pass --to-key ./for-pass sealed")
        .answer("Passphrase for for-pass: ", "secret\n")
        .ends(0, "");
    run("sealwright keygen -o new --lock --passphrase-memory 32K")
        .answer("New passphrase: ", "one\n")
        .answer("Repeat it: ", "one\n")
        .ends(0, "Wrote key");
    run("sealwright key lock new --passphrase-memory 32K")
        .answer("Passphrase for new: ", "one\n")
        .answer("New passphrase: ", "secret\n")
        .answer("Repeat it: ", "secret\n")
        .ends(0, "Changed the lock");
    sandbox.ok("sealwright key list new --unlock-passphrase-file pass");
}

#[test]
fn refusals_come_before_the_prompt() {
    let sandbox = Sandbox::with_locks();
    let before = sandbox.snapshot();
    for (arguments, code, cause) in [
        ("encrypt -k for-pass -o sealed plain", 2, "--force"),
        (
            "encrypt -k for-pass -r nobody -o out plain",
            2,
            "-r number 1",
        ),
        (
            "encrypt --format age -p -R id.pub -o out plain",
            2,
            "passphrase",
        ),
        ("decrypt -k for-pass missing", 3, "No such file"),
        (
            "verify -k for-pass -k for-id sealed",
            2,
            "--unlock-identity",
        ),
        (
            "rekey -k for-pass --to-key key plain",
            1,
            "not a Sealwright file",
        ),
        ("key promote for-pass newest", 2, "8 hex"),
        ("key lock plain", 2, "line 1"),
        ("key unlock for-pass -o key", 2, "never overwritten"),
        ("keygen --lock -o key", 2, "never overwritten"),
    ] {
        let screen =
            Terminal::start(&sandbox, &format!("sealwright {arguments}")).ends(code, cause);
        assert!(screen.starts_with("sealwright: "), "{screen}");
    }
    assert!(sandbox.snapshot() == before);
}
