//! Public keys and their secret halves, as age and OpenSSH write them.

// The age crate steers new users to its post-quantum keys; people's existing keys must work too.
#![allow(deprecated)]

use std::fmt;
use std::fs::File;
use std::io::{self, Read, Write};
use std::iter;
use std::path::Path;
use std::str::FromStr;
use std::sync::Arc;

use age::secrecy::SecretString;
use age::ssh::ParseRecipientKeyError;
use curve25519_dalek::MontgomeryPoint;
use zeroize::Zeroizing;

use crate::{Error, Result, text};

const WEAK: &str = "this is no real public key: anyone could open a file made for it";
const SSH_TYPES: &str = "only ssh-ed25519 and ssh-rsa keys can encrypt";

/// A public key that files can be encrypted to.
///
/// It parses from `age1…`, the post-quantum `age1pq1…`, or an `ssh-ed25519` or `ssh-rsa` line.
/// Anyone who has it can make a file for it, so such a file does not identify its sender.
#[derive(Clone)]
pub struct Recipient {
    key: Arc<dyn age::Recipient + Send + Sync>,
    text: String,
}

impl Recipient {
    /// Reads a list with one recipient a line, in the encodings and with the comments that a
    /// [`Keyring`](crate::Keyring) may have. Fails if the list is empty.
    pub fn parse_list(contents: impl AsRef<[u8]>) -> Result<Vec<Self>> {
        let text = text::decode_key_file(contents.as_ref())?;
        parse_entries(&text, str::parse, "the list holds no recipient")
    }

    /// Reads a file with such a list, for example `id_ed25519.pub`.
    pub fn load_list(path: impl AsRef<Path>) -> Result<Vec<Self>> {
        Self::parse_list(text::read_key_file(File::open(path)?)?)
    }

    fn new(key: impl age::Recipient + fmt::Display + Send + Sync + 'static) -> Self {
        Self {
            text: key.to_string(),
            key: Arc::new(key),
        }
    }

    /// Makes a binary age file of `plaintext`.
    pub(crate) fn encrypt(&self, plaintext: &[u8]) -> Result<Vec<u8>> {
        let mut writer = age::Encryptor::with_recipients(iter::once(&*self.key as _))
            .map_err(|_| Error::bad_key("age cannot encrypt to this recipient"))?
            .wrap_output(Vec::new())?;
        writer.write_all(plaintext)?;
        Ok(writer.finish()?)
    }
}

impl FromStr for Recipient {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text::trim(text);
        let parsed = if text::starts_with(text, "age1") {
            let text = text.to_ascii_lowercase();
            if is_weak_x25519(&text) {
                return Err(Error::bad_key(WEAK));
            }
            (text.parse::<age::x25519::Recipient>().map(Self::new))
                .or_else(|_| text.parse::<age::pq::Recipient>().map(Self::new))
                .map_err(|_| "the age recipient is mistyped, or needs a plugin")
        } else if ["age-secret-key-", "sealwright-key-", "-----begin"]
            .iter()
            .any(|secret| text::starts_with(text, secret))
        {
            Err("this is a secret key; a recipient is a public key")
        } else {
            let fields: Vec<_> = text.split_whitespace().take(2).collect();
            let key = fields.join(" ").parse::<age::ssh::Recipient>();
            if matches!(&key, Ok(age::ssh::Recipient::SshEd25519(_, point)) if point.is_small_order())
            {
                return Err(Error::bad_key(WEAK));
            }
            key.map(Self::new).map_err(|e| match e {
                ParseRecipientKeyError::RsaModulusTooSmall => "the RSA key is below 2048 bits",
                ParseRecipientKeyError::RsaModulusTooLarge => "the RSA key is too large for age",
                ParseRecipientKeyError::Unsupported(_) => SSH_TYPES,
                _ => "not a valid recipient, which starts with age1, ssh-ed25519 or ssh-rsa",
            })
        };
        parsed.map_err(Error::bad_key)
    }
}

/// Whether `text` is an X25519 key of small order, with which every shared secret is zero.
fn is_weak_x25519(text: &str) -> bool {
    let point = bech32::decode(text)
        .ok()
        .and_then(|(_, bytes)| bytes.try_into().ok());
    // Clamping makes any scalar a multiple of the cofactor.
    point.is_some_and(|point| MontgomeryPoint(point).mul_clamped([1; 32]).to_bytes() == [0; 32])
}

impl PartialEq for Recipient {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl Eq for Recipient {}

impl fmt::Display for Recipient {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl fmt::Debug for Recipient {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Recipient").field(&self.text).finish()
    }
}

type SecretKey = Arc<dyn age::Identity + Send + Sync>;

/// The secret keys in one identity file: what `age-keygen` or `ssh-keygen` wrote.
#[derive(Clone)]
pub struct Identity(Vec<SecretKey>);

impl Identity {
    /// Reads the contents of an identity file, in any encoding that a
    /// [`Keyring`](crate::Keyring) may have.
    ///
    /// Fails with [`Error::LockedIdentity`] if a passphrase protects it.
    pub fn parse(contents: impl AsRef<[u8]>) -> Result<Self> {
        Self::parse_locked(contents, || Err(Error::LockedIdentity))
    }

    /// Like [`parse`](Self::parse), but calls `ask` if the file is an SSH key with a passphrase or
    /// was encrypted by `age --passphrase`.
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
            parse_entries(&text, parse_native, "the file holds no identity").map(Self)
        }
    }

    /// Reads an identity file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::load_locked(path, || Err(Error::LockedIdentity))
    }

    /// Reads an identity file, and calls `ask` if a passphrase protects it.
    pub fn load_locked(
        path: impl AsRef<Path>,
        ask: impl FnOnce() -> Result<String>,
    ) -> Result<Self> {
        Self::parse_locked(text::read_key_file(File::open(path)?)?, ask)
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

fn parse_entries<T>(
    text: &str,
    parse: impl Fn(&str) -> Result<T>,
    if_empty: &'static str,
) -> Result<Vec<T>> {
    let entries = text::entries(text)
        .map(|(number, line)| parse(line).map_err(|error| error.on_line(number)))
        .collect::<Result<Vec<T>>>()?;
    if entries.is_empty() {
        Err(Error::bad_key(if_empty))
    } else {
        Ok(entries)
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
