//! The options of the commands that change who can open a file.

use std::path::PathBuf;

use clap::{ArgGroup, Args};

use super::{Cost, Keys, Trust};

/// What `rewrap` and `rekey` share.
#[derive(Args)]
#[command(group = ArgGroup::new("to").multiple(true))]
pub struct Rewrite {
    #[command(flatten)]
    pub keys: Keys,
    #[command(flatten)]
    pub trust: Trust,
    /// Let the primary key of this keyring open the file
    #[arg(long, value_name = "KEYRING", groups = ["to", "readers"])]
    pub to_key: Option<PathBuf>,
    /// Let this age, plugin or SSH public key open the file; may be repeated
    #[arg(long, value_name = "AGE_RECIPIENT", groups = ["to", "readers"])]
    pub to_recipient: Vec<String>,
    /// Let every public key in this file open the file; may be repeated
    #[arg(long, value_name = "FILE", groups = ["to", "readers"])]
    pub to_recipients_file: Vec<PathBuf>,
    /// Go on without any public key that cannot be used, such as an ECDSA one
    #[arg(long)]
    pub skip_unusable_recipients: bool,
    /// Let the passphrase on the first line of this file open the file
    #[arg(long, value_name = "FILE", groups = ["to", "readers"])]
    pub to_passphrase_file: Option<PathBuf>,
    #[command(flatten)]
    pub cost: Cost,
    /// The encrypted files to replace. After any --to option, only those open them
    #[arg(value_name = "FILE", required = true)]
    pub files: Vec<PathBuf>,
}

#[derive(Args)]
#[command(group = ArgGroup::new("readers").required(true).multiple(true))]
#[command(group = ArgGroup::new("keep").multiple(true).conflicts_with("to"))]
pub struct Rewrap {
    #[command(flatten)]
    pub rewrite: Rewrite,
    /// Keep the slots, and add one for the primary key of this keyring
    #[arg(long, value_name = "KEYRING", groups = ["keep", "readers"])]
    pub add_key: Option<PathBuf>,
    /// Keep the slots, and add one for this public key; may be repeated
    #[arg(long, value_name = "AGE_RECIPIENT", groups = ["keep", "readers"])]
    pub add_recipient: Vec<String>,
    /// Keep the slots, and add one for every public key in this file; may be repeated
    #[arg(long, value_name = "FILE", groups = ["keep", "readers"])]
    pub add_recipients_file: Vec<PathBuf>,
    /// Keep the slots, and add one for the passphrase on the first line of this file
    #[arg(long, value_name = "FILE", groups = ["keep", "readers"])]
    pub add_passphrase_file: Option<PathBuf>,
    /// Keep the slots but for this one, as `inspect` numbers them; may be repeated. It does not
    /// shut out someone who kept a copy of the file
    #[arg(long, value_name = "N", groups = ["keep", "readers"])]
    #[arg(value_parser = clap::value_parser!(u16).range(1..))]
    pub remove_slot: Vec<u16>,
}

#[derive(Args)]
#[command(group = ArgGroup::new("readers").required(true).multiple(true))]
pub struct Rekey {
    #[command(flatten)]
    pub rewrite: Rewrite,
    /// Sign anew with this SSH key. A signed file needs --signers too; without that, you vouch for
    /// files that nothing has checked
    #[arg(long, value_name = "SSH_KEY")]
    pub sign: Option<PathBuf>,
    /// Let a signed file become one that is not signed
    #[arg(long, conflicts_with = "sign")]
    pub drop_signature: bool,
}
