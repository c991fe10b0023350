//! What an Arrow type holds, whatever its layout.

use std::fmt;

use arrow_array::ffi::FFI_ArrowSchema;
use arrow_schema::{DataType, Field, Fields};
use pyo3::prelude::*;
use sealwright::record::Type;

use super::malformed;

pub const EXTENSION: &str = "ARROW:extension:name";
pub const UUID: &str = "arrow.uuid";

pub struct Shape {
    /// The type as its library gave it.
    pub whole: Field,
    /// The type of the values, or of a list's elements, behind any dictionary.
    pub leaf: DataType,
    pub list: bool,
    /// The name of the leaf's extension type.
    extension: Option<String>,
}

impl Shape {
    pub fn of(mut schema: &FFI_ArrowSchema) -> PyResult<Self> {
        let (whole, mut list) = (Field::try_from(schema).map_err(malformed)?, false);
        loop {
            let field = Field::try_from(schema).map_err(malformed)?;
            schema = match (schema.dictionary(), element(field.data_type())) {
                (Some(values), _) => values,
                (None, Some(_)) if !list => {
                    list = true;
                    schema.child(0)
                }
                _ => {
                    return Ok(Self {
                        whole,
                        leaf: field.data_type().clone(),
                        list,
                        extension: field.metadata().get(EXTENSION).cloned(),
                    });
                }
            };
        }
    }

    /// Whether the values lie in the array itself.
    pub fn is_flat(&self) -> bool {
        self.whole.data_type() == &self.leaf
    }

    pub fn is_string(&self) -> bool {
        matches!(
            self.leaf,
            DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View
        )
    }

    fn is_binary(&self) -> bool {
        use DataType::{Binary, BinaryView, FixedSizeBinary, LargeBinary};
        matches!(
            self.leaf,
            Binary | LargeBinary | BinaryView | FixedSizeBinary(0..)
        )
    }

    /// Whether each row is a string, bytes or null.
    pub fn has_bytes(&self) -> bool {
        !self.list && (self.is_string() || self.is_binary() || self.leaf == DataType::Null)
    }

    pub fn has_integers(&self) -> bool {
        !self.list && self.leaf.is_integer() && self.extension.is_none()
    }

    pub fn has_uuids(&self) -> bool {
        let named = self.extension.as_deref() == Some(UUID);
        !self.list && named && self.leaf == DataType::FixedSizeBinary(16)
    }

    /// Whether a column of this shape can stand for values of the type `kind`.
    pub fn holds(&self, kind: Type) -> bool {
        if self.leaf == DataType::Null {
            return !self.list || kind.element().is_some();
        }
        if self.list != kind.element().is_some() {
            return false;
        }
        let (string, binary) = (self.is_string(), self.is_binary());
        match (kind.element().unwrap_or(kind), &self.leaf) {
            (Type::UUID, &DataType::FixedSizeBinary(len)) => len == 16,
            (Type::BYTES | Type::UUID, _) => string || binary,
            (Type::TEXT | Type::JSON, _) => string,
            // A period or an interval of pandas is no number, though it is stored as one.
            _ if self.extension.is_some() => false,
            (Type::BOOL, DataType::Boolean)
            | (Type::DATE, DataType::Date32 | DataType::Date64)
            | (Type::TIMESTAMP, DataType::Timestamp(_, Some(_)))
            | (Type::LOCAL_TIMESTAMP, DataType::Timestamp(_, None)) => true,
            (Type::INT, leaf) => leaf.is_integer(),
            (Type::FLOAT, leaf) => leaf.is_floating(),
            (Type::DECIMAL, leaf) => leaf.is_decimal(),
            _ => false,
        }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let whole = self.whole.data_type();
        match (&self.extension, &self.leaf) {
            (Some(name), _) => write!(f, "{whole} ({name})"),
            (None, DataType::Timestamp(_, None)) => write!(f, "{whole} without a zone"),
            _ => whole.fmt(f),
        }
    }
}

/// The field of the elements, if `kind` is a list.
pub fn element(kind: &DataType) -> Option<&Field> {
    match kind {
        DataType::List(field)
        | DataType::LargeList(field)
        | DataType::FixedSizeList(field, 0..) => Some(field),
        _ => None,
    }
}

/// `kind` with binary types in the place of strings, so that Arrow never takes text on trust.
/// With `odd_nulls`, a structure without fields takes the place of the null type.
pub fn as_binary(kind: &DataType, odd_nulls: bool) -> DataType {
    let child =
        |field: &Field| Field::new("item", as_binary(field.data_type(), odd_nulls), true).into();
    match kind {
        DataType::Null if odd_nulls => DataType::Struct(Fields::empty()),
        DataType::Utf8 => DataType::Binary,
        DataType::LargeUtf8 => DataType::LargeBinary,
        DataType::Utf8View => DataType::BinaryView,
        DataType::Dictionary(keys, values) => {
            DataType::Dictionary(keys.clone(), as_binary(values, odd_nulls).into())
        }
        DataType::List(field) => DataType::List(child(field)),
        DataType::LargeList(field) => DataType::LargeList(child(field)),
        DataType::FixedSizeList(field, len) => DataType::FixedSizeList(child(field), *len),
        other => other.clone(),
    }
}
