//! The caller's code that the library calls: wrappers of outside keys, answers to plugins, and
//! signal handlers.
//!
//! The library calls them on the caller's thread, which has released the interpreter lock.

use std::error::Error;
use std::{fmt, io, iter};

use pyo3::exceptions::{PyException, PyTypeError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyString};
use sealwright::file::{self, Slot};

use crate::buffer::{Bytes, Str, extend, to_bytes};
use crate::error::wrong_type;
use crate::interpreter::{attach, call_method, optional};

/// The error with which the library ends a call at once, and which Python then raises as it is.
fn at_once(exception: PyErr) -> io::Error {
    io::Error::new(io::ErrorKind::Interrupted, exception)
}

/// Runs Python's signal handlers, whose exception ends the call.
pub fn check_signals() -> io::Result<()> {
    attach(|py| py.check_signals()).map_err(at_once)
}

/// An object with the `encrypt` and `decrypt` of Tink's AEADs.
pub struct Wrapper {
    name: String,
    object: Py<PyAny>,
}

impl Wrapper {
    /// Checks that `object` has `method`.
    pub fn new(name: &str, object: &Bound<'_, PyAny>, method: &str) -> PyResult<Self> {
        let found = optional(object, &PyString::new(object.py(), method))?;
        if !found.is_some_and(|method| method.is_callable()) {
            let expected = format!("a wrapper with {method}(data, associated_data)");
            return Err(wrong_type(&expected, object));
        }
        let (name, object) = (name.to_owned(), object.clone().unbind());
        Ok(Self { name, object })
    }

    fn call(&self, method: &str, data: &[u8]) -> io::Result<Vec<u8>> {
        attach(|py| {
            let arguments = (to_bytes(py, data).map_err(at_once)?, PyBytes::new(py, b""));
            match call_method(self.object.bind(py), &PyString::new(py, method), arguments) {
                Ok(result) => self.bytes_of(method, &result).map_err(at_once),
                Err(error) if error.is_instance_of::<PyException>(py) => {
                    let kind = error.get_type(py).name().map_err(at_once)?.to_string();
                    Err(io::Error::other(Raised { kind, error }))
                }
                Err(error) => Err(at_once(error)),
            }
        })
    }

    /// A wrong type is a fault of the program, and must not pass for an outage that a retry would mend.
    fn bytes_of(&self, method: &str, result: &Bound<'_, PyAny>) -> PyResult<Vec<u8>> {
        let Ok(bytes) = result.extract::<Bytes<'_>>() else {
            let (key, kind) = (Slot::External(self.name.clone()), result.get_type().name()?);
            let reason = format!("{key}: {method} must return bytes, not {kind}");
            return Err(PyTypeError::new_err(reason));
        };
        let mut copy = Vec::new();
        extend(&mut copy, &bytes).map(|()| copy)
    }
}

impl file::Wrapper for Wrapper {
    fn encrypt(&self, plaintext: &[u8]) -> io::Result<Vec<u8>> {
        self.call("encrypt", plaintext)
    }

    fn decrypt(&self, blob: &[u8]) -> io::Result<Vec<u8>> {
        self.call("decrypt", blob)
    }
}

/// What a wrapper raised. It shows as its type alone, since a client's message may quote the file key.
#[derive(Debug)]
struct Raised {
    kind: String,
    error: PyErr,
}

impl fmt::Display for Raised {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "its wrapper raised {}", self.kind)
    }
}

impl Error for Raised {}

/// The wrapper's exception that led to `error`, if one did.
pub fn raised_by_wrapper(error: &io::Error) -> Option<&PyErr> {
    iter::successors(error.source(), |&error| error.source()).find_map(|cause| {
        let raised = cause.downcast_ref::<io::Error>()?.get_ref()?;
        raised.downcast_ref().map(|Raised { error, .. }| error)
    })
}

/// A `sealwright.Prompts`. What it raises ends the call.
pub struct Prompts(Py<PyAny>);

impl Prompts {
    pub fn new(object: &Bound<'_, PyAny>) -> PyResult<Self> {
        for method in ["show", "ask", "confirm"] {
            if optional(object, &PyString::new(object.py(), method))?.is_none() {
                return Err(wrong_type("a sealwright.Prompts", object));
            }
        }
        Ok(Self(object.clone().unbind()))
    }

    fn call<T>(
        &self,
        call: impl FnOnce(&Bound<'_, PyAny>) -> PyResult<T>,
    ) -> sealwright::Result<T> {
        attach(|py| call(self.0.bind(py))).map_err(|error| sealwright::Error::Io(at_once(error)))
    }
}

impl sealwright::Prompts for Prompts {
    fn show(&self, plugin: &str, message: &str) -> sealwright::Result<()> {
        self.call(|it| call_method(it, intern!(it.py(), "show"), (plugin, message)).map(drop))
    }

    fn ask(
        &self,
        plugin: &str,
        question: &str,
        secret: bool,
    ) -> sealwright::Result<Option<String>> {
        self.call(|it| {
            let answer = call_method(it, intern!(it.py(), "ask"), (plugin, question, secret))?;
            if !answer.is_none() && !answer.is_instance_of::<PyString>() {
                return Err(wrong_type("str or None from Prompts.ask", &answer));
            }
            Ok((answer.extract::<Option<Str<'_>>>()?).map(|Str(text)| text.to_owned()))
        })
    }

    fn confirm(
        &self,
        plugin: &str,
        question: &str,
        yes: &str,
        no: Option<&str>,
    ) -> sealwright::Result<Option<bool>> {
        self.call(|it| {
            let answer = call_method(it, intern!(it.py(), "confirm"), (plugin, question, yes, no))?;
            if !answer.is_none() && !answer.is_instance_of::<PyBool>() {
                return Err(wrong_type("bool or None from Prompts.confirm", &answer));
            }
            answer.extract()
        })
    }
}
