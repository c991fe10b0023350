//! `sealwright tunnel`, run as an operator runs it, on loopback.
//!
//! These tests need bash, coreutils, `prlimit` and `script` (util-linux), and `strace`.

#![cfg(target_os = "linux")]

mod carrying;
mod cuts;
mod keys;
mod memory;
mod other_peers;
mod rig;
mod starting;
mod stdio;
mod stopping;
mod strangers;
