//! Secret keys, as age and OpenSSH write them.

// The age crate steers new users to its post-quantum keys; people's existing keys must work too.
#![allow(deprecated)]

use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;
use std::{fmt, iter};

use age::secrecy::SecretString;
use zeroize::Zeroizing;

use crate::recipient::SSH_TYPES;
use crate::{Error, Result, text};

type SecretKey = Arc<dyn age::Identity + Send + Sync>;

/// The secret keys in one identity file: what `age-keygen` or `ssh-keygen` wrote.
#[derive(Clone)]
pub struct Identity(Vec<SecretKey>);

impl Identity {
    /// Reads the contents of an identity file, in any encoding that a
    /// [`Keyring`](crate::Keyring) may have.
    ///
    /// # Errors
    /// [`Error::LockedIdentity`] if a passphrase protects it, and [`Error::BadKey`] if it is no
    /// usable identity.
    pub fn parse(contents: impl AsRef<[u8]>) -> Result<Self> {
        Self::parse_locked(contents, || Err(Error::LockedIdentity))
    }

    /// Like [`parse`](Self::parse), but calls `ask` if the file is an SSH key with a passphrase or
    /// was encrypted by `age --passphrase`.
    ///
    /// # Errors
    /// What `ask` returns, and [`Error::BadKey`] for a wrong passphrase or an unusable identity.
    pub fn parse_locked(
        contents: impl AsRef<[u8]>,
        ask: impl FnOnce() -> Result<String>,
    ) -> Result<Self> {
        let contents = contents.as_ref();
        if contents.starts_with(b"age-encryption.org/") {
            return Self::parse(unlock(contents, ask)?);
        }
        let text = text::decode_key_file(contents)?;
        let first = text::entries(&text).next().map_or("", |(_, line)| line);
        if first == "-----BEGIN AGE ENCRYPTED FILE-----" {
            Self::parse(unlock(clean_pem(&text).as_bytes(), ask)?)
        } else if first.starts_with("-----BEGIN") {
            Ok(Self(vec![parse_ssh(&clean_pem(&text), ask)?]))
        } else {
            text::parse_entries(&text, parse_native, "the file holds no identity").map(Self)
        }
    }

    /// Reads an identity file.
    ///
    /// # Errors
    /// [`Error::Io`] if it cannot be read, and those of [`parse`](Self::parse).
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::load_locked(path, || Err(Error::LockedIdentity))
    }

    /// Reads an identity file, and calls `ask` if a passphrase protects it.
    ///
    /// # Errors
    /// [`Error::Io`] if it cannot be read, and those of [`parse_locked`](Self::parse_locked).
    pub fn load_locked(
        path: impl AsRef<Path>,
        ask: impl FnOnce() -> Result<String>,
    ) -> Result<Self> {
        Self::parse_locked(text::load_key_file(path.as_ref())?, ask)
    }

    /// Opens a binary age file, if it is for one of `identities`.
    pub(crate) fn decrypt(identities: &[Self], file: &[u8]) -> Option<Zeroizing<Vec<u8>>> {
        let keys = identities
            .iter()
            .flat_map(|identity| &identity.0)
            .map(|key| &**key as _);
        let reader = age::Decryptor::new_buffered(file)
            .ok()?
            .decrypt(keys)
            .ok()?;
        text::read_key_file(reader).ok()
    }
}

impl fmt::Debug for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Identity")
            .field("keys", &self.0.len())
            .finish_non_exhaustive()
    }
}

fn parse_native(line: &str) -> Result<SecretKey> {
    let line = Zeroizing::new(line.to_ascii_uppercase());
    if let Ok(key) = line.parse::<age::x25519::Identity>() {
        return Ok(Arc::new(key));
    }
    if let Ok(key) = line.parse::<age::pq::Identity>() {
        return Ok(Arc::new(key));
    }
    let reasons = [
        (
            "AGE-SECRET-KEY-",
            "the age identity is mistyped: its checksum does not match",
        ),
        (
            "AGE-PLUGIN-",
            "identities that need an age plugin are not supported",
        ),
        (
            "SEALWRIGHT-KEY-",
            "this is a Sealwright key, not an age identity",
        ),
        (
            "AGE1",
            "this is a public key; an identity is the secret key",
        ),
        (
            "SSH-",
            "this is a public key; an identity is the secret key",
        ),
    ];
    let known = reasons.iter().find(|(prefix, _)| line.starts_with(prefix));
    Err(Error::bad_key(known.map_or(
        "not an age identity or an SSH key",
        |(_, reason)| reason,
    )))
}

/// The block with plain line ends and no stray blanks, as age's strict parsers need it.
fn clean_pem(text: &str) -> Zeroizing<String> {
    let lines: Vec<_> = text::entries(text)
        .flat_map(|(_, line)| [line, "\n"])
        .collect();
    Zeroizing::new(lines.concat())
}

fn parse_ssh(pem: &str, ask: impl FnOnce() -> Result<String>) -> Result<SecretKey> {
    use age::ssh::Identity as Ssh;
    let key = match Ssh::from_buffer(pem.as_bytes(), None) {
        Ok(Ssh::Unencrypted(key)) => key,
        Ok(Ssh::Encrypted(key)) => key.decrypt(secret(ask)?).map_err(wrong_passphrase)?,
        Ok(Ssh::Unsupported(age::ssh::UnsupportedKey::Type(_))) => {
            return Err(Error::bad_key(SSH_TYPES));
        }
        Ok(Ssh::Unsupported(_)) | Err(_) => {
            return Err(Error::bad_key(
                "the SSH key is damaged, on a security key, or not in OpenSSH's current format",
            ));
        }
    };
    Ok(Arc::new(Ssh::from(key)))
}

/// Decrypts an identity file that `age --passphrase` encrypted, armored or not.
fn unlock(file: &[u8], ask: impl FnOnce() -> Result<String>) -> Result<Zeroizing<Vec<u8>>> {
    let unusable = || Error::bad_key("an age file, but not an identity under a passphrase");
    let mut binary = Vec::new();
    age::armor::ArmoredReader::new(file)
        .read_to_end(&mut binary)
        .map_err(|_| unusable())?;
    let decryptor = age::Decryptor::new_buffered(io::Cursor::new(binary))
        .ok()
        .filter(age::Decryptor::is_scrypt)
        .ok_or_else(unusable)?;
    let mut identity = age::scrypt::Identity::new(secret(ask)?);
    // The limit of the age command: 4 GiB. The crate's own depends on this machine's load.
    identity.set_max_work_factor(22);
    let reader = decryptor
        .decrypt(iter::once(&identity as _))
        .map_err(wrong_passphrase)?;
    text::read_key_file(reader).map_err(|_| unusable())
}

fn secret(ask: impl FnOnce() -> Result<String>) -> Result<SecretString> {
    Ok(Zeroizing::new(ask()?).as_str().into())
}

fn wrong_passphrase(_: age::DecryptError) -> Error {
    Error::bad_key("wrong passphrase for the identity")
}
