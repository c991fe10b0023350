//! Public keys, as age and OpenSSH write them.

// The age crate steers new users to its post-quantum keys; people's existing keys must work too.
#![allow(deprecated)]

use std::fmt;
use std::io::Write;
use std::iter;
use std::path::Path;
use std::str::FromStr;
use std::sync::Arc;

use curve25519_dalek::MontgomeryPoint;

use crate::{Error, Result, random, ssh, text};

const WEAK: &str = "this is no real public key: anyone could open a file made for it";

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
    /// [`Keyring`](crate::Keyring) may have.
    ///
    /// # Errors
    /// [`Error::BadKey`] if the list is empty, or names the first line that is no usable recipient.
    pub fn parse_list(contents: impl AsRef<[u8]>) -> Result<Vec<Self>> {
        Self::parse_each(contents)?.into_iter().collect()
    }

    /// Like [`parse_list`](Self::parse_list), but with a result for each entry, for a caller who
    /// lets the user go on without the unusable ones.
    ///
    /// # Errors
    /// [`Error::BadKey`] if the list is empty or is no text.
    pub fn parse_each(contents: impl AsRef<[u8]>) -> Result<Vec<Result<Self>>> {
        let text = text::decode_key_file(contents.as_ref())?;
        let parse = |(number, line): (_, &str)| line.parse().map_err(|e: Error| e.on_line(number));
        let entries: Vec<_> = text::entries(&text).map(parse).collect();
        if entries.is_empty() {
            return Err(Error::bad_key("the list holds no recipient"));
        }
        Ok(entries)
    }

    /// Reads a file with such a list, for example `id_ed25519.pub`.
    ///
    /// # Errors
    /// [`Error::Io`] if it cannot be read, and those of [`parse_list`](Self::parse_list).
    pub fn load_list(path: impl AsRef<Path>) -> Result<Vec<Self>> {
        Self::parse_list(text::load_key_file(path.as_ref())?)
    }

    /// Reads a file with such a list, with a result for each entry.
    ///
    /// # Errors
    /// [`Error::Io`] if it cannot be read, and those of [`parse_each`](Self::parse_each).
    pub fn load_each(path: impl AsRef<Path>) -> Result<Vec<Result<Self>>> {
        Self::parse_each(text::load_key_file(path.as_ref())?)
    }

    fn new(key: impl age::Recipient + fmt::Display + Send + Sync + 'static) -> Self {
        Self {
            text: key.to_string(),
            key: Arc::new(key),
        }
    }

    pub(crate) fn is_post_quantum(&self) -> bool {
        self.text.starts_with("age1pq1")
    }

    /// Makes a binary age file of `plaintext`.
    pub(crate) fn encrypt(&self, plaintext: &[u8]) -> Result<Vec<u8>> {
        random::check()?;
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
        if text::starts_with(text, "age1") {
            return parse_age(&text.to_ascii_lowercase()).map_err(Error::bad_key);
        }
        if let Some(reason) = explain_other_key(text) {
            return Err(Error::bad_key(reason));
        }
        match ssh::parse_public(text)? {
            age::ssh::Recipient::SshEd25519(_, point) if point.is_small_order() => {
                Err(Error::bad_key(WEAK))
            }
            key => Ok(Self::new(key)),
        }
    }
}

fn parse_age(text: &str) -> Result<Recipient, &'static str> {
    if is_weak_x25519(text) {
        return Err(WEAK);
    }
    (text.parse::<age::x25519::Recipient>().map(Recipient::new))
        .or_else(|_| text.parse::<age::pq::Recipient>().map(Recipient::new))
        .map_err(|_| match bech32::decode(text) {
            Ok((prefix, _)) if !["age", "age1pq"].contains(&prefix.as_str()) => {
                "recipients that need an age plugin are not supported"
            }
            _ => "the age recipient is mistyped, or needs a plugin",
        })
}

/// Says what `text` is, if it starts like a key of some other kind.
fn explain_other_key(text: &str) -> Option<&'static str> {
    const SECRET: &str = "this is a secret key; a recipient is a public key";
    let starts = |prefixes: &[&str]| prefixes.iter().any(|it| text::starts_with(text, it));
    if starts(&[
        "age-secret-key-",
        "age-plugin-",
        "sealwright-key-",
        "putty-user-key-file",
    ]) {
        return Some(SECRET);
    }
    if !starts(&["-----begin", "---- begin"]) {
        return None;
    }
    let label = text::lines(text).next()?.to_ascii_uppercase();
    Some(if label.contains("PGP") {
        "OpenPGP keys are not supported"
    } else if label.contains("SSH2 PUBLIC KEY") {
        "the public key is in RFC 4716 format; `ssh-keygen -i -f FILE` prints it as a recipient"
    } else if label.contains("RSA PUBLIC KEY") {
        "the public key is in PEM format; `ssh-keygen -i -m PEM -f FILE` prints it as a recipient"
    } else if label.contains("PUBLIC KEY") {
        "the public key is in PEM format; `ssh-keygen -i -m PKCS8 -f FILE` prints it as a recipient"
    } else if label.contains("PRIVATE KEY") {
        SECRET
    } else if label.contains("CERTIFICATE") {
        "this is a certificate; a recipient is an age or SSH public key"
    } else {
        return None;
    })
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
