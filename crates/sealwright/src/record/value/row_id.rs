//! Integers and UUIDs as associated data.

use std::fmt;
use std::ops::Deref;

/// The digits and the sign of any `i128`.
const ROOM: usize = 40;

/// The associated data for a row whose id is an integer or a UUID: the id's usual text.
///
/// ```
/// use sealwright::record::RowId;
///
/// assert_eq!(&*RowId::from(-7), b"-7");
/// assert_eq!(&*RowId::uuid([0xab; 16]), b"abababab-abab-abab-abab-abababababab");
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct RowId {
    text: [u8; ROOM],
    len: usize,
}

impl RowId {
    /// The id of the UUID with these bytes, in RFC 9562's order.
    #[inline]
    pub fn uuid(bytes: [u8; 16]) -> Self {
        let (mut text, uuid) = ([0; ROOM], uuid::Uuid::from_bytes(bytes));
        let len = uuid.hyphenated().encode_lower(&mut text).len();
        Self { text, len }
    }
}

macro_rules! integers {
    ($($integer:ty)*) => {$(
        impl From<$integer> for RowId {
            #[inline]
            fn from(id: $integer) -> Self {
                let (mut text, mut buffer) = ([0; ROOM], itoa::Buffer::new());
                let digits = buffer.format(id).as_bytes();
                text[..digits.len()].copy_from_slice(digits);
                Self { text, len: digits.len() }
            }
        }
    )*};
}

integers!(i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);

impl Deref for RowId {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.text[..self.len]
    }
}

impl fmt::Debug for RowId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "RowId({})", self.escape_ascii())
    }
}
