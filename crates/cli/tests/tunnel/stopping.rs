//! Signals that end a listener.

use std::net::TcpStream;
#[cfg(unix)]
use std::os::unix::process::ExitStatusExt;

use crate::rig::*;

#[test]
fn sigterm_lets_open_connections_finish_and_takes_no_more() {
    let site = Site::new();
    for stopping in [0, 1] {
        let mut ends = <[_; 2]>::from(site.both("--drain-timeout 1h"));
        let (near, far) = site.through(&ends[0]);
        let stopping = &mut ends[stopping];
        #[cfg(unix)]
        let listening = stopping.descriptors();
        stopping.signal(Signal::TERM);
        stopping.logs("no longer listening; connections still open: 1");
        #[cfg(unix)]
        assert_eq!(stopping.descriptors(), listening - 1);
        talk::<TcpStream>(&near, &far);
        send_and_end(&near, b"question");
        send_and_end(&far, b"answer");
        assert!(stopping.wait().success());
        assert_eq!(
            [until_end(near), until_end(far)],
            [&b"answer"[..], b"question"]
        );
        stopping.logs("closed after");
    }
}

#[test]
fn the_drain_ends_at_its_limit_or_at_a_second_signal() {
    let site = Site::new();
    for (limit, twice) in [("200ms", false), ("1h", true)] {
        let (client, mut server) = site.both(&format!("--drain-timeout {limit}"));
        let (near, far) = site.through(&client);
        server.signal(Signal::TERM);
        server.logs("no longer listening");
        if twice {
            server.signal(Signal::TERM);
        }
        assert!(server.wait().success());
        assert_eq!((until_reset(near), until_reset(far)), (vec![], vec![]));
        server.logs("the tunnel is stopping");
    }
}

#[cfg(unix)]
#[test]
fn a_sockets_file_goes_with_its_listener_or_at_the_next_start() {
    let site = Site::new();
    let script = format!("exec sealwright tunnel serve {KEYS} --listen ./wire --to ./target");
    for (signal, stays) in [
        (Signal::KILL, true),
        (Signal::TERM, false),
        (Signal::INT, false),
    ] {
        let mut server = site.start(&script);
        site.fails(3, "Address already in use", &script);
        server.signal(signal);
        let fatal = Some(signal.as_raw()).filter(|_| signal != Signal::TERM);
        assert_eq!(
            (server.wait().signal(), site.path("wire").exists()),
            (fatal, stays)
        );
    }
    site.ok("echo precious > wire");
    site.fails(3, "it exists, and is no socket", &script);
    assert_eq!(site.ok("cat wire"), "precious");
}
