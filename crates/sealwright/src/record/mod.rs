//! Short values that are stored one by one: database fields, cookies, tokens.
//!
//! [`Records`] seals bytes, and [`TypedRecords`] numbers, dates and the like. An [`Index`] keeps
//! such values unique through a rotation, and [`Tokens`] expire.
//!
//! ```
//! use sealwright::Keyring;
//! use sealwright::record::Records;
//!
//! let keyring = Keyring::generate()?;
//! let notes = Records::randomized(&keyring, "users.note");
//!
//! // The associated data ties the record to its row, so it cannot be moved to another.
//! let record = notes.seal(b"row 7", b"allergic to nuts")?;
//! assert_eq!(notes.open(b"row 7", &record)?, b"allergic to nuts");
//! assert!(notes.open(b"row 8", &record).is_err());
//! # Ok::<(), sealwright::Error>(())
//! ```

mod batch;
mod index;
mod subkeys;
mod text;
mod token;
mod typed;
mod value;

use std::collections::TryReserveError;
use std::{fmt, io};

use sealwright_core::Error::BufferLength;
use sealwright_core::flex::{Config, Flex};
use zeroize::Zeroizing;

pub use self::batch::Batch;
pub use self::index::Index;
use self::subkeys::Subkeys;
pub use self::text::{from_text, to_text};
pub use self::token::Tokens;
pub use self::typed::TypedRecords;
pub use self::value::{Decimal, Encoding, RowId, Timestamp, Type, Value};
use crate::buffer::{Buffer, zeros};
use crate::{Error, Key, KeyId, Keyring, Result, derive, random};

const NONCE_LEN: usize = 16;
/// How the setup data of a record of plain bytes starts.
const UNTYPED: &[u8] = b"sealwright record\0";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Randomized,
    Deterministic,
    Compact,
}

/// Seals and opens the records of one purpose, such as `"users.email"`, and one kind.
///
/// Neither is stored in a record, and a record opens under no other purpose or kind. No kind hides
/// the length of a value. Make this once and keep it: it holds a subkey for each key.
#[derive(Clone)]
pub struct Records {
    kind: Kind,
    subkeys: Subkeys,
}

impl Records {
    /// The default: equal values give unrelated records, 52 bytes longer than the value.
    ///
    /// If the random source repeats, as after a restored snapshot, only equality shows.
    pub fn randomized(keyring: &Keyring, purpose: impl AsRef<[u8]>) -> Self {
        Self::named(Kind::Randomized, keyring, &untyped(purpose))
    }

    /// Equal values with equal associated data give equal records, 36 bytes longer than the value.
    ///
    /// A database can then search, join and index them, and anyone who reads it sees which rows are
    /// equal and how often each value occurs.
    pub fn deterministic(keyring: &Keyring, purpose: impl AsRef<[u8]>) -> Self {
        Self::named(Kind::Deterministic, keyring, &untyped(purpose))
    }

    /// Deterministic records that are only `stretch` bytes longer than the value: 1 to 32.
    ///
    /// One forgery in 2<sup>8·stretch</sup> is accepted, and opens to random bytes; see
    /// [`Config::robust`]. The record names no key, so it takes one key and never a keyring.
    ///
    /// # Errors
    /// [`Error::Usage`] for another `stretch`.
    pub fn compact(key: &Key, purpose: impl AsRef<[u8]>, stretch: usize) -> Result<Self> {
        let config = Config::robust(stretch)
            .map_err(|_| Error::Usage("the stretch of a compact record is 1 to 32 bytes"))?;
        Ok(Self::new(
            Kind::Compact,
            config,
            std::slice::from_ref(key),
            &untyped(purpose),
        ))
    }

    /// Compact records of exactly the value's length, which **are not authenticated**: a changed
    /// record, or one under another key, opens to random bytes without an error.
    pub fn compact_unauthenticated(key: &Key, purpose: impl AsRef<[u8]>) -> Self {
        let config = Config::robust_unauthenticated();
        Self::new(
            Kind::Compact,
            config,
            std::slice::from_ref(key),
            &untyped(purpose),
        )
    }

    /// Records of either kind that names its key.
    fn named(kind: Kind, keyring: &Keyring, setup: &[u8]) -> Self {
        let config = if kind == Kind::Randomized {
            (Config::CIV.with_hidden_nonce(NONCE_LEN)).expect("16 bytes is a valid length")
        } else {
            Config::CIV
        };
        Self::new(kind, config, keyring.keys(), setup)
    }

    fn new(kind: Kind, config: Config, keys: &[Key], setup: &[u8]) -> Self {
        let subkey = |key: &Key| derive::flex(config, key.expose_bytes(), setup);
        Self {
            kind,
            subkeys: Subkeys::new(keys.iter().map(|key| (key.id(), subkey(key))).collect()),
        }
    }

    /// How much longer a record is than its value.
    pub fn overhead(&self) -> usize {
        self.id_len() + self.config().overhead()
    }

    /// Encrypts `value` under the primary key. Opening needs the same `ad`, which is not stored.
    ///
    /// # Errors
    /// [`Error::Io`] if the system's random source fails or memory runs out, and [`Error::Scheme`]
    /// past [`MAX_MESSAGE_LEN`](crate::flex::MAX_MESSAGE_LEN).
    pub fn seal(&self, ad: &[u8], value: &[u8]) -> Result<Vec<u8>> {
        let mut record = zeros(value.len() + self.overhead()).map_err(no_memory)?;
        self.seal_into(ad, value, &mut record)?;
        Ok(record)
    }

    /// [`Records::seal`] into the start of `out`. Returns the length of the record: that of the
    /// value plus [`Records::overhead`].
    ///
    /// # Errors
    /// [`Error::Scheme`] if `out` is shorter than that, and those of [`Records::seal`]. `out` is
    /// then unchanged.
    pub fn seal_into(&self, ad: &[u8], value: &[u8], out: &mut [u8]) -> Result<usize> {
        let mut nonce = [0; NONCE_LEN];
        let nonce = &mut nonce[..self.config().hidden_nonce_len()];
        if !nonce.is_empty() {
            random::fill(nonce)?;
        }
        self.seal_under(&self.subkeys[0], nonce, ad, value, out)
    }

    fn seal_under(
        &self,
        (id, flex): &(KeyId, Flex),
        nonce: &[u8],
        ad: &[u8],
        value: &[u8],
        out: &mut [u8],
    ) -> Result<usize> {
        let (name, sealed) = out
            .split_at_mut_checked(self.id_len())
            .ok_or(BufferLength)?;
        let len = flex.seal(nonce, ad, value, sealed)?;
        if let Some(name) = name.first_chunk_mut() {
            *name = id.to_bytes();
        }
        Ok(name.len() + len)
    }

    /// Decrypts a record that any key of the keyring sealed.
    ///
    /// # Errors
    /// [`Error::Rejected`] whatever is wrong with the record; [`Records::missing_key`] tells
    /// whether the cause is a missing key. [`Error::Io`] if memory runs out.
    pub fn open(&self, ad: &[u8], record: &[u8]) -> Result<Vec<u8>> {
        let (key, sealed) = self.split(record).ok_or(Error::Rejected)?;
        let mut value = zeros(self.config().open_room(sealed.len())).map_err(no_memory)?;
        let len = self.subkeys[key].1.open(b"", ad, sealed, &mut value)?;
        value.truncate(len);
        Ok(value)
    }

    /// [`Records::open`] into the start of `out`. Returns the length of the value: that of the
    /// record less [`Records::overhead`].
    ///
    /// With room for the whole record nothing is allocated, but bytes after the value may change.
    ///
    /// # Errors
    /// [`Error::Scheme`] if `out` is shorter than the value, and those of [`Records::open`]. No
    /// plaintext is left in `out`.
    pub fn open_into(&self, ad: &[u8], record: &[u8], out: &mut [u8]) -> Result<usize> {
        let (key, sealed) = self.split(record).ok_or(Error::Rejected)?;
        let (flex, room) = (&self.subkeys[key].1, self.config().open_room(sealed.len()));
        if out.len() >= room {
            return Ok(flex.open(b"", ad, sealed, out)?);
        }
        let len = record
            .len()
            .checked_sub(self.overhead())
            .ok_or(Error::Rejected)?;
        let out = out.get_mut(..len).ok_or(BufferLength)?;
        let mut scratch = Buffer::default();
        scratch.try_grow(room)?;
        flex.open(b"", ad, sealed, &mut scratch)?;
        out.copy_from_slice(&scratch[..len]);
        Ok(len)
    }

    /// The record of `value` under each key, the primary's first.
    ///
    /// Search for all of them, and no row is missed while a rotation is under way.
    ///
    /// # Errors
    /// [`Error::Usage`] for randomized records, which cannot be searched, and those of
    /// [`Records::seal`].
    pub fn lookup_values(&self, ad: &[u8], value: &[u8]) -> Result<Vec<Vec<u8>>> {
        if self.kind == Kind::Randomized {
            return Err(Error::Usage(
                "randomized records cannot be looked up; use deterministic ones",
            ));
        }
        let seal = |subkey| {
            let mut record = zeros(value.len() + self.overhead()).map_err(no_memory)?;
            self.seal_under(subkey, b"", ad, value, &mut record)?;
            Ok(record)
        };
        self.subkeys.iter().map(seal).collect()
    }

    /// The key that a record names, unchecked. A compact or very short record names none.
    #[inline]
    pub fn key_id(&self, record: &[u8]) -> Option<KeyId> {
        let id = record
            .first_chunk()
            .filter(|_| self.kind != Kind::Compact)?;
        Some(KeyId::from_bytes(*id))
    }

    /// The key that a record names, if the keyring lacks it. What is too short to be a record
    /// names none.
    ///
    /// Ask this after a record was rejected. The id is not authenticated: a record that is damaged
    /// in its first four bytes, or something that is no record, names a missing key too.
    pub fn missing_key(&self, record: &[u8]) -> Option<KeyId> {
        self.key_id(record)
            .filter(|&id| record.len() >= self.overhead() && self.subkeys.position(id).is_none())
    }

    /// Whether a record names a key other than the primary. This does not authenticate it.
    pub fn needs_rotation(&self, record: &[u8]) -> bool {
        self.key_id(record)
            .is_some_and(|id| id != self.subkeys[0].0)
    }

    /// Opens a record and encrypts its value again, under the primary key.
    ///
    /// # Errors
    /// Those of [`Records::open`] and [`Records::seal`].
    pub fn reseal(&self, ad: &[u8], record: &[u8]) -> Result<Vec<u8>> {
        self.seal(ad, &Zeroizing::new(self.open(ad, record)?))
    }

    /// The position of a record's key, and its ciphertext.
    #[inline]
    fn split<'a>(&self, record: &'a [u8]) -> Option<(usize, &'a [u8])> {
        if self.kind == Kind::Compact {
            return Some((0, record));
        }
        let id = self.key_id(record)?;
        let key = self.subkeys.position(id)?;
        Some((key, &record[KeyId::LEN..]))
    }

    fn config(&self) -> Config {
        self.subkeys[0].1.config()
    }

    fn id_len(&self) -> usize {
        if self.kind == Kind::Compact {
            0
        } else {
            KeyId::LEN
        }
    }
}

fn untyped(purpose: impl AsRef<[u8]>) -> Vec<u8> {
    [UNTYPED, purpose.as_ref()].concat()
}

#[cold]
fn no_memory(_: TryReserveError) -> Error {
    Error::Io(io::ErrorKind::OutOfMemory.into())
}

impl fmt::Debug for Records {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ids: Vec<_> = self.subkeys.iter().map(|subkey| subkey.0).collect();
        f.debug_struct("Records")
            .field("kind", &self.kind)
            .field("keys", &ids)
            .finish_non_exhaustive()
    }
}
