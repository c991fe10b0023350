//! Memory for the values of a new column.
//!
//! `malloc` maps a large block anew each time, and the kernel then clears every page of it, which
//! can take longer than encrypting what it will hold. pyarrow's pool uses freed memory again. So a
//! large result that goes to pyarrow is made there, like pyarrow's own.

use std::slice;

use arrow_buffer::Buffer;
use pyo3::prelude::*;

use super::{HELPERS, Imported, check_room, malformed, zeroed};
use crate::interpreter::{attach, call_function};

/// From this many bytes on, asking the pool is worth taking the interpreter lock for.
const LARGE: usize = 4 << 20;

/// Bytes that may hold anything, **old data of this process included**, until they are overwritten.
pub struct Room(Memory);

enum Memory {
    Own(Vec<u8>),
    /// It came through the C interface, so any thread can release it without the interpreter lock.
    Pooled(Buffer),
}

impl Room {
    /// `len` bytes for a result of the kind of `column`, or `MemoryError`. The caller is a Python
    /// thread that has released the interpreter lock.
    pub fn new(column: &Py<PyAny>, len: usize) -> PyResult<Self> {
        if len >= LARGE {
            // The pool may grant more than the system could ever back.
            check_room::<u8>(len)?;
            if let Some(buffer) = attach(|py| pooled(column.bind(py), len))? {
                return Ok(Self(Memory::Pooled(buffer)));
            }
        }
        Ok(Self(Memory::Own(zeroed(len)?)))
    }

    pub fn bytes(&mut self) -> &mut [u8] {
        match &mut self.0 {
            Memory::Own(bytes) => bytes,
            // SAFETY: pyarrow allocated these bytes as writable, and gave them to nobody else.
            Memory::Pooled(buffer) => unsafe {
                slice::from_raw_parts_mut(buffer.as_ptr().cast_mut(), buffer.len())
            },
        }
    }
}

impl From<Room> for Buffer {
    fn from(room: Room) -> Self {
        match room.0 {
            Memory::Own(bytes) => bytes.into(),
            Memory::Pooled(buffer) => buffer,
        }
    }
}

fn pooled(column: &Bound<'_, PyAny>, len: usize) -> PyResult<Option<Buffer>> {
    let array = call_function(column.py(), (HELPERS, "allocate"), (column, len))?;
    if array.is_none() {
        return Ok(None);
    }
    let buffer = Imported::new(&array, &|_| Ok(()))?.into_memory();
    let buffer = buffer.filter(|buffer| buffer.len() == len);
    (buffer.map(Some)).ok_or_else(|| malformed("pyarrow gave other memory than was asked for"))
}
