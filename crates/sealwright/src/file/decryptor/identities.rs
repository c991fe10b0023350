//! Trying age slots, within a limit on the work that a header can ask for.

use super::{Attempt, Binding, Body, Decryptor, FileKey};
use crate::file::slot;
use crate::identity::Opened;
use crate::{Error, Identity};

/// How many slots may name one of the identities and then not open. Each can cost a private RSA
/// operation, and a sound file has none.
const MAX_MISSES: usize = 8;

impl Decryptor {
    /// Also tries the keys of `identity`.
    pub fn identity(mut self, identity: &Identity) -> Self {
        self.identities.push(identity.clone());
        self
    }

    /// Tries the identities that are open, and then unlocks those that a slot could be for.
    pub(super) fn try_age(&self, binding: Binding<'_>, bodies: &[Body<'_>]) -> Attempt {
        if self.identities.is_empty() {
            return None;
        }
        let (mut files, mut reason) = (Vec::new(), None);
        for body in bodies {
            if let Body::Age(file) = *body {
                match slot::check_age(file) {
                    Ok(()) => files.push(file),
                    Err(error) => reason = reason.or(Some(error)),
                }
            }
        }
        let unlocked =
            self.identities
                .iter()
                .filter_map(|identity| match identity.unlock_for(&files)? {
                    Ok(identity) => try_files(&[identity], binding, &files),
                    Err(error) => Some(Err(error)),
                });
        let attempts = try_files(&self.identities, binding, &files).into_iter();
        for attempt in attempts.chain(unlocked) {
            match attempt {
                Ok(file_key) => return Some(Ok(file_key)),
                Err(error) => reason = reason.or(Some(error)),
            }
        }
        reason.map(Err)
    }
}

fn try_files(identities: &[Identity], binding: Binding<'_>, files: &[&[u8]]) -> Attempt {
    let (mut misses, mut reason) = (0, None);
    for file in files {
        match Identity::decrypt(identities, file) {
            Err(error) => return Some(Err(error)),
            Ok(Opened::ForOthers) => continue,
            Ok(Opened::Failed) => {}
            Ok(Opened::Plaintext(plaintext)) => {
                let key = plaintext.strip_prefix(&binding.age_preamble()[..]);
                if let Some(key) = key.and_then(|key| key.try_into().ok()) {
                    return Some(Ok(FileKey::new(key)));
                }
                reason = Some("an age slot was made for other settings");
            }
        }
        misses += 1;
        if misses > MAX_MISSES {
            return Some(Err(Error::BadHeader(
                "more than 8 age slots name this identity and do not open",
            )));
        }
    }
    reason.map(|reason| Err(Error::BadHeader(reason)))
}
