//! RIV.

use pyo3::prelude::*;
use sealwright::SchemeError;
use sealwright::riv::hazmat::Nonceless;
use sealwright::riv::{self, BlockSize, TAG_LEN};

use super::{Output, write};
use crate::buffer::{Bytes, or_empty};
use crate::error::{UsageError, not_picklable};

enum Key {
    Three(riv::Riv),
    Two(riv::Riv2),
}

/// Calls a method that both forms have.
macro_rules! either {
    ($key:expr, $($call:tt)+) => {
        match &*$key {
            Key::Three(key) => key.$($call)+,
            Key::Two(key) => key.$($call)+,
        }
    };
}

impl Key {
    fn new(key: &Bytes<'_>, passes: usize, block_size: usize) -> PyResult<Box<Self>> {
        let key = key.exactly("the key")?;
        let block = match block_size {
            256 => BlockSize::B256,
            1024 => BlockSize::B1024,
            _ => return Err(UsageError::new_err("block_size must be 256 or 1024")),
        };
        match passes {
            3 => Ok(Box::new(Self::Three(riv::Riv::with_block_size(block, key)))),
            2 => Ok(Box::new(Self::Two(riv::Riv2::with_block_size(block, key)))),
            _ => Err(UsageError::new_err("passes must be 2 or 3")),
        }
    }
}

/// AES-128 encryption that survives a repeated nonce. It does not commit to its key.
///
/// The key is 16 random bytes, and must keep to one choice of `passes` (3, or 2 for plain SIV)
/// and `block_size` (1024 or 256).
#[pyclass(frozen, module = "sealwright.schemes")]
pub struct Riv(Box<Key>);

#[pymethods]
impl Riv {
    #[new]
    #[pyo3(signature = (key, *, passes=3, block_size=1024))]
    fn new(key: Bytes<'_>, passes: usize, block_size: usize) -> PyResult<Self> {
        Key::new(&key, passes, block_size).map(Self)
    }

    /// Encrypt `data` under a nonce of 16 bytes. The result is 16 bytes longer.
    #[pyo3(signature = (nonce, data, associated_data=None))]
    fn encrypt<'py>(
        &self,
        py: Python<'py>,
        nonce: Bytes<'_>,
        data: Bytes<'_>,
        associated_data: Option<Bytes<'_>>,
    ) -> Output<'py> {
        let (nonce, ad) = (nonce.exactly("the nonce")?, or_empty(&associated_data));
        let len = data.len() + TAG_LEN;
        write(py, len, |out| either!(self.0, seal(nonce, ad, &data, out)))
    }

    /// Decrypt `data`, or raise `RejectedError`.
    #[pyo3(signature = (nonce, data, associated_data=None))]
    fn decrypt<'py>(
        &self,
        py: Python<'py>,
        nonce: Bytes<'_>,
        data: Bytes<'_>,
        associated_data: Option<Bytes<'_>>,
    ) -> Output<'py> {
        let (nonce, ad) = (nonce.exactly("the nonce")?, or_empty(&associated_data));
        let len = data.len().saturating_sub(TAG_LEN);
        write(py, len, |out| either!(self.0, open(nonce, ad, &data, out)))
    }

    fn __reduce__(&self) -> PyResult<()> {
        Err(not_picklable())
    }
}

/// RIV as its authors' code has it, with no nonce. Equal inputs give equal ciphertexts.
#[pyclass(frozen, module = "sealwright.hazmat")]
pub struct NoncelessRiv(Box<Key>);

#[pymethods]
impl NoncelessRiv {
    #[new]
    #[pyo3(signature = (key, *, passes=3, block_size=1024))]
    fn new(key: Bytes<'_>, passes: usize, block_size: usize) -> PyResult<Self> {
        Key::new(&key, passes, block_size).map(Self)
    }

    /// Encrypt `data`. The result is 16 bytes longer.
    #[pyo3(signature = (data, associated_data=None))]
    fn encrypt<'py>(
        &self,
        py: Python<'py>,
        data: Bytes<'_>,
        associated_data: Option<Bytes<'_>>,
    ) -> Output<'py> {
        let ad = or_empty(&associated_data);
        write(py, data.len() + TAG_LEN, |out| {
            let (body, tag) = out.split_at_mut(data.len());
            body.copy_from_slice(&data);
            tag.copy_from_slice(&either!(self.0, seal_without_nonce(ad, body))?);
            Ok(out.len())
        })
    }

    /// Decrypt `data`, or raise `RejectedError`.
    #[pyo3(signature = (data, associated_data=None))]
    fn decrypt<'py>(
        &self,
        py: Python<'py>,
        data: Bytes<'_>,
        associated_data: Option<Bytes<'_>>,
    ) -> Output<'py> {
        let ad = or_empty(&associated_data);
        write(py, data.len().saturating_sub(TAG_LEN), |out| {
            let (body, tag) = data.split_last_chunk().ok_or(SchemeError::Rejected)?;
            out.copy_from_slice(body);
            either!(self.0, open_without_nonce(ad, out, tag))?;
            Ok(out.len())
        })
    }

    fn __reduce__(&self) -> PyResult<()> {
        Err(not_picklable())
    }
}
