//! Keys, keyrings and identities.

use std::path::{self, PathBuf};

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString, PyTuple};

use crate::buffer::{Bytes, Text};
use crate::error::{OrRaise, UsageError, about_file, not_picklable, wrong_type};

/// Keys, with the file that they came from, so that no output replaces it.
#[derive(Clone)]
pub struct Loaded<T> {
    pub keys: T,
    pub file: Option<PathBuf>,
}

impl<T: Send> Loaded<T> {
    fn new(keys: T) -> Self {
        Self { keys, file: None }
    }

    fn from_file(
        py: Python<'_>,
        path: PathBuf,
        load: impl Send + FnOnce(&PathBuf) -> sealwright::Result<T>,
    ) -> PyResult<Self> {
        // The error for a missing file would quote it.
        if (path.to_string_lossy().to_ascii_uppercase()).contains("-KEY-1") && !path.exists() {
            return Err(UsageError::new_err(
                "expected a path, but this looks like the key itself; use parse",
            ));
        }
        let keys = (py.detach(|| load(&path))).map_err(|error| about_file(error, &path))?;
        let file = path::absolute(path).ok();
        Ok(Self { keys, file })
    }

    fn with<U>(&self, keys: U) -> Loaded<U> {
        let file = self.file.clone();
        Loaded { keys, file }
    }
}

/// A secret key of 32 random bytes. It prints as its id, and cannot be pickled.
#[pyclass(frozen, module = "sealwright")]
pub struct Key(pub Loaded<sealwright::Key>);

#[pymethods]
impl Key {
    /// Draw a key from the operating system's random source.
    #[staticmethod]
    fn generate() -> PyResult<Self> {
        Ok(Self(Loaded::new(sealwright::Key::generate().or_raise()?)))
    }

    /// Take 32 uniformly random bytes, as from a key management service. Never a passphrase.
    #[staticmethod]
    fn from_bytes(data: Bytes<'_>) -> PyResult<Self> {
        let key = sealwright::Key::from_bytes(data.exactly("a key")?);
        Ok(Self(Loaded::new(key)))
    }

    /// Read the text form, `SEALWRIGHT-KEY-1...`.
    #[staticmethod]
    fn parse(text: &str) -> PyResult<Self> {
        Ok(Self(Loaded::new(text.parse().or_raise()?)))
    }

    /// The public name of the key, which files and records carry: 8 hex digits.
    #[getter]
    fn id(&self) -> String {
        self.0.keys.id().to_string()
    }

    /// The secret in its text form. Python cannot wipe the copy.
    fn to_text<'py>(&self, py: Python<'py>) -> Bound<'py, PyString> {
        PyString::new(py, &self.0.keys.to_text())
    }

    /// The secret itself. Python cannot wipe the copy.
    fn expose_bytes<'py>(&self, py: Python<'py>) -> Bound<'py, PyBytes> {
        PyBytes::new(py, self.0.keys.expose_bytes())
    }

    fn __eq__(&self, other: &Self) -> bool {
        self.0.keys == other.0.keys
    }

    fn __hash__(&self) -> u32 {
        u32::from_be_bytes(self.0.keys.id().to_bytes())
    }

    fn __repr__(&self) -> String {
        format!("<sealwright.Key {}>", self.id())
    }

    fn __reduce__(&self) -> PyResult<()> {
        Err(not_picklable())
    }
}

/// One or more keys. The first is the primary and encrypts; all of them decrypt.
///
/// A keyring never changes. It prints as its ids, and cannot be pickled.
#[pyclass(frozen, module = "sealwright")]
pub struct Keyring(Loaded<sealwright::Keyring>);

#[pymethods]
impl Keyring {
    #[new]
    fn new(keys: &Bound<'_, PyAny>) -> PyResult<Self> {
        let keys = (keys.try_iter()?)
            .map(|key| Ok(key?.cast::<Key>()?.get().0.keys.clone()))
            .collect::<PyResult<Vec<_>>>()?;
        Ok(Self(Loaded::new(
            sealwright::Keyring::new(keys).or_raise()?,
        )))
    }

    /// Make a keyring with one new key.
    #[staticmethod]
    fn generate() -> PyResult<Self> {
        Ok(Self(Loaded::new(
            sealwright::Keyring::generate().or_raise()?,
        )))
    }

    /// Read the contents of a keyring file. An error names the line and never quotes it.
    #[staticmethod]
    fn parse(contents: Text<'_>) -> PyResult<Self> {
        let keyring = sealwright::Keyring::parse(&*contents.0).or_raise()?;
        Ok(Self(Loaded::new(keyring)))
    }

    /// Read a keyring file, as `save` and `sealwright keygen` write it.
    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        Loaded::from_file(py, path, |path| sealwright::Keyring::load(path)).map(Self)
    }

    /// Add a new primary key to a keyring file, atomically, and return what it now holds.
    #[staticmethod]
    fn rotate_file(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        Loaded::from_file(py, path, |path| sealwright::Keyring::rotate_file(path)).map(Self)
    }

    /// Write a new keyring file that only its owner can read. It never overwrites a file.
    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        (py.detach(|| self.0.keys.save_new(&path))).map_err(|error| about_file(error, &path))
    }

    /// Return this keyring with a new primary key before its own.
    fn rotated(&self) -> PyResult<Self> {
        Ok(Self(self.0.with(self.0.keys.rotated().or_raise()?)))
    }

    /// The key that encrypts.
    #[getter]
    fn primary(&self) -> Key {
        Key(self.0.with(self.0.keys.primary().clone()))
    }

    /// Every key, the primary first.
    #[getter]
    fn keys<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let keys = self.0.keys.keys().iter();
        PyTuple::new(py, keys.map(|key| Key(self.0.with(key.clone()))))
    }

    /// The contents of a keyring file with these keys. Python cannot wipe the copy.
    fn to_text<'py>(&self, py: Python<'py>) -> Bound<'py, PyString> {
        PyString::new(py, &self.0.keys.to_text())
    }

    fn __eq__(&self, other: &Self) -> bool {
        self.0.keys == other.0.keys
    }

    fn __hash__(&self) -> u32 {
        self.primary().__hash__()
    }

    fn __repr__(&self) -> String {
        let keys = self.0.keys.keys().iter();
        let ids: Vec<_> = keys.map(|key| key.id().to_string()).collect();
        format!("<sealwright.Keyring {}>", ids.join(" "))
    }

    fn __reduce__(&self) -> PyResult<()> {
        Err(not_picklable())
    }
}

/// An argument that is a `Keyring`, or a `Key` that stands for a keyring of one.
pub struct Keys(pub Loaded<sealwright::Keyring>);

impl<'a, 'py> FromPyObject<'a, 'py> for Keys {
    type Error = PyErr;

    fn extract(object: Borrowed<'a, 'py, PyAny>) -> PyResult<Self> {
        if let Ok(keyring) = object.cast::<Keyring>() {
            return Ok(Self(keyring.get().0.clone()));
        }
        let key = (object.cast::<Key>()).map_err(|_| wrong_type("a Key or a Keyring", &object))?;
        let key = &key.get().0;
        Ok(Self(key.with(key.keys.clone().into())))
    }
}

/// The secret keys of one identity file, as `age-keygen` or `ssh-keygen` wrote it.
#[pyclass(frozen, module = "sealwright")]
pub struct Identity(pub sealwright::Identity);

fn unlock(passphrase: Option<&str>) -> sealwright::Result<String> {
    (passphrase.map(str::to_owned)).ok_or(sealwright::Error::LockedIdentity)
}

#[pymethods]
impl Identity {
    /// Read the contents of an identity file. `passphrase` unlocks a protected one.
    #[staticmethod]
    #[pyo3(signature = (contents, *, passphrase=None))]
    fn parse(py: Python<'_>, contents: Text<'_>, passphrase: Option<&str>) -> PyResult<Self> {
        let parse = || sealwright::Identity::parse_locked(&*contents.0, || unlock(passphrase));
        py.detach(parse).or_raise().map(Self)
    }

    /// Read an identity file. `passphrase` unlocks a protected one.
    #[staticmethod]
    #[pyo3(signature = (path, *, passphrase=None))]
    fn load(py: Python<'_>, path: PathBuf, passphrase: Option<&str>) -> PyResult<Self> {
        let load = |path: &PathBuf| sealwright::Identity::load_locked(path, || unlock(passphrase));
        Ok(Self(Loaded::from_file(py, path, load)?.keys))
    }

    fn __repr__(&self) -> &'static str {
        "<sealwright.Identity>"
    }

    fn __reduce__(&self) -> PyResult<()> {
        Err(not_picklable())
    }
}
