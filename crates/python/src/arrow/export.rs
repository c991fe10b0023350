//! New columns, and their way out.

use std::alloc::{self, Layout};
use std::hint::black_box;

use arrow_array::ArrayRef;
use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema};
use arrow_buffer::ArrowNativeType;
use arrow_schema::Field;
use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use super::malformed;

pub fn no_memory() -> PyErr {
    PyMemoryError::new_err("the column is too large for this machine's memory")
}

/// Raises `MemoryError` unless there is room for `len` numbers.
pub fn check_room<T>(len: usize) -> PyResult<()> {
    let mut room = Vec::<T>::new();
    room.try_reserve_exact(len).map_err(|_| no_memory())?;
    // The compiler may assume that an allocation which nothing uses succeeds.
    black_box(&room);
    Ok(())
}

/// Untouched zeros for a new array, or `MemoryError`.
pub fn zeroed<T: ArrowNativeType>(len: usize) -> PyResult<Vec<T>> {
    let layout = Layout::array::<T>(len).map_err(|_| no_memory())?;
    if layout.size() == 0 {
        return Ok(Vec::new());
    }
    // SAFETY: the layout is not empty.
    let memory = unsafe { alloc::alloc_zeroed(layout) };
    if memory.is_null() {
        return Err(no_memory());
    }
    // SAFETY: the global allocator gave this memory for `len` numbers, and zero is one.
    let mut numbers = unsafe { Vec::from_raw_parts(memory.cast(), len, len) };
    prefer_huge_pages(&mut numbers);
    Ok(numbers)
}

/// Faulting in small pages would take longer than encrypting what they hold.
pub fn prefer_huge_pages<T>(items: &mut Vec<T>) {
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE: usize = 2 << 20;
        let (memory, size) = (
            items.as_mut_ptr().cast::<u8>(),
            items.capacity() * size_of::<T>(),
        );
        let skipped = memory.align_offset(HUGE_PAGE);
        let whole = size.saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
        if whole > 0 {
            // SAFETY: the range lies inside the allocation, and this advice changes no contents.
            unsafe { libc::madvise(memory.add(skipped).cast(), whole, libc::MADV_HUGEPAGE) };
        }
    }
    #[cfg(not(target_os = "linux"))]
    let _ = items;
}

/// An Arrow array that any library can take through `__arrow_c_array__`.
#[pyclass(frozen, module = "sealwright._native")]
pub struct Column {
    pub array: ArrayRef,
    /// It names the extension type, if there is one.
    pub field: Field,
}

impl From<ArrayRef> for Column {
    fn from(array: ArrayRef) -> Self {
        let field = Field::new("", array.data_type().clone(), true);
        Self { array, field }
    }
}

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
        let schema = FFI_ArrowSchema::try_from(&self.field).map_err(malformed)?;
        let array = FFI_ArrowArray::new(&self.array.to_data());
        Ok((
            PyCapsule::new_with_value(py, schema, c"arrow_schema")?,
            PyCapsule::new_with_value(py, array, c"arrow_array")?,
        ))
    }

    fn __len__(&self) -> usize {
        self.array.len()
    }
}
