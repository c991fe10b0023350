//! Adding and removing single readers, and seeing whose each slot is.

use crate::sandbox::Sandbox;

/// `shared` opens with `key`, `alice` and `bob`, in that order.
fn with_shared_file() -> Sandbox {
    let sandbox = Sandbox::with_people();
    sandbox.ok(
        "sealwright encrypt -k key -R alice.pub -R bob.pub --sign alice -o shared plain
        ssh-keygen -q -t ed25519 -N '' -f carol; sealwright keygen -o escrow; echo secret > pass",
    );
    sandbox
}

#[test]
fn inspect_numbers_the_slots_and_says_which_open() {
    let sandbox = with_shared_file();
    let (id, bob) = (sandbox.id("key"), sandbox.fingerprint("bob"));
    let text = sandbox.ok("sealwright inspect -i bob < shared");
    assert!(
        text.contains(&format!("opens with   key {id} (slot 1)\n")),
        "{text}"
    );
    assert!(
        text.ends_with(&format!(
            "{}... (slot 3, which your keys open)\n",
            &bob[..12]
        )),
        "{text}"
    );

    let json = sandbox.ok("cat shared | sealwright inspect --json -k key -i bob");
    let json: serde_json::Value = serde_json::from_str(&json).unwrap();
    assert_eq!(json["opened_slots"], serde_json::json!([1, 3]));
    assert_eq!(json["ssh_fingerprints"][2], bob[..12]);

    sandbox.fails(
        1,
        "no key fits",
        "sealwright inspect -i carol shared | grep -c 'slot [123])' | grep -x 3",
    );
}

#[test]
fn one_person_is_replaced_and_the_rest_stays() {
    let sandbox = with_shared_file();
    let rewrap = "sealwright rewrap -k key --signers alice.pub shared";
    let messages = sandbox.says(
        "kept a copy",
        &format!("{rewrap} --remove-slot 3 --add-recipient \"$(cat carol.pub)\""),
    );
    assert!(
        messages.contains("Removed slot 3") && messages.contains(&sandbox.fingerprint("bob")[..12])
    );
    let add = "--add-key escrow --add-passphrase-file pass --passphrase-memory 64K";
    assert_eq!(sandbox.says("", &format!("{rewrap} {add}")), "");
    for keys in [
        "-k key",
        "-i alice",
        "-i carol",
        "-k escrow",
        "--passphrase-file pass",
    ] {
        sandbox.ok(&format!(
            "sealwright decrypt {keys} --signers alice.pub shared | cmp - plain"
        ));
    }
    sandbox.fails(1, "no key fits", "sealwright verify -i bob shared");

    sandbox.says(
        "Dropped",
        &format!("cat bob.pub carol.pub > staff; {rewrap} --to-recipients-file staff"),
    );
    sandbox.ok("sealwright verify -i bob shared; sealwright verify -i carol shared");
    sandbox.fails(1, "no key fits", "sealwright verify -i alice shared");
}

#[test]
fn an_edit_that_makes_no_sense_changes_nothing() {
    let sandbox = with_shared_file();
    sandbox.ok("ssh-keygen -q -t ecdsa -N '' -f dave");
    for (options, cause) in [
        ("", "required"),
        ("--remove-slot 0", "--remove-slot"),
        ("--remove-slot 4", "the last is slot 3"),
        (
            "--remove-slot 1 --remove-slot 2 --remove-slot 3",
            "no slot would be left",
        ),
        ("--remove-slot 2 --to-key key", "cannot be used with"),
        (
            "--remove-slot 2 --add-recipients-file dave.pub",
            "only ssh-ed25519",
        ),
        (
            "--remove-slot 2 --add-recipients-file dave.pub --skip-unusable-recipients",
            "needs a key",
        ),
    ] {
        sandbox.fails(
            2,
            cause,
            &format!("sealwright rewrap -k key {options} shared"),
        );
    }
    sandbox.fails(
        2,
        "--remove-slot",
        "sealwright rekey -k key --to-key key --remove-slot 1 sealed",
    );
}

#[test]
fn a_number_never_removes_a_second_person() {
    let sandbox = with_shared_file();
    sandbox.ok("cp shared other; ln -s shared latest");
    let remove = "sealwright rewrap -k key --remove-slot 2";
    let lines = sandbox.ok(&format!("{remove} shared latest ./shared"));
    assert_eq!(lines.matches("skipped").count(), 2);
    sandbox.ok("sealwright verify -i bob shared");
    sandbox.fails(
        2,
        "for one reader in shared and for another in other",
        &format!("{remove} shared other"),
    );

    sandbox.ok(
        "for n in 1 2 3; do age-keygen 2>/dev/null | age-keygen -y; done > three
        sealwright encrypt -k key -R three -o done plain; cp done waiting",
    );
    sandbox.ok(&format!("{remove} done"));
    sandbox.fails(2, "no file was changed", &format!("{remove} done waiting"));

    sandbox.ok("sealwright rewrap -k key --add-recipients-file alice.pub other");
    sandbox.says("that key has another slot", &format!("{remove} other"));
}

#[test]
fn a_classical_reader_beside_a_kept_post_quantum_one_gets_a_warning() {
    let sandbox = Sandbox::with_people();
    let recipient = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../../tools/compat/0.1.0/samples/keys/post-quantum.pub"
    );
    let add = "sealwright rewrap -k key sealed --add-recipients-file";
    assert_eq!(sandbox.says("", &format!("{add} {recipient}")), "");
    sandbox.says("quantum computer", &format!("{add} bob.pub"));
}
