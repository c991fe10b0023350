//! The text form of keys.

use std::fmt;
use std::ops::Deref;

use zeroize::Zeroizing;

/// Text that holds a key. It dereferences to `str`, is wiped when dropped, and never prints.
pub struct SecretText(pub(crate) Zeroizing<String>);

impl Deref for SecretText {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl AsRef<[u8]> for SecretText {
    fn as_ref(&self) -> &[u8] {
        self.as_bytes()
    }
}

impl fmt::Debug for SecretText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SecretText").finish_non_exhaustive()
    }
}
