//! Public keys, as age and OpenSSH write them.

// The age crate steers new users to its post-quantum keys; people's existing keys must work too.
#![allow(deprecated)]

use std::fmt;
use std::io::Write;
use std::iter;
use std::path::Path;
use std::str::FromStr;
use std::sync::Arc;

use age::ssh::ParseRecipientKeyError;
use curve25519_dalek::MontgomeryPoint;

use crate::{Error, Result, text};

const WEAK: &str = "this is no real public key: anyone could open a file made for it";
pub(crate) const SSH_TYPES: &str = "only ssh-ed25519 and ssh-rsa keys can encrypt";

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
        let text = text::decode_key_file(contents.as_ref())?;
        text::parse_entries(&text, str::parse, "the list holds no recipient")
    }

    /// Reads a file with such a list, for example `id_ed25519.pub`.
    ///
    /// # Errors
    /// [`Error::Io`] if it cannot be read, and those of [`parse_list`](Self::parse_list).
    pub fn load_list(path: impl AsRef<Path>) -> Result<Vec<Self>> {
        Self::parse_list(text::load_key_file(path.as_ref())?)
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
