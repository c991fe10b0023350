//! The secret halves of age and SSH keys.

use pyo3::exceptions::PyUserWarning;
use pyo3::prelude::*;

use super::on_key_file;
use crate::buffer::{Str, Text};
use crate::error::{OrRaise, not_picklable};
use crate::interpreter::{FilePath, call_function};
use crate::stack;

/// The secret keys of one identity file, as `age-keygen`, `ssh-keygen` or an age plugin wrote it.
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
        let load = || sealwright::Identity::load_locked(&path.0, || unlock(passphrase));
        let place = format!("{}: ", path.0.display());
        Self::new(py, on_key_file(py, &path, load)?, &place)
    }

    fn __repr__(&self) -> &'static str {
        "<sealwright.Identity>"
    }

    fn __reduce__(&self) -> PyResult<()> {
        Err(not_picklable())
    }
}
