//! The types of values, and their names.

use std::fmt;
use std::str::FromStr;

use crate::{Error, Result};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Scalar {
    Bytes,
    Text,
    Bool,
    Int,
    Float,
    Date,
    Timestamp,
    LocalTimestamp,
    Decimal,
    Uuid,
    Json,
}

const NAMES: [(Scalar, &str); 11] = [
    (Scalar::Bytes, "bytes"),
    (Scalar::Text, "text"),
    (Scalar::Bool, "bool"),
    (Scalar::Int, "int"),
    (Scalar::Float, "float"),
    (Scalar::Date, "date"),
    (Scalar::Timestamp, "timestamp"),
    (Scalar::LocalTimestamp, "local_timestamp"),
    (Scalar::Decimal, "decimal"),
    (Scalar::Uuid, "uuid"),
    (Scalar::Json, "json"),
];

/// The type of a [`Value`](super::Value). Like a purpose, it is named by the caller and not stored.
///
/// It prints and parses as `"int"`, `"local_timestamp"`, `"list[text]"` and so on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type {
    pub(super) scalar: Scalar,
    pub(super) list: bool,
}

impl Type {
    /// Any bytes.
    pub const BYTES: Self = Self::of(Scalar::Bytes);
    /// UTF-8. Its records are those of the same bytes.
    pub const TEXT: Self = Self::of(Scalar::Text);
    /// True or false.
    pub const BOOL: Self = Self::of(Scalar::Bool);
    /// A signed integer of 64 bits.
    pub const INT: Self = Self::of(Scalar::Int);
    /// A float of 64 bits.
    pub const FLOAT: Self = Self::of(Scalar::Float);
    /// A day.
    pub const DATE: Self = Self::of(Scalar::Date);
    /// An instant.
    pub const TIMESTAMP: Self = Self::of(Scalar::Timestamp);
    /// A date and time with no zone.
    pub const LOCAL_TIMESTAMP: Self = Self::of(Scalar::LocalTimestamp);
    /// A decimal number of up to 38 digits.
    pub const DECIMAL: Self = Self::of(Scalar::Decimal);
    /// A UUID.
    pub const UUID: Self = Self::of(Scalar::Uuid);
    /// JSON. It has many spellings, so it has no deterministic record and no index.
    pub const JSON: Self = Self::of(Scalar::Json);

    const fn of(scalar: Scalar) -> Self {
        Self {
            scalar,
            list: false,
        }
    }

    /// The type of lists of this type. There are no lists of lists.
    pub const fn list(self) -> Option<Self> {
        if self.list {
            return None;
        }
        Some(Self { list: true, ..self })
    }

    /// The type of the elements, if this is a list.
    #[inline]
    pub const fn element(self) -> Option<Self> {
        if self.list {
            Some(Self::of(self.scalar))
        } else {
            None
        }
    }

    /// How many bytes encode a value, if that is the same for all.
    #[inline]
    pub const fn width(self) -> Option<usize> {
        if self.list {
            return None;
        }
        match self.scalar {
            Scalar::Bytes | Scalar::Text | Scalar::Json => None,
            Scalar::Bool => Some(1),
            Scalar::Int | Scalar::Float | Scalar::Date => Some(8),
            Scalar::Timestamp | Scalar::LocalTimestamp => Some(12),
            Scalar::Uuid => Some(16),
            Scalar::Decimal => Some(18),
        }
    }

    /// The type's byte in setup data.
    pub(in crate::record) fn code(self) -> u8 {
        let code = match self.scalar {
            Scalar::Bytes | Scalar::Text => 0,
            Scalar::Bool => 1,
            Scalar::Int => 2,
            Scalar::Float => 3,
            Scalar::Date => 4,
            Scalar::Timestamp => 5,
            Scalar::LocalTimestamp => 6,
            Scalar::Decimal => 7,
            Scalar::Uuid => 8,
            Scalar::Json => 9,
        };
        if self.list { 128 + code } else { code }
    }

    /// Fails unless equal values have equal encodings.
    pub(in crate::record) fn check_comparable(self) -> Result<()> {
        if self.scalar == Scalar::Json {
            return Err(Error::Usage(
                "JSON has many spellings, so it has no deterministic record and no index",
            ));
        }
        Ok(())
    }
}

impl FromStr for Type {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let element = text
            .strip_prefix("list[")
            .and_then(|it| it.strip_suffix(']'));
        let (list, name) = (element.is_some(), element.unwrap_or(text));
        let found = NAMES.iter().find(|known| known.1 == name);
        (found.map(|&(scalar, _)| Self { scalar, list })).ok_or(Error::Usage(
            "the type must be bytes, text, bool, int, float, date, timestamp, local_timestamp, \
             decimal, uuid or json, or a list of one of those, as in list[int]",
        ))
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = NAMES[self.scalar as usize].1;
        if self.list {
            write!(f, "list[{name}]")
        } else {
            f.write_str(name)
        }
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
