//! `sealwright._native`: the compiled half of the Python package.
//!
//! Doc comments on Python classes and methods become their docstrings. The Python half, in
//! `python/sealwright`, adds the `io` objects, sockets and Spark, and says what is public.
//!
//! Key schedules are boxed inside classes, because Python aligns objects to 16 bytes at most.

mod access;
#[allow(unsafe_code)]
mod arrow;
#[allow(unsafe_code)]
mod buffer;
mod callbacks;
mod channel;
mod column;
mod error;
mod file;
mod index;
#[allow(unsafe_code)]
mod interpreter;
mod keys;
mod records;
mod schemes;
mod stack;
mod stream;
mod tokens;
mod value;

#[pyo3::pymodule(name = "_native")]
mod native {
    #[pymodule_export]
    use crate::arrow::Column;
    #[pymodule_export]
    use crate::channel::{Handshake, Initiator, NoiseHandshake, Opener, Responder, Sealer};
    #[pymodule_export]
    use crate::file::{FileOpener, FileSealer, Reader, Writer, rewrite, summarize};
    #[pymodule_export]
    use crate::index::Index;
    #[pymodule_export]
    use crate::keys::{Identity, Key, Keyring, Signer, Signers, SigningKey, holds_key};
    #[pymodule_export]
    use crate::records::Records;
    #[pymodule_export]
    use crate::schemes::{
        copa::{Copa, CopaPaper, CopaV1, Cope},
        flex::Flex,
        mee_cbc::{MeeCbc, MeeCbcTls12},
        riv::{NoncelessRiv, Riv},
    };
    #[pymodule_export]
    use crate::tokens::{Tokens, record_from_text, record_to_text};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// PyO3 checks once that the interpreter runs, and would panic if that came during its shutdown.
    #[pymodule_init]
    fn init(_module: &pyo3::Bound<'_, pyo3::types::PyModule>) -> pyo3::PyResult<()> {
        pyo3::Python::initialize();
        Ok(())
    }
}
