//! SSH keys: which ones the age crate takes, and what to say about the others.

// The age crate steers new users to its post-quantum keys; people's existing keys must work too.
#![allow(deprecated)]

use std::panic::{self, AssertUnwindSafe};

use age::secrecy::SecretString;
use age::ssh::{EncryptedKey, Identity, ParseRecipientKeyError, Recipient, UnsupportedKey};
use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};
use sha2::{Digest, Sha256};
use zeroize::Zeroizing;

use crate::{Error, Result, text};

const TYPES: &str = "only ssh-ed25519 and ssh-rsa keys can encrypt";
pub(super) const DAMAGED: &str = "the SSH key is damaged";
pub(super) const CIPHER: &str = "the SSH key is locked with a cipher that is not supported; \
    `ssh-keygen -p -Z aes256-ctr -f FILE` changes it";
pub(super) const PUTTY: &str =
    "the key is in PuTTY's format; export it from PuTTYgen as an OpenSSH key";

/// Parses a line of `authorized_keys` or of a `.pub` file.
pub(crate) fn parse_public(line: &str) -> Result<Recipient> {
    let fields: Vec<_> = line.split_whitespace().take(2).collect();
    if let ["ssh-rsa", base64] = fields[..] {
        let is_base64 = |c: char| c.is_ascii_alphanumeric() || c == '+' || c == '/';
        let base64 = base64.split(|c| !is_base64(c)).next().unwrap_or_default();
        let wire = STANDARD_NO_PAD.decode(base64).ok();
        if wire.is_none_or(|wire| has_zero_rsa_number(&wire, 2)) {
            return Err(Error::bad_key(DAMAGED));
        }
    }
    fields.join(" ").parse().map_err(|error| match error {
        ParseRecipientKeyError::Invalid(_) if is_supported_type(fields.first()) => {
            Error::bad_key(DAMAGED)
        }
        ParseRecipientKeyError::Invalid(_)
            if line.contains(" AAAAB3") || line.contains(" AAAAC3") =>
        {
            Error::bad_key("remove the options or the host name before the SSH key's type")
        }
        error => refusal(&error),
    })
}

fn is_supported_type(name: Option<&&str>) -> bool {
    matches!(name, Some(&("ssh-ed25519" | "ssh-rsa")))
}

fn refusal(error: &ParseRecipientKeyError) -> Error {
    Error::bad_key(match error {
        ParseRecipientKeyError::RsaModulusTooSmall => "the RSA key is below 2048 bits",
        ParseRecipientKeyError::RsaModulusTooLarge => "the RSA key is too large for age",
        ParseRecipientKeyError::Unsupported(_) => TYPES,
        _ => "not a valid recipient, which starts with age1, ssh-ed25519 or ssh-rsa",
    })
}

/// A private key from its file.
pub(crate) enum Private {
    Open(Identity),
    Locked(Locked),
}

/// A private key under a passphrase.
pub(crate) struct Locked {
    key: EncryptedKey,
    /// How the first line of an age stanza for this key starts.
    pub(crate) stanza: String,
}

/// Parses a PEM block with plain line ends.
pub(crate) fn parse_private(pem: &str) -> Result<Private> {
    let label = pem.lines().next().unwrap_or_default();
    if let Some(reason) = explain_label(label, pem.contains("Proc-Type: 4,ENCRYPTED")) {
        return Err(Error::bad_key(reason));
    }
    if label.contains("OPENSSH") && is_safe_to_parse(pem) != Some(true) {
        return Err(Error::bad_key(DAMAGED));
    }
    let key = match contained(|| Identity::from_buffer(pem.as_bytes(), None))? {
        Ok(key @ Identity::Unencrypted(_)) => return Ok(Private::Open(key)),
        Ok(Identity::Encrypted(key)) => key,
        Ok(Identity::Unsupported(UnsupportedKey::EncryptedSsh(_))) => {
            return Err(Error::bad_key(CIPHER));
        }
        Ok(Identity::Unsupported(_)) => return Err(Error::bad_key(TYPES)),
        Err(_) => return Err(Error::bad_key(DAMAGED)),
    };
    // The public half is in the clear, so nobody is asked for the passphrase of a useless key.
    let stanza = match Recipient::try_from(Identity::from(key.clone())) {
        Ok(Recipient::SshRsa(wire, _)) => format!("-> ssh-rsa {}", tag(&wire)),
        Ok(Recipient::SshEd25519(wire, _)) => format!("-> ssh-ed25519 {}", tag(&wire)),
        Err(ParseRecipientKeyError::Unsupported(name)) if !is_supported_type(Some(&&*name)) => {
            return Err(Error::bad_key(TYPES));
        }
        // An RSA key of a size that cannot be encrypted to may still decrypt.
        Err(_) => "-> ssh-rsa ".into(),
    };
    Ok(Private::Locked(Locked { key, stanza }))
}

impl Locked {
    /// `None` for a wrong passphrase.
    pub(crate) fn unlock(&self, passphrase: SecretString) -> Result<Option<Identity>> {
        contained(|| self.key.decrypt(passphrase).ok().map(Identity::from))
    }
}

/// The short hash by which an age stanza names an SSH key.
fn tag(wire: &[u8]) -> String {
    STANDARD_NO_PAD.encode(&Sha256::digest(wire)[..4])
}

/// Why a PEM block with this first line is no identity, if that can be told from the line.
fn explain_label(label: &str, has_cipher_header: bool) -> Option<&'static str> {
    Some(
        match label.trim_matches(['-', ' ']).strip_prefix("BEGIN ")? {
            "OPENSSH PRIVATE KEY" => return None,
            "RSA PRIVATE KEY" if !has_cipher_header => return None,
            "RSA PRIVATE KEY" => {
                "the key is locked in the old PEM format, which is not supported; \
             `ssh-keygen -p -f FILE` converts it"
            }
            "PRIVATE KEY" | "ENCRYPTED PRIVATE KEY" => {
                "the key is in PKCS#8 format, which is not supported; \
             `ssh-keygen -p -f FILE` converts an RSA key"
            }
            "EC PRIVATE KEY" | "EC PARAMETERS" | "DSA PRIVATE KEY" => TYPES,
            name if name.starts_with("PGP ") => "OpenPGP keys are not supported",
            name if name.contains("PUBLIC KEY") || name.contains("CERTIFICATE") => {
                "this is a public key; an identity is the secret key"
            }
            _ => "not an age identity, or an SSH key in OpenSSH's format",
        },
    )
}

/// The block with plain line ends and no stray blanks, as strict parsers need it.
pub(super) fn clean_pem(text: &str) -> Zeroizing<String> {
    let lines: Vec<_> = text::entries(text)
        .flat_map(|(_, line)| [line, "\n"])
        .collect();
    Zeroizing::new(lines.concat())
}

/// The bytes in a clean block.
pub(super) fn pem_body(pem: &str) -> Option<Zeroizing<Vec<u8>>> {
    let body = pem
        .lines()
        .skip(1)
        .take_while(|line| !line.starts_with('-'));
    let base64 = Zeroizing::new(body.collect::<Vec<_>>().concat());
    STANDARD.decode(&*base64).ok().map(Zeroizing::new)
}

/// Whether an OpenSSH private key is free of RSA numbers that are zero, on which the age crate
/// panics. `None` if it is malformed in another way.
fn is_safe_to_parse(pem: &str) -> Option<bool> {
    let bytes = pem_body(pem)?;
    let rest = &mut bytes.strip_prefix(b"openssh-key-v1\0")?;
    let (cipher, _kdf, _options) = (string(rest)?, string(rest)?, string(rest)?);
    let _count = rest.split_off(..4)?;
    let (public, private) = (string(rest)?, string(rest)?);
    // Two check numbers come before the private key.
    let is_zero = cipher == b"none" && has_zero_rsa_number(private.get(8..)?, 6);
    Some(!is_zero && !has_zero_rsa_number(public, 2))
}

/// Whether `wire` is an RSA key with a zero among its first `count` numbers.
fn has_zero_rsa_number(mut wire: &[u8], count: usize) -> bool {
    let mut strings = std::iter::from_fn(|| string(&mut wire));
    strings
        .next()
        .is_some_and(|name| name.starts_with(b"ssh-rsa"))
        && (strings.take(count)).any(|number| number.iter().all(|&byte| byte == 0))
}

/// Takes a string of SSH's wire format.
pub(super) fn string<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let (len, rest) = bytes.split_first_chunk()?;
    *bytes = rest;
    bytes.split_off(..u32::from_be_bytes(*len) as usize)
}

/// The numbers inside a locked key cannot be checked before another crate has used them.
pub(super) fn contained<T>(step: impl FnOnce() -> T) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(step)).map_err(|_| Error::bad_key(DAMAGED))
}
