//! Columns in and out through the Arrow PyCapsule interface.

mod assemble;
pub mod cells;
mod export;
mod import;
pub mod leaf;
mod piece;
mod room;
mod shape;
mod target;
pub mod values;

use std::fmt::Display;

use pyo3::PyErr;

pub use self::export::{Column, check_room, no_memory, zeroed};
pub use self::import::{Imported, import_type, is_column};
pub use self::piece::Piece;
pub use self::room::Room;
pub use self::shape::Shape;
pub use self::target::Target;
use crate::error::UsageError;

/// The module with what is particular to each library of columns.
pub const HELPERS: &str = "sealwright._columns";

pub fn malformed(error: impl Display) -> PyErr {
    UsageError::new_err(format!("the Arrow column is malformed: {error}"))
}
