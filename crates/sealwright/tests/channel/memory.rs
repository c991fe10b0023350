//! A channel in a process that is short of address space.

use std::process::Command;
use std::{env, fs, thread};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use sealwright::channel::{Error, Options};

use crate::blocking::{connect, sockets};
use crate::cause;

const LEN: usize = 1 << 19;

/// Runs `work` with room for much less than a message.
fn squeezed<T>(work: impl FnOnce() -> T) -> T {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let mut words = status.split_whitespace().skip_while(|it| *it != "VmSize:");
    let kib: u64 = words.nth(1).unwrap().parse().unwrap();
    let before = getrlimit(Resource::As);
    let current = Some((kib + 64) << 10);
    setrlimit(Resource::As, Rlimit { current, ..before }).unwrap();
    let outcome = work();
    setrlimit(Resource::As, before).unwrap();
    outcome
}

#[test]
#[ignore = "limits the whole process, so the next test runs it alone"]
fn alone() {
    let (near, far) = sockets();
    let (mut client, mut server) = connect(near, far, Options::default());
    let message = vec![7; LEN];
    assert_eq!(
        cause(squeezed(|| client.send(&message))),
        Error::OutOfMemory
    );
    let (sent, sending) = std::sync::mpsc::channel();
    thread::scope(|scope| {
        scope.spawn(|| {
            // Sized by this message, the queue needs no memory for the next.
            client.send(&message).unwrap();
            sent.send(()).unwrap();
            client.send(&message).unwrap();
            client.close().unwrap();
        });
        let first = server.recv().unwrap().unwrap();
        sending.recv().unwrap();
        let refused = squeezed(|| server.recv()).map(|_| ());
        assert_eq!(cause(refused), Error::OutOfMemory);
        assert!(first == message && server.recv().unwrap().unwrap() == message);
        assert_eq!(server.recv().unwrap(), None);
    });
}

#[test]
fn a_lack_of_memory_is_an_error_and_loses_nothing() {
    // Left to itself, glibc serves a thread from address space that it reserved earlier.
    let child = Command::new(env::current_exe().unwrap())
        .args(["--ignored", "--exact", "memory::alone"])
        .env("MALLOC_ARENA_MAX", "1")
        .env("MALLOC_MMAP_THRESHOLD_", "65536")
        .output()
        .unwrap();
    let said = String::from_utf8_lossy(&child.stdout);
    assert!(said.contains("1 passed"), "{child:?}");
}
