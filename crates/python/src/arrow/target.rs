//! The Arrow type that decrypted values are to have.

use arrow_buffer::i256;
use arrow_schema::{DataType, Field, TimeUnit};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use sealwright::record::Type;

use super::leaf::SECOND;
use super::shape::{EXTENSION, Shape, UUID, element};

pub struct Target {
    pub(super) field: Field,
    /// Whether the caller named the type. If not, its offsets widen when they must.
    pub(super) exact: bool,
    pub(super) slot: Slot,
    /// How many elements each row has, if these are lists of a fixed size.
    pub(super) fixed_list: Option<usize>,
}

/// How one value, or one element of a list, lies in memory.
#[derive(Clone, Copy)]
pub(super) enum Slot {
    /// A byte for now, and a bit in the end.
    Bool,
    Integer {
        width: usize,
        least: i64,
        most: i64,
    },
    Float {
        width: usize,
    },
    Date32,
    Date64,
    Time {
        per_second: i64,
    },
    Decimal {
        width: usize,
        precision: i32,
        scale: i32,
    },
    Fixed(usize),
    /// Bytes of any length.
    Binary,
    String,
}

impl Slot {
    /// The bytes that a null takes, unless the values have offsets.
    #[inline]
    pub(super) fn width(self) -> Option<usize> {
        match self {
            Self::Bool => Some(1),
            Self::Date32 => Some(4),
            Self::Date64 | Self::Time { .. } => Some(8),
            Self::Integer { width, .. }
            | Self::Float { width }
            | Self::Decimal { width, .. }
            | Self::Fixed(width) => Some(width),
            Self::Binary | Self::String => None,
        }
    }

    fn of(leaf: &DataType) -> Option<Self> {
        let width = leaf.primitive_width().unwrap_or(0);
        Some(match *leaf {
            DataType::Boolean => Self::Bool,
            DataType::Date32 => Self::Date32,
            DataType::Date64 => Self::Date64,
            DataType::Timestamp(unit, _) => Self::Time {
                per_second: match unit {
                    TimeUnit::Second => 1,
                    TimeUnit::Millisecond => 1000,
                    TimeUnit::Microsecond => 1_000_000,
                    TimeUnit::Nanosecond => SECOND,
                },
            },
            DataType::Decimal32(precision, scale)
            | DataType::Decimal64(precision, scale)
            | DataType::Decimal128(precision, scale)
            | DataType::Decimal256(precision, scale) => {
                let limit = i256::from(10).checked_pow(precision.into())?;
                (limit >> (8 * width - 1) as u8 == i256::ZERO).then_some(Self::Decimal {
                    width,
                    precision: precision.into(),
                    scale: scale.into(),
                })?
            }
            DataType::FixedSizeBinary(len) => Self::Fixed(len.try_into().ok()?),
            DataType::Binary | DataType::LargeBinary | DataType::BinaryView => Self::Binary,
            DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View => Self::String,
            _ if leaf.is_floating() => Self::Float { width },
            _ if leaf.is_integer() => {
                let unused = 64 - 8 * width;
                let (least, most) = if leaf.is_signed_integer() {
                    (i64::MIN >> unused, i64::MAX >> unused)
                } else {
                    (0, (u64::MAX >> unused).try_into().unwrap_or(i64::MAX))
                };
                Self::Integer { width, least, most }
            }
            _ => return None,
        })
    }
}

impl Target {
    /// The type that the caller named, for values of the type `kind`.
    pub fn named(shape: Shape, kind: Type) -> PyResult<Self> {
        // Bytes may come from strings, but need not be text.
        let bytes_as_text = kind.element().unwrap_or(kind) == Type::BYTES && shape.is_string();
        (Self::new(shape.whole.clone(), true).filter(|_| shape.holds(kind) && !bytes_as_text))
            .ok_or_else(|| {
                PyTypeError::new_err(format!("values of the type {kind} cannot become {shape}"))
            })
    }

    /// The usual type for `kind`. It never depends on the values, so that batches agree.
    pub fn usual(kind: Type, large: bool) -> PyResult<Self> {
        let leaf = match kind.element().unwrap_or(kind) {
            Type::TEXT | Type::JSON if large => DataType::LargeUtf8,
            Type::TEXT | Type::JSON => DataType::Utf8,
            Type::BOOL => DataType::Boolean,
            Type::INT => DataType::Int64,
            Type::FLOAT => DataType::Float64,
            Type::DATE => DataType::Date32,
            Type::TIMESTAMP => DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into())),
            Type::LOCAL_TIMESTAMP => DataType::Timestamp(TimeUnit::Microsecond, None),
            Type::DECIMAL => DataType::Decimal128(38, 18),
            Type::UUID => DataType::FixedSizeBinary(16),
            _ if large => DataType::LargeBinary,
            _ => DataType::Binary,
        };
        let mut field = Field::new("item", leaf, true);
        if kind.element().unwrap_or(kind) == Type::UUID {
            field
                .metadata_mut()
                .insert(EXTENSION.to_owned(), UUID.to_owned());
        }
        if kind.element().is_some() {
            field = Field::new("", DataType::List(field.into()), true);
        }
        Self::new(field, false).ok_or_else(|| PyTypeError::new_err("the type has no Arrow type"))
    }

    fn new(field: Field, exact: bool) -> Option<Self> {
        let leaf = element(field.data_type()).unwrap_or(&field);
        let fixed_list = match *field.data_type() {
            DataType::FixedSizeList(_, len) => Some(len.try_into().ok()?),
            _ => None,
        };
        Some(Self {
            slot: Slot::of(leaf.data_type())?,
            field,
            exact,
            fixed_list,
        })
    }

    pub fn data_type(&self) -> &DataType {
        self.field.data_type()
    }

    pub(super) fn is_list(&self) -> bool {
        element(self.data_type()).is_some()
    }
}
