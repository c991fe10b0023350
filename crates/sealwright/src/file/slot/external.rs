//! Slots for a key that is held elsewhere: `length of name ‖ name ‖ blob`.

use std::sync::Arc;
use std::{fmt, io};

use zeroize::Zeroizing;

use super::{Binding, FileKey, RawSlot, Unwrap, Wrap};
use crate::keys::attempts::Attempts;
use crate::{Error, Key, Result};

pub(super) const KIND: u8 = 4;
const LABEL: &[u8] = b"sealwright external\0";
/// The slots of one name that are tried. Each costs a call to someone's service.
const MAX_CALLS: usize = 4;

/// Authenticated encryption under a key that is held elsewhere, as in a KMS or an HSM.
///
/// It is called once for each file, on the caller's thread, with about 100 bytes. Nothing here
/// retries it. An error of kind `Interrupted` ends the whole call and comes back unchanged. Any other
/// becomes the source of an [`Error::Io`], if nothing else opens the file. A blob that the service
/// refuses looks the same as an outage, so do not retry for ever.
pub trait Wrapper: Send + Sync {
    /// Returns a blob of at most 65,279 bytes that hides `plaintext`.
    ///
    /// # Errors
    /// If the service fails or refuses.
    fn encrypt(&self, plaintext: &[u8]) -> io::Result<Vec<u8>>;

    /// Returns what `blob` hides. The blob comes from a file, and so may be anything.
    ///
    /// # Errors
    /// If the service fails or refuses.
    fn decrypt(&self, blob: &[u8]) -> io::Result<Vec<u8>>;
}

/// An outside key: a [`Wrapper`], and the name that its slots carry in the clear.
///
/// A reader hands a blob only to a wrapper that it was given under exactly that name.
#[derive(Clone)]
pub struct External {
    name: String,
    wrapper: Arc<dyn Wrapper>,
}

#[derive(Debug, thiserror::Error)]
#[error("the outside key {name:?} failed: {source}")]
struct Outage {
    name: String,
    source: io::Error,
}

impl External {
    /// Names a wrapper, for example by its key's URI.
    ///
    /// # Errors
    /// [`Error::Usage`] unless the name has 1 to 255 bytes.
    pub fn new(name: &str, wrapper: impl Wrapper + 'static) -> Result<Self> {
        if !(1..=usize::from(u8::MAX)).contains(&name.len()) {
            return Err(Error::Usage(
                "the name of an outside key has 1 to 255 bytes",
            ));
        }
        Ok(Self {
            name: name.into(),
            wrapper: Arc::new(wrapper),
        })
    }

    /// The name in its slots.
    pub fn name(&self) -> &str {
        &self.name
    }

    fn failure(&self, source: io::Error) -> Error {
        Error::Io(match source.kind() {
            io::ErrorKind::Interrupted => source,
            _ => io::Error::other(Outage {
                name: self.name.clone(),
                source,
            }),
        })
    }

    fn open(&self, blob: &[u8], binding: Binding<'_>) -> Result<FileKey> {
        let plaintext = Zeroizing::new(
            self.wrapper
                .decrypt(blob)
                .map_err(|error| self.failure(error))?,
        );
        let parts = (plaintext.strip_prefix(LABEL))
            .and_then(|rest| binding.try_prefixes(|it| rest.strip_prefix(&it.prefix())))
            .and_then(|rest| rest.split_first_chunk())
            .and_then(|(context, key)| Some((context, <&[u8; Key::LEN]>::try_from(key).ok()?)));
        match parts {
            Some((context, key)) if blake3::hash(binding.context) == *context => {
                Ok(FileKey::from_bytes(key))
            }
            Some(_) => Err(Error::WrongContext),
            None => Err(Error::BadHeader(
                "what the outside key gave for its slot is no key for a file with these settings",
            )),
        }
    }
}

/// The name and the blob.
pub(super) fn parse(slot: RawSlot<'_>) -> Option<(&str, &[u8])> {
    let (&len, rest) = slot.body.split_first().filter(|_| slot.kind == KIND)?;
    let (name, blob) = rest.split_at_checked(len.into()).filter(|_| len > 0)?;
    Some((str::from_utf8(name).ok()?, blob))
}

impl Wrap for External {
    fn wrap_key(&self, file_key: &FileKey, binding: Binding<'_>) -> Result<(u8, Vec<u8>)> {
        let context = blake3::hash(binding.context);
        let plaintext = Zeroizing::new(
            [
                LABEL,
                &binding.prefix(),
                context.as_bytes(),
                file_key.expose_bytes(),
            ]
            .concat(),
        );
        let blob = self
            .wrapper
            .encrypt(&plaintext)
            .map_err(|error| self.failure(error))?;
        // No cipher could give so little. The file would be lost from the start.
        if blob.is_empty() {
            return Err(self.failure(io::Error::other("it returned nothing")));
        }
        Ok((
            KIND,
            [&[self.name.len() as u8], self.name.as_bytes(), &blob].concat(),
        ))
    }
}

impl Unwrap for External {
    fn unwrap_key(&self, slots: &[RawSlot<'_>], binding: Binding<'_>) -> Result<Option<FileKey>> {
        let ours = slots
            .iter()
            .copied()
            .filter_map(parse)
            .filter(|(name, _)| *name == self.name);
        Attempts::first(
            ours.take(MAX_CALLS)
                .map(|(_, blob)| self.open(blob, binding).map(Some)),
        )
    }
}

impl fmt::Debug for External {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("External")
            .field("name", &self.name)
            .finish_non_exhaustive()
    }
}
