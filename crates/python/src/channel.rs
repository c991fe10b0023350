//! The channel without I/O. Its Python wrappers bring the socket and do the locking.

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use sealwright::channel::{self, Cipher, Error, Event, HELLO_LEN, Options, Role};

use crate::buffer::{Bytes, run, to_bytes};
use crate::error::{Exception, OrRaise, RejectedError, UsageError};
use crate::keys::Key;

/// The start of a channel.
#[pyclass(module = "sealwright._native")]
pub struct Handshake {
    /// `None` once finished.
    inner: Option<channel::Handshake>,
    /// The bytes to send before anything else. The peer's are as many.
    #[pyo3(get)]
    hello: [u8; HELLO_LEN],
}

#[pymethods]
impl Handshake {
    #[new]
    #[pyo3(signature = (
        key, role, *, cipher=None, chunk_size=None, max_message_size=None, rekey_interval=None
    ))]
    fn new(
        key: &Key,
        role: &str,
        cipher: Option<&str>,
        chunk_size: Option<usize>,
        max_message_size: Option<usize>,
        rekey_interval: Option<u64>,
    ) -> PyResult<Self> {
        let role = match role {
            "initiator" => Role::Initiator,
            "responder" => Role::Responder,
            _ => {
                return Err(UsageError::new_err(
                    "role must be 'initiator' or 'responder'",
                ));
            }
        };
        let mut options = Options::default();
        if let Some(name) = cipher {
            let unknown = "cipher must be 'im-aes128-gcm' or 'im-chacha-poly'";
            let cipher = Cipher::ALL.iter().find(|cipher| cipher.name() == name);
            options = options.with_cipher(*cipher.ok_or_else(|| UsageError::new_err(unknown))?);
        }
        if let Some(len) = chunk_size {
            options = options.with_chunk_len(len).or_raise()?;
        }
        if let Some(len) = max_message_size {
            options = options.with_max_message_len(len).or_raise()?;
        }
        if let Some(bytes) = rekey_interval {
            options = options.with_rekey_interval(bytes);
        }
        let inner = channel::Handshake::new(&key.0.keys, role, options).or_raise()?;
        Ok(Self {
            hello: *inner.hello(),
            inner: Some(inner),
        })
    }

    /// Derive both directions from the peer's hello. A short one means that the stream ended.
    fn finish(&mut self, peer_hello: Bytes<'_>) -> PyResult<(Sealer, Opener)> {
        let hello = (peer_hello[..].try_into()).map_err(|_| Error::Truncated.exception())?;
        let inner = self.inner.take().ok_or(Error::Closed).or_raise()?;
        let (sealer, opener) = inner.finish(hello).or_raise()?;
        let opener = Opener {
            inner: opener,
            input: Vec::new(),
            used: 0,
        };
        Ok((Sealer(sealer), opener))
    }
}

/// The sending direction.
#[pyclass(module = "sealwright._native")]
pub struct Sealer(channel::Sealer);

#[pymethods]
impl Sealer {
    /// Return the bytes on the wire for `message`.
    fn seal<'py>(&mut self, py: Python<'py>, message: Bytes<'_>) -> PyResult<Bound<'py, PyBytes>> {
        let mut wire = Vec::new();
        run(py, message.len(), || self.0.seal(&message, &mut wire)).or_raise()?;
        to_bytes(py, &wire)
    }

    /// Return the bytes of the close, or none if it was made before.
    fn close<'py>(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        let mut wire = Vec::new();
        self.0.close(&mut wire).or_raise()?;
        to_bytes(py, &wire)
    }
}

/// The receiving direction.
#[pyclass(module = "sealwright._native")]
pub struct Opener {
    inner: channel::Opener,
    input: Vec<u8>,
    /// How much of `input` has been opened.
    used: usize,
}

#[pymethods]
impl Opener {
    /// Take bytes from the wire, after `take` gave `None`. No bytes mean that the stream ended.
    fn feed(&mut self, data: Bytes<'_>) -> PyResult<()> {
        if data.is_empty() {
            return self.inner.finish().or_raise();
        }
        self.input.drain(..std::mem::take(&mut self.used));
        self.input.extend_from_slice(&data);
        Ok(())
    }

    /// Return the next message, or `None` if it needs more bytes or the peer has closed.
    fn take<'py>(&mut self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyBytes>>> {
        if self.inner.is_closed() {
            return Ok(None);
        }
        let mut rest = &self.input[self.used..];
        let (inner, input) = (&mut self.inner, &mut rest);
        let event = run(py, input.len(), move || inner.feed(input));
        self.used = self.input.len() - rest.len();
        match event {
            Ok(Some(Event::Message(message))) => to_bytes(py, message).map(Some),
            Ok(_) => Ok(None),
            // In this direction even a message that is too long is the peer's fault.
            Err(error) => Err(RejectedError::new_err(error.to_string())),
        }
    }

    /// Whether the peer's close has arrived.
    #[getter]
    fn closed(&self) -> bool {
        self.inner.is_closed()
    }
}
