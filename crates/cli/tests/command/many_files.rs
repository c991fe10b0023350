//! Many files in one command, contexts from their names, and the exit codes of `--exec`.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;
use crate::terminal::Terminal;

/// The exit code, and the lines of standard output.
fn report(sandbox: &Sandbox, script: &str) -> (i32, Vec<String>) {
    let output = sandbox.run(script);
    let lines = String::from_utf8(output.stdout).unwrap();
    (
        output.status.code().unwrap(),
        lines.lines().map(String::from).collect(),
    )
}

#[test]
fn all_are_tried_each_gets_a_line_and_the_exit_code_is_the_highest() {
    let sandbox = Sandbox::new();
    sandbox.ok("cp sealed last; sealwright keygen -o new");
    for (command, done) in [
        ("verify -k key", "ok, 200000 bytes"),
        ("inspect", "sealwright, 200000 bytes; opens with key"),
        ("rewrap -k key --add-key new", "rewrapped"),
        ("rekey -k key -k new --to-key new", "rekeyed"),
    ] {
        for (middle, code, cause) in [
            ("plain", 1, "not a Sealwright file"),
            ("missing", 3, "No such file"),
        ] {
            let (status, lines) = report(
                &sandbox,
                &format!("sealwright {command} sealed {middle} last"),
            );
            assert_eq!((status, lines.len()), (code, 3), "{lines:?}");
            assert!(
                lines[0].starts_with(&format!("sealed: {done}")),
                "{lines:?}"
            );
            assert!(
                lines[1].starts_with(&format!("{middle}: FAILED: {cause}")),
                "{lines:?}"
            );
            assert!(lines[2].starts_with(&format!("last: {done}")), "{lines:?}");
        }
    }
    for files in ["plain missing sealed", "missing sealed plain"] {
        sandbox.fails(
            3,
            "2 of 3 files failed",
            &format!("sealwright verify -k new {files}"),
        );
    }
    sandbox.fails(
        1,
        "2 of 2 files failed",
        "sealwright verify -k key sealed last",
    );
    sandbox.ok("sealwright verify -k new sealed last");
}

#[test]
fn a_monitor_gets_an_object_for_each_file() {
    let sandbox = Sandbox::with_people();
    sandbox.ok("head -c 100000 signed > cut");
    let objects = |script: &str| {
        let (code, lines) = report(&sandbox, &format!("sealwright {script}"));
        let objects = lines.iter().map(|line| serde_json::from_str(line).unwrap());
        (code, objects.collect::<Vec<Value>>())
    };
    let (code, all) = objects("verify --json -k key --signers alice.pub signed cut sealed missing");
    let signer = json!({"name": "alice@host", "fingerprint": sandbox.fingerprint("alice")});
    let expected = json!({
        "file": "signed", "ok": true, "exit_code": 0, "error": null,
        "bytes": 200_000, "signed": true, "signer": signer, "damaged_at": null,
    });
    assert_eq!((code, &all[0]), (3, &expected));
    assert_eq!(
        (&all[1]["ok"], all[1]["damaged_at"].is_u64()),
        (&json!(false), true)
    );
    assert_eq!(all[2]["error"], "the file is not signed");
    assert_eq!(
        Value::from_iter(all.iter().map(|it| it["exit_code"].clone())),
        json!([0, 1, 1, 3])
    );

    let (code, one) = objects("verify --json -k key signed");
    assert_eq!(
        (code, &one[0]["signed"], &one[0]["signer"]),
        (0, &json!(true), &Value::Null)
    );
    assert_eq!(objects("verify --json -k key missing").1[0]["ok"], false);
    let (_, both) = objects("inspect --json signed sealed");
    assert_eq!(
        (&both[0]["signed"], &both[1]["file"]),
        (&json!(true), &json!("sealed"))
    );
}

#[test]
fn a_name_cannot_forge_a_line() {
    let sandbox = Sandbox::new();
    sandbox.ok("cp plain $'x\\nlast: ok\\e[2J\\r'");
    for options in ["", "--json"] {
        let (code, lines) = report(
            &sandbox,
            &format!("sealwright verify -k key {options} x* sealed"),
        );
        assert_eq!((code, lines.len()), (1, 2));
        assert!(!lines[0].contains(char::is_control), "{lines:?}");
    }
}

#[test]
fn each_secret_is_asked_for_once() {
    let sandbox = Sandbox::with_locks();
    sandbox.ok("echo other > other; ssh-keygen -q -t ed25519 -a 1 -N secret -f ssh
        lock() { sealwright encrypt -k key -R ssh.pub --passphrase-memory 32K --passphrase-file $1 -o $2 plain; }
        lock pass a; lock other odd; lock pass b");
    for (command, question, code) in [
        ("verify", "Passphrase: ", 1),
        ("inspect -p", "Passphrase: ", 1),
        ("verify -i ssh", "Passphrase for ssh: ", 0),
        (
            "rewrap -k for-pass --add-key for-pass",
            "Passphrase for for-pass: ",
            0,
        ),
        ("rekey -p --to-key key", "Passphrase: ", 1),
    ] {
        let terminal = Terminal::start(&sandbox, &format!("sealwright {command} a odd b"));
        let screen = terminal
            .answer(question, "typo\n")
            .answer(question, "secret\n")
            .ends(code, "\nb: ");
        assert_eq!(screen.matches("Passphrase").count(), 2, "{screen}");
        assert_eq!(screen.matches("FAILED").count(), code as usize, "{screen}");
    }
    sandbox.ok(
        "sealwright verify --key-command 'echo >> runs; cat key' a b; test $(wc -l < runs) = 1",
    );
    let message = sandbox.fails(
        3,
        "--key-command",
        "sealwright verify --key-command false a b 2>&1 | tee /dev/stderr",
    );
    assert_eq!(message.lines().count(), 1);
}

#[test]
fn many_files_take_no_more_descriptors_than_one() {
    Sandbox::new().ok("for n in {1..100}; do sealwright encrypt -k key -o $n.swr /dev/null; done
        ulimit -n 30
        for command in verify inspect 'rewrap --to-key key' 'rekey --to-key key'; do sealwright $command -k key *.swr; done");
}

#[test]
fn a_context_from_the_name_keeps_one_file_from_passing_for_another() {
    let sandbox = Sandbox::new();
    sandbox.ok("mkdir away; for day in monday tuesday; do sealwright encrypt -k key --context-from-name -o $day plain; done
        mv monday away/
        for command in verify inspect 'rewrap --to-key key' 'rekey --to-key key'; do
            sealwright $command -k key --context-from-name away/monday tuesday
        done
        sealwright decrypt -k key --context monday away/monday | cmp - plain
        cp away/monday tuesday");
    sandbox.fails(
        1,
        "if it was renamed",
        "sealwright decrypt -k key --context-from-name -o out tuesday",
    );
    sandbox.fails(
        2,
        "not a stream",
        "sealwright encrypt -k key --context-from-name plain",
    );
    sandbox.fails(
        2,
        "not a stream",
        "sealwright verify -k key --context-from-name < tuesday",
    );
}

#[test]
fn only_the_exit_codes_that_are_named_finish_the_file() {
    let sandbox = Sandbox::new();
    let run = |end: &str| {
        format!(
            "sealwright encrypt -k key -f -o out --exec-ok 0,1 --exec -- sh -c 'cat plain; {end}'"
        )
    };
    sandbox.fails(3, "not finished", &run("exit 2"));
    sandbox.fails(3, "not finished", &run("kill -HUP $$"));
    sandbox.says("exit status: 1", &run("exit 1"));
    sandbox.ok("sealwright decrypt -k key out | cmp - plain");
    assert_eq!(sandbox.says("", &run("exit 0")), "");
    sandbox.fails(2, "--exec", "sealwright encrypt -k key --exec-ok 1 plain");
    sandbox.fails(
        2,
        "256",
        "sealwright encrypt -k key --exec-ok 0,256 --exec -- true",
    );
}
