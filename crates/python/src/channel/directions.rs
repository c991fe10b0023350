//! The two directions of an open channel, of either kind.
//!
//! Python code can be interrupted between a call and the use of its result. So no call here hands
//! over the only copy of some bytes as its result.

use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyList};
use sealwright::channel::{self, Event, Outbox};

use crate::buffer::{Bytes, extend, run, to_bytes};
use crate::error::{OrRaise, channel_exception};

/// The sending direction, and the sealed bytes that wait to be sent.
#[pyclass(module = "sealwright._native")]
pub struct Sealer(Outbox);

impl Sealer {
    pub(super) fn new(sealer: channel::Sealer) -> Self {
        Self(Outbox::new(sealer))
    }
}

#[pymethods]
impl Sealer {
    /// Queue `message`.
    fn seal(&mut self, py: Python<'_>, message: Bytes<'_>) -> PyResult<()> {
        run(py, message.len(), || self.0.seal(&message)).or_raise()
    }

    /// Queue filler, unless other bytes wait and will do as well.
    fn keep_alive(&mut self) -> PyResult<()> {
        if self.waiting() == 0 {
            self.0.filler().or_raise()?;
        }
        Ok(())
    }

    /// The longest message that can be sent.
    #[getter]
    fn max_message_size(&self) -> usize {
        self.0.sealer().max_message_len()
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
    /// Whether the peer can send filler.
    #[pyo3(get)]
    has_filler: bool,
}

impl Opener {
    pub(super) fn new(inner: channel::Opener, has_filler: bool) -> Self {
        Self {
            inner,
            input: Vec::new(),
            used: 0,
            lost: false,
            has_filler,
        }
    }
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

    /// The id of the key that the channel is under.
    #[getter]
    fn key_id(&self) -> String {
        self.inner.key_id().to_string()
    }

    /// Whether the peer's close has arrived.
    #[getter]
    fn closed(&self) -> bool {
        self.inner.is_closed()
    }
}
