//! Arguments, and the examples of the help and the guide.

use std::fs;

use crate::rig::*;

#[test]
fn wrong_usage_names_its_cause_before_anything_listens() {
    let site = Site::new();
    let secret = site.ok("grep KEY keys");
    for (cause, arguments) in [
        ("HOST:PORT", "-k keys --service s --listen 7000 --to ./t"),
        (
            "a port is a number",
            "-k keys --service s --listen ./l --to db1:99999",
        ),
        (
            "a port other than 0",
            "-k keys --service s --listen ./l --to 127.0.0.1:0",
        ),
        (
            "the same address",
            "-k keys --service s --listen ./l --to ./l",
        ),
        ("needs a name", "-k keys --service '' --listen ./l --to ./t"),
        ("--service", "-k keys --listen ./l --to ./t"),
        ("--key", "--service s --listen ./l --to ./t"),
        (
            "No such file",
            "-k absent --service s --listen ./l --to ./t",
        ),
        (
            "a rate is from",
            "-k keys --service s --listen ./l --to ./t --pace 0",
        ),
        (
            "a rate is from",
            "-k keys --service s --listen ./l --to ./t --pace 2G",
        ),
        (
            "a size is",
            "-k keys --service s --listen ./l --to ./t --pace fast",
        ),
        (
            "more than 0",
            "-k keys --service s --listen ./l --to ./t --handshake-timeout 0",
        ),
        (
            "at most 30 days",
            "-k keys --service s --listen ./l --to ./t --peer-timeout 999999years",
        ),
        (
            "--max-connections",
            "-k keys --service s --listen ./l --to ./t --max-connections 0",
        ),
    ] {
        for role in ["serve", "connect"] {
            site.fails(2, cause, &format!("sealwright tunnel {role} {arguments}"));
        }
    }
    let script = format!("sealwright tunnel connect -k {secret} --service s --to ./t 2>&1 || true");
    assert!(!site.ok(&script).contains(&secret) && !site.path("l").exists());
}

#[test]
fn a_port_in_use_is_named() {
    let site = Site::new();
    let taken = site.target.local_addr().unwrap();
    let script = format!("sealwright tunnel serve {KEYS} --listen {taken} --to ./t");
    site.fails(
        3,
        &format!("cannot listen on {taken}: Address already in use"),
        &script,
    );
}

#[test]
fn a_services_name_cannot_forge_a_line_of_the_log() {
    let site = Site::new();
    let server = site.start(&site.serve_command("-k keys --service $'a\\nconnection 1\\e[2J'"));
    assert!(server.log().lines().count() == 1 && !server.log().contains('\x1b'));
}

#[test]
fn a_key_that_was_typed_as_an_address_stays_out_of_the_log() {
    let site = Site::new();
    let secret = site.ok("grep KEY keys");
    let server = site.start(&format!(
        "exec sealwright tunnel serve {KEYS} --listen 127.0.0.1:0 --to {secret}"
    ));
    let _peer = site.peer(&server);
    server.logs("[hidden]: No such file");
    assert!(!server.log().contains(&secret));
}

#[test]
fn the_guide_runs() {
    let guide =
        fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/tunnel.md")).unwrap();
    let blocks = guide.split("```sh\n").skip(1);
    let script: String = blocks
        .map(|rest| rest.split_once("```").unwrap().0)
        .collect();
    let output = Site::new().ok(&format!(
        "trap 'kill $(jobs -p) 2> /dev/null || true' EXIT\n{script}"
    ));
    assert!(output.contains("hello through the tunnel"), "{output}");
}
