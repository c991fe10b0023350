//! Trying identities on age headers, within a limit on the work that those can ask for.

use super::Identity;
use crate::keys::age_header::{AgeHeader, AgeKey, Stanza};
use crate::keys::attempts::Attempts;
use crate::keys::classify::is_decoy;
use crate::keys::plugin::User;
use crate::{Error, Result, random};

/// How many headers may name one of the identities and then not open. Each can cost a private RSA
/// operation, and a sound file has none.
const MAX_MISSES: usize = 8;

/// Identities, and the means to ask their user.
#[derive(Clone, Default)]
pub(crate) struct Identities {
    pub(crate) list: Vec<Identity>,
    pub(crate) user: User,
    /// How often to ask for the passphrase of one.
    pub(crate) tries: u32,
}

/// Takes the key of the header with an index. `None` if it does not open that.
type Accept<'a, T> = &'a dyn Fn(usize, AgeKey) -> Result<Option<T>>;

impl Identities {
    /// Looks for a key that `accept` takes. What needs no user comes first: open keys, then plugins,
    /// then locked identities that a header could be for.
    pub(crate) fn search<T>(
        &self,
        headers: &[&AgeHeader],
        accept: Accept<'_, T>,
    ) -> Result<Option<T>> {
        if headers.is_empty() {
            return Ok(None);
        }
        let open = std::iter::once_with(|| self.try_open(&self.list, headers, accept));
        let locked = self.list.iter().filter_map(|identity| {
            let unlocked = identity
                .deferred
                .as_ref()?
                .unlock_for(headers, self.tries)?;
            Some(unlocked.and_then(|identity| self.try_open(&[identity], headers, accept)))
        });
        Attempts::first(open.chain(locked))
    }

    fn try_open<T>(
        &self,
        identities: &[Identity],
        headers: &[&AgeHeader],
        accept: Accept<'_, T>,
    ) -> Result<Option<T>> {
        let native = std::iter::once_with(|| try_native(identities, headers, accept));
        let plugins = identities
            .iter()
            .flat_map(|identity| &identity.plugins)
            .map(|plugin| {
                let keys = plugin.unwrap(headers, &self.user)?.into_iter();
                Attempts::first(keys.map(|(index, key)| {
                    accept(index, key)?
                        .map(Some)
                        .ok_or_else(|| plugin.wrong_key())
                }))
            });
        // A plugin that is not installed may have been the one that fits.
        let missing = (identities.iter().flat_map(Identity::skipped))
            .filter(|error| {
                matches!(
                    error,
                    Error::BadKey {
                        plugin: Some(_),
                        ..
                    }
                )
            })
            .take(1)
            .filter(|_| {
                headers
                    .iter()
                    .flat_map(|header| &header.stanzas)
                    .any(needs_plugin)
            });
        Attempts::first(native.chain(plugins).chain(missing.map(Err)))
    }
}

fn needs_plugin(stanza: &Stanza) -> bool {
    let native = ["X25519", "mlkem768x25519", "ssh-ed25519", "ssh-rsa"];
    !native.contains(&&stanza.tag[..]) && !is_decoy(stanza.tag.as_bytes())
}

fn try_native<T>(
    identities: &[Identity],
    headers: &[&AgeHeader],
    accept: Accept<'_, T>,
) -> Result<Option<T>> {
    let (mut misses, mut failed) = (0, Attempts::default());
    for (index, header) in headers.iter().enumerate() {
        if header.stanzas.iter().any(|stanza| stanza.tag == "ssh-rsa") {
            // RSA is blinded with random numbers.
            random::check()?;
        }
        let mut keys = identities.iter().flat_map(|identity| &identity.keys);
        let attempt = match keys.find_map(|key| key.unwrap_stanzas(&header.stanzas)) {
            None => continue,
            Some(Ok(key)) => accept(index, key),
            Some(Err(_)) => Ok(None),
        };
        let damaged =
            Error::BadHeader("an age stanza that could be for this identity does not open it");
        if let Some(opened) = failed.note(attempt.and_then(|it| it.map(Some).ok_or(damaged)))? {
            return Ok(Some(opened));
        }
        misses += 1;
        if misses > MAX_MISSES {
            return Err(Error::BadHeader(
                "more than 8 age slots name this identity and do not open",
            ));
        }
    }
    failed.end()
}
