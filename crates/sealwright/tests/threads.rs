//! Threads end with the call that started them. This test counts the process's threads, so it has
//! a process of its own.

#![cfg(all(target_os = "linux", feature = "passphrase"))]

use std::{fs, io};

use sealwright::Passphrase;
use sealwright::file::{Encryptor, PassphraseCost};

/// The threads that have not begun to exit. One that was joined can still be listed for a moment.
fn living_threads() -> usize {
    const EXITING: u32 = 4;
    let tasks = fs::read_dir("/proc/self/task").unwrap().flatten();
    let stats = tasks.filter_map(|task| fs::read_to_string(task.path().join("stat")).ok());
    let flags = |stat: String| {
        stat.rsplit(") ")
            .next()?
            .split(' ')
            .nth(6)?
            .parse::<u32>()
            .ok()
    };
    stats
        .filter_map(flags)
        .filter(|flags| flags & EXITING == 0)
        .count()
}

#[test]
fn no_thread_outlives_a_call() {
    let encryptor = Encryptor::new()
        .passphrase(&Passphrase::new("secret").unwrap())
        .passphrase_cost(PassphraseCost::new(64, 1, 4).unwrap())
        .threads(4);
    let before = living_threads();
    assert!(before > 0);
    for len in [0, 1 << 20].repeat(20) {
        encryptor.encrypt(&vec![0; len][..], io::sink()).unwrap();
        assert_eq!(living_threads(), before);
    }
}
