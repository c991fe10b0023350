//! Peers without a key, and the limits.

use std::io::{Read, Write};
use std::net::Shutdown;
#[cfg(unix)]
use std::process::Stdio;

use sealwright::channel::noise::{Initiator, Options};

use crate::rig::*;

/// What a client sends on a new connection, up to confirm, and that connection.
fn handshake(site: &Site, server: &Daemon) -> (Vec<u8>, std::net::TcpStream) {
    let initiator = Initiator::new(&site.keyring("keys"), "test", Options::default()).unwrap();
    let (mut sent, mut second, mut stream) = (Vec::new(), [0; 1140], server.dial());
    let mut handshake = initiator.start(&mut sent).unwrap();
    stream.write_all(&sent).unwrap();
    stream.read_exact(&mut second).unwrap();
    handshake
        .feed(&mut &second[..], &mut sent)
        .unwrap()
        .unwrap();
    (sent, stream)
}

#[test]
fn garbage_and_a_wrong_key_or_service_get_no_byte_and_no_target() {
    let site = Site::new();
    site.ok("sealwright keygen -o other");
    let server = site.serve("");
    for len in [0, 1, 1240, 1241, 5000] {
        let mut stream = server.dial();
        stream.write_all(&bytes(1, len)).unwrap();
        let _ = stream.shutdown(Shutdown::Write);
        assert_eq!(until_dropped(stream), b"");
    }
    for options in ["-k other --service test", "-k keys --service Test"] {
        let client = site.connect(&server.address, options);
        is_turned_away(&client);
        client.logs("it lacks this key, has another service name");
    }
    server.logs_times("the peer left during the handshake", 3);
    server.logs_times("the peer has another key or service name", 4);
    assert!(!site.was_dialled());
    site.through(&site.connect(&server.address, KEYS));
}

#[test]
fn the_target_is_dialled_only_after_confirm_and_never_for_a_replay() {
    let site = Site::new();
    let server = site.serve("");
    let (sent, mut stream) = handshake(&site, &server);
    stream.write_all(&sent[1241..sent.len() - 1]).unwrap();

    let replay = server.dial();
    (&replay).write_all(&sent).unwrap();
    assert_eq!(until_dropped(replay).len(), 1140);
    server.logs("damaged or replayed");
    assert!(!site.was_dialled() && !server.log().contains(": open"));

    stream.write_all(&sent[sent.len() - 1..]).unwrap();
    site.accept();
}

#[cfg(unix)]
#[test]
fn a_stall_at_any_step_ends_at_the_time_limit() {
    let site = Site::new();
    let (sent, _) = handshake(&site, &site.serve(""));
    let server = site.serve("--handshake-timeout 1s");
    let idle = server.descriptors();
    let stalled = [0, 1, 1240, 1241, sent.len() - 1].map(|len| {
        let mut stream = server.dial();
        stream.write_all(&sent[..len]).unwrap();
        (stream, if len < 1241 { 0 } else { 1140 })
    });
    for (stream, most) in stalled {
        assert!(until_dropped(stream).len() <= most);
    }
    server.logs_times("the handshake took too long", 5);
    assert!(server.descriptors() == idle && !site.was_dialled());
}

#[cfg(unix)]
#[test]
fn strangers_cannot_crowd_out_a_client_or_the_log() {
    let site = Site::new();
    let mut server = site.serve("--max-handshakes 20 --handshake-timeout 1h --drain-timeout 0");
    let (client, idle) = (site.connect(&server.address, KEYS), server.descriptors());
    let strangers: Vec<_> = (0..300).map(|_| server.dial()).collect();
    let _open = site.through(&client);
    assert!(server.descriptors() <= idle + 20 + 2);
    assert_eq!(until_dropped(&strangers[0]), b"");

    server.signal(Signal::TERM);
    assert!(server.wait().success());
    server.logs("the tunnel is stopping");
    server.logs("more times: there are too many handshakes");
    assert!(server.log().lines().count() < 30, "{}", server.log());
}

#[cfg(unix)]
#[test]
fn a_replaying_stranger_holds_little_memory() {
    const COUNT: usize = 200;
    let site = Site::new();
    let server = site.serve("--handshake-timeout 1h");
    let (sent, _stream) = handshake(&site, &server);
    let before = server.memory();
    let _held: Vec<_> = (0..COUNT)
        .map(|_| {
            let mut stream = server.dial();
            stream.write_all(&sent[..sent.len() - 1]).unwrap();
            stream.read_exact(&mut [0; 1140]).unwrap();
            stream
        })
        .collect();
    assert!(
        server.memory() < before + 16 * COUNT,
        "{before} to {}",
        server.memory()
    );
}

#[test]
fn either_end_refuses_connections_past_its_cap_until_one_ends() {
    let site = Site::new();
    for (near, far) in [(2, 9), (9, 2)] {
        let server = site.serve(&format!("--max-connections {far}"));
        let client = site.connect(&server.address, &format!("{KEYS} --max-connections {near}"));
        let (first, second) = (site.through(&client), site.through(&client));
        is_turned_away(&client);
        let full = if near < far { &client } else { &server };
        full.logs("there are too many connections");
        assert!(!site.was_dialled());
        drop(first);
        full.logs("closed after");
        site.through(&client);
        talk(&second.0, &second.1);
    }
}

#[cfg(unix)]
#[test]
fn few_descriptors_lower_the_caps_so_that_clients_still_get_in() {
    let site = Site::new();
    let options = format!("{KEYS} --handshake-timeout 1h");
    let server = site.start(&format!("ulimit -n 64; {}", site.serve_command(&options)));
    server.logs("allows only 15 connections and 10 handshakes");
    let client = site.connect(&server.address, KEYS);
    let _strangers: Vec<_> = (0..100).map(|_| server.dial()).collect();
    let _open: Vec<_> = (0..15).map(|_| site.through(&client)).collect();
}

#[cfg(unix)]
#[test]
fn running_out_of_descriptors_harms_no_open_connection() {
    let site = Site::new();
    for victim in [0, 1] {
        let ends = <[_; 2]>::from(site.both(""));
        let (client, victim) = (&ends[0], &ends[victim]);
        let (near, far) = site.through(client);
        let limit = |count: usize| {
            site.ok(&format!(
                "prlimit --pid {} --nofile={count}:",
                victim.child.id()
            ))
        };
        limit(3);
        let waiting = client.dial();
        victim.logs("cannot accept a connection: Too many open files");
        talk(&near, &far);
        limit(500);
        talk(&waiting, &site.accept());
    }
}

#[cfg(unix)]
#[test]
fn a_log_that_nobody_reads_holds_up_nothing() {
    let site = Site::new();
    let server = site.serve("");
    site.ok("mkfifo full");
    // The pipe is full before the first line.
    let script = format!(
        "exec 3<> full; dd if=/dev/zero of=full oflag=nonblock bs=1 count=2M 2> /dev/null || true
         exec sealwright tunnel connect {KEYS} --listen 127.0.0.1:0 --to {} 2> full",
        server.address
    );
    let mut child = site.shell(&script).stdout(Stdio::piped()).spawn().unwrap();
    let mut address = String::new();
    std::io::BufRead::read_line(
        &mut std::io::BufReader::new(child.stdout.take().unwrap()),
        &mut address,
    )
    .unwrap();
    let mut client = Daemon::of(child);
    client.address = address.trim().into();
    site.through(&client);
    client.signal(Signal::TERM);
    assert!(client.wait().success());
}
