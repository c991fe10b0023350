//! Taking over another library's column.

use std::ffi::{CStr, c_int};
use std::ops::Range;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi_and_data_type};
use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{ArrayRef, NullArray, make_array};
use arrow_buffer::Buffer;
use arrow_schema::DataType;
use pyo3::exceptions::PyOSError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use super::shape::{Shape, as_binary};
use super::{malformed, values};
use crate::error::{UsageError, wrong_type};
use crate::interpreter::{call, optional};

const ARRAY: &str = "__arrow_c_array__";
const STREAM: &str = "__arrow_c_stream__";

/// Whether `object` offers Arrow data.
pub fn is_column(object: &Bound<'_, PyAny>) -> PyResult<bool> {
    let py = object.py();
    Ok(optional(object, intern!(py, ARRAY))?.is_some()
        || optional(object, intern!(py, STREAM))?.is_some())
}

/// The type that `object` is, or has. polars exports a type only with a column.
pub fn import_type(object: &Bound<'_, PyAny>) -> PyResult<Shape> {
    if is_column(object)? {
        return Ok(Imported::new(object, &|_| Ok(()))?.shape);
    }
    let export = optional(object, intern!(object.py(), "__arrow_c_schema__"))?
        .ok_or_else(|| wrong_type("a type of pyarrow or polars", object))?;
    let capsule = call(&export, ())?.cast_into::<PyCapsule>()?;
    let pointer = capsule.pointer_checked(Some(c"arrow_schema"))?;
    // SAFETY: a capsule of this name holds this structure, which a consumer may move out.
    let schema = unsafe { FFI_ArrowSchema::from_raw(pointer.cast().as_ptr()) };
    if schema.release().is_none() {
        return Err(already_consumed());
    }
    Shape::of(&schema)
}

/// Refuses a column by its shape, before any of it is touched.
type Check<'a> = &'a dyn Fn(&Shape) -> PyResult<()>;

/// A column of another library, without a copy. In its chunks, strings have become bytes.
pub struct Imported {
    chunks: Vec<ArrayRef>,
    /// The first row of each chunk, and then the number of rows.
    starts: Vec<usize>,
    pub shape: Shape,
}

impl Imported {
    pub fn new(object: &Bound<'_, PyAny>, check: Check<'_>) -> PyResult<Self> {
        let py = object.py();
        if let Some(export) = optional(object, intern!(py, ARRAY))? {
            Self::from_array(call(&export, ())?.extract()?, check)
        } else if let Some(export) = optional(object, intern!(py, STREAM))? {
            Self::from_stream(call(&export, ())?.cast()?, check)
        } else {
            let expected = "an Arrow column, such as a pyarrow array or a polars series";
            Err(wrong_type(expected, object))
        }
    }

    pub fn len(&self) -> usize {
        self.starts[self.chunks.len()]
    }

    /// Whether its offsets have 64 bits.
    pub fn is_large(&self) -> bool {
        matches!(
            self.shape.whole.data_type(),
            DataType::LargeBinary | DataType::LargeUtf8
        )
    }

    /// The chunks that hold `rows`, each with its own rows among them.
    #[inline]
    pub fn chunks(&self, rows: Range<usize>) -> impl Iterator<Item = (&ArrayRef, Range<usize>)> {
        let first = self.starts.partition_point(|&start| start <= rows.start) - 1;
        let chunks = self.chunks[first..].iter().zip(&self.starts[first..]);
        (chunks.take_while(move |&(_, &start)| start < rows.end)).map(move |(array, &start)| {
            (
                array,
                rows.start.saturating_sub(start)..array.len().min(rows.end - start),
            )
        })
    }

    /// Folds these rows of strings or bytes in order, with `None` for a null.
    #[inline]
    pub fn fold<'a, T>(
        &'a self,
        rows: Range<usize>,
        mut state: T,
        mut each: impl FnMut(T, Option<&'a [u8]>) -> T,
    ) -> PyResult<T> {
        for (array, rows) in self.chunks(rows) {
            state = values::fold(array, rows, state, &mut each)
                .ok_or_else(|| malformed("a value lies outside its buffer"))?;
        }
        Ok(state)
    }

    /// The memory of a column that is one array of a fixed size.
    pub(super) fn into_memory(self) -> Option<Buffer> {
        match &self.chunks[..] {
            [array] => Some(array.as_fixed_size_binary_opt()?.values().clone()),
            _ => None,
        }
    }

    fn from_chunks(chunks: Vec<ArrayRef>, shape: Shape) -> Self {
        let mut starts = vec![0];
        for (i, chunk) in chunks.iter().enumerate() {
            starts.push(chunk.len().saturating_add(starts[i]));
        }
        Self {
            chunks,
            starts,
            shape,
        }
    }

    fn from_array(
        (schema, array): (Bound<'_, PyCapsule>, Bound<'_, PyCapsule>),
        check_shape: Check<'_>,
    ) -> PyResult<Self> {
        let schema = schema.pointer_checked(Some(c"arrow_schema"))?;
        let array = array.pointer_checked(Some(c"arrow_array"))?;
        // SAFETY: capsules of these names hold these structures, which a consumer may move out.
        let (schema, array) = unsafe {
            (
                FFI_ArrowSchema::from_raw(schema.cast().as_ptr()),
                FFI_ArrowArray::from_raw(array.cast().as_ptr()),
            )
        };
        if schema.release().is_none() || array.is_released() {
            return Err(already_consumed());
        }
        let shape = Shape::of(&schema)?;
        check_shape(&shape)?;
        Ok(Self::from_chunks(vec![chunk(array, &shape)?], shape))
    }

    fn from_stream(capsule: &Bound<'_, PyCapsule>, check_shape: Check<'_>) -> PyResult<Self> {
        let pointer = capsule.pointer_checked(Some(c"arrow_array_stream"))?;
        // SAFETY: a capsule of this name holds this structure, which a consumer may move out.
        let mut stream = unsafe { FFI_ArrowArrayStream::from_raw(pointer.cast().as_ptr()) };
        let (Some(_), Some(get_schema), Some(get_next)) =
            (stream.release(), stream.get_schema(), stream.get_next())
        else {
            return Err(already_consumed());
        };
        let mut schema = FFI_ArrowSchema::empty();
        // SAFETY: the stream is not released, and the callback is its own.
        let status = unsafe { get_schema(&mut stream, &mut schema) };
        check(&mut stream, status)?;
        let shape = Shape::of(&schema)?;
        check_shape(&shape)?;
        let mut chunks = Vec::new();
        loop {
            let mut array = FFI_ArrowArray::empty();
            // SAFETY: as for `get_schema`, and no call has failed.
            let status = unsafe { get_next(&mut stream, &mut array) };
            check(&mut stream, status)?;
            if array.is_released() {
                return Ok(Self::from_chunks(chunks, shape));
            }
            chunks.push(chunk(array, &shape)?);
        }
    }
}

fn already_consumed() -> PyErr {
    UsageError::new_err("the Arrow column has already been consumed")
}

fn check(stream: &mut FFI_ArrowArrayStream, status: c_int) -> PyResult<()> {
    if status == 0 {
        return Ok(());
    }
    // SAFETY: after a failed call, the callback gives null or a C string that lasts until the next.
    let reason = unsafe {
        let text = stream.get_last_error().map(|callback| callback(stream));
        (text.filter(|text| !text.is_null())).map(|text| CStr::from_ptr(text).to_string_lossy())
    };
    let reason = format!("the Arrow stream failed: {}", reason.unwrap_or_default());
    Err(PyOSError::new_err((status, reason)))
}

fn chunk(array: FFI_ArrowArray, shape: &Shape) -> PyResult<ArrayRef> {
    // polars gives the nulls in a list one buffer, as a structure without fields has.
    let odd_nulls = array.num_children() == 1 && array.child(0).num_buffers() == 1;
    let kind = as_binary(shape.whole.data_type(), odd_nulls);
    // Libraries differ on what buffers these have, and none is needed.
    if kind == DataType::Null || array.is_empty() {
        return Ok(Arc::new(NullArray::new(array.len())));
    }
    // SAFETY: the producer made the array for a type of this layout. `values` and `cells` check each
    // offset, key and view as they use it.
    let mut data = unsafe { from_ffi_and_data_type(array, kind) }.map_err(malformed)?;
    data.align_buffers();
    data.validate().map_err(malformed)?;
    Ok(make_array(data))
}
