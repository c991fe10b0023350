//! Whose signatures count.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use ssh_key::public::KeyData;

use super::allowed::Line;
use super::signature::fingerprint;
use crate::keys::origin::Origin;
use crate::{Error, Result, platform, text};

/// The SSH keys whose files are trusted. Give them to
/// [`Decryptor::signers`](crate::file::Decryptor::signers).
///
/// Each line is a public key, or is in the allowed_signers format of `ssh-keygen`: names, any options,
/// and a key. `namespaces` must cover `sealwright-file`. A file holds no time, so `valid-after` and
/// `valid-before` are compared with the clock whenever one is opened.
#[derive(Clone)]
pub struct Signers {
    lines: Arc<BTreeMap<KeyData, Vec<Line>>>,
    skipped: Arc<[Error]>,
    pub(crate) origin: Origin,
}

/// Who signed a file, as a list of [`Signers`] names them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signer {
    name: String,
    fingerprint: String,
}

impl Signers {
    /// Reads a list, in any encoding that a [`Keyring`](crate::Keyring) may have. Unusable lines among
    /// usable ones are [`skipped`](Self::skipped), and trust nobody.
    ///
    /// # Errors
    /// [`Error::BadKey`] if no line is usable.
    pub fn parse(contents: impl AsRef<[u8]>) -> Result<Self> {
        let (mut lines, mut skipped) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
        let mut text = text::decode_key_file(contents.as_ref())?;
        // Where LF ends lines, other programs show what follows a lone CR as part of a comment.
        if text.contains('\n') {
            *text = text.replace('\r', " ");
        }
        for (number, line) in text::entries(&text) {
            match Line::parse(line) {
                Ok(line) => lines.entry(line.key.clone()).or_default().push(line),
                Err(error) => skipped.push(error.on_line(number)),
            }
        }
        if lines.is_empty() {
            let first = skipped.into_iter().next();
            return Err(first.unwrap_or(Error::bad_key("the list holds no signer")));
        }
        Ok(Self {
            lines: Arc::new(lines),
            skipped: skipped.into(),
            origin: Origin::default(),
        })
    }

    /// Reads a list's file.
    ///
    /// # Errors
    /// [`Error::Io`] if it cannot be read, and those of [`parse`](Self::parse).
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::parse(text::load_key_file(path.as_ref())?).inspect(|it| it.origin.add(path.as_ref()))
    }

    /// An [`Error::BadKey`] for each line that was passed over.
    pub fn skipped(&self) -> impl Iterator<Item = Error> {
        self.skipped.iter().map(Error::again)
    }

    /// Finds a line that trusts `key` now.
    pub(crate) fn admit(lists: &[Self], key: &KeyData) -> Result<Signer> {
        let now = i64::try_from(platform::since_epoch().as_secs()).unwrap_or(i64::MAX);
        let (fingerprint, mut reason) = (fingerprint(key), "is not among the trusted signers");
        for line in lists.iter().filter_map(|it| it.lines.get(key)).flatten() {
            let Some(refusal) = line.terms.refusal(now) else {
                let name = line.name.clone();
                return Ok(Signer { name, fingerprint });
            };
            reason = refusal;
        }
        Err(Error::UntrustedSigner {
            fingerprint,
            reason,
        })
    }
}

impl fmt::Debug for Signers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Signers")
            .field("keys", &self.lines.len())
            .finish_non_exhaustive()
    }
}

impl Signer {
    /// The line's principals, or the comment of a plain public key, which may be empty. It comes from
    /// the list and never from the file, and has no control codes.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The key's fingerprint, as `ssh-keygen -l` prints it.
    pub fn fingerprint(&self) -> &str {
        &self.fingerprint
    }
}

impl fmt::Display for Signer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.name[..] {
            "" => f.write_str(&self.fingerprint),
            name => write!(f, "{name} ({})", self.fingerprint),
        }
    }
}
