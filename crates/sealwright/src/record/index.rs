//! Blind indexes.

use std::fmt;

use sealwright_core::flex::{Config, Flex};

use super::{Encoding, Type, Value};
use crate::{Key, KeyId, Result, derive};

/// Gives equal values an equal, short index, which a database can search and keep unique.
///
/// It takes one key that is kept out of the keyring, so a `UNIQUE` constraint holds while the
/// records beside it move to a new key. Anyone who reads it sees which rows are equal. It is not
/// bound to its record, and a wrong key gives no error, only no matches.
///
/// ```
/// use sealwright::Key;
/// use sealwright::record::{Index, Type};
///
/// let emails = Index::new(&Key::generate()?, "users.email", Type::TEXT)?;
/// assert_ne!(emails.of(&"ada@example.com".into())?, emails.of(&"bo@example.com".into())?);
/// # Ok::<(), sealwright::Error>(())
/// ```
#[derive(Clone)]
pub struct Index {
    flex: Flex,
    key: KeyId,
    value_type: Type,
}

impl Index {
    /// The length of an index in bytes.
    pub const LEN: usize = 16;

    /// The index of one purpose and type. Give each tenant a purpose of its own.
    ///
    /// # Errors
    /// [`Error::Usage`](crate::Error::Usage) for JSON and lists of it.
    pub fn new(key: &Key, purpose: impl AsRef<[u8]>, value_type: Type) -> Result<Self> {
        value_type.check_comparable()?;
        let setup = [
            b"sealwright index\0",
            &[value_type.code()][..],
            purpose.as_ref(),
        ]
        .concat();
        Ok(Self {
            flex: derive::flex(Config::CIV, key.expose_bytes(), &setup),
            key: key.id(),
            value_type,
        })
    }

    /// The type of the values.
    pub fn value_type(&self) -> Type {
        self.value_type
    }

    /// The index of `value`.
    ///
    /// # Errors
    /// Those of [`Encoding::encode`].
    pub fn of(&self, value: &Value<'_>) -> Result<[u8; Self::LEN]> {
        let message = Encoding::from(self.value_type).message(value)?;
        let mut tag = [0; 2 * Self::LEN];
        self.flex.seal_in_place(b"", &message, &mut tag)?;
        Ok(std::array::from_fn(|i| tag[i]))
    }
}

impl fmt::Debug for Index {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Index")
            .field("key", &self.key)
            .field("type", &self.value_type)
            .finish_non_exhaustive()
    }
}
