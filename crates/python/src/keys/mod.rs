//! Keys, keyrings and identities.

mod identity;
mod key;
mod keyring;

use std::borrow::Cow;

use pyo3::prelude::*;

pub use self::identity::Identity;
pub use self::key::Key;
pub use self::keyring::{Keyring, Keys};
use crate::buffer::Text;
use crate::error::{UsageError, about_file};
use crate::interpreter::FilePath;
use crate::stack;

/// Tell whether the library would hide a part of `text` as a secret key.
#[pyfunction]
pub fn holds_key(text: Text<'_>) -> bool {
    is_redacted(&String::from_utf8_lossy(text.as_ref()))
}

fn is_redacted(text: &str) -> bool {
    matches!(sealwright::redact(text), Cow::Owned(_))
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
