//! Which key a connection has, and changes of the keyring.

use std::io::{Read, Write};

use sealwright::channel::noise::{Initiator, Options};
use sealwright::{Key, Keyring};

use crate::rig::*;

#[test]
fn a_staged_rotation_drops_nothing_until_a_key_is_retired() {
    let site = Site::new();
    site.ok("cp keys client");
    let server = site.serve("");
    let client = site.connect(&server.address, "-k client --service test");
    let (old_id, old) = (site.keyring("keys").primary().id(), site.through(&client));

    let new_id = site.ok("sealwright key add keys");
    server.reload();
    site.ok(&format!(
        "sealwright key promote keys {new_id}; cp keys client"
    ));
    client.reload();
    let new = site.through(&client);
    server.logs(&format!("with key {new_id}: open"));
    talk(&old.0, &old.1);

    site.ok(&format!("sealwright key retire keys {old_id}"));
    server.reload();
    assert!(
        server
            .logs("its key was retired")
            .contains(&format!("with key {old_id}: reset"))
    );
    assert_eq!((until_reset(old.0), until_reset(old.1)), (vec![], vec![]));
    talk(&new.0, &new.1);

    site.ok("rm client; sealwright keygen -o client");
    client.reload();
    assert_eq!((until_reset(new.0), until_reset(new.1)), (vec![], vec![]));
}

#[test]
fn a_key_that_is_retired_during_its_handshake_gets_no_connection() {
    let site = Site::new();
    let server = site.serve("--handshake-timeout 1h");
    let initiator = Initiator::new(&site.keyring("keys"), "test", Options::default()).unwrap();
    let (mut first, mut second, mut confirm) = (Vec::new(), [0; 1140], Vec::new());
    let (mut handshake, mut stream) = (initiator.start(&mut first).unwrap(), server.dial());
    stream.write_all(&first).unwrap();
    stream.read_exact(&mut second).unwrap();
    handshake.feed(&mut &second[..], &mut confirm).unwrap();

    site.ok("rm keys; sealwright keygen -o keys");
    server.reload();
    stream.write_all(&confirm).unwrap();
    assert!(server.logs("its key was retired").contains("refused"));
    assert!(until_dropped(stream).is_empty() && !site.was_dialled());
}

#[test]
fn a_keyring_that_cannot_be_used_leaves_the_old_keys_in_place() {
    let site = Site::new();
    let (client, server) = site.both("");
    let (near, far) = site.through(&client);
    let many = Keyring::new((0..1025).map(|_| Key::generate().unwrap())).unwrap();
    many.save_new(site.path("many")).unwrap();
    site.ok("echo secret > pass; cp keys locked
        sealwright key lock locked --to-passphrase-file pass --passphrase-memory 64K");
    for (change, cause) in [
        ("rm keys", "No such file"),
        (": > keys", "holds no key"),
        ("cp many keys", "at most 1,024 keys"),
        ("cp locked keys", "--unlock-passphrase-file"),
    ] {
        site.ok(change);
        server.signal(Signal::HUP);
        assert!(server.logs(cause).contains("keeping the old keys"));
        talk(&near, &far);
        site.through(&client);
    }
    site.fails(
        2,
        "at most 1,024 keys",
        &site.serve_command("-k many --service test"),
    );
}

#[test]
fn a_locked_keyring_and_a_key_command_are_read_again_even_under_nohup() {
    let site = Site::new();
    site.ok("echo secret > pass; cp keys locked
        sealwright key lock locked --to-passphrase-file pass --passphrase-memory 64K");
    for (source, change) in [
        (
            "-k locked --unlock-passphrase-file pass",
            "sealwright key add --unlock-passphrase-file pass locked",
        ),
        ("--key-command 'cat keys'", "sealwright key add keys"),
    ] {
        let serve = site.serve_command(&format!("{source} --service test"));
        let server = site.start(&format!("trap '' HUP; {serve}"));
        site.ok(change);
        server.reload();
        server.reload();
        server.logs_times("going on with 2 keys", 2);
        site.through(&site.connect(&server.address, KEYS));
    }
}

#[test]
fn a_reading_that_hangs_holds_up_nothing_and_brings_no_key_back() {
    let site = Site::new();
    site.ok("mkfifo pipe; ln -s keys source; cp keys old");
    let command =
        "--key-command 'file=$(readlink source); echo asked >&2; cat $file' --service test";
    let server = site.start(&site.serve_command(command));
    let client = site.connect(&server.address, KEYS);
    site.ok("ln -sf pipe source");
    server.signal(Signal::HUP);
    server.logs_times("asked", 2);
    let (near, _far) = site.through(&client);

    site.ok("sealwright keygen -o new; ln -sf new source");
    server.reload();
    server.logs("earlier readings that have not ended: 1");
    until_reset(near);
    let threads = || {
        std::fs::read_dir(format!("/proc/{}/task", server.child.id()))
            .unwrap()
            .count()
    };
    let hanging = threads();
    site.ok("cat old > pipe");
    eventually(|| (threads() < hanging).then_some(())).unwrap();
    is_turned_away(&client);
    assert_eq!(server.log().matches("read the keyring again").count(), 1);
}

#[test]
fn a_reload_while_the_keys_are_first_read_is_obeyed() {
    let site = Site::new();
    let command =
        "--key-command 'mkdir once 2> /dev/null && kill -HUP $PPID; cat keys' --service test";
    site.start(&site.serve_command(command))
        .logs("read the keyring again");
}

#[test]
fn a_passphrase_is_asked_for_at_the_start_and_never_again() {
    let site = Site::new();
    site.ok("echo secret > pass; sealwright key lock keys --to-passphrase-file pass --passphrase-memory 64K");
    let serve = site.serve_command(KEYS);
    let log = site.ok(&format!(
        "touch screen log; wait_for() {{ timeout 100 bash -c \"until grep -qi '$1' $2; do sleep 0.05; done\"; }}
         {{ wait_for passphrase screen; echo secret; wait_for listening log; kill -HUP $(cat pid)
            wait_for keeping log || true; kill $(cat pid); }} |
         SHELL=bash script -qefc 'echo $$ > pid; {serve} 2> log' /dev/null > screen
         cat log; grep -ci passphrase screen"
    ));
    assert!(
        log.contains("keeping the old keys") && log.ends_with("\n1"),
        "{log}"
    );
}
