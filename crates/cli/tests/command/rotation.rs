use crate::sandbox::Sandbox;

#[test]
fn rotation_keeps_old_files_open_and_new_ones_use_the_new_key() {
    let sandbox = Sandbox::new();
    sandbox.ok(
        "echo '# a note' >> key; chmod 640 key; cp key old; sealwright rotate key
        sealwright verify -k key sealed; sealwright encrypt -k key -o new plain
        tail -3 key | cmp old; test $(stat -c %a key) = 640",
    );
    sandbox.fails(1, &sandbox.id("key"), "sealwright verify -k old new");
}

#[test]
fn rotations_at_the_same_time_lose_no_key() {
    let count = Sandbox::new().ok("for _ in {1..12}; do sealwright rotate key & done; wait
                                   grep ^SEALWRIGHT key | sort -u | wc -l");
    assert_eq!(count.trim(), "13");
}

#[test]
fn rewrap_and_rekey_change_the_keys_and_keep_the_rest() {
    for command in ["rewrap", "rekey"] {
        let sandbox = Sandbox::new();
        sandbox.ok(&format!(
            "sealwright keygen -o new; age-keygen -o identity
             sealwright encrypt -k key --mode civ --pad --armor --context c -o file plain
             chmod 444 file; settings() {{ sealwright inspect file | grep -v opens; stat -c %a file; }}
             settings > before
             sealwright {command} -k key --context c --to-key new --to-recipient $(age-keygen -y identity) file
             settings | cmp before
             sealwright decrypt -k new --context c file | cmp plain
             sealwright verify -i identity --context c file"
        ));
        sandbox.fails(
            1,
            "no key fits",
            "sealwright verify -k key --context c file",
        );
    }
}

#[test]
fn rewrap_keeps_the_chunks_and_can_move_to_a_passphrase() {
    Sandbox::new().ok("cp sealed old; echo secret > pass
        sealwright rewrap -k key --to-passphrase-file pass sealed
        cmp <(tail -c 200128 old) <(tail -c 200128 sealed)
        sealwright verify --passphrase-file pass sealed");
}

#[test]
fn a_wrong_key_or_a_cut_file_replaces_nothing() {
    let sandbox = Sandbox::new();
    sandbox.ok("sealwright keygen -o new; head -c 196825 sealed > cut");
    for command in ["rewrap", "rekey"] {
        sandbox.fails(
            1,
            "no key fits",
            &format!("sealwright {command} -k new --to-key new sealed"),
        );
        sandbox.fails(
            1,
            "cut at byte",
            &format!("sealwright {command} -k key --to-key new cut"),
        );
        sandbox.fails(
            2,
            "missing",
            &format!("sealwright {command} -k key --to-key missing sealed"),
        );
    }
}
