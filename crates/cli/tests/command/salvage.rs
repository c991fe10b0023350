//! `decrypt --salvage`.

use crate::sandbox::Sandbox;

const SALVAGE: &str = "sealwright decrypt -k key --salvage";

/// Requires exit code 1, and returns the messages.
#[track_caller]
fn damaged(sandbox: &Sandbox, script: &str) -> String {
    let output = sandbox.run(script);
    let messages = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(1), "{messages}");
    messages
}

#[test]
fn a_whole_file_is_just_decrypted() {
    let sandbox = Sandbox::new();
    assert_eq!(
        sandbox.says("", &format!("{SALVAGE} -o out sealed; cmp out plain")),
        ""
    );
}

#[test]
fn holes_are_zeros_and_are_listed() {
    let sandbox = Sandbox::new();
    sandbox.flip("sealed", 100);
    sandbox.flip("sealed", 70_000);
    sandbox.ok("truncate -s -1 sealed");
    let mut expected = sandbox.read("plain")[..196_608].to_vec();
    expected[65_536..131_072].fill(0);
    for script in [
        format!("{SALVAGE} -o out sealed"),
        format!("cat sealed | {SALVAGE} | cat > out"),
    ] {
        let messages = damaged(&sandbox, &script);
        assert!(
            messages.starts_with("lost 65536..131072 (now zeros)\nlost 196608.. "),
            "{messages}"
        );
        assert!(messages.contains("131072 authentic bytes") && sandbox.read("out") == expected);
    }
}

#[test]
fn damage_that_loses_no_data_still_gives_exit_code_1() {
    let sandbox = Sandbox::new();
    sandbox.flip("sealed", 0);
    let messages = damaged(&sandbox, &format!("{SALVAGE} -o out sealed"));
    assert!(
        messages.contains("all of its 200000 bytes")
            && sandbox.read("out") == sandbox.read("plain")
    );
}

#[test]
fn no_file_is_replaced_unasked_or_for_nothing() {
    let sandbox = Sandbox::new();
    sandbox.flip("sealed", 70_000);
    sandbox.fails(
        1,
        "--salvage gives all that is left",
        "sealwright decrypt -k key -o out sealed",
    );
    sandbox.fails(2, "--force", &format!("{SALVAGE} -o plain sealed"));
    sandbox.fails(2, "same file", &format!("{SALVAGE} -f -o sealed sealed"));
    sandbox.fails(2, "--range", &format!("{SALVAGE} --range 0:1 sealed"));
    sandbox.fails(
        1,
        "wrong context",
        &format!("{SALVAGE} --context other -f -o plain sealed"),
    );
    sandbox.fails(3, "No space", &format!("{SALVAGE} sealed > /dev/full"));
    damaged(&sandbox, &format!("{SALVAGE} -f -o plain sealed"));
    assert_eq!(sandbox.read("plain")[65_536..131_072], [0; 65_536]);
}

#[test]
fn the_holes_are_listed_even_if_the_last_sync_fails() {
    let sandbox = Sandbox::new();
    sandbox.flip("sealed", 70_000);
    let strace = "strace -f -o /dev/null -P $PWD --inject=fsync:error=EIO";
    let output = sandbox.run(&format!("{strace} {SALVAGE} -o out sealed"));
    let messages = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(3), "{messages}");
    assert_eq!(sandbox.read("out")[65_536..131_072], [0; 65_536]);
    assert!(messages.starts_with("lost 65536..131072"), "{messages}");
}

#[test]
fn bytes_after_the_end_of_a_signed_file_cost_nothing_up_to_8_kib() {
    let sandbox = Sandbox::with_people();
    sandbox.ok("seq 100000 > long; truncate -s 500000 long
        sealwright encrypt -k key --sign alice -o file long; head -c 8192 plain >> file");
    damaged(
        &sandbox,
        &format!("{SALVAGE} --signers alice.pub -o out file"),
    );
    assert!(sandbox.read("out") == sandbox.read("long"));
}

#[test]
fn a_read_that_fails_costs_one_chunk() {
    let sandbox = Sandbox::new();
    sandbox.ok("seq 1000000 > long; sealwright encrypt -k key -o long.swr long");
    let strace = "strace -f -o /dev/null -P $PWD/long.swr --inject=read:error=EIO:when=90";
    let messages = damaged(&sandbox, &format!("{strace} {SALVAGE} -o out long.swr"));
    assert!(
        messages.contains("long.swr: Input/output error"),
        "{messages}"
    );
    let (long, out) = (sandbox.read("long"), sandbox.read("out"));
    let pairs = long.chunks(1 << 16).zip(out.chunks(1 << 16));
    let holes: Vec<_> = pairs.filter(|(a, b)| a != b).map(|it| it.1).collect();
    assert!(long.len() == out.len() && holes == [[0; 1 << 16]]);
}
