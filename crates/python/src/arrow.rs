//! Columns in and out through the Arrow PyCapsule interface.

use std::ffi::{CStr, c_int};

use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi_and_data_type, to_ffi};
use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{ArrayRef, make_array, new_null_array};
use arrow_schema::{ArrowError, DataType};
use pyo3::exceptions::{PyOSError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::error::{UsageError, wrong_type};

const ARRAY: &str = "__arrow_c_array__";
const STREAM: &str = "__arrow_c_stream__";

/// Whether `object` offers Arrow data.
pub fn is_column(object: &Bound<'_, PyAny>) -> PyResult<bool> {
    Ok(object.hasattr(ARRAY)? || object.hasattr(STREAM)?)
}

/// A column of another library, without a copy. Its chunks have one of the binary types.
pub struct Imported {
    pub chunks: Vec<ArrayRef>,
    /// Whether its offsets have 64 bits.
    pub large: bool,
}

impl Imported {
    pub fn new(object: &Bound<'_, PyAny>) -> PyResult<Self> {
        if object.hasattr(ARRAY)? {
            Self::from_array(object.call_method0(ARRAY)?.extract()?)
        } else if object.hasattr(STREAM)? {
            Self::from_stream(object.call_method0(STREAM)?.cast()?)
        } else {
            let expected = "an Arrow column, such as a pyarrow array or a polars series";
            Err(wrong_type(expected, object))
        }
    }

    pub fn len(&self) -> usize {
        self.chunks.iter().map(|chunk| chunk.len()).sum()
    }

    fn from_array((schema, array): (Bound<'_, PyCapsule>, Bound<'_, PyCapsule>)) -> PyResult<Self> {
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
        let kind = binary_type(&schema)?;
        Ok(Self {
            large: kind == DataType::LargeBinary,
            chunks: vec![chunk(array, kind)?],
        })
    }

    fn from_stream(capsule: &Bound<'_, PyCapsule>) -> PyResult<Self> {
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
        let kind = binary_type(&schema)?;
        let mut chunks = Vec::new();
        loop {
            let mut array = FFI_ArrowArray::empty();
            // SAFETY: as for `get_schema`, and no call has failed.
            let status = unsafe { get_next(&mut stream, &mut array) };
            check(&mut stream, status)?;
            if array.is_released() {
                let large = kind == DataType::LargeBinary;
                return Ok(Self { chunks, large });
            }
            chunks.push(chunk(array, kind.clone())?);
        }
    }
}

fn already_consumed() -> PyErr {
    UsageError::new_err("the Arrow column has already been consumed")
}

fn malformed(error: ArrowError) -> PyErr {
    UsageError::new_err(format!("the Arrow column is malformed: {error}"))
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

/// The binary type with the layout of the schema's type. Text is then never checked as UTF-8.
fn binary_type(schema: &FFI_ArrowSchema) -> PyResult<DataType> {
    match DataType::try_from(schema).map_err(malformed)? {
        DataType::Utf8 | DataType::Binary => Ok(DataType::Binary),
        DataType::LargeUtf8 | DataType::LargeBinary => Ok(DataType::LargeBinary),
        DataType::Utf8View | DataType::BinaryView => Ok(DataType::BinaryView),
        kind @ (DataType::FixedSizeBinary(0..) | DataType::Null) => Ok(kind),
        other => Err(PyTypeError::new_err(format!(
            "expected a column of strings or bytes, not {other}; cast it first"
        ))),
    }
}

fn chunk(array: FFI_ArrowArray, kind: DataType) -> PyResult<ArrayRef> {
    // Libraries differ on what buffers these have, and none is needed.
    if kind == DataType::Null || array.is_empty() {
        return Ok(new_null_array(&DataType::Binary, array.len()));
    }
    // SAFETY: the producer made the array for a type of this layout. Offsets and views are checked
    // below, before anything is read through them.
    let mut data = unsafe { from_ffi_and_data_type(array, kind) }.map_err(malformed)?;
    data.align_buffers();
    data.validate_full().map_err(malformed)?;
    Ok(make_array(data))
}

/// An Arrow array that any library can take through `__arrow_c_array__`.
#[pyclass(frozen, module = "sealwright._native")]
pub struct Column(pub ArrayRef);

#[pymethods]
impl Column {
    /// Export the array in its own type. The interface lets a producer ignore the request.
    #[pyo3(signature = (requested_schema=None))]
    fn __arrow_c_array__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<(Bound<'py, PyCapsule>, Bound<'py, PyCapsule>)> {
        let _ = requested_schema;
        let (array, schema) = to_ffi(&self.0.to_data()).map_err(malformed)?;
        Ok((
            PyCapsule::new_with_value(py, schema, c"arrow_schema")?,
            PyCapsule::new_with_value(py, array, c"arrow_array")?,
        ))
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }
}
