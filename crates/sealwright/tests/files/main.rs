//! Keys, keyrings, files and outputs, through the public interface.

mod age_files;
mod armor;
mod common;
mod cuts;
mod damage;
mod external;
mod forged;
mod identities;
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
mod samples;
mod seeking;
mod slots;
mod streams;
