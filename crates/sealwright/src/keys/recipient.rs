//! Public keys, as age and OpenSSH write them.

// The age crate steers new users to its post-quantum keys; people's existing keys must work too.
#![allow(deprecated)]

use std::fmt;
use std::path::Path;
use std::str::FromStr;
use std::sync::Arc;

use curve25519_dalek::MontgomeryPoint;

use super::classify::{Kind, classify};
use super::origin::Origin;
use super::plugin::PluginKey;
use super::ssh;
use crate::{Error, Result, text};

const WEAK: &str = "this is no real public key: anyone could open a file made for it";

/// A public key that files can be encrypted to.
///
/// It parses from `age1…`, the post-quantum `age1pq1…`, `age1tag1…` and `age1tagpq1…` for hardware,
/// or an `ssh-ed25519` or `ssh-rsa` line. Any other `age1name1…` parses if `age-plugin-name` is on
/// `PATH`, and encrypting to it runs that program.
///
/// Anyone who has it can make a file for it, so such a file does not identify its sender.
#[derive(Clone)]
pub struct Recipient {
    pub(super) key: PublicKey,
    text: String,
    pub(crate) origin: Origin,
}

#[derive(Clone)]
pub(super) enum PublicKey {
    Native(Arc<dyn age::Recipient + Send + Sync>),
    Plugin(Arc<PluginKey>),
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
        Self::load_each(path)?.into_iter().collect()
    }

    /// Reads a file with such a list, with a result for each entry.
    ///
    /// # Errors
    /// [`Error::Io`] if it cannot be read, and those of [`parse_each`](Self::parse_each).
    pub fn load_each(path: impl AsRef<Path>) -> Result<Vec<Result<Self>>> {
        let entries = Self::parse_each(text::load_key_file(path.as_ref())?)?;
        let origin = Origin::default();
        origin.add(path.as_ref());
        let with_origin = |recipient| Self {
            origin: origin.clone(),
            ..recipient
        };
        Ok(entries
            .into_iter()
            .map(|entry| entry.map(with_origin))
            .collect())
    }

    fn new(key: impl age::Recipient + fmt::Display + Send + Sync + 'static) -> Self {
        Self {
            text: key.to_string(),
            key: PublicKey::Native(Arc::new(key)),
            origin: Origin::default(),
        }
    }

    /// Whether it is known to withstand a quantum computer. A plugin says so only when it runs.
    pub(crate) fn is_post_quantum(&self) -> bool {
        !self.is_plugin()
            && ["age1pq1", "age1tagpq1"]
                .iter()
                .any(|start| self.text.starts_with(start))
    }

    /// Whether encrypting to it runs a plugin. A service that takes recipients from strangers may
    /// want to refuse those.
    pub fn is_plugin(&self) -> bool {
        matches!(self.key, PublicKey::Plugin(_))
    }
}

impl FromStr for Recipient {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text::trim(text);
        if classify(text) == Kind::AgeRecipient {
            return parse_age(text.to_ascii_lowercase());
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

fn parse_age(text: String) -> Result<Recipient> {
    if is_weak_x25519(&text) {
        return Err(Error::bad_key(WEAK));
    }
    let recipient = match text.rsplit_once('1').map(|(prefix, _)| prefix) {
        Some("age") => text
            .parse::<age::x25519::Recipient>()
            .ok()
            .map(Recipient::new),
        Some("age1pq") => text.parse::<age::pq::Recipient>().ok().map(Recipient::new),
        Some("age1tag") => text.parse::<age::tag::Recipient>().ok().map(Recipient::new),
        Some("age1tagpq") => text
            .parse::<age::tagpq::Recipient>()
            .ok()
            .map(Recipient::new),
        _ => PluginKey::parse(&text, "age1", "")
            .transpose()?
            .map(|key| Recipient {
                key: PublicKey::Plugin(Arc::new(key)),
                text,
                origin: Origin::default(),
            }),
    };
    recipient.ok_or(Error::bad_key("the age recipient is mistyped"))
}

/// Says what `text` is, if it starts like a key of some other kind.
fn explain_other_key(text: &str) -> Option<&'static str> {
    const SECRET: &str = "this is a secret key; a recipient is a public key";
    match classify(text) {
        Kind::Key | Kind::AgeIdentity | Kind::PluginIdentity | Kind::PuttyKey => {
            return Some(SECRET);
        }
        Kind::Pem => {}
        _ => return None,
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
        .filter(|(prefix, _)| prefix.as_str() == "age")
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
