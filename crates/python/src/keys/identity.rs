//! The secret halves of age and SSH keys.

use pyo3::prelude::*;

use super::{on_key_file, warn_of_skipped};
use crate::buffer::{Str, Text};
use crate::error::{OrRaise, not_picklable};
use crate::interpreter::FilePath;
use crate::stack;

/// The secret keys of one identity file, as `age-keygen`, `ssh-keygen` or an age plugin wrote it.
#[pyclass(frozen, module = "sealwright")]
pub struct Identity(pub sealwright::Identity);

fn unlock(passphrase: Option<Str<'_>>) -> sealwright::Result<String> {
    (passphrase.map(|text| text.0.to_owned())).ok_or(sealwright::Error::LockedIdentity)
}

#[pymethods]
impl Identity {
    /// Read the contents of an identity file. `passphrase` unlocks a protected one.
    #[staticmethod]
    #[pyo3(signature = (contents, *, passphrase=None))]
    fn parse(py: Python<'_>, contents: Text<'_>, passphrase: Option<Str<'_>>) -> PyResult<Self> {
        let parse = || sealwright::Identity::parse_locked(contents, || unlock(passphrase));
        let identity = py.detach(|| stack::with_room(parse)).or_raise()?;
        warn_of_skipped(py, identity.skipped(), None, 1)?;
        Ok(Self(identity))
    }

    /// Read an identity file. `passphrase` unlocks a protected one.
    #[staticmethod]
    #[pyo3(signature = (path, *, passphrase=None))]
    fn load(py: Python<'_>, path: FilePath, passphrase: Option<Str<'_>>) -> PyResult<Self> {
        let load = || sealwright::Identity::load_locked(&path.0, || unlock(passphrase));
        let identity = on_key_file(py, &path, load)?;
        warn_of_skipped(py, identity.skipped(), Some(&path), 1)?;
        Ok(Self(identity))
    }

    fn __repr__(&self) -> &'static str {
        "<sealwright.Identity>"
    }

    fn __reduce__(&self) -> PyResult<()> {
        Err(not_picklable())
    }
}
