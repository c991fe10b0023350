//! Slots: the file key, wrapped once for each reader. Each kind has a file here.

mod external;
mod key;
mod passphrase;
mod recipient;
mod scan;
mod summary;

use std::fmt;
use std::sync::OnceLock;

use zeroize::Zeroizing;

pub use self::external::{External, Wrapper};
pub(super) use self::key::{Keys, ToKey};
#[cfg(feature = "passphrase")]
pub(super) use self::passphrase::{Asking, Stretching};
#[cfg(feature = "age")]
pub(super) use self::recipient::ToRecipient;
pub(super) use self::scan::{Scan, scan};
pub use self::summary::Slot;
#[cfg(feature = "age")]
pub(super) use self::summary::ssh_fingerprint;
pub(super) use self::summary::ssh_fingerprint_of;
use super::header::{MAX_SLOTS_LEN, PREFIX_LEN, Prefix};
use crate::{Error, Key, Result, random};

const LABEL: &[u8] = b"sealwright slot\0";
pub(super) const MAX_SLOTS: usize = 1024;

/// A way to let someone open a file: it makes one slot. Give it to
/// [`Encryptor::wrap_with`](super::Encryptor::wrap_with).
///
/// For a key that is held elsewhere, an [`External`] is simpler, and every binding reads its slots.
/// A kind of your own takes a type from 128 to 255, which the format never assigns.
pub trait Wrap: Send + Sync {
    /// Returns the type and the body, of at most 65,535 bytes, of a slot that hides `file_key`. It
    /// should open only under the same `binding`.
    ///
    /// # Errors
    /// Any. No file is started then.
    fn wrap_key(&self, file_key: &FileKey, binding: Binding<'_>) -> Result<(u8, Vec<u8>)>;
}

/// A way to open files: it finds the file key in a slot. Give it to
/// [`Decryptor::unwrap_with`](super::Decryptor::unwrap_with).
pub trait Unwrap: Send + Sync {
    /// Looks through all of a header's slots, which nothing has authenticated yet. `None` if none
    /// is for this reader. A key that is returned is final: if it is wrong, the file is refused.
    ///
    /// # Errors
    /// Any, to be reported if nothing else opens the file. An [`Error::Io`] of kind `Interrupted`
    /// ends the search at once.
    fn unwrap_key(&self, slots: &[RawSlot<'_>], binding: Binding<'_>) -> Result<Option<FileKey>>;
}

/// The key of one file. It is wiped when dropped, and never prints.
pub struct FileKey(Zeroizing<[u8; Key::LEN]>);

impl FileKey {
    /// Copies a key out of a slot that has opened.
    pub fn from_bytes(bytes: &[u8; Key::LEN]) -> Self {
        Self(Zeroizing::new(*bytes))
    }

    /// The secret itself.
    pub fn expose_bytes(&self) -> &[u8; Key::LEN] {
        &self.0
    }

    pub(super) fn fresh() -> Result<Self> {
        random::fresh().map(Self)
    }
}

impl fmt::Debug for FileKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FileKey").finish_non_exhaustive()
    }
}

/// A slot as its header stores it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RawSlot<'a> {
    /// Its type.
    pub kind: u8,
    /// What follows its length.
    pub body: &'a [u8],
}

/// What all slots and chunks of one file are bound to.
#[derive(Clone, Copy, Debug)]
pub struct Binding<'a> {
    pub(super) prefix: Prefix,
    pub(super) context: &'a [u8],
    /// If the prefix may be damaged, where to put the one that a slot turns out to be made for.
    pub(super) true_prefix: Option<&'a OnceLock<Prefix>>,
}

impl<'a> Binding<'a> {
    pub(super) fn new(prefix: Prefix, context: &'a [u8]) -> Self {
        Self {
            prefix,
            context,
            true_prefix: None,
        }
    }

    /// Tries to `open` a slot under this binding, and if its prefix may be damaged, under every other.
    fn try_prefixes<T>(self, mut open: impl FnMut(Self) -> Option<T>) -> Option<T> {
        let others = self.true_prefix.into_iter().flat_map(|_| Prefix::all());
        std::iter::once(self.prefix)
            .chain(others)
            .find_map(|prefix| {
                let opened = open(Self::new(prefix, self.context))?;
                self.true_prefix.map(|found| found.set(prefix));
                Some(opened)
            })
    }

    /// The first bytes of the file, which hold its settings.
    pub fn prefix(self) -> [u8; PREFIX_LEN] {
        self.prefix.to_bytes()
    }

    /// The caller's context.
    pub fn context(self) -> &'a [u8] {
        self.context
    }

    /// `label ‖ prefix ‖ context`.
    pub(super) fn after(self, label: &[u8]) -> Vec<u8> {
        [label, &self.prefix.to_bytes(), self.context].concat()
    }
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    let (first, rest) = bytes.split_first_chunk()?;
    *bytes = rest;
    Some(*first)
}

fn take_slot<'a>(bytes: &mut &'a [u8]) -> Option<RawSlot<'a>> {
    let [kind, low, high] = take(bytes)?;
    let body = bytes.split_off(..usize::from(u16::from_le_bytes([low, high])))?;
    Some(RawSlot { kind, body })
}

/// Appends a slot to `slots`.
pub(super) fn append(slots: &mut Vec<u8>, RawSlot { kind, body }: RawSlot<'_>) -> Result<()> {
    let len = u16::try_from(body.len())
        .map_err(|_| Error::Usage("a slot would take more than the 64 KiB that one may have"))?;
    if slots.len() + 3 + body.len() > MAX_SLOTS_LEN {
        return Err(Error::Usage(
            "the recipients' slots take more than the 1 MiB a file allows",
        ));
    }
    slots.push(kind);
    slots.extend(len.to_le_bytes());
    slots.extend(body);
    Ok(())
}

/// Splits a header's slots, and checks the format's rules for them.
pub(super) fn parse(mut bytes: &[u8]) -> Result<Vec<RawSlot<'_>>> {
    let mut slots = Vec::new();
    while !bytes.is_empty() {
        if slots.len() == MAX_SLOTS {
            return Err(Error::BadHeader("it has more than 1024 slots"));
        }
        let slot =
            take_slot(&mut bytes).ok_or(Error::BadHeader("its slots do not fill their length"))?;
        let is_malformed = match slot.kind {
            key::KIND => key::parse(slot).is_none(),
            passphrase::KIND => passphrase::parse(slot).is_none(),
            _ => false,
        };
        if is_malformed {
            return Err(Error::BadHeader("a slot is malformed"));
        }
        slots.push(slot);
    }
    if slots.is_empty() {
        return Err(Error::BadHeader("it has no slot"));
    }
    if slots
        .iter()
        .filter(|slot| slot.kind == passphrase::KIND)
        .count()
        > 1
    {
        return Err(Error::BadHeader("it has more than one passphrase slot"));
    }
    Ok(slots)
}

/// Checks the number of slots that a writer is about to make.
pub(super) fn check_count(count: usize) -> Result<()> {
    match count {
        0 => Err(Error::Usage(
            "a file needs a key, a passphrase or a recipient",
        )),
        1..=MAX_SLOTS => Ok(()),
        _ => Err(Error::Usage(
            "a file can have at most 1024 keys and recipients",
        )),
    }
}
