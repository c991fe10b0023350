//! Keyrings and encrypted files, from end to end.

use std::fs;
use std::path::{Path, PathBuf};

use crate::sandbox::*;

pub fn frozen(name: &str) -> PathBuf {
    let compat = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tools/compat");
    compat.join(name)
}

#[test]
fn a_key_is_replaced_from_start_to_finish() {
    let sandbox = Sandbox::new();
    let old = sandbox.text("key list key")[..8].to_owned();
    let new = sandbox.text("key add key");
    sandbox.ok(&format!("key promote key {new}"));
    sandbox.ok("rewrap -k key --to-key key sealed");
    assert!(sandbox.text("inspect sealed").contains(new.trim()));
    sandbox.ok("rotate key");
    sandbox.ok("rekey -k key --to-key key sealed");
    for id in [old, new] {
        sandbox.ok(&format!("key retire key {id}"));
    }
    assert_eq!(sandbox.text("key list key").lines().count(), 1);
    assert!(sandbox.ok("decrypt -k key sealed") == plain());
    assert_eq!(sandbox.names(), ["key", "plain", "sealed"]);
}

#[test]
fn a_keyring_is_locked_and_unlocked_and_its_other_link_is_named() {
    let sandbox = Sandbox::new();
    let before = sandbox.read("key");
    sandbox.write("pass", "secret\r\n");
    fs::hard_link(sandbox.path("key"), sandbox.path("link")).unwrap();
    let mut lock =
        sandbox.command("key lock key --to-passphrase-file pass --passphrase-memory 64K");
    ended(
        &lock.output().unwrap(),
        0,
        "other hard links to key still hold the keys in the clear",
    );
    assert_ne!(sandbox.read("key"), before);
    sandbox.ok("verify -k key --unlock-passphrase-file pass sealed");
    sandbox.ok("key unlock --unlock-passphrase-file pass key");
    assert_eq!(sandbox.read("key"), before);
}

#[test]
fn damage_is_refused_or_salvaged() {
    let sandbox = Sandbox::new();
    let (mut sealed, mut expected) = (sandbox.read("sealed"), plain());
    sealed[70_000] ^= 1;
    sandbox.write("sealed", sealed);
    sandbox.fails(1, "damaged or cut", "decrypt -k key -f -o plain sealed");
    let output = sandbox
        .command("decrypt -k key --salvage -o out sealed")
        .output();
    ended(&output.unwrap(), 1, "lost 65536..131072");
    expected[65_536..131_072].fill(0);
    assert!(sandbox.read("out") == expected);
}

#[test]
fn names_may_be_in_any_script_and_wrong_ones_name_their_cause() {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("папка")).unwrap();
    sandbox.ok(r"encrypt --new-key 鍵 --context-from-name -o папка\é🔑.swr plain");
    assert!(sandbox.ok("decrypt -k 鍵 --context é🔑.swr папка/é🔑.swr") == plain());
    sandbox.fails(3, "папка: is a directory", "encrypt -k key -o out папка");
    sandbox.fails(2, "--force", "encrypt -k key -o SEALED plain");
}

#[test]
fn wildcards_stand_for_files_and_for_nothing_else() {
    let sandbox = Sandbox::new();
    let sealed = sandbox.ok("encrypt -k key --context * plain");
    fs::create_dir(sandbox.path("d.swr")).unwrap();
    for name in [
        "b.swr",
        "[a].SWR",
        "b.swr-old",
        ".hidden.swr",
        r"d.swr\c.swr",
    ] {
        sandbox.write(name, &sealed);
    }
    assert_eq!(
        sandbox.text(r"rewrap -k key --context * --to-key key *.swr d.swr\?.swr"),
        "[a].SWR: rewrapped\nb.swr: rewrapped\nd.swr\\c.swr: rewrapped\n"
    );
    let verbatim = sandbox.path("").canonicalize().unwrap().join("[a]*");
    ok(sandbox.command("verify -k key --context *").arg(verbatim));
    sandbox.fails(
        3,
        "*.age: no file matches",
        "rekey -k key --to-key key sealed *.age",
    );
    sandbox.fails(3, "only the last part", r"inspect d*\*.swr");
}

#[test]
fn frozen_samples_open() {
    let sandbox = Sandbox::new();
    let lines: String = (1..=50_000).map(|number| format!("{number}\n")).collect();
    let mut signed = sandbox.command(
        "decrypt -k signed.keys --signers signed.allowed --context-from-name signed-ed25519.swr",
    );
    assert!(ok(signed.current_dir(frozen("samples"))) == lines.as_bytes());
    let mut released = sandbox.command(
        "decrypt -k keys/utf-16.keys --context backups/mönday files/och-simpira-context.swr",
    );
    assert_eq!(
        ok(released.current_dir(frozen("0.1.0/samples"))),
        lines.as_bytes()[..100]
    );
}
