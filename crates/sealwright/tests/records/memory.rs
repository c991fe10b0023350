//! A lack of memory is an error. The limit binds a whole process, so the test runs in its own.

use std::process::Command;
use std::{env, fs, io};

use rustix::process::{Resource, Rlimit, setrlimit};
use sealwright::record::Records;
use sealwright::{Error, Result};

const CHILD: &str = "SEALWRIGHT_TEST_LIMIT_MEMORY";
/// More than an arena of glibc's allocator holds in reserve.
const LEN: usize = 80 << 20;

fn lacks_memory<T>(result: Result<T>) -> bool {
    matches!(result, Err(Error::Io(error)) if error.kind() == io::ErrorKind::OutOfMemory)
}

/// Leaves room for less than `LEN` more bytes.
fn limit_memory() {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let size = status.lines().find_map(|line| line.strip_prefix("VmSize:"));
    let kib: u64 = size
        .unwrap()
        .trim_matches([' ', '\t', 'k', 'B'])
        .parse()
        .unwrap();
    let current = Some((kib << 10) + LEN as u64 / 4);
    setrlimit(
        Resource::As,
        Rlimit {
            current,
            maximum: current,
        },
    )
    .unwrap();
}

#[test]
fn every_call_reports_a_lack_of_memory() {
    if env::var_os(CHILD).is_none() {
        // Under an emulator a test cannot start itself, and the limit would not bind.
        if env::vars_os().any(|(name, _)| name.to_string_lossy().ends_with("_RUNNER")) {
            return;
        }
        let child = Command::new(env::current_exe().unwrap())
            .args(["--exact", "memory::every_call_reports_a_lack_of_memory"])
            .env(CHILD, "1")
            .output()
            .unwrap();
        let said = String::from_utf8_lossy(&child.stdout);
        assert!(said.contains("1 passed"), "{child:?}");
        return;
    }
    let records = Records::deterministic(&super::keyring(&[1]), "p");
    let mut long = vec![0; LEN];
    long[..4].copy_from_slice(&records.seal(b"", b"").unwrap()[..4]);
    limit_memory();

    assert!(lacks_memory(records.seal(b"", &long)));
    assert!(lacks_memory(records.open(b"", &long)));
    assert!(lacks_memory(records.reseal(b"", &long)));
    assert!(lacks_memory(records.lookup_values(b"", &long)));
    assert!(lacks_memory(records.seal_batch([(&b""[..], &long[..])])));
    assert!(lacks_memory(
        records.try_open_batch([(&b""[..], &long[..])])
    ));
    assert!(records.seal(b"", b"short").is_ok());
}
