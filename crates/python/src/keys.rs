//! Keys, keyrings and identities.

use std::collections::BTreeSet;
use std::fs::File;
use std::io;
use std::path::{self, Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use pyo3::exceptions::PyUserWarning;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString, PyTuple};

use crate::buffer::{Bytes, Str, Text};
use crate::error::{OrRaise, UsageError, about_file, not_picklable, wrong_type};
use crate::interpreter::{FilePath, call_function};
use crate::stack;

/// Keys, with the files that hold them, so that no output replaces one.
#[derive(Clone)]
pub struct Loaded<T> {
    pub keys: T,
    /// Locked only with the interpreter lock held, so never during a fork.
    files: Arc<Mutex<BTreeSet<PathBuf>>>,
}

impl<T: Send> Loaded<T> {
    fn new(keys: T) -> Self {
        let files = Arc::default();
        Self { keys, files }
    }

    pub fn files(&self) -> MutexGuard<'_, BTreeSet<PathBuf>> {
        self.files.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn remember(&self, path: &Path) {
        self.files().extend(path::absolute(path));
    }

    fn from_file(
        py: Python<'_>,
        FilePath(path): FilePath,
        load: impl Send + FnOnce(&PathBuf) -> sealwright::Result<T>,
    ) -> PyResult<Self> {
        // The error for a missing file would quote it.
        let upper = path.to_string_lossy().to_ascii_uppercase();
        let marks = ["SEALWRIGHT-KEY-1", "AGE-SECRET-KEY-", "PRIVATE KEY-----"];
        if marks.iter().any(|mark| upper.contains(mark)) && !path.exists() {
            return Err(UsageError::new_err(
                "expected a path, but this looks like the key itself; use parse",
            ));
        }
        let keys = (py.detach(|| stack::with_room(|| load(&path))))
            .map_err(|error| about_file(error, &path))?;
        let loaded = Self::new(keys);
        loaded.remember(&path);
        Ok(loaded)
    }

    fn with<U>(&self, keys: U) -> Loaded<U> {
        let files = Arc::clone(&self.files);
        Loaded { keys, files }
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
    fn parse(text: Str<'_>) -> PyResult<Self> {
        Ok(Self(Loaded::new(text.0.parse().or_raise()?)))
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
        let keys = call_function(keys.py(), ("builtins", "list"), (keys,))?;
        let keys = (keys.try_iter()?)
            .map(|key| Ok(key?.cast::<Key>()?.get().0.clone()))
            .collect::<PyResult<Vec<_>>>()?;
        let keyring = sealwright::Keyring::new(keys.iter().map(|key| key.keys.clone()));
        let keyring = Loaded::new(keyring.or_raise()?);
        for key in &keys {
            keyring.files().extend(key.files().iter().cloned());
        }
        Ok(Self(keyring))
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
        let keyring = sealwright::Keyring::parse(contents).or_raise()?;
        Ok(Self(Loaded::new(keyring)))
    }

    /// Read a keyring file, as `save` and `sealwright keygen` write it.
    #[staticmethod]
    fn load(py: Python<'_>, path: FilePath) -> PyResult<Self> {
        Loaded::from_file(py, path, |path| sealwright::Keyring::load(path)).map(Self)
    }

    /// Add a new primary key to a keyring file, atomically, and return what it now holds.
    #[staticmethod]
    fn rotate_file(py: Python<'_>, path: FilePath) -> PyResult<Self> {
        wait_for_lock(py, &path.0)?;
        Loaded::from_file(py, path, |path| sealwright::Keyring::rotate_file(path)).map(Self)
    }

    /// Write a new keyring file that only its owner can read. It never overwrites a file.
    fn save(&self, py: Python<'_>, path: FilePath) -> PyResult<()> {
        let FilePath(path) = path;
        (py.detach(|| self.0.keys.save_new(&path))).map_err(|error| about_file(error, &path))?;
        self.0.remember(&path);
        Ok(())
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

/// Waits until nobody holds the file's lock, and lets Ctrl-C end that. The library's own wait goes
/// on after a signal, and reports whatever else goes wrong here.
fn wait_for_lock(py: Python<'_>, path: &Path) -> PyResult<()> {
    let wait = || {
        if path.is_file() {
            let file = File::open(path)?;
            file.lock_shared()?;
            // A child that was forked meanwhile shares the lock, so closing would not release it.
            file.unlock()?;
        }
        Ok(())
    };
    while (py.detach(wait)).is_err_and(|it: io::Error| it.kind() == io::ErrorKind::Interrupted) {
        py.check_signals()?;
    }
    Ok(())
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

fn unlock(passphrase: Option<Str<'_>>) -> sealwright::Result<String> {
    (passphrase.map(|text| text.0.to_owned())).ok_or(sealwright::Error::LockedIdentity)
}

impl Identity {
    /// Warns of each line that was passed over, with `place` before the reason.
    fn new(py: Python<'_>, identity: sealwright::Identity, place: &str) -> PyResult<Self> {
        for error in identity.skipped() {
            let warning = (
                format!("{place}{error}; skipped"),
                py.get_type::<PyUserWarning>(),
            );
            call_function(py, ("warnings", "warn"), warning)?;
        }
        Ok(Self(identity))
    }
}

#[pymethods]
impl Identity {
    /// Read the contents of an identity file. `passphrase` unlocks a protected one.
    #[staticmethod]
    #[pyo3(signature = (contents, *, passphrase=None))]
    fn parse(py: Python<'_>, contents: Text<'_>, passphrase: Option<Str<'_>>) -> PyResult<Self> {
        let parse = || sealwright::Identity::parse_locked(contents, || unlock(passphrase));
        Self::new(py, py.detach(|| stack::with_room(parse)).or_raise()?, "")
    }

    /// Read an identity file. `passphrase` unlocks a protected one.
    #[staticmethod]
    #[pyo3(signature = (path, *, passphrase=None))]
    fn load(py: Python<'_>, path: FilePath, passphrase: Option<Str<'_>>) -> PyResult<Self> {
        let load = |path: &PathBuf| sealwright::Identity::load_locked(path, || unlock(passphrase));
        let place = format!("{}: ", path.0.display());
        Self::new(py, Loaded::from_file(py, path, load)?.keys, &place)
    }

    fn __repr__(&self) -> &'static str {
        "<sealwright.Identity>"
    }

    fn __reduce__(&self) -> PyResult<()> {
        Err(not_picklable())
    }
}
