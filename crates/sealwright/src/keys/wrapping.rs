//! Starting an age file for recipients, some of which may be plugins.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashSet};

use age::EncryptError;

use super::age_header::{AgeKey, Stanza};
use super::plugin::User;
use super::recipient::PublicKey;
use crate::{Error, Recipient, Result, random};

/// The labels of a recipient's stanzas. Only stanzas with the same labels may share a file. A hash
/// set would panic if the random source failed.
pub(crate) type Labels = BTreeSet<String>;

pub(crate) const POST_QUANTUM: &str = "postquantum";
pub(crate) const MIXED: Error =
    Error::Usage("an age file cannot have a classical recipient beside a post-quantum one");
pub(crate) const EXCLUSIVE: Error =
    Error::Usage("a plugin does not allow its recipient in one file with the other readers");

/// Draws an age file's key, wraps it for each of `recipients`, and tells their labels.
pub(crate) fn encryptor(recipients: &[Recipient], user: &User) -> Result<(age::Encryptor, Labels)> {
    random::check()?;
    let outcome = RefCell::new(Ok(Labels::new()));
    let adapt = |recipient| Adapter {
        recipient,
        user,
        outcome: &outcome,
    };
    let adapters: Vec<_> = recipients.iter().map(adapt).collect();
    let encryptor = age::Encryptor::with_recipients(adapters.iter().map(|adapter| adapter as _));
    let labels = outcome.into_inner()?;
    match encryptor {
        Ok(encryptor) => Ok((encryptor, labels)),
        Err(EncryptError::IncompatibleRecipients { l_labels, r_labels }) => {
            let is_quantum = l_labels
                .symmetric_difference(&r_labels)
                .all(|label| label == POST_QUANTUM);
            Err(if is_quantum { MIXED } else { EXCLUSIVE })
        }
        Err(_) => Err(Error::bad_key("age cannot encrypt to this recipient")),
    }
}

struct Adapter<'a> {
    recipient: &'a Recipient,
    user: &'a User,
    /// What the age crate has no way to pass on: the last labels, or our own error.
    outcome: &'a RefCell<Result<Labels>>,
}

impl age::Recipient for Adapter<'_> {
    fn wrap_file_key(&self, key: &AgeKey) -> Result<(Vec<Stanza>, HashSet<String>), EncryptError> {
        let wrapped = match &self.recipient.key {
            PublicKey::Native(native) => Ok(native.wrap_file_key(key)?),
            PublicKey::Plugin(plugin) => plugin.wrap(key, self.user),
        };
        let (outcome, result) = match wrapped {
            Ok((stanzas, labels)) => (Ok(labels.iter().cloned().collect()), Ok((stanzas, labels))),
            Err(error) => (Err(error), Err(EncryptError::MissingRecipients)),
        };
        *self.outcome.borrow_mut() = outcome;
        result
    }
}
