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
fn runner_passes_the_frozen_channels() {
    let samples = vectors().join("../tools/compat/samples");
    let files = ["noise-channels.json", "channel-options.json"].map(|name| samples.join(name));
    let (success, output) = run(&[], &files);
    assert!(
        success && output.ends_with(" passed, 0 failed\n"),
        "{output}"
    );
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
    ] {
        let good = fs::read_to_string(vectors().join(format!("{file}.json"))).unwrap();
        fs::write(&path, good.replace(from, to)).unwrap();
        let filter = format!(r#""case":"{case}""#);
        let (success, output) = run(&["--filter", &filter], std::slice::from_ref(&path));
        let all_failed = output.contains(": 1 of ") && output.contains("\n0 passed");
        assert!(!success && all_failed, "{output}");
    }
}
