use crate::sandbox::Sandbox;

#[test]
fn a_cut_file_leaves_an_existing_output_untouched() {
    let sandbox = Sandbox::new();
    sandbox.ok("head -c 150000 sealed > cut; echo precious > out");
    sandbox.fails(
        1,
        "cut at byte 131257",
        "sealwright decrypt -k key --force -o out cut",
    );
    sandbox.fails(
        1,
        "cut at byte 131257",
        "sealwright decrypt -k key -o new cut",
    );
}

#[test]
fn a_pipe_gets_only_authentic_chunks_and_the_exit_code_tells() {
    let sandbox = Sandbox::new();
    let output = sandbox.run("head -c 150000 sealed | sealwright decrypt -k key");
    assert_eq!(output.status.code(), Some(1));
    assert!(output.stdout == sandbox.read("plain")[..2 << 16]);
}

#[test]
fn a_full_disk_or_a_size_limit_changes_nothing() {
    let sandbox = Sandbox::new();
    sandbox.ok("echo precious > out");
    for command in [
        "encrypt -k key --force -o out plain",
        "encrypt --new-key new -o other plain",
        "decrypt -k key --force -o out sealed",
        "rewrap -k key --to-key key sealed",
        "rekey -k key --to-key key sealed",
    ] {
        sandbox.fails(
            3,
            "File too large",
            &format!("ulimit -f 100; sealwright {command}"),
        );
    }
    sandbox.fails(3, "File too large", "ulimit -f 0; sealwright rotate key");
    sandbox.fails(3, "File too large", "ulimit -f 0; sealwright keygen -o new");
    sandbox.fails(
        3,
        "/dev/full: No space",
        "sealwright decrypt -k key -o /dev/full sealed",
    );
    sandbox.fails(
        3,
        "standard output: No space",
        "sealwright encrypt -k key plain > /dev/full",
    );
}

#[test]
fn the_output_is_never_the_input_or_a_key() {
    let sandbox = Sandbox::new();
    sandbox.ok(
        "mkdir sub; ln plain hard; ln -s key soft; echo secret > pass
                age-keygen -o identity; age-keygen -y identity > recipients",
    );
    for command in [
        "encrypt -k key --force -o plain plain",
        "encrypt -k key --force -o sub/../plain $PWD/plain",
        "encrypt -k key --force -o hard plain",
        "encrypt -k key --force -o plain < plain",
        "encrypt -k key plain >> plain",
        "encrypt -k key --force -o soft plain",
        "encrypt -k soft --force -o key --exec -- true",
        "encrypt -k key plain >> key",
        "encrypt --new-key new --force -o ./new plain",
        "encrypt -R recipients --force -o recipients plain",
        "encrypt --passphrase-file pass --force -o pass plain",
        "encrypt --passphrase-fd 5 --force -o pass plain 5< pass",
        "decrypt -k key --force -o sealed sealed",
        "decrypt -k key --force -o key sealed",
        "decrypt -k key -i identity --force -o identity sealed",
    ] {
        sandbox.fails(2, "the same file", &format!("sealwright {command}"));
    }
}

#[test]
fn nothing_is_overwritten_without_force_and_a_keyring_never() {
    let sandbox = Sandbox::new();
    sandbox.ok("ln -s nowhere dangling");
    sandbox.fails(2, "--force", "sealwright decrypt -k key -o plain sealed");
    sandbox.fails(2, "--force", "sealwright encrypt -k key -o dangling plain");
    sandbox.fails(
        2,
        "--force",
        "sealwright encrypt --new-key new -o sealed plain",
    );
    sandbox.fails(2, "never overwritten", "sealwright keygen -o key");
    sandbox.fails(
        2,
        "use -k",
        "sealwright encrypt --new-key key --force -o out plain",
    );
}

#[test]
fn devices_and_pipes_are_written_directly() {
    Sandbox::new().ok("sealwright decrypt -k key -o /dev/null sealed; test -c /dev/null
        mkfifo fifo; sealwright decrypt -k key -o fifo sealed & cmp fifo plain; wait $!; test -p fifo
        sealwright decrypt -k key -o /dev/stdout sealed > copy; cmp copy plain");
}

#[test]
fn new_files_are_private() {
    let modes = Sandbox::new().ok("umask 0; touch old
        sealwright keygen -o k1; sealwright encrypt --new-key k2 -o c plain
        sealwright decrypt -k key -o new sealed; sealwright decrypt -k key --force -o old sealed
        stat -c %a k1 k2 new old");
    assert_eq!(modes, "600\n".repeat(4));
}

#[test]
fn an_empty_plaintext_still_writes_the_output() {
    let sizes = Sandbox::new().ok("sealwright encrypt -k key -o nothing /dev/null
        sealwright decrypt -k key -o new nothing; sealwright decrypt -k key --force -o plain nothing
        stat -c %s new plain");
    assert_eq!(sizes, "0\n0\n");
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let sandbox = Sandbox::new();
    let script = "sealwright encrypt -k key /dev/zero | sealwright decrypt -k key | head -c 1";
    assert_eq!(sandbox.fails(3, "", script), "");
}

#[test]
fn no_ciphertext_is_left_without_its_new_key() {
    let sandbox = Sandbox::new();
    sandbox.fails(
        3,
        "missing/new",
        "sealwright encrypt --new-key missing/new -o out plain",
    );
    sandbox.fails(
        3,
        "missing",
        "sealwright encrypt --new-key new -o out missing",
    );
    sandbox.fails(
        3,
        "false failed",
        "sealwright encrypt --new-key new -o out --exec -- false",
    );
    sandbox.fails(
        2,
        "exists",
        "sealwright encrypt --new-key /dev/null -o out plain",
    );
    // A stream's key is there by its first byte.
    sandbox.ok(
        "sealwright encrypt --new-key new plain | { read -rn1 _; test -s new; cat > /dev/null; }",
    );
    // Someone else takes the key's name meanwhile.
    let raced = sandbox.run("sealwright encrypt --new-key taken -o out --exec -- touch taken");
    assert_eq!(
        (raced.status.code(), sandbox.path("out").exists()),
        (Some(2), false)
    );
}
