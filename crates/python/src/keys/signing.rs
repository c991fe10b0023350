//! The SSH keys that sign files, and the lists of those that are trusted.

use std::hash::{DefaultHasher, Hash, Hasher};

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyString;

use super::{on_key_file, warn_of_skipped};
use crate::buffer::{Str, Text};
use crate::error::{OrRaise, not_picklable, wrong_type};
use crate::interpreter::{FilePath, optional};
use crate::stack;

/// The path that was given in place of `expected`.
fn path_instead(expected: &str, given: &Bound<'_, PyAny>) -> PyResult<FilePath> {
    let is_path = given.is_instance_of::<PyString>()
        || optional(given, intern!(given.py(), "__fspath__"))?.is_some();
    match is_path {
        true => given.extract(),
        false => Err(wrong_type(&format!("{expected} or a path"), given)),
    }
}

/// An SSH key that signs files.
///
/// A private key signs by itself. For a public key, a security key, or a private key that is still
/// locked, `ssh-agent` is asked, once for each file.
#[pyclass(frozen, module = "sealwright")]
pub struct SigningKey(sealwright::SigningKey);

impl SigningKey {
    fn new(
        mut key: sealwright::SigningKey,
        passphrase: Option<Str<'_>>,
        agent: Option<FilePath>,
    ) -> sealwright::Result<Self> {
        if let Some(Str(passphrase)) = passphrase {
            key = key.unlock(passphrase)?;
        }
        if let Some(FilePath(socket)) = agent {
            key = key.agent(socket);
        }
        Ok(Self(key))
    }

    /// The key that `sign=` names.
    pub fn of_argument(given: &Bound<'_, PyAny>) -> PyResult<sealwright::SigningKey> {
        Ok(match given.cast::<Self>() {
            Ok(key) => key.get().0.clone(),
            Err(_) => Self::load(given.py(), path_instead("a SigningKey", given)?, None, None)?.0,
        })
    }
}

#[pymethods]
impl SigningKey {
    /// Read a private key in OpenSSH's format, or the line of a public one.
    ///
    /// `passphrase` unlocks a protected key. `agent` is a socket, in place of `SSH_AUTH_SOCK`.
    #[staticmethod]
    #[pyo3(signature = (contents, *, passphrase=None, agent=None))]
    fn parse(
        py: Python<'_>,
        contents: Text<'_>,
        passphrase: Option<Str<'_>>,
        agent: Option<FilePath>,
    ) -> PyResult<Self> {
        let parse = || Self::new(sealwright::SigningKey::parse(contents)?, passphrase, agent);
        py.detach(|| stack::with_room(parse)).or_raise()
    }

    /// Read a key's file, with the keywords of `parse`.
    #[staticmethod]
    #[pyo3(signature = (path, *, passphrase=None, agent=None))]
    fn load(
        py: Python<'_>,
        path: FilePath,
        passphrase: Option<Str<'_>>,
        agent: Option<FilePath>,
    ) -> PyResult<Self> {
        let load = || Self::new(sealwright::SigningKey::load(&path.0)?, passphrase, agent);
        on_key_file(py, &path, load)
    }

    /// The key's fingerprint, as `ssh-keygen -l` prints it.
    #[getter]
    fn fingerprint(&self) -> String {
        self.0.fingerprint()
    }

    fn __repr__(&self) -> String {
        format!("<sealwright.SigningKey {}>", self.fingerprint())
    }

    fn __reduce__(&self) -> PyResult<()> {
        Err(not_picklable())
    }
}

/// The SSH keys whose files are trusted.
///
/// Each line is a public key, or is in the allowed_signers format of `ssh-keygen`.
#[pyclass(frozen, module = "sealwright")]
pub struct Signers(sealwright::Signers);

impl Signers {
    /// `level` is `warnings.warn`'s.
    fn from_file(py: Python<'_>, path: &FilePath, level: u8) -> PyResult<Self> {
        let signers = on_key_file(py, path, || sealwright::Signers::load(&path.0))?;
        warn_of_skipped(py, signers.skipped(), Some(path), level)?;
        Ok(Self(signers))
    }

    /// The list that an item of `signers=` names.
    pub fn of_argument(given: &Bound<'_, PyAny>) -> PyResult<sealwright::Signers> {
        Ok(match given.cast::<Self>() {
            Ok(signers) => signers.get().0.clone(),
            Err(_) => Self::from_file(given.py(), &path_instead("Signers", given)?, 3)?.0,
        })
    }
}

#[pymethods]
impl Signers {
    /// Read a list. Unusable lines among usable ones are skipped, each with a warning.
    #[staticmethod]
    fn parse(py: Python<'_>, contents: Text<'_>) -> PyResult<Self> {
        let parse = || sealwright::Signers::parse(contents);
        let signers = py.detach(|| stack::with_room(parse)).or_raise()?;
        warn_of_skipped(py, signers.skipped(), None, 1)?;
        Ok(Self(signers))
    }

    /// Read a list's file, as `parse` does.
    #[staticmethod]
    fn load(py: Python<'_>, path: FilePath) -> PyResult<Self> {
        Self::from_file(py, &path, 1)
    }

    fn __repr__(&self) -> &'static str {
        "<sealwright.Signers>"
    }
}

/// Who signed a file, as the trusted `Signers` name them.
#[pyclass(frozen, eq, module = "sealwright")]
#[derive(PartialEq)]
pub struct Signer(pub sealwright::Signer);

#[pymethods]
impl Signer {
    /// The line's principals, or the comment of a plain public key, which may be empty.
    ///
    /// It comes from the list, and never from the file.
    #[getter]
    fn name(&self) -> &str {
        self.0.name()
    }

    /// The key's fingerprint, as `ssh-keygen -l` prints it.
    #[getter]
    fn fingerprint(&self) -> &str {
        self.0.fingerprint()
    }

    fn __hash__(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.fingerprint().hash(&mut hasher);
        hasher.finish()
    }

    fn __str__(&self) -> String {
        self.0.to_string()
    }

    fn __repr__(&self) -> String {
        format!("<sealwright.Signer {}>", self.0)
    }
}
