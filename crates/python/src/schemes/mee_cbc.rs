//! MEE-CBC in its two profiles.

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use sealwright::mee_cbc::{Paper, Tls12};

use super::{Output, in_place, write};
use crate::buffer::Bytes;
use crate::error::{UsageError, not_picklable};

/// HMAC-SHA256, then padding, then AES-128-CBC. Use it only to talk to something that does.
///
/// It takes independent random keys of 16 and 32 bytes. Nothing stops a replay.
#[pyclass(frozen, module = "sealwright.schemes")]
pub struct MeeCbc(Box<Paper>);

#[pymethods]
impl MeeCbc {
    #[new]
    fn new(enc_key: Bytes<'_>, mac_key: Bytes<'_>) -> PyResult<Self> {
        let keys = Paper::new(enc_key.exactly("enc_key")?, mac_key.exactly("mac_key")?);
        Ok(Self(Box::new(keys)))
    }

    /// Encrypt `data`. The `iv` is sent along, and must be fresh from `os.urandom(16)`.
    fn encrypt<'py>(&self, py: Python<'py>, iv: Bytes<'_>, data: Bytes<'_>) -> Output<'py> {
        let (iv, len) = (iv.exactly("the IV")?, Paper::sealed_len(data.len()));
        write(py, len, |out| self.0.seal(iv, &data, out))
    }

    /// Decrypt `data`, or raise `RejectedError`.
    fn decrypt<'py>(&self, py: Python<'py>, data: Bytes<'_>) -> Output<'py> {
        in_place(py, &data, |buffer| self.0.open_in_place(buffer))
    }

    fn __reduce__(&self) -> PyResult<()> {
        Err(not_picklable())
    }
}

/// One direction's TLS 1.2 records in a `TLS_*_WITH_AES_128_CBC_SHA256` suite.
///
/// The caller counts the records from 0, and ends the connection at the first that is rejected.
#[pyclass(frozen, module = "sealwright.schemes")]
pub struct MeeCbcTls12(Box<Tls12>);

#[pymethods]
impl MeeCbcTls12 {
    #[new]
    fn new(enc_key: Bytes<'_>, mac_key: Bytes<'_>) -> PyResult<Self> {
        let keys = Tls12::new(enc_key.exactly("enc_key")?, mac_key.exactly("mac_key")?);
        Ok(Self(Box::new(keys)))
    }

    /// Make a record of at most 16 KiB of `data`. The `iv` must be fresh from `os.urandom(16)`.
    ///
    /// `padding` is TLS's `padding_length`, by default the shortest.
    #[pyo3(signature = (sequence, iv, data, *, content_type=23, padding=None))]
    fn encrypt<'py>(
        &self,
        py: Python<'py>,
        sequence: u64,
        iv: Bytes<'_>,
        data: Bytes<'_>,
        content_type: u8,
        padding: Option<u8>,
    ) -> Output<'py> {
        if padding.is_some_and(|padding| (data.len() + usize::from(padding)) % 16 != 15) {
            let reason = "len(data) + padding + 1 must be a multiple of 16";
            return Err(UsageError::new_err(reason));
        }
        let iv = iv.exactly("the IV")?;
        let room = Tls12::sealed_len(data.len()) + usize::from(padding.unwrap_or(0));
        write(py, room, |out| match padding {
            None => self.0.seal(sequence, content_type, iv, &data, out),
            Some(padding) => (self.0).seal_padded(sequence, content_type, iv, &data, padding, out),
        })
    }

    /// Return the content type and the data of one whole record, or raise `RejectedError`.
    fn decrypt<'py>(
        &self,
        py: Python<'py>,
        sequence: u64,
        record: Bytes<'_>,
    ) -> PyResult<(u8, Bound<'py, PyBytes>)> {
        let mut content_type = 0;
        let data = in_place(py, &record, |buffer| {
            let data;
            (content_type, data) = self.0.open_in_place(sequence, buffer)?;
            Ok(data)
        })?;
        Ok((content_type, data))
    }

    fn __reduce__(&self) -> PyResult<()> {
        Err(not_picklable())
    }
}
