//! `--sign` and `--signers`.

use std::io::{Read, Write};
use std::os::unix::net::UnixListener;

use crate::sandbox::Sandbox;
use crate::terminal::Terminal;

/// Runs `script` with an agent of its own, which ends with it.
fn with_agent(script: &str) -> String {
    format!("ssh-agent bash -euo pipefail <<'END'\n{script}\nEND")
}

#[test]
fn verify_names_the_signer_and_without_signers_every_reader_says_so() {
    let sandbox = Sandbox::with_people();
    let fingerprint = sandbox.fingerprint("alice");
    sandbox.ok("echo \"backup@db1 namespaces=\\\"sealwright-file\\\" $(cat alice.pub)\" > allowed");
    for (options, name) in [
        ("--signers allowed", "backup@db1"),
        ("--signers bob.pub --signers alice.pub", "alice@host"),
        ("--signers - < alice.pub", "alice@host"),
    ] {
        let line = sandbox.ok(&format!("sealwright verify -k key signed {options} 2>&1"));
        assert_eq!(
            line,
            format!("signed: ok, 200000 bytes, signed by {name} ({fingerprint})\n")
        );
    }
    assert_eq!(
        sandbox.says(
            "",
            "sealwright decrypt -k key --signers allowed signed | cmp - plain"
        ),
        ""
    );
    for command in [
        "verify",
        "decrypt",
        "decrypt --range 5:5",
        "decrypt --salvage",
        "rewrap --to-key key",
    ] {
        sandbox.says(
            "the signer was not checked",
            &format!("sealwright {command} -k key signed"),
        );
    }
    assert!(
        sandbox
            .ok("sealwright inspect signed")
            .contains("signed       yes")
    );
}

#[test]
fn with_signers_every_command_refuses_what_they_did_not_sign() {
    let sandbox = Sandbox::with_people();
    sandbox.ok("sealwright encrypt -k key --sign bob -o bobs plain
        sealwright encrypt --format age -R bob.pub -o age plain");
    let bob = sandbox.fingerprint("bob");
    for command in [
        "verify",
        "verify --range 0:1",
        "decrypt -o out",
        "decrypt -o out --range 0:1",
        "decrypt -o out --salvage",
        "rewrap --to-key key",
        "rewrap --add-recipients-file bob.pub",
        "rekey --to-key key --sign alice",
        "rekey --to-key key --drop-signature",
    ] {
        let run = |file| format!("sealwright {command} -k key -i bob --signers alice.pub {file}");
        sandbox.fails(1, "the file is not signed", &run("sealed"));
        sandbox.fails(
            1,
            &format!("signed by {bob}, which is not among"),
            &run("bobs"),
        );
        if !command.contains("rewrap") && !command.contains("salvage") {
            sandbox.fails(1, "the file is not signed", &run("age"));
        }
    }
}

#[test]
fn a_signed_stream_goes_through_pipes_padding_armor_and_threads() {
    Sandbox::with_people().ok("seq 500000 > long
        for options in '' --pad --armor '--threads 1' '--threads 5 --mode civ'; do
            cat long | sealwright encrypt -k key --sign alice $options |
                sealwright decrypt -k key --signers alice.pub | cmp - long
        done
        sealwright encrypt -k key --sign alice -o out --exec -- cat long
        sealwright decrypt -k key --signers alice.pub --range 1M:9 out | cmp - <(tail -c +1048577 long | head -c 9)");
}

#[test]
fn a_time_without_a_z_is_local() {
    let sandbox = Sandbox::with_people();
    sandbox.ok(
        "echo \"alice valid-before=\\\"$(date -u +%Y%m%d%H%M)\\\" $(cat alice.pub)\" > allowed",
    );
    let verify = "sealwright verify -k key --signers allowed signed";
    sandbox.ok(&format!("TZ=WEST5 {verify}"));
    sandbox.fails(1, "no longer trusted", &format!("TZ=EAST-5 {verify}"));
}

#[test]
fn rekey_needs_to_be_told_what_becomes_of_a_signature() {
    let sandbox = Sandbox::with_people();
    let rekey = "sealwright rekey -k key --to-key key signed";
    for options in ["", "--sign bob", "--signers alice.pub"] {
        sandbox.fails(2, "--drop-signature", &format!("{rekey} {options}"));
    }
    sandbox.fails(
        2,
        "no file was changed",
        &format!("{rekey} sealed --sign bob"),
    );
    sandbox.says(
        "had no signature to check",
        "sealwright rekey -k key --to-key key --sign bob sealed",
    );
    sandbox.ok(&format!(
        "{rekey} --signers alice.pub --sign bob; sealwright verify -k key --signers bob.pub signed"
    ));
    sandbox.says("no longer signed", &format!("{rekey} --drop-signature"));
    sandbox.fails(
        1,
        "not signed",
        "sealwright verify -k key --signers bob.pub signed",
    );
    sandbox.ok(&format!(
        "{rekey} --sign alice; sealwright decrypt -k key --signers alice.pub signed | cmp - plain"
    ));
}

#[test]
fn what_cannot_sign_is_refused_before_the_command_runs() {
    let sandbox = Sandbox::with_people();
    sandbox.ok("ssh-keygen -q -t ed25519 -a 1 -N secret -f locked; ssh-keygen -q -s bob -I x alice.pub; : > empty");
    let sign = |key| format!("sealwright encrypt -k key -o out --sign {key} --exec -- touch ran");
    for (key, cause) in [
        ("missing", "No such file"),
        ("key", "only an SSH key"),
        ("alice.pub", "SSH_AUTH_SOCK is not set"),
        ("alice-cert.pub", "never a certificate"),
        ("locked", "no terminal"),
    ] {
        sandbox.fails(2, cause, &sign(key));
    }
    sandbox.fails(
        3,
        "ssh-agent failed",
        &format!("SSH_AUTH_SOCK=$PWD/none {}", sign("alice.pub")),
    );
    sandbox.fails(2, "does not hold", &with_agent(&sign("alice.pub")));
    sandbox.fails(
        2,
        "--sign",
        "sealwright encrypt --format age -R bob.pub --sign alice -o out plain",
    );
    sandbox.fails(
        2,
        "a key file",
        "sealwright encrypt -k key --sign alice -f -o alice plain",
    );
    sandbox.fails(
        2,
        "a key file",
        "sealwright decrypt -k key --signers alice.pub -f -o alice.pub signed",
    );
    sandbox.fails(
        2,
        "no signer",
        "sealwright verify -k key --signers empty signed",
    );
}

#[test]
fn an_agent_signs_for_a_public_key_or_a_locked_one() {
    Sandbox::new().ok(&with_agent("for kind in ed25519 ecdsa rsa; do
            ssh-keygen -q -t $kind -N '' -f $kind; ssh-add -q $kind; ssh-keygen -q -p -a 1 -N secret -f $kind
        done
        for kind in ed25519 ecdsa rsa; do for key in $kind.pub $kind; do
            sealwright encrypt -k key --sign $key plain | sealwright decrypt -k key --signers $kind.pub | cmp - plain
        done; done"));
}

#[test]
fn a_locked_key_gets_three_tries() {
    let sandbox = Sandbox::new();
    sandbox.ok("ssh-keygen -q -t ed25519 -a 1 -N secret -f locked");
    let answer = |lines: &[&str]| {
        let terminal = Terminal::start(
            &sandbox,
            "sealwright encrypt -k key --sign locked -o out plain",
        );
        (lines.iter()).fold(terminal, |terminal, line| {
            terminal.answer("Passphrase for locked: ", line)
        })
    };
    answer(&["a\n", "b\n", "c\n"]).ends(2, "wrong passphrase");
    answer(&["a\n", "\x04"]).ends(2, "wrong passphrase");
    answer(&["a\n", "b\n", "secret\n"]).ends(0, "");
    sandbox.ok("sealwright verify -k key --signers locked.pub out");
}

fn string(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u32).to_be_bytes(), bytes].concat()
}

#[test]
fn an_agent_that_goes_wrong_costs_no_file() {
    let sandbox = Sandbox::with_people();
    sandbox.ok("cut -d' ' -f2 alice.pub | base64 -d > blob");
    let list = string(
        &[
            &[12, 0, 0, 0, 1][..],
            &string(&sandbox.read("blob")),
            &string(b""),
        ]
        .concat(),
    );
    let wrong = [string(b"ssh-ed25519"), string(&[1; 64])].concat();
    for (number, (reply, cause)) in [
        (string(&[5]), "it refused"),
        (
            string(&[&[14][..], &string(&wrong)].concat()),
            "signature is wrong",
        ),
        (string(&[14, 0]), "malformed"),
        (vec![0xff; 4], "malformed"),
        (vec![0, 0], "hung up"),
    ]
    .into_iter()
    .enumerate()
    {
        let (socket, list) = (sandbox.path(&format!("agent{number}")), list.clone());
        let listener = UnixListener::bind(&socket).unwrap();
        // The command connects once to check, and once to sign.
        let agent = std::thread::spawn(move || {
            for replies in [vec![&list], vec![&list, &reply]] {
                let (mut stream, _) = listener.accept().unwrap();
                for reply in replies {
                    let mut len = [0; 4];
                    stream.read_exact(&mut len).unwrap();
                    stream
                        .read_exact(&mut vec![0; u32::from_be_bytes(len) as usize])
                        .unwrap();
                    stream.write_all(reply).unwrap();
                }
            }
        });
        let command = "sealwright encrypt -k key --sign alice.pub -f -o signed --exec -- touch ran";
        sandbox.fails(
            3,
            cause,
            &format!("SSH_AUTH_SOCK={} {command}", socket.display()),
        );
        agent.join().unwrap();
    }
}
