//! The channel without I/O. Its Python wrappers bring the socket and do the locking.
//!
//! Python code can be interrupted between a call and the use of its result. So no call here hands
//! over the only copy of some bytes as its result.

use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyList};
use sealwright::channel::{self, Cipher, Error, Event, HELLO_LEN, Options, Outbox, Role};

use crate::buffer::{Bytes, extend, run, to_bytes};
use crate::error::{Exception, OrRaise, UsageError, channel_exception};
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
        let inner = channel::Handshake::new(&key.0, role, options).or_raise()?;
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
            lost: false,
        };
        Ok((Sealer(Outbox::new(sealer)), opener))
    }
}

/// The sending direction, and the sealed bytes that wait to be sent.
#[pyclass(module = "sealwright._native")]
pub struct Sealer(Outbox);

#[pymethods]
impl Sealer {
    /// Queue `message`.
    fn seal(&mut self, py: Python<'_>, message: Bytes<'_>) -> PyResult<()> {
        run(py, message.len(), || self.0.seal(&message)).or_raise()
    }

    /// Queue the close, unless that was done before, and return its length.
    fn close(&mut self) -> PyResult<usize> {
        let before = self.waiting();
        self.0.close().or_raise()?;
        Ok(self.waiting() - before)
    }

    /// How many bytes wait.
    #[getter]
    fn waiting(&self) -> usize {
        self.0.waiting().len()
    }

    /// Return up to `limit` bytes from the front of the queue, and leave them there.
    fn peek<'py>(&self, py: Python<'py>, limit: usize) -> PyResult<Bound<'py, PyBytes>> {
        to_bytes(py, &self.0.waiting()[..self.waiting().min(limit)])
    }

    /// Drop `count` bytes from the front of the queue.
    fn advance(&mut self, count: usize) {
        self.0.advance(count);
        self.0.shrink();
    }
}

/// The receiving direction.
#[pyclass(module = "sealwright._native")]
pub struct Opener {
    inner: channel::Opener,
    input: Vec<u8>,
    /// How much of `input` has been opened.
    used: usize,
    /// Whether bytes or a message were dropped for lack of memory.
    lost: bool,
}

#[pymethods]
impl Opener {
    /// Take bytes from the wire, after `take` asked. No bytes mean that the stream ended.
    fn feed(&mut self, data: Bytes<'_>) -> PyResult<()> {
        if data.is_empty() {
            return self.inner.finish().or_raise();
        }
        self.input.drain(..std::mem::take(&mut self.used));
        extend(&mut self.input, &data).inspect_err(|_| self.lost = true)
    }

    /// Append the next message to `inbox`, and tell whether more bytes are needed first.
    fn take(&mut self, inbox: &Bound<'_, PyList>) -> PyResult<bool> {
        let py = inbox.py();
        if self.lost {
            let reason = "part of the stream was lost for lack of memory";
            return Err(PyMemoryError::new_err(reason));
        }
        if self.inner.is_closed() {
            return Ok(false);
        }
        let mut rest = &self.input[self.used..];
        let (inner, input) = (&mut self.inner, &mut rest);
        let event = run(py, input.len(), move || inner.feed(input));
        self.used = self.input.len() - rest.len();
        match event {
            Ok(Some(Event::Message(message))) => {
                let taken = to_bytes(py, message).and_then(|message| inbox.append(message));
                self.lost = taken.is_err();
                taken.map(|()| false)
            }
            Ok(event) => Ok(event.is_none()),
            Err(error) => Err(channel_exception(error, error.kind_when_receiving())),
        }
    }

    /// Whether the peer's close has arrived.
    #[getter]
    fn closed(&self) -> bool {
        self.inner.is_closed()
    }
}
