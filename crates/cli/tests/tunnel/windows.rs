//! What stands for signals on Windows, and what is different there.

use std::borrow::Borrow;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::net::TcpStream;
use std::thread;
use std::time::Duration;

use windows_sys::Win32::Foundation::STATUS_CONTROL_C_EXIT;
use windows_sys::Win32::System::Console::{CTRL_BREAK_EVENT, CTRL_C_EVENT, CTRL_CLOSE_EVENT};

use crate::events;
use crate::rig::*;

/// A console event, or without one `taskkill /f`.
#[derive(Clone, Copy)]
pub struct Signal(Option<u32>);

impl Signal {
    pub const KILL: Self = Self(None);
    pub const INT: Self = Self(Some(CTRL_C_EVENT));
    pub const TERM: Self = Self(Some(CTRL_BREAK_EVENT));
}

impl Daemon {
    #[allow(unsafe_code)]
    pub fn signal(&self, signal: Signal) {
        use std::os::windows::io::AsRawHandle;

        use windows_sys::Win32::System::Threading::TerminateProcess;
        match signal.0 {
            Some(event) => events::send(&self.child, event),
            None => {
                // SAFETY: the handle is borrowed for the call.
                let ended = unsafe { TerminateProcess(self.child.as_raw_handle(), 1) };
                assert_ne!(ended, 0);
            }
        }
    }
}

/// Wine 8 may give a reader an end in the place of a reset. A write of nothing tells the two apart.
#[track_caller]
pub fn until_reset(stream: impl Borrow<TcpStream>) -> Vec<u8> {
    let (bytes, end) = rest(stream.borrow());
    let end = end.and_then(|()| socket2::SockRef::from(stream.borrow()).send(&[]));
    assert_eq!(end.map_err(|it| it.kind()), Err(ErrorKind::ConnectionReset));
    bytes
}

#[test]
fn no_way_of_ending_either_end_looks_like_a_clean_end() {
    let close = Signal(Some(CTRL_CLOSE_EVENT));
    for (victim, signal, code) in [
        (0, Signal::KILL, 1),
        (1, Signal::KILL, 1),
        (0, close, STATUS_CONTROL_C_EXIT),
        (1, Signal::INT, STATUS_CONTROL_C_EXIT),
    ] {
        // Now and then Wine 8 keeps a dead process's socket open, and nothing at all arrives.
        let resets_both = || {
            let site = Site::new();
            let mut ends = <[_; 2]>::from(site.both(""));
            let programs = <[_; 2]>::from(site.through(&ends[0]));
            ends[victim].signal(signal);
            assert_eq!(ends[victim].wait().code(), Some(code));
            programs.iter().all(|program| {
                program
                    .set_read_timeout(Some(Duration::from_secs(2)))
                    .unwrap();
                let is_silent = program
                    .peek(&mut [0])
                    .is_err_and(|it| it.kind() == ErrorKind::TimedOut);
                !is_silent && until_reset(program).is_empty()
            })
        };
        assert!((0..20).any(|_| resets_both()));
    }
}

/// Or [`until_reset`] would accept anything.
#[test]
fn a_clean_end_takes_a_write_of_nothing() {
    let site = Site::new();
    let (client, _server) = site.both("");
    let (near, far) = site.through(&client);
    send_and_end(&far, b"all");
    assert_eq!(until_end(&near), b"all");
    socket2::SockRef::from(&near).send(&[]).unwrap();
}

#[test]
fn a_path_is_refused_as_an_address() {
    let site = Site::new();
    for rest in [
        "serve --listen app.sock --to 127.0.0.1:1",
        r"serve --listen 127.0.0.1:0 --to C:\app.sock",
        r"connect --to \\.\pipe\app",
    ] {
        let script = format!("sealwright tunnel {rest} {KEYS}");
        site.fails(2, "on Windows an address is HOST:PORT", &script);
    }
}

#[test]
fn a_port_in_use_is_not_shared() {
    let site = Site::new();
    let server = site.serve("");
    let script = site
        .serve_command(KEYS)
        .replace("127.0.0.1:0", &server.address);
    site.fails(3, "cannot listen on 127.0.0.1", &script);
}

#[test]
fn files_pass_whole_as_the_standard_streams() {
    let site = Site::new();
    let (server, up, down) = (site.serve(""), bytes(1, 1_000_000), bytes(2, 700_000));
    fs::write(site.path("up"), &up).unwrap();
    let mut command = site.shell(&format!(
        "sealwright tunnel connect {KEYS} --to {}",
        server.address
    ));
    command.stdin(File::open(site.path("up")).unwrap());
    command.stdout(File::create(site.path("down")).unwrap());
    thread::scope(|scope| {
        scope.spawn(|| {
            let far = site.accept();
            assert!(until_end(&far) == up);
            send_and_end(&far, &down);
        });
        assert!(command.status().unwrap().success());
    });
    assert!(fs::read(site.path("down")).unwrap() == down);
}
