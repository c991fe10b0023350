//! `key list`, `add`, `promote` and `retire`.

use serde_json::Value;

use crate::sandbox::Sandbox;

#[test]
fn a_key_decrypts_before_it_encrypts_and_until_it_is_retired() {
    for (keyring, unlock) in [
        ("key", ""),
        ("for-id", "--unlock-identity id"),
        ("for-pass", "--unlock-passphrase-file pass"),
    ] {
        let sandbox = Sandbox::with_locks();
        let old = sandbox.id("key");
        let on = |command: &str| format!("sealwright {command} {unlock}").replace("RING", keyring);
        let in_use = || {
            sandbox.ok(&format!(
                "{} plain > out; sealwright inspect out",
                on("encrypt -k RING")
            ))
        };

        let printed = sandbox.ok(&on("key add RING"));
        let new = printed.strip_suffix('\n').unwrap();
        assert!(new.len() == 8 && new != old, "{printed}");
        assert!(in_use().contains(&old));
        sandbox.ok(&format!("cp {keyring} slow-host"));
        let listed = sandbox.ok(&on("key list RING"));
        assert!(
            listed.starts_with(&format!("{old}  primary\n{new}  decrypts  added 2")),
            "{listed}"
        );

        sandbox.says(
            "is now the primary",
            &on(&format!("key promote RING {}", new.to_uppercase())),
        );
        assert!(in_use().contains(new));
        sandbox.ok(&on("verify -k slow-host out"));
        sandbox.ok(&on("verify -k RING sealed"));

        sandbox.says("is lost, unless", &on(&format!("key retire RING {old}")));
        sandbox.fails(1, &old, &on("verify -k RING sealed"));
        sandbox.says("of the 2 keys", &on("rotate RING"));
        let json: Value = serde_json::from_str(&sandbox.ok(&on("key list --json RING"))).unwrap();
        assert_eq!(json["locked"], keyring != "key");
        assert_eq!(json["keys"][0]["primary"], true);
        assert_eq!(json["keys"][1]["id"], new);
    }
}

#[test]
fn a_refused_change_names_its_cause_and_changes_nothing() {
    let sandbox = Sandbox::with_locks();
    let id = sandbox.id("key");
    sandbox.ok("mkfifo pipe");
    for (arguments, cause) in [
        (&format!("retire key {id}")[..], "primary"),
        (
            &format!("retire for-id {id} --unlock-identity id"),
            "primary",
        ),
        ("retire key 00000000", "00000000; `sealwright key list`"),
        ("promote key 00000000", "00000000"),
        ("promote key newest", "8 hex"),
        ("add missing", "No such file"),
        ("add plain", "line 1"),
        ("add - < key", "regular file"),
        ("add pipe", "regular file"),
        ("add for-id", "--unlock-identity"),
        ("add key >> key", "same file"),
        ("list key >> key", "same file"),
        ("list", "required"),
        ("list key --key-command true", "cannot be used with"),
    ] {
        sandbox.fails(2, cause, &format!("sealwright key {arguments}"));
    }
    sandbox.fails(3, "closed", "sealwright key add key >&-");
    let key = sandbox.ok("tail -1 key");
    let said = sandbox.fails(2, "8 hex", &format!("sealwright key retire key {key}"));
    assert!(!said.contains(&key[20..30]), "{said}");
}

#[test]
fn an_id_that_cannot_be_printed_is_in_the_message() {
    let sandbox = Sandbox::new();
    for script in [
        "sealwright key add key > /dev/full",
        "exec 3> >(true); wait $!; sealwright key add key >&3",
    ] {
        let output = sandbox.run(script);
        let said = String::from_utf8_lossy(&output.stderr);
        let id = sandbox.ok("sealwright key list key | tail -1 | head -c8");
        assert_eq!(output.status.code(), Some(3), "{said}");
        assert!(
            said.contains(&format!("key {id} was added to key")),
            "{said}"
        );
    }
}

#[test]
fn additions_at_the_same_time_lose_no_key_of_a_locked_keyring() {
    Sandbox::with_locks().ok("for _ in {1..8}; do sealwright key add for-id --unlock-identity id >> ids & done; wait
        [ $(wc -l < ids) = 8 ]
        sealwright key list for-id --unlock-identity id | tail -n+2 | cut -c-8 | sort | cmp - <(sort ids)");
}
