//! COPA (Andreeva, Bogdanov, Luykx, Mennink, Tischhauser and Yasuda, ASIACRYPT 2013): AES-128
//! encryption that streams, and that a repeated nonce does not break.
//!
//! [`Copa`] is version 2 from the CAESAR competition. The older forms, and the bare cipher COPE,
//! are in [`hazmat`]. `docs/copa.md` says when to choose it, and `docs/spec/copa.md` fixes the
//! bytes.
//!
//! ```
//! use sealwright_core::copa::Copa;
//!
//! # let (key, nonce) = ([7; 16], [9; 16]);
//! let copa = Copa::new(&key);
//!
//! let mut sealed = [0; Copa::sealed_len(5)];
//! copa.seal(&nonce, b"user 42", b"hello", &mut sealed)?;
//!
//! assert_eq!(copa.open_in_place(&nonce, b"user 42", &mut sealed)?, b"hello");
//! # Ok::<(), sealwright_core::Error>(())
//! ```

mod block;
mod call;
mod chain;
mod digest;
mod ending;
pub mod hazmat;
mod incremental;
mod key;
mod known_answer;
mod masks;
#[cfg(feature = "parallel")]
mod parallel;
mod types;
mod xls;

use self::call::Call;
use self::ending::Ending;
pub use self::ending::MAX_TRAILER_LEN;
pub use self::incremental::Sealer;
pub(crate) use self::known_answer::known_answer;
use self::types::{authenticated, key_type};
use crate::Error;

key_type! {
    /// COPA v2. It pads a message to whole blocks of 16 bytes, and adds 17.
    ///
    /// With a repeated nonce and associated data, ciphertexts show how many leading blocks their
    /// messages share.
    Copa
}
authenticated!(Copa, Ending::V2, nonce);
