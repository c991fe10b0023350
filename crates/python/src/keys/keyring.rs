//! Keyrings, as values and as files.

use std::path::Path;

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString, PyTuple};
use sealwright::file::{Decryptor, Encryptor};
use sealwright::output::{self, Output};
use sealwright::{KeyId, KeyringFile, Lock};

use super::{Key, on_key_file};
use crate::access::{Access, warn_if_mixed};
use crate::buffer::{Str, Text};
use crate::error::{OrRaise, UsageError, about_file, not_picklable, wrong_type};
use crate::interpreter::{FilePath, call_function};
use crate::stack;

type Keywords<'py> = Bound<'py, PyDict>;

/// One or more keys. The first is the primary and encrypts; all of them decrypt.
///
/// A keyring never changes. It prints as its ids, and cannot be pickled.
#[pyclass(frozen, module = "sealwright")]
pub struct Keyring(sealwright::Keyring);

#[pymethods]
impl Keyring {
    #[new]
    fn new(keys: &Bound<'_, PyAny>) -> PyResult<Self> {
        let keys = call_function(keys.py(), ("builtins", "list"), (keys,))?;
        let keys = (keys.try_iter()?)
            .map(|key| Ok(key?.cast::<Key>()?.get().0.clone()))
            .collect::<PyResult<Vec<_>>>()?;
        sealwright::Keyring::new(keys).or_raise().map(Self)
    }

    /// Make a keyring with one new key.
    #[staticmethod]
    fn generate() -> PyResult<Self> {
        sealwright::Keyring::generate().or_raise().map(Self)
    }

    /// Read the contents of a keyring file, with the keywords of `load` if it is locked.
    ///
    /// An error names the line and never quotes it.
    #[staticmethod]
    #[pyo3(signature = (contents, **unlock))]
    fn parse(py: Python<'_>, contents: Text<'_>, unlock: Option<&Keywords<'_>>) -> PyResult<Self> {
        let keyring = match &unlocker(unlock)? {
            None => sealwright::Keyring::parse(contents),
            Some(with) => {
                py.detach(|| stack::with_room(|| sealwright::Keyring::parse_locked(contents, with)))
            }
        };
        keyring.or_raise().map(Self)
    }

    /// Read a keyring file, as `save` and `sealwright keygen` write it.
    ///
    /// `identities`, `passphrase` or `wrappers` unlock a locked one, with `prompts` and
    /// `max_passphrase_memory` as in `sealwright.open`. Given one of those three, even an empty one,
    /// it refuses a keyring that is not locked: anyone could have put that there.
    #[staticmethod]
    #[pyo3(signature = (path, **unlock))]
    fn load(py: Python<'_>, path: FilePath, unlock: Option<&Keywords<'_>>) -> PyResult<Self> {
        let unlocker = unlocker(unlock)?;
        let load = || match &unlocker {
            None => sealwright::Keyring::load(&path.0),
            Some(with) => sealwright::Keyring::load_locked(&path.0, with),
        };
        on_key_file(py, &path, load).map(Self)
    }

    /// Write a new keyring file that only its owner can read. It never overwrites a file.
    ///
    /// `recipients`, `passphrase` and `wrappers` lock it, with `passphrase_cost` and `prompts` as in
    /// `sealwright.open`. Each opens it alone. Only a call with none of these keywords writes the keys
    /// in the clear: if they are all empty or `None`, it raises.
    #[pyo3(signature = (path, **lock))]
    fn save(&self, py: Python<'_>, path: FilePath, lock: Option<&Keywords<'_>>) -> PyResult<()> {
        let lock = match lock.filter(|keywords| !keywords.is_empty()) {
            None => None,
            Some(_) => Some(new_lock(py, lock)?),
        };
        let save = || match lock {
            None => self.0.save_new(&path.0),
            Some(lock) => self.0.save_locked(&path.0, lock),
        };
        (py.detach(|| stack::with_room(save))).map_err(|error| about_file(error, &path.0))
    }

    /// The contents of a keyring file with these keys. Python cannot wipe the copy.
    fn to_text<'py>(&self, py: Python<'py>) -> Bound<'py, PyString> {
        PyString::new(py, &self.0.to_text())
    }

    /// The contents of a locked keyring file, for `parse`. It takes the keywords of `save`.
    #[pyo3(signature = (**lock))]
    fn to_locked_text(&self, py: Python<'_>, lock: Option<&Keywords<'_>>) -> PyResult<String> {
        let lock = new_lock(py, lock)?;
        stack::with_room(|| self.0.to_locked_text(lock)).or_raise()
    }

    /// Return this keyring with a new key that only decrypts. It is the last of `keys`.
    fn added(&self) -> PyResult<Self> {
        self.0.added().or_raise().map(Self)
    }

    /// Return this keyring with the key `key_id` as its primary.
    fn promoted(&self, key_id: Id) -> PyResult<Self> {
        self.0.promoted(key_id.0).or_raise().map(Self)
    }

    /// Return this keyring without the key `key_id`, which must not be the primary.
    fn retired(&self, key_id: Id) -> PyResult<Self> {
        self.0.retired(key_id.0).or_raise().map(Self)
    }

    /// Return this keyring with a new primary key before its own.
    fn rotated(&self) -> PyResult<Self> {
        self.0.rotated().or_raise().map(Self)
    }

    /// Add a key that only decrypts to a keyring file, atomically, and return what it now holds.
    ///
    /// The new key is the last of `keys`. A locked file takes the keywords of `load`, and stays locked.
    #[staticmethod]
    #[pyo3(signature = (path, **unlock))]
    fn add_in_file(
        py: Python<'_>,
        path: FilePath,
        unlock: Option<&Keywords<'_>>,
    ) -> PyResult<Self> {
        Unlocked::open(py, path, unlocker(unlock)?)?.change(py, |file| file.add().map(drop))
    }

    /// Make `key_id` the primary of a keyring file. Otherwise as `add_in_file`.
    #[staticmethod]
    #[pyo3(signature = (path, key_id, **unlock))]
    fn promote_in_file(
        py: Python<'_>,
        path: FilePath,
        key_id: Id,
        unlock: Option<&Keywords<'_>>,
    ) -> PyResult<Self> {
        Unlocked::open(py, path, unlocker(unlock)?)?.change(py, |file| file.promote(key_id.0))
    }

    /// Remove `key_id`, which must not be the primary, from a keyring file. Otherwise as `add_in_file`.
    #[staticmethod]
    #[pyo3(signature = (path, key_id, **unlock))]
    fn retire_in_file(
        py: Python<'_>,
        path: FilePath,
        key_id: Id,
        unlock: Option<&Keywords<'_>>,
    ) -> PyResult<Self> {
        Unlocked::open(py, path, unlocker(unlock)?)?.change(py, |file| file.retire(key_id.0))
    }

    /// Add a new primary key to a keyring file, atomically, and return what it now holds.
    ///
    /// A locked file takes the keywords of `load`, and stays locked.
    #[staticmethod]
    #[pyo3(signature = (path, **unlock))]
    fn rotate_file(
        py: Python<'_>,
        path: FilePath,
        unlock: Option<&Keywords<'_>>,
    ) -> PyResult<Self> {
        Unlocked::open(py, path, unlocker(unlock)?)?.change(py, |file| file.rotate().map(drop))
    }

    /// Lock a keyring file in place, atomically, and return its keyring.
    ///
    /// `to_recipients`, `to_passphrase`, `to_wrappers` and `to_passphrase_cost` make the lock. With the
    /// keywords of `load`, it replaces the whole lock of a file that has one.
    #[staticmethod]
    #[pyo3(signature = (path, **keywords))]
    fn lock_file(
        py: Python<'_>,
        path: FilePath,
        keywords: Option<&Keywords<'_>>,
    ) -> PyResult<Self> {
        let mut access = Access::new(keywords);
        let unlocker = access.unlocker()?;
        let locker = access.encryptor("to_")?;
        let has_lock = access.has_any(["to_recipients", "to_passphrase", "to_wrappers"])?;
        access.finish()?;
        if !has_lock {
            let reason = "give the new lock as to_recipients, to_passphrase or to_wrappers";
            return Err(UsageError::new_err(reason));
        }
        let file = Unlocked::open(py, path, unlocker)?;
        let lock = make_lock(py, &locker)?;
        file.change(py, |file| file.set_lock(lock))
    }

    /// Replace a locked keyring file with its keys IN THE CLEAR. It takes the keywords of `load`.
    #[staticmethod]
    #[pyo3(signature = (path, **unlock))]
    fn unlock_file(
        py: Python<'_>,
        path: FilePath,
        unlock: Option<&Keywords<'_>>,
    ) -> PyResult<Self> {
        Unlocked::open(py, path, unlocker(unlock)?)?.change(py, KeyringFile::remove_lock)
    }

    /// The key that encrypts.
    #[getter]
    fn primary(&self) -> Key {
        self.0.primary().clone().into()
    }

    /// Every key, the primary first.
    #[getter]
    fn keys<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, self.0.keys().iter().cloned().map(Key::from))
    }

    fn __eq__(&self, other: &Self) -> bool {
        self.0 == other.0
    }

    fn __hash__(&self) -> u32 {
        self.primary().__hash__()
    }

    fn __repr__(&self) -> String {
        let keys = self.0.keys().iter();
        let ids: Vec<_> = keys.map(|key| key.id().to_string()).collect();
        format!("<sealwright.Keyring {}>", ids.join(" "))
    }

    fn __reduce__(&self) -> PyResult<()> {
        Err(not_picklable())
    }
}

fn unlocker(keywords: Option<&Keywords<'_>>) -> PyResult<Option<Decryptor>> {
    let mut access = Access::new(keywords);
    let unlocker = access.unlocker()?;
    access.finish().map(|()| unlocker)
}

fn new_lock(py: Python<'_>, keywords: Option<&Keywords<'_>>) -> PyResult<Lock> {
    let mut access = Access::new(keywords);
    let locker = access.encryptor("")?;
    access.finish()?;
    make_lock(py, &locker)
}

fn make_lock(py: Python<'_>, locker: &Encryptor) -> PyResult<Lock> {
    let lock = (py.detach(|| stack::with_room(|| Lock::new(locker)))).or_raise()?;
    warn_if_mixed(py, locker, 1)?;
    // Ctrl-C during the slow part is to leave the file as it is.
    py.check_signals().map(|()| lock)
}

/// A keyring's file that is ready for a change.
struct Unlocked(KeyringFile, FilePath);

impl Unlocked {
    fn open(py: Python<'_>, path: FilePath, unlocker: Option<Decryptor>) -> PyResult<Self> {
        let open = || {
            // Reading a pipe could wait for good. This says why it cannot be changed.
            if !path.0.is_file() {
                drop(Output::replace(&path.0)?);
            }
            let mut file = KeyringFile::open(&path.0)?;
            if let Some(with) = &unlocker {
                file.unlock(with)?;
            }
            file.keyring()?;
            Ok(file)
        };
        Ok(Self(on_key_file(py, &path, open)?, path))
    }

    fn change(
        self,
        py: Python<'_>,
        change: impl Send + FnOnce(&mut KeyringFile) -> sealwright::Result<()>,
    ) -> PyResult<Keyring> {
        let Self(mut file, path) = self;
        wait_for_lock(py, &path.0)?;
        let change = || change(&mut file).and_then(|()| file.keyring().cloned());
        on_key_file(py, &path, change).map(Keyring)
    }
}

/// Waits until nobody holds the file's lock. Ctrl-C ends that, as does one that came earlier in the call.
fn wait_for_lock(py: Python<'_>, path: &Path) -> PyResult<()> {
    loop {
        py.check_signals()?;
        if py.detach(|| output::wait_for(path)).is_ok() {
            return py.check_signals();
        }
    }
}

/// An argument that is a key's id.
struct Id(KeyId);

impl<'a, 'py> FromPyObject<'a, 'py> for Id {
    type Error = PyErr;

    fn extract(object: Borrowed<'a, 'py, PyAny>) -> PyResult<Self> {
        object.extract::<Str<'a>>()?.0.parse().or_raise().map(Self)
    }
}

/// An argument that is a `Keyring`, or a `Key` that stands for a keyring of one.
pub struct Keys(pub sealwright::Keyring);

impl<'a, 'py> FromPyObject<'a, 'py> for Keys {
    type Error = PyErr;

    fn extract(object: Borrowed<'a, 'py, PyAny>) -> PyResult<Self> {
        if let Ok(keyring) = object.cast::<Keyring>() {
            return Ok(Self(keyring.get().0.clone()));
        }
        let key = (object.cast::<Key>()).map_err(|_| wrong_type("a Key or a Keyring", &object))?;
        Ok(Self(key.get().0.clone().into()))
    }
}
