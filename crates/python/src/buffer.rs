//! Bytes in and out of Python, and when the interpreter lock is released for them.
//!
//! A caller's buffer is used where it lies. As with `hashlib` and `readinto`, the caller must not
//! change it from another thread during the call; Python itself keeps it from moving.
//!
//! Flex may read its input twice, so a change could make a ciphertext that never opens. It is
//! therefore given only a message or a ciphertext that cannot change: see [`Bytes::steady`].

use std::ops::{Deref, Range};
use std::{ptr, slice};

use pyo3::buffer::PyUntypedBuffer;
use pyo3::exceptions::{PyMemoryError, PyTypeError};
use pyo3::marker::Ungil;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyBytes, PyMemoryView, PyString};
use pyo3::{ffi, intern};
use zeroize::Zeroizing;

use crate::arrow::check_room;
use crate::error::{UsageError, wrong_type};

/// From this many bytes on, the work takes clearly longer than handing over the interpreter lock.
const LONG: usize = 16 << 10;

/// Runs `work` on `len` bytes, and lets other threads run meanwhile if those are many.
#[inline]
pub fn run<T: Ungil>(py: Python<'_>, len: usize, work: impl Ungil + FnOnce() -> T) -> T {
    if len < LONG { work() } else { py.detach(work) }
}

/// An argument that is any object with the buffer protocol.
pub enum Bytes<'a> {
    /// A `bytes` object, which needs no bookkeeping.
    Plain(&'a [u8]),
    /// A contiguous buffer that is not empty, and whether it is a view of a `bytes` object.
    Exported(PyUntypedBuffer, bool),
    /// A copy of any other.
    Copied(PyBackedBytes),
}

impl Bytes<'_> {
    pub const EMPTY: Self = Self::Plain(b"");

    /// The bytes, which must be exactly `N`. `name` says what they are.
    pub fn exactly<const N: usize>(&self, name: &str) -> PyResult<&[u8; N]> {
        self[..].try_into().map_err(|_| {
            UsageError::new_err(format!("{name} must be {N} bytes, not {}", self.len()))
        })
    }

    /// Whether something else could write to the bytes. A read-only view does not rule that out.
    #[inline]
    pub fn may_change(&self) -> bool {
        matches!(self, Self::Exported(_, false))
    }

    /// Gives `work` the bytes, or a copy if they may change.
    #[inline]
    pub fn steady<T>(&self, work: impl FnOnce(&[u8]) -> PyResult<T>) -> PyResult<T> {
        if self.may_change() {
            work(Snapshot::default().of(self)?)
        } else {
            work(self)
        }
    }

    #[cold]
    fn from_buffer(object: &Bound<'_, PyAny>) -> PyResult<Self> {
        let py = object.py();
        if object.is_instance_of::<PyString>() {
            return Err(PyTypeError::new_err(
                "expected bytes, not str; encode the text first, as with text.encode()",
            ));
        }
        match PyUntypedBuffer::get(object) {
            Ok(buffer) if holds_objects(buffer.format().to_bytes()) => Err(not_bytes()),
            Ok(buffer) if buffer.len_bytes() == 0 => Ok(Self::EMPTY),
            Ok(buffer) if buffer.is_c_contiguous() => {
                Ok(Self::Exported(buffer, views_bytes(object)?))
            }
            Err(error) if error.is_instance_of::<PyTypeError>(py) => {
                Err(wrong_type("a bytes-like object", object))
            }
            _ => {
                let view = PyMemoryView::from(object)?;
                let format: String = view.getattr(intern!(py, "format"))?.extract()?;
                if holds_objects(format.as_bytes()) {
                    return Err(not_bytes());
                }
                let copy = view.call_method0(intern!(py, "tobytes"))?;
                Ok(Self::Copied(copy.cast_into::<PyBytes>()?.into()))
            }
        }
    }
}

fn views_bytes(object: &Bound<'_, PyAny>) -> PyResult<bool> {
    Ok(object.is_exact_instance_of::<PyMemoryView>()
        && (object.getattr(intern!(object.py(), "obj"))?).is_exact_instance_of::<PyBytes>())
}

/// Room for a copy of bytes that may change. It is wiped when dropped.
#[derive(Default)]
pub struct Snapshot(Vec<u8>);

impl Snapshot {
    /// Copies `data`, or raises `MemoryError`.
    pub fn of(&mut self, data: &[u8]) -> PyResult<&[u8]> {
        if let Some(room) = self.0.get_mut(..data.len()) {
            room.copy_from_slice(data);
        } else {
            *self = Self::default();
            extend(&mut self.0, data)?;
        }
        Ok(&self.0[..data.len()])
    }
}

impl From<Vec<u8>> for Snapshot {
    fn from(bytes: Vec<u8>) -> Self {
        Self(bytes)
    }
}

impl Deref for Snapshot {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl Drop for Snapshot {
    fn drop(&mut self) {
        // `Zeroize` stores a byte at a time, which would cost more than encrypting.
        self.0.fill(0);
        zeroize::optimization_barrier(&*self.0);
    }
}

/// Whether a buffer of this format holds the addresses of objects, which nobody means to store and
/// nothing may overwrite. The names of fields stand between colons.
fn holds_objects(format: &[u8]) -> bool {
    let mut codes = format.split(|&byte| byte == b':').step_by(2);
    codes.any(|codes| codes.contains(&b'O'))
}

fn not_bytes() -> PyErr {
    PyTypeError::new_err("expected bytes, not an array of objects")
}

impl<'a, 'py> FromPyObject<'a, 'py> for Bytes<'a> {
    type Error = PyErr;

    #[inline]
    fn extract(object: Borrowed<'a, 'py, PyAny>) -> PyResult<Self> {
        match object.extract() {
            Ok(bytes) => Ok(Self::Plain(bytes)),
            Err(_) => Self::from_buffer(&object),
        }
    }
}

impl Deref for Bytes<'_> {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match self {
            Self::Plain(bytes) => bytes,
            // SAFETY: the buffer is contiguous, not empty, and exported for as long as `self` lives.
            Self::Exported(buffer, _) => unsafe {
                slice::from_raw_parts(buffer.buf_ptr().cast(), buffer.len_bytes())
            },
            Self::Copied(bytes) => bytes,
        }
    }
}

/// The bytes of an optional argument, where `None` means none.
#[inline]
pub fn or_empty<'a>(bytes: &'a Option<Bytes<'_>>) -> &'a [u8] {
    bytes.as_deref().unwrap_or_default()
}

/// A `str` argument that may be secret.
#[derive(Clone, Copy)]
pub struct Str<'a>(pub &'a str);

impl<'a, 'py> FromPyObject<'a, 'py> for Str<'a> {
    type Error = PyErr;

    fn extract(object: Borrowed<'a, 'py, PyAny>) -> PyResult<Self> {
        if !object.is_instance_of::<PyString>() {
            return Err(wrong_type("str", &object));
        }
        // Python's own `UnicodeEncodeError` would carry the whole text, and show it in its `repr`.
        (object.extract().map(Self))
            .map_err(|_| UsageError::new_err("the text is not valid Unicode: it has a surrogate"))
    }
}

/// An argument that is text or bytes, such as a purpose or a key file. Text stands for its UTF-8.
pub enum Text<'a> {
    Fixed(&'a [u8]),
    /// A parser must not see bytes change after it has checked that they are UTF-8.
    Copied(Zeroizing<Vec<u8>>),
}

impl<'a, 'py> FromPyObject<'a, 'py> for Text<'a> {
    type Error = PyErr;

    fn extract(object: Borrowed<'a, 'py, PyAny>) -> PyResult<Self> {
        let text = if object.is_instance_of::<PyString>() {
            Self::Fixed(object.extract::<Str<'a>>()?.0.as_bytes())
        } else {
            match object.extract()? {
                Bytes::Plain(bytes) => Self::Fixed(bytes),
                other => {
                    let mut copy = Zeroizing::new(Vec::new());
                    extend(&mut copy, &other)?;
                    Self::Copied(copy)
                }
            }
        };
        // The library expects these to be short, and copies them without asking for room.
        let len = text.as_ref().len();
        if len >= LONG {
            check_room::<[u8; 4]>(len).map_err(|_| PyMemoryError::new_err(()))?;
        }
        Ok(text)
    }
}

impl AsRef<[u8]> for Text<'_> {
    fn as_ref(&self) -> &[u8] {
        match self {
            Self::Fixed(bytes) => bytes,
            Self::Copied(bytes) => bytes,
        }
    }
}

/// Appends `data`, or raises `MemoryError`.
pub fn extend(bytes: &mut Vec<u8>, data: &[u8]) -> PyResult<()> {
    (bytes.try_reserve(data.len())).map_err(|_| PyMemoryError::new_err(()))?;
    bytes.extend_from_slice(data);
    Ok(())
}

/// Lets `work` fill the writable buffer of `object`.
pub fn fill<T: Send>(
    object: &Bound<'_, PyAny>,
    work: impl Send + FnOnce(&mut [u8]) -> PyResult<T>,
) -> PyResult<T> {
    let buffer = PyUntypedBuffer::get(object)?;
    if buffer.readonly() || !buffer.is_c_contiguous() {
        return Err(wrong_type("a writable, contiguous buffer", object));
    }
    if holds_objects(buffer.format().to_bytes()) {
        return Err(not_bytes());
    }
    if buffer.len_bytes() == 0 {
        return work(&mut []);
    }
    // SAFETY: the buffer is writable, contiguous, not empty, and exported until this returns.
    let target = unsafe { slice::from_raw_parts_mut(buffer.buf_ptr().cast(), buffer.len_bytes()) };
    object.py().detach(|| work(target))
}

/// Makes a `bytes` object of `len` zeros for `work` to overwrite. Unlike `PyBytes::new_with`, it
/// touches the memory only after releasing the lock, and that is much of a long call's time.
#[inline]
pub fn new_bytes<'py, T: Send>(
    py: Python<'py>,
    len: usize,
    work: impl Send + FnOnce(&mut [u8]) -> PyResult<T>,
) -> PyResult<(Bound<'py, PyBytes>, T)> {
    new_bytes_from(py, len, len, work)
}

/// The same, for `work` whose time goes by the `input_len` bytes that it reads.
#[inline]
pub fn new_bytes_from<'py, T: Send>(
    py: Python<'py>,
    len: usize,
    input_len: usize,
    work: impl Send + FnOnce(&mut [u8]) -> PyResult<T>,
) -> PyResult<(Bound<'py, PyBytes>, T)> {
    let size = len.try_into().map_err(|_| PyMemoryError::new_err(()))?;
    // SAFETY: a null source asks for `size` uninitialised bytes. The result is a new reference to a
    // `bytes` object, or null with an exception set.
    let bytes: Bound<'py, PyBytes> = unsafe {
        Bound::from_owned_ptr_or_err(py, ffi::PyBytes_FromStringAndSize(ptr::null(), size))?
            .cast_into_unchecked()
    };
    // SAFETY: the object has `len` bytes, and nobody else has it unless it is the empty one.
    let memory: &mut [std::mem::MaybeUninit<u8>] =
        unsafe { slice::from_raw_parts_mut(ffi::PyBytes_AsString(bytes.as_ptr()).cast(), len) };
    let result = run(py, input_len, || {
        memory.fill(std::mem::MaybeUninit::new(0));
        // SAFETY: the line above initialised every byte.
        work(unsafe { memory.assume_init_mut() })
    })?;
    Ok((bytes, result))
}

/// Copies `data` into a `bytes` object.
#[inline]
pub fn to_bytes<'py>(py: Python<'py>, data: &[u8]) -> PyResult<Bound<'py, PyBytes>> {
    let copy = |out: &mut [u8]| {
        out.copy_from_slice(data);
        Ok(())
    };
    Ok(new_bytes(py, data.len(), copy)?.0)
}

/// Gives `work` room of `len` bytes, and returns the part that it names.
#[inline]
pub fn produce<'py>(
    py: Python<'py>,
    len: usize,
    work: impl Send + FnOnce(&mut [u8]) -> PyResult<Range<usize>>,
) -> PyResult<Bound<'py, PyBytes>> {
    let (room, part) = new_bytes(py, len, work)?;
    if part.len() == len {
        Ok(room)
    } else {
        to_bytes(py, &room.as_bytes()[part])
    }
}
