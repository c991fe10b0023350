//! The command, run as a user runs it.
//!
//! These tests need bash, coreutils, tar, `setsid` and `script` (util-linux), `age`, `age-keygen`,
//! `ssh-keygen`, `openssl`, `strace` and `setfattr`.

#![cfg(target_os = "linux")]

mod basics;
mod file_systems;
mod guides;
mod interruptions;
mod leak;
mod limits;
mod outputs;
mod passphrases;
mod public_keys;
mod refusals;
mod rotation;
mod sandbox;
mod streams;
mod system_calls;
mod terminal;
