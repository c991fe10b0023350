use std::fs::File;

use sealwright::Passphrase;
use sealwright::file::{Encryptor, PassphraseCost};

use crate::sandbox::Sandbox;

/// Adds a file `locked` that holds `hello` under the passphrase ` café `, at a cost of 64 KiB.
pub fn with_locked_file() -> Sandbox {
    let sandbox = Sandbox::new();
    lock(&sandbox, "locked", " café ");
    sandbox
}

/// Writes a file that holds `hello` under `passphrase`, at a cost of 64 KiB.
pub fn lock(sandbox: &Sandbox, name: &str, passphrase: &str) {
    Encryptor::new()
        .passphrase(&Passphrase::new(passphrase).unwrap())
        .passphrase_cost(PassphraseCost::new(64, 1, 1).unwrap())
        .encrypt(&b"hello"[..], File::create(sandbox.path(name)).unwrap())
        .unwrap();
}

#[test]
fn a_script_can_give_a_passphrase_in_three_ways() {
    with_locked_file().ok(r"printf ' caf\xc3\xa9 \r\nsecond line' > pass
        iconv -f UTF-8 -t UTF-16 pass > windows
        sealwright verify --passphrase-file pass locked
        sealwright verify --passphrase-file windows < locked
        DECOMPOSED=$' cafe\xcc\x81 ' sealwright verify --passphrase-env DECOMPOSED locked
        sealwright verify --passphrase-fd 3 locked 3< pass
        cat pass | sealwright verify --passphrase-fd 0 locked
        { echo first; cat pass; } > two; { read -r _; sealwright verify --passphrase-fd 0 locked; } < two");
}

#[test]
fn a_new_file_gets_the_default_cost() {
    let shown = Sandbox::new().ok("export P=secret
        sealwright encrypt --passphrase-env P -k key -o both plain
        sealwright verify -k key both; sealwright inspect both");
    assert!(
        shown.contains("memory 256 MiB, passes 3, lanes 4"),
        "{shown}"
    );
}

#[test]
fn a_missing_or_wrong_passphrase_is_explained() {
    let sandbox = with_locked_file();
    sandbox.ok("touch empty");
    for (code, arguments, cause) in [
        (
            1,
            "verify --passphrase-file <(echo café) locked",
            "wrong passphrase or context; blanks",
        ),
        (1, "verify -k key locked", "needs a passphrase"),
        (2, "verify locked", "needs a passphrase"),
        (2, "verify -p locked", "no terminal"),
        (2, "encrypt -p -o out plain", "no terminal"),
        (2, "encrypt --passphrase-file empty plain", "empty"),
        (2, "encrypt --passphrase-env UNSET plain", "no variable"),
        (2, "encrypt --passphrase-fd 3 plain 3<&-", "not open"),
        (2, "encrypt --passphrase-fd 0 < plain", "same stream"),
        (2, "encrypt --passphrase-file key -o out plain", "no secret"),
        (
            2,
            "encrypt --passphrase-file <(age-keygen 2>/dev/null) -o out plain",
            "no secret",
        ),
        (
            2,
            "rekey --passphrase-file - --to-passphrase-file - locked < <(echo old; echo new)",
            "two keys or passphrases",
        ),
        (2, "encrypt --passphrase=secret plain", "--passphrase"),
        (
            2,
            "encrypt -p --passphrase-env HOME plain",
            "cannot be used with",
        ),
    ] {
        sandbox.fails(code, cause, &format!("sealwright {arguments}"));
    }
}

#[test]
fn a_greedy_header_is_refused_in_little_memory() {
    let sandbox = with_locked_file();
    sandbox.ok(
        r"patch() { cp locked $1; printf $3 | dd of=$1 bs=1 seek=$2 conv=notrunc; }
                 patch memory 21 '\0\0\0\100'; patch passes 25 '\377\377\377\377'",
    );
    let verify = "ulimit -d 65536; ulimit -t 5; P=' café ' sealwright verify --passphrase-env P";
    sandbox.fails(1, "memory 1024 GiB", &format!("{verify} memory"));
    sandbox.fails(1, "passes 4294967295", &format!("{verify} passes"));
    sandbox.fails(
        1,
        "above the limit",
        &format!("{verify} --max-passphrase-memory 63K locked"),
    );
    sandbox.fails(
        3,
        "Argon2id needs 1048576 MiB",
        &format!("{verify} --max-passphrase-memory 1T memory"),
    );
    sandbox.ok(&format!("{verify} --max-passphrase-memory 64K locked"));
}

#[test]
fn a_secret_with_a_line_end_is_the_same_in_a_variable_and_in_a_file() {
    Sandbox::new().ok(r#"export P=$'plum kettle\r\n'; printf %s "$P" > pass
        sealwright encrypt --passphrase-env P -o out plain
        sealwright verify --passphrase-file pass out"#);
}

#[test]
fn a_secret_that_a_file_would_cut_short_opens_files_but_makes_none() {
    let sandbox = Sandbox::new();
    lock(&sandbox, "letter", "k");
    sandbox.ok(r"printf 'k\n\x93\xff\x00\x12' > random
        sealwright verify --passphrase-file random letter");
    for (script, cause) in [
        (
            "sealwright encrypt --passphrase-file random -o out plain",
            "not text",
        ),
        (
            "sealwright encrypt --passphrase-fd 3 -o out plain 3< random",
            "not text",
        ),
        (
            "sealwright rewrap -k key --to-passphrase-file random sealed",
            "not text",
        ),
        (
            r"P=$'\n' sealwright encrypt --passphrase-env P -o out plain",
            "empty",
        ),
    ] {
        sandbox.fails(2, cause, script);
    }
}

#[test]
fn lines_that_do_not_count_get_a_warning() {
    let said = Sandbox::new().ok(r"export P=$'one\ntwo'; printenv P > pass
        sealwright encrypt --passphrase-file pass -o out plain 2>&1
        sealwright verify --passphrase-env P out");
    assert!(said.contains("only the first line"), "{said}");
}
