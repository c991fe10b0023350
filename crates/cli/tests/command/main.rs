//! The command, run as a user runs it.
//!
//! These tests need bash, coreutils, tar, `setsid` and `script` (util-linux), `age`, `age-keygen`,
//! `ssh-keygen`, `ssh-agent`, `openssl`, `python3`, `strace` and `setfattr`.

#![cfg(target_os = "linux")]

mod age_files;
mod basics;
mod file_systems;
mod guides;
mod interruptions;
mod key_commands;
mod key_life;
mod leak;
mod limits;
mod locks;
mod many_files;
mod outputs;
mod passphrases;
mod plugins;
mod public_keys;
mod refusals;
mod retries;
mod rotation;
mod salvage;
mod sandbox;
mod signatures;
mod slot_edits;
mod streams;
mod system_calls;
mod terminal;
