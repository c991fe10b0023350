//! Keys, keyrings, files and outputs, through the public interface.

mod age_files;
mod armor;
mod common;
mod cuts;
mod damage;
mod external;
mod forged;
mod identities;
mod insider;
mod keyring_files;
mod keys;
mod locks;
#[cfg(unix)]
mod output;
mod passphrases;
#[cfg(unix)]
mod plugins;
mod policy;
mod push;
mod rewrite;
mod salvage;
mod samples;
mod seeking;
mod signed;
mod signers;
mod slot_edits;
mod slots;
#[cfg_attr(windows, path = "windows/ssh.rs")]
mod ssh;
mod streams;
#[cfg(windows)]
mod windows;
