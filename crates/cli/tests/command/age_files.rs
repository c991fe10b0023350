//! Files in age's format, exchanged with the `age` command.

use serde_json::Value;

use crate::sandbox::Sandbox;
use crate::terminal::Terminal;

/// Has the identity `id`, its recipient `id.pub`, and `plain` as age encrypts it, in `binary` and `armored`.
fn with_age_files() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.ok("age-keygen -o id; age-keygen -y id > id.pub
                age -R id.pub -o binary plain; age -R id.pub -a -o armored plain");
    sandbox
}

#[test]
fn files_for_public_keys_go_both_ways() {
    with_age_files().ok("ssh-keygen -q -t ed25519 -N '' -f ed25519; ssh-keygen -q -t rsa -b 2048 -N '' -f rsa
        for armor in '' --armor; do
          for name in id ed25519 rsa; do
            age -R $name.pub $armor plain | sealwright decrypt -i $name | cmp plain
            sealwright encrypt --format age -R $name.pub $armor plain | age -d -i $name | cmp plain
          done
          for length in 0 65536 65537; do
            head -c $length plain > part
            age -R id.pub $armor -o out part; sealwright decrypt -i id out | cmp part
            sealwright encrypt --format age -r $(cat id.pub) $armor --force -o out --exec -- cat part
            age -d -i id out | cmp part
          done
        done
        head -1 out | grep 'BEGIN AGE ENCRYPTED FILE'");
}

#[test]
fn a_passphrase_goes_both_ways_and_is_not_normalised() {
    let sandbox = Sandbox::new();
    let decomposed = "cafe\u{301}\n";
    std::fs::write(sandbox.path("pass"), decomposed).unwrap();
    Terminal::start(&sandbox, "age -p -o theirs plain")
        .answer("secure one): ", decomposed)
        .answer("Confirm passphrase: ", decomposed)
        .ends(0, "");
    sandbox.ok("sealwright decrypt --passphrase-file pass theirs | cmp plain");
    let limited = "sealwright verify --passphrase-file pass --max-passphrase-memory 1M theirs";
    sandbox.fails(1, "--max-passphrase-memory raises", limited);

    Terminal::start(
        &sandbox,
        "sealwright encrypt --format age -p --passphrase-memory 1M -o ours plain",
    )
    .answer("New passphrase: ", decomposed)
    .answer("Repeat it: ", decomposed)
    .ends(0, "");
    Terminal::start(&sandbox, "age -d ours | cmp plain")
        .answer("Enter passphrase: ", decomposed)
        .ends(0, "");
    sandbox.ok("grep -a '^-> scrypt .* 10$' ours");
    sandbox.fails(
        1,
        "wrong passphrase",
        "P=caf\u{e9} sealwright verify --passphrase-env P ours",
    );
}

#[test]
fn ranges_and_damage_are_treated_as_in_our_own_files() {
    let sandbox = with_age_files();
    sandbox.ok("for range in 0:0 65535:2 199999:9 999999:1; do
          dd if=plain of=expected iflag=skip_bytes,count_bytes skip=${range%:*} count=${range#*:} status=none
          for file in binary armored; do sealwright decrypt -i id --range $range $file | cmp expected; done
          cat binary | sealwright decrypt -i id --range $range | cmp expected
        done
        head -c -1 binary > cut; cat binary id.pub > longer; age-keygen -o other");
    for (arguments, cause) in [
        ("-i id cut", "damaged or cut"),
        ("-i id --range 0:1 cut", "damaged or cut"),
        ("-i id longer", "damaged or cut"),
        ("-i other binary", "no key fits"),
    ] {
        sandbox.fails(1, cause, &format!("sealwright decrypt -o out {arguments}"));
        sandbox.fails(1, cause, &format!("sealwright verify {arguments}"));
    }
    sandbox.fails(
        2,
        "context",
        "sealwright decrypt -i id --context c -o out binary",
    );
}

#[test]
fn inspect_names_the_format_and_the_readers() {
    let sandbox = with_age_files();
    assert_eq!(
        sandbox.ok("sealwright inspect binary"),
        "format       age\narmored      no\ndata         200000 bytes\nopens with   an age identity (X25519) (slot 1)\n"
    );
    let json: Value =
        serde_json::from_str(&sandbox.ok("sealwright inspect --json < armored")).unwrap();
    assert_eq!(json["format"], "age");
    assert_eq!(json["armored"], true);
    assert_eq!(json["slots"][0]["kind"], "X25519");
}

#[test]
fn rekey_converts_a_file_in_place() {
    let sandbox = with_age_files();
    sandbox.ok("head -c -1 binary > cut; age -R id.pub -o also-a-key <(echo); echo secret > pass");
    for (code, arguments, cause) in [
        (2, "rewrap -i id --to-key key binary", "sealwright rekey"),
        (
            2,
            "rekey -i id --to-key key --context c binary",
            "--context",
        ),
        (1, "rekey -i id --to-key key cut", "cut"),
        (
            2,
            "rekey -i id -i also-a-key --to-key key also-a-key",
            "same file",
        ),
    ] {
        sandbox.fails(code, cause, &format!("sealwright {arguments}"));
    }
    for name in ["binary", "armored"] {
        let said = sandbox.says(
            "is now a Sealwright file",
            &format!("sealwright rekey -i id --to-key key {name}"),
        );
        assert!(said.contains("1 age or SSH recipient"), "{said}");
        sandbox.ok(&format!("sealwright decrypt -k key {name} | cmp plain"));
    }
    sandbox.ok("grep 'BEGIN SEALWRIGHT FILE' armored");
}

#[test]
fn what_age_cannot_do_is_refused_by_name() {
    let sandbox = with_age_files();
    let encrypt =
        |options| format!("sealwright encrypt --format age {options} -o out --exec -- touch ran");
    for option in [
        "-k missing",
        "--new-key new",
        "--key-command 'touch ran'",
        "--context c",
        "--pad",
        "--mode och",
        "--permutation simpira",
    ] {
        let name = option.split(' ').next().unwrap();
        sandbox.fails(
            2,
            &format!("made with {name}:"),
            &encrypt(format!("-R id.pub {option}")),
        );
    }
    for (options, cause) in [
        ("", "file: -r RECIPIENT or -p"),
        ("-R id.pub --passphrase-file <(echo secret)", "passphrase"),
        (
            "--passphrase-file <(echo secret) --passphrase-memory 3M",
            "power of two",
        ),
    ] {
        sandbox.fails(2, cause, &encrypt(options.into()));
    }
}

#[test]
fn a_failed_command_leaves_no_file_that_age_opens() {
    let sandbox = with_age_files();
    let encrypt = "sealwright encrypt --format age -R id.pub";
    let failing = "--exec -- sh -c 'head -c 128K plain; false'";
    sandbox.fails(
        3,
        "exit status: 1",
        &format!("{encrypt} --force -o binary {failing}"),
    );
    assert_eq!(
        sandbox
            .run(&format!("{encrypt} {failing} > cut"))
            .status
            .code(),
        Some(3)
    );
    sandbox.fails(1, "age: ", "age -d -i id cut > /dev/null");
}
