//! Connections that go well.

#[cfg(unix)]
use std::io::{ErrorKind, Write};
use std::net::{Shutdown, TcpListener};
#[cfg(unix)]
use std::os::unix::net::{UnixListener, UnixStream};
use std::thread;
#[cfg(unix)]
use std::time::Duration;

use crate::rig::*;

#[test]
fn both_directions_carry_bulk_at_once_under_either_cipher() {
    let site = Site::new();
    let server = site.serve("");
    for (number, cipher, len) in [
        (1, "im-aes256-gcm", 9_000_001),
        (2, "im-chacha-poly", 400_001),
    ] {
        let client = site.connect(&server.address, &format!("{KEYS} --cipher {cipher}"));
        let (near, far, up, down) = (
            client.dial(),
            site.accept(),
            bytes(1, len),
            bytes(2, len / 2),
        );
        thread::scope(|scope| {
            scope.spawn(|| send_and_end(&near, &up));
            scope.spawn(|| send_and_end(&far, &down));
            scope.spawn(|| assert!(until_end(&near) == down));
            assert!(until_end(&far) == up);
        });
        let id = site.keyring("keys").primary().id();
        let line = server.logs_times(&format!("with key {id}: closed after"), number);
        assert!(
            line.ends_with(&format!("{} bytes sent and {len} received", len / 2)),
            "{line}"
        );
        client.logs(&format!(
            "connection 1 from {} with key {id}: closed",
            near.local_addr().unwrap()
        ));
    }
}

#[test]
fn either_side_can_end_first_and_still_be_answered() {
    let site = Site::new();
    let (client, _server) = site.both("");
    for client_first in [true, false] {
        let (near, far) = site.through(&client);
        let (first, second) = if client_first {
            (near, far)
        } else {
            (far, near)
        };
        send_and_end(&first, b"question");
        assert_eq!(until_end(&second), b"question");
        send_and_end(&second, b"answer");
        assert_eq!(until_end(&first), b"answer");
    }
}

#[test]
fn what_the_system_still_holds_at_a_clean_end_is_delivered() {
    let site = Site::new();
    let (client, _server) = site.both("");
    let ((near, far), answer) = (site.through(&client), bytes(3, 400_000));
    near.shutdown(Shutdown::Write).unwrap();
    send_and_end(&far, &answer);
    client.logs("closed after");
    assert!(until_end(&near) == answer);
}

#[cfg(unix)]
#[test]
fn unix_sockets_serve_in_each_place() {
    let site = Site::new();
    let target = UnixListener::bind(site.path("target")).unwrap();
    let _server = site.start(&format!(
        "exec sealwright tunnel serve {KEYS} --listen wire --to ./target"
    ));
    let _client = site.start(&format!(
        "exec sealwright tunnel connect {KEYS} --listen plain.sock --to wire"
    ));
    let near = UnixStream::connect(site.path("plain.sock")).unwrap();
    let far = target.accept().unwrap().0;
    talk(&near, &far);
    near.shutdown(Shutdown::Write).unwrap();
    assert_eq!(until_end(&far), b"");
    (&far).write_all(b"late").unwrap();
    drop(far);
    assert_eq!(until_end(&near), b"late");
}

#[test]
fn ipv6_and_host_names_serve_too() {
    let mut site = Site::new();
    let has_ipv6 = TcpListener::bind("[::1]:0").is_ok();
    for host in ["localhost", "[::1]"]
        .into_iter()
        .take(1 + usize::from(has_ipv6))
    {
        site.target = listener(&format!("{host}:0"));
        let start = |role, port: &str| {
            site.start(&format!(
                "exec sealwright tunnel {role} {KEYS} --listen '{host}:0' --to '{host}:{port}'"
            ))
        };
        let server = start(
            "serve",
            &site.target.local_addr().unwrap().port().to_string(),
        );
        site.through(&start(
            "connect",
            server.address.rsplit(':').next().unwrap(),
        ));
    }
}

#[cfg(unix)]
#[test]
fn a_slow_reader_stops_its_own_sender_and_loses_nothing() {
    let site = Site::new();
    let (client, server) = site.both("");
    let ((near, far), block) = (site.through(&client), bytes(4, 1 << 16));
    let before = client.memory() + server.memory();
    near.set_write_timeout(Some(Duration::from_secs(1)))
        .unwrap();
    let mut sent = 0;
    let stop = loop {
        match (&near).write(&block[sent % block.len()..]) {
            Ok(len) => sent += len,
            Err(error) => break error.kind(),
        }
        assert!(sent < 200 << 20, "nothing holds the sender back");
    };
    assert_eq!(stop, ErrorKind::WouldBlock);
    assert!(client.memory() + server.memory() < before + 6000);
    site.through(&client);

    near.shutdown(Shutdown::Write).unwrap();
    let heard = until_end(&far);
    assert_eq!(heard.len(), sent);
    assert!(
        heard
            .chunks(block.len())
            .all(|part| block.starts_with(part))
    );
}

#[cfg(unix)]
#[test]
fn a_burst_of_connections_waits_for_its_turn_and_then_takes_little_memory() {
    const COUNT: usize = 200;
    let site = Site::new();
    let server = site.serve("--max-handshakes 100 --handshake-timeout 2m");
    let options = format!("{KEYS} --max-handshakes 2 --handshake-timeout 2m");
    let client = site.connect(&server.address, &options);
    site.through(&client);
    let before = [&client, &server].map(Daemon::memory);
    let nears: Vec<_> = (0..COUNT).map(|_| client.dial()).collect();
    let fars: Vec<_> = (0..COUNT).map(|_| site.accept()).collect();
    for (senders, readers) in [(&nears, &fars), (&fars, &nears)] {
        senders
            .iter()
            .for_each(|mut it| it.write_all(&[7; 50_000]).unwrap());
        readers
            .iter()
            .for_each(|mut it| std::io::Read::read_exact(&mut it, &mut [0; 50_000]).unwrap());
    }
    for (daemon, before) in [client, server].iter().zip(before) {
        assert!(
            daemon.memory() < before + 64 * COUNT,
            "{before} to {}",
            daemon.memory()
        );
    }
}

#[cfg(unix)]
#[test]
fn every_write_of_a_paced_tunnel_has_the_same_length() {
    let site = Site::new();
    let server = site.serve("");
    for len in [0, 150_000] {
        std::fs::write(site.path("data"), bytes(5, len)).unwrap();
        let script = format!(
            "(sleep 0.3; cat data) | strace -f -o trace -e trace=sendto -s 0 \
             sealwright tunnel connect {KEYS} --to {} --pace 300K",
            server.address
        );
        thread::scope(|scope| {
            scope.spawn(|| assert!(until_end(site.accept()) == bytes(5, len)));
            site.ok(&script);
        });
        let lengths = site.ok("grep -o '\"\"\\.\\.\\., [0-9]*' trace | cut -d' ' -f2");
        let lengths: Vec<_> = lengths.lines().collect();
        assert_eq!(lengths[..2], ["1241", "1040"]);
        assert!(lengths.len() > 2 + len / 3120);
        assert!(lengths[2..].iter().all(|len| *len == "3120"), "{lengths:?}");
    }
}
