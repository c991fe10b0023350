use crate::sandbox::Sandbox;

#[test]
fn a_file_that_does_not_open_gets_its_cause_and_exit_code_1() {
    let sandbox = Sandbox::new();
    sandbox.ok(r"sealwright keygen -o other; age-keygen -o identity
        age -e -i identity -o age-file plain; touch empty
        patch() { cp sealed $1; printf $3 | dd of=$1 bs=1 seek=$2 conv=notrunc; }
        patch newer 8 '\2'; patch damaged 70000 xxxxxxxxxxxxxxxx; patch huge 14 '\377\377\377\377'
        cat sealed plain > longer; iconv -f CP437 -t UTF-16 sealed > powershell");
    let needs = format!("no key fits; the file needs key {}", sandbox.id("key"));
    for (arguments, cause) in [
        ("-k other sealed", &needs[..]),
        (
            "-k key --context other sealed",
            "wrong context, or the header is damaged",
        ),
        ("-k key damaged", "damaged or cut at byte 65689"),
        ("-k key longer", "damaged or cut at byte 196825"),
        ("-k key newer", "newer version"),
        ("-k key huge", "more than 1 MiB"),
        ("-k key plain", "plain: not a Sealwright file"),
        ("-k key empty", "it is empty"),
        ("-k key age-file", "an age file"),
        ("-k key powershell", "re-encoded"),
    ] {
        sandbox.fails(1, cause, &format!("sealwright decrypt -o out {arguments}"));
        sandbox.fails(1, cause, &format!("sealwright verify {arguments}"));
    }
}

#[test]
fn wrong_usage_and_unusable_keys_get_exit_code_2() {
    let sandbox = Sandbox::new();
    for (arguments, cause) in [
        ("", "Usage"),
        ("encrypt plain", "say who may open"),
        ("encrypt -k key --new-key new plain", "cannot be used with"),
        ("encrypt -k key --mode robust plain", "och, civ"),
        ("encrypt -k key --threads 0 plain", "--threads"),
        ("encrypt -k key --exec", "required"),
        ("encrypt -k key --exec plain -- true", "cannot be used with"),
        ("encrypt -k key -- cat plain", "add --exec"),
        ("encrypt -k missing plain", "missing: No such file"),
        ("encrypt -k . plain", "directory"),
        (
            "encrypt -k plain plain",
            "plain: line 1: not a Sealwright key",
        ),
        ("encrypt -k /dev/zero plain", "1 MiB"),
        ("encrypt -k - < key", "same stream"),
        ("encrypt -k /dev/fd/0 < <(cat key)", "same stream"),
        ("decrypt sealed", "give a keyring with -k"),
        ("decrypt -k sealed key", "not a text file of keys"),
        ("decrypt -k key --range 5 sealed", "START:LENGTH"),
        ("decrypt -k key --range 1:1.5M sealed", "whole number"),
        ("decrypt -k key --range 99999999T:1 sealed", "too large"),
        ("rewrap -k key sealed", "--to-key"),
        ("rotate missing", "No such file"),
        ("rotate plain", "line 1"),
    ] {
        sandbox.fails(2, cause, &format!("sealwright {arguments}"));
    }
}

#[test]
fn input_and_output_errors_get_exit_code_3() {
    let sandbox = Sandbox::new();
    sandbox.fails(
        3,
        "missing: No such file",
        "sealwright encrypt -k key -o out missing",
    );
    sandbox.fails(3, ".: is a directory", "sealwright encrypt -k key -o out .");
    sandbox.fails(
        3,
        "no/out: No such file",
        "sealwright decrypt -k key -o no/out sealed",
    );
    sandbox.fails(
        3,
        "directory",
        "sealwright decrypt -k key --force -o . sealed",
    );
}

#[test]
fn a_key_is_never_echoed() {
    let sandbox = Sandbox::new();
    let key = sandbox.ok("sed '2s/.$/!/' key > typo; tail -1 key");
    let key = key.trim();
    for (arguments, cause) in [
        (
            "encrypt -k typo plain".into(),
            "typo: line 2: the key is mistyped",
        ),
        (format!("encrypt -k {key} plain"), "[hidden]"),
        (format!("encrypt -r {key} plain"), "this is a secret key"),
        (format!("encrypt plain {key}"), "[hidden]"),
        (
            "encrypt -R key plain".into(),
            "line 2: this is a secret key",
        ),
        (
            "decrypt -i key sealed".into(),
            "line 2: this is a Sealwright key",
        ),
    ] {
        let message = sandbox.fails(2, cause, &format!("sealwright {arguments}"));
        assert!(!message.contains(&key[20..30]), "{message}");
    }
}

#[test]
fn a_keyring_from_a_windows_editor_works() {
    Sandbox::new().ok(r"sed 's/$/ \r/' key | iconv -t UTF-16 > windows
                        sealwright verify -k windows sealed");
}

#[test]
fn a_name_sends_no_control_codes_to_the_terminal() {
    let said = Sandbox::empty().fails(2, "[2Jname", r"sealwright key list $'\e[2Jname'");
    assert!(!said.contains('\x1b'), "{said}");
}
