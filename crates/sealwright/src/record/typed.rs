//! Records of typed values.

use zeroize::Zeroizing;

use super::{Encoding, Kind, Records, Type, UNTYPED, Value};
use crate::{Keyring, Result};

/// Seals and opens the values of one purpose, kind and [`Type`], the same in every language.
///
/// A record opens as no other type. Those of bytes and text without padding are the ones that
/// [`Records`] makes.
///
/// ```
/// use sealwright::Keyring;
/// use sealwright::record::{RowId, Type, TypedRecords, Value};
///
/// let salaries = TypedRecords::randomized(&Keyring::generate()?, "staff.salary", Type::INT);
/// let record = salaries.seal(&RowId::from(7), &Value::Int(52_000))?;
/// assert_eq!(salaries.open(&RowId::from(7), &record)?, Value::Int(52_000));
/// # Ok::<(), sealwright::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct TypedRecords {
    records: Records,
    encoding: Encoding,
}

impl TypedRecords {
    /// As [`Records::randomized`], for a [`Type`] or an [`Encoding::padded`].
    pub fn randomized(
        keyring: &Keyring,
        purpose: impl AsRef<[u8]>,
        encoding: impl Into<Encoding>,
    ) -> Self {
        Self::new(Kind::Randomized, keyring, purpose.as_ref(), encoding.into())
    }

    /// As [`Records::deterministic`], for a [`Type`] or an [`Encoding::padded`].
    ///
    /// # Errors
    /// [`Error::Usage`](crate::Error::Usage) for JSON and lists of it.
    pub fn deterministic(
        keyring: &Keyring,
        purpose: impl AsRef<[u8]>,
        encoding: impl Into<Encoding>,
    ) -> Result<Self> {
        let (purpose, encoding) = (purpose.as_ref(), encoding.into());
        encoding.value_type().check_comparable()?;
        Ok(Self::new(Kind::Deterministic, keyring, purpose, encoding))
    }

    fn new(kind: Kind, keyring: &Keyring, purpose: &[u8], encoding: Encoding) -> Self {
        let (value_type, padded) = (encoding.value_type(), encoding.pad_to().is_some());
        let setup = match (value_type, padded) {
            (Type::BYTES | Type::TEXT, false) => [UNTYPED, purpose].concat(),
            _ => {
                let form = [value_type.code(), padded.into()];
                [b"sealwright typed\0", &form[..], purpose].concat()
            }
        };
        Self {
            records: Records::named(kind, keyring, &setup),
            encoding,
        }
    }

    /// How a value becomes the message that is sealed.
    #[inline]
    pub fn encoding(&self) -> Encoding {
        self.encoding
    }

    /// The same records, as those of encoded messages: for batches, and to ask for a record's key.
    #[inline]
    pub fn records(&self) -> &Records {
        &self.records
    }

    /// Encrypts `value` under the primary key. Opening needs the same `ad`, which is not stored.
    ///
    /// # Errors
    /// Those of [`Encoding::encode`] and [`Records::seal`].
    pub fn seal(&self, ad: &[u8], value: &Value<'_>) -> Result<Vec<u8>> {
        self.records.seal(ad, &self.encoding.message(value)?)
    }

    /// Decrypts a record that any key of the keyring sealed.
    ///
    /// # Errors
    /// Those of [`Records::open`] and [`Encoding::decode`].
    pub fn open(&self, ad: &[u8], record: &[u8]) -> Result<Value<'static>> {
        let message = Zeroizing::new(self.records.open(ad, record)?);
        self.encoding.decode(&message)?.into_owned()
    }

    /// The record of `value` under each key, the primary's first.
    ///
    /// # Errors
    /// Those of [`Encoding::encode`] and [`Records::lookup_values`].
    pub fn lookup_values(&self, ad: &[u8], value: &Value<'_>) -> Result<Vec<Vec<u8>>> {
        (self.records).lookup_values(ad, &self.encoding.message(value)?)
    }

    /// Opens a record and encrypts its value again, under the primary key and with this padding.
    ///
    /// # Errors
    /// Those of [`TypedRecords::open`] and [`TypedRecords::seal`].
    pub fn reseal(&self, ad: &[u8], record: &[u8]) -> Result<Vec<u8>> {
        let message = Zeroizing::new(self.records.open(ad, record)?);
        self.records.seal(ad, &self.encoding.repad(&message)?)
    }
}
