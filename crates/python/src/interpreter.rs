//! Calls into Python code from beneath a Rust frame.
//!
//! Before 3.14, an interpreter that is shutting down ends a daemon thread with `pthread_exit` as
//! soon as it wants the lock, which any Python code may. That unwinds the stack, and a Rust frame on
//! it aborts the process. PyO3 parks such a thread where it takes the lock itself. These calls do so
//! for Python code, so whatever may run some goes through them.

use std::hint::black_box;
use std::path::PathBuf;
use std::{mem, ptr, thread};

use pyo3::exceptions::PyAttributeError;
use pyo3::ffi::{self, PyObject};
use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple};
use pyo3::{BoundObject, intern};

fn park() -> ! {
    loop {
        thread::park();
    }
}

/// Stops an unwinding thread for good.
struct Stop;

impl Drop for Stop {
    fn drop(&mut self) {
        park()
    }
}

type Object = *mut PyObject;

/// Calls `callable` with positional arguments.
pub fn call<'py>(
    callable: &Bound<'py, PyAny>,
    arguments: impl IntoPyObject<'py, Target = PyTuple, Error: Into<PyErr>>,
) -> PyResult<Bound<'py, PyAny>> {
    type Declared = unsafe extern "C" fn(Object, Object, Object) -> Object;
    type Unwinding = unsafe extern "C-unwind" fn(Object, Object, Object) -> Object;
    let py = callable.py();
    let arguments = arguments.into_pyobject(py).map_err(Into::into)?;
    // SAFETY: the two conventions differ only in allowing what this function does anyway. The
    // compiler must not see through the pointer, or it would drop the guard as unreachable.
    let function = black_box(unsafe { mem::transmute::<Declared, Unwinding>(ffi::PyObject_Call) });
    let stop = Stop;
    // SAFETY: the thread is attached, and both objects are alive.
    let result = unsafe { function(callable.as_ptr(), arguments.as_ptr(), ptr::null_mut()) };
    mem::forget(stop);
    // SAFETY: the result is a new reference, or null with an exception set.
    unsafe { Bound::from_owned_ptr_or_err(py, result) }
}

fn attribute<'py>(
    object: &Bound<'py, PyAny>,
    name: &Bound<'py, PyString>,
) -> PyResult<Bound<'py, PyAny>> {
    type Declared = unsafe extern "C" fn(Object, Object) -> Object;
    type Unwinding = unsafe extern "C-unwind" fn(Object, Object) -> Object;
    // SAFETY: as in `call`.
    let function =
        black_box(unsafe { mem::transmute::<Declared, Unwinding>(ffi::PyObject_GetAttr) });
    let stop = Stop;
    // SAFETY: the thread is attached, and both objects are alive.
    let result = unsafe { function(object.as_ptr(), name.as_ptr()) };
    mem::forget(stop);
    // SAFETY: the result is a new reference, or null with an exception set.
    unsafe { Bound::from_owned_ptr_or_err(object.py(), result) }
}

/// The attribute `name` of `object`, if it has one.
pub fn optional<'py>(
    object: &Bound<'py, PyAny>,
    name: &Bound<'py, PyString>,
) -> PyResult<Option<Bound<'py, PyAny>>> {
    match attribute(object, name) {
        Err(error) if error.is_instance_of::<PyAttributeError>(object.py()) => Ok(None),
        other => other.map(Some),
    }
}

/// Calls the method `name` of `object`.
pub fn call_method<'py>(
    object: &Bound<'py, PyAny>,
    name: &Bound<'py, PyString>,
    arguments: impl IntoPyObject<'py, Target = PyTuple, Error: Into<PyErr>>,
) -> PyResult<Bound<'py, PyAny>> {
    call(&attribute(object, name)?, arguments)
}

/// Calls a function of a module that the package has already imported.
pub fn call_function<'py>(
    py: Python<'py>,
    (module, name): (&str, &str),
    arguments: impl IntoPyObject<'py, Target = PyTuple, Error: Into<PyErr>>,
) -> PyResult<Bound<'py, PyAny>> {
    call(&py.import(module)?.getattr(name)?, arguments)
}

/// Takes the interpreter lock again, on a Python thread that has released it.
pub fn attach<T>(work: impl FnOnce(Python<'_>) -> T) -> T {
    // SAFETY: this needs no lock, and gives null once the interpreter is gone.
    if unsafe { ffi::PyGILState_GetThisThreadState() }.is_null() {
        park();
    }
    Python::attach(work)
}

/// An argument that is a path. The `__fspath__` of `pathlib` is Python code.
pub struct FilePath(pub PathBuf);

impl<'py> FromPyObject<'_, 'py> for FilePath {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let py = object.py();
        let os = py.import(intern!(py, "os"))?;
        (call_method(&os, intern!(py, "fspath"), (object,))?.extract()).map(Self)
    }
}
