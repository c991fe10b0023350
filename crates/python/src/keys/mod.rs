//! Keys, keyrings, identities and signers.

mod identity;
mod key;
mod keyring;
mod signing;

use std::borrow::Cow;

use pyo3::exceptions::PyUserWarning;
use pyo3::prelude::*;

pub use self::identity::Identity;
pub use self::key::Key;
pub use self::keyring::{Keyring, Keys};
pub use self::signing::{Signer, Signers, SigningKey};
use crate::buffer::Text;
use crate::error::{UsageError, about_file};
use crate::interpreter::{FilePath, call_function};
use crate::stack;

/// Tell whether the library would hide a part of `text` as a secret key.
#[pyfunction]
pub fn holds_key(text: Text<'_>) -> bool {
    is_redacted(&String::from_utf8_lossy(text.as_ref()))
}

fn is_redacted(text: &str) -> bool {
    matches!(sealwright::redact(text), Cow::Owned(_))
}

/// Warns of each line of a key file that was passed over. `level` is `warnings.warn`'s.
fn warn_of_skipped(
    py: Python<'_>,
    skipped: impl Iterator<Item = sealwright::Error>,
    path: Option<&FilePath>,
    level: u8,
) -> PyResult<()> {
    let place = path.map_or(String::new(), |path| format!("{}: ", path.0.display()));
    for error in skipped {
        let message = format!("{place}{error}; skipped");
        let warning = (message, py.get_type::<PyUserWarning>(), level);
        call_function(py, ("warnings", "warn"), warning)?;
    }
    Ok(())
}

/// Runs `work`, which reads or changes the key file at `path`, and lets other threads run meanwhile.
fn on_key_file<T: Send>(
    py: Python<'_>,
    FilePath(path): &FilePath,
    work: impl Send + FnOnce() -> sealwright::Result<T>,
) -> PyResult<T> {
    py.detach(|| stack::with_room(work)).map_err(|error| {
        if is_redacted(&path.to_string_lossy()) && !path.exists() {
            UsageError::new_err("expected a path, but this looks like the key itself; use parse")
        } else {
            about_file(error, path)
        }
    })
}
