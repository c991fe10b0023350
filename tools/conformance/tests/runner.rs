//! The runner passes every vector file, and fails when it should.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

fn vectors() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../vectors")
}

/// Whether the runner succeeded, and what it printed.
fn run(options: &[&str], files: &[PathBuf]) -> (bool, String) {
    let output = Command::new(env!("CARGO_BIN_EXE_conformance"))
        .args(options)
        .args(files)
        .output()
        .unwrap();
    (
        output.status.success(),
        String::from_utf8(output.stdout).unwrap(),
    )
}

#[test]
fn runner_passes_every_vector_file() {
    let files: Vec<_> = fs::read_dir(vectors())
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    let (success, output) = run(&[], &files);
    assert!(
        success && output.ends_with(" passed, 0 failed\n"),
        "{output}"
    );
}

#[test]
fn runner_passes_the_frozen_samples() {
    let samples = vectors().join("../tools/compat/samples");
    let files = [
        "noise-channels",
        "channel-options",
        "tokens",
        "typed-values",
    ];
    let files = files.map(|name| samples.join(format!("{name}.json")));
    let (success, output) = run(&[], &files);
    assert!(
        success && output.ends_with(" passed, 0 failed\n"),
        "{output}"
    );
}

#[test]
fn runner_takes_known_answers_by_their_kind_where_a_file_names_no_scheme() {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("mixed.json");
    let first = |name| {
        let text = fs::read_to_string(vectors().join(name)).unwrap();
        let line = text.lines().find(|line| line.starts_with(r#"{"case""#));
        line.unwrap().replace(r#","result":"valid"},"#, "}")
    };
    let (token, typed) = (first("tokens.json"), first("typed-values.json"));
    let key = [1; 32];
    let flex = reference::flex::Flex::new([1, 0, 16], &key, b"");
    let [key, tag] = [&key[..], &flex.seal(b"", b"", b"")].map(base16ct::lower::encode_string);
    let short = format!(
        r#"{{"kind":"short tag","config":"010010","key":"{key}","nonce":"","ad":"","msg":"","ct":"{tag}"}}"#
    );
    let good = format!(r#"{{"tests":[{token},{typed},{short}]}}"#);
    for from in ["no change", "reset", "t.c", "010010", "short tag"] {
        fs::write(&path, good.replace(from, "010011")).unwrap();
        let (success, output) = run(&[], std::slice::from_ref(&path));
        assert_eq!(success, from == "no change", "{output}");
    }
}

#[test]
fn runner_fails_on_a_wrong_vector_and_on_one_that_cannot_run() {
    let good = fs::read_to_string(vectors().join("permutations.json")).unwrap();
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("changed.json");
    for (from, to) in [
        ("085727e5", "085727e6"),
        ("simpira-512", "simpira-256"),
        ("Permutations", "Other"),
    ] {
        fs::write(&path, good.replacen(from, to, 1)).unwrap();
        let (success, output) = run(&[], std::slice::from_ref(&path));
        assert!(!success && output.contains("FAILED"), "{output}");
    }
}

#[test]
fn runner_fails_on_a_filter_that_matches_nothing_and_on_a_missing_back_end() {
    let file = [vectors().join("permutations.json")];
    assert!(run(&["--filter", "sparkle", "--require", "portable"], &file).0);
    assert!(!run(&["--filter", "no such test"], &file).0);
    assert!(!run(&["--require", "abacus"], &file).0);
}

#[test]
fn runner_fails_on_a_wrong_value_or_failure_class_in_the_generated_vectors() {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("changed-format.json");
    for (file, case, from, to) in [
        ("keyrings", "one key", r#""keys":[""#, r#""keys":["00"#),
        ("armor", "text after", r#":"armor""#, r#":"payload""#),
        ("channels", "no close", r#":"cut""#, r#":"stream""#),
        (
            "channel-options",
            "a long context",
            "context c",
            "context C",
        ),
        (
            "intermac-aes256",
            "delimiter 3",
            r#":"invalid""#,
            r#":"valid""#,
        ),
        ("noise-channels", "GCM", "redis@db1", "redis@db2"),
        ("noise-channels", "GCM", r#"_cap":47"#, r#"_cap":48"#),
        (
            "noise-channels",
            "filler",
            r#"_messages":[""#,
            r#"_messages":["00"#,
        ),
        (
            "noise-channels",
            "responder: N = 2",
            r#":"offer""#,
            r#":"handshake""#,
        ),
        (
            "noise-channels",
            "responder: N = 2",
            r#":"start""#,
            r#":"answered""#,
        ),
        (
            "noise-channels",
            "responder: cut after message 1",
            r#":"answered""#,
            r#":"established""#,
        ),
        (
            "noise-channels",
            "initiator: a byte over the cap",
            "too-long",
            "stream",
        ),
        ("external-slots", "one slot", r#""calls":1"#, r#""calls":2"#),
        ("locked-keyrings", "OCH", r#":"lock""#, r#":"no-slot""#),
        ("signed-files", "short", "SHA256:", "SHA256:0"),
        ("signed-files", "signed anew", "untrusted", "signer"),
        ("tokens", "at the greatest age", r#"_age":5"#, r#"_age":4"#),
        ("tokens", "as it expires", r#":"expired""#, r#":"record""#),
        ("tokens", "no purpose", r#""msg":""#, r#""msg":"00"#),
        (
            "tokens",
            "record: 3 bytes",
            r#""record":""#,
            r#""record":"00"#,
        ),
        (
            "typed-values",
            "int: zero",
            r#""value":"0""#,
            r#""value":"1""#,
        ),
        (
            "typed-values",
            "int: zero",
            r#""index":""#,
            r#""index":"00"#,
        ),
        (
            "typed-values",
            "int: zero",
            r#""encoded":"0"#,
            r#""encoded":"1"#,
        ),
        ("typed-values", "int: randomized", r#":"-2""#, r#":"-3""#),
        (
            "typed-values",
            "bool: 2",
            r#"ure":"value""#,
            r#"ure":"record""#,
        ),
        ("typed-values", "int: 2^63", "775808", "775807"),
        ("typed-values", "text: too much padding", "65537", "65536"),
        ("typed-values", "id: zero", r#""ad":"30""#, r#""ad":"31""#),
    ] {
        let good = fs::read_to_string(vectors().join(format!("{file}.json"))).unwrap();
        fs::write(&path, good.replace(from, to)).unwrap();
        let filter = format!(r#""case":"{case}""#);
        let (success, output) = run(&["--filter", &filter], std::slice::from_ref(&path));
        let all_failed = output.contains(": 1 of ") && output.contains("\n0 passed");
        assert!(!success && all_failed, "{output}");
    }
}
