//! COPA and COPE.

use pyo3::prelude::*;
use sealwright::copa::{self, hazmat};

use super::{Output, in_place, write};
use crate::buffer::{Bytes, or_empty};
use crate::error::{UsageError, not_picklable};

/// Gives a class the methods of COPA, with a nonce if one is named.
macro_rules! methods {
    ($class:ident, $inner:ty $(, $nonce:ident)?) => {
        #[pymethods]
        impl $class {
            #[new]
            fn new(key: Bytes<'_>) -> PyResult<Self> {
                Ok(Self(Box::new(<$inner>::new(key.exactly("the key")?))))
            }

            /// Encrypt `data`.
            #[pyo3(signature = ($($nonce,)? data, associated_data=None))]
            fn encrypt<'py>(
                &self,
                py: Python<'py>,
                $($nonce: Bytes<'_>,)?
                data: Bytes<'_>,
                associated_data: Option<Bytes<'_>>,
            ) -> Output<'py> {
                $(let $nonce = $nonce.exactly("the nonce")?;)?
                let (ad, len) = (or_empty(&associated_data), <$inner>::sealed_len(data.len()));
                write(py, len, |out| self.0.seal($($nonce,)? ad, &data, out))
            }

            /// Decrypt `data`, or raise `RejectedError`.
            #[pyo3(signature = ($($nonce,)? data, associated_data=None))]
            fn decrypt<'py>(
                &self,
                py: Python<'py>,
                $($nonce: Bytes<'_>,)?
                data: Bytes<'_>,
                associated_data: Option<Bytes<'_>>,
            ) -> Output<'py> {
                $(let $nonce = $nonce.exactly("the nonce")?;)?
                let ad = or_empty(&associated_data);
                in_place(py, &data, |buffer| self.0.open_in_place($($nonce,)? ad, buffer))
            }

            fn __reduce__(&self) -> PyResult<()> {
                Err(not_picklable())
            }
        }
    };
}

/// COPA v2: AES-128 encryption with a key and a nonce of 16 bytes each.
///
/// With a repeated nonce, ciphertexts show how many leading blocks their messages share.
#[pyclass(frozen, module = "sealwright.schemes")]
pub struct Copa(Box<copa::Copa>);
methods!(Copa, copa::Copa, nonce);

/// COPA v1, for compatibility only: about 2**43 queries forge a message with a partial block.
#[pyclass(frozen, module = "sealwright.hazmat")]
pub struct CopaV1(Box<hazmat::CopaV1>);
methods!(CopaV1, hazmat::CopaV1, nonce);

/// COPA as the paper has it: `CopaV1` with no nonce, and as weak.
#[pyclass(frozen, module = "sealwright.hazmat")]
pub struct CopaPaper(Box<hazmat::CopaPaper>);
methods!(CopaPaper, hazmat::CopaPaper);

/// COPE: a cipher with a key of 16 bytes that keeps the length and AUTHENTICATES NOTHING.
///
/// Ciphertexts show how many leading blocks their messages share. It takes whole blocks of 16
/// bytes; `partial_blocks` allows any length from 16 on, through XLS, which has no proof.
#[pyclass(frozen, module = "sealwright.hazmat")]
pub struct Cope {
    key: Box<hazmat::Cope>,
    partial_blocks: bool,
}

impl Cope {
    fn check(&self, len: usize) -> PyResult<()> {
        if len < 16 || !(self.partial_blocks || len.is_multiple_of(16)) {
            return Err(UsageError::new_err(
                "COPE takes at least 16 bytes, in whole blocks unless partial_blocks is set",
            ));
        }
        Ok(())
    }
}

#[pymethods]
impl Cope {
    #[new]
    #[pyo3(signature = (key, *, partial_blocks=false))]
    fn new(key: Bytes<'_>, partial_blocks: bool) -> PyResult<Self> {
        Ok(Self {
            key: Box::new(hazmat::Cope::new(key.exactly("the key")?)),
            partial_blocks,
        })
    }

    /// Encrypt `data`.
    fn encrypt<'py>(&self, py: Python<'py>, data: Bytes<'_>) -> Output<'py> {
        self.check(data.len())?;
        in_place(py, &data, |data| self.key.encrypt(data).map(|()| data))
    }

    /// Decrypt `data`. Any bytes decrypt to something.
    fn decrypt<'py>(&self, py: Python<'py>, data: Bytes<'_>) -> Output<'py> {
        self.check(data.len())?;
        in_place(py, &data, |data| self.key.decrypt(data).map(|()| data))
    }

    fn __reduce__(&self) -> PyResult<()> {
        Err(not_picklable())
    }
}
