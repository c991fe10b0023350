//! The Noise channel's handshake.
//!
//! It cannot be resumed: its wrappers end the connection on any exception.

use std::time::Duration;

use pyo3::prelude::*;
use sealwright::channel::{Error, noise};

use super::{Initiator, Opener, Responder, Sealer};
use crate::error::{Exception, OrRaise, wrong_type};
use crate::stack;

/// The start of a Noise channel.
#[pyclass(module = "sealwright._native")]
pub struct NoiseHandshake {
    inner: Box<noise::Handshake>,
    output: Vec<u8>,
}

#[pymethods]
impl NoiseHandshake {
    /// Start as the initiator.
    #[staticmethod]
    fn connect(py: Python<'_>, initiator: &Bound<'_, PyAny>) -> PyResult<Self> {
        let side = initiator.cast::<Initiator>();
        let Initiator(side) = (side.map_err(|_| wrong_type("an Initiator", initiator))?).get();
        let mut output = Vec::new();
        let start = || side.start(&mut output).map(Box::new);
        let inner = py.detach(|| stack::with_room(start)).or_raise()?;
        Ok(Self { inner, output })
    }

    /// Start as the responder.
    #[staticmethod]
    fn accept(responder: &Bound<'_, PyAny>) -> PyResult<Self> {
        let side = responder.cast::<Responder>();
        let Responder(side) = (side.map_err(|_| wrong_type("a Responder", responder))?).get();
        Ok(Self {
            inner: Box::new(side.start()),
            output: Vec::new(),
        })
    }

    /// The most bytes to read next.
    #[getter]
    fn needs(&self) -> usize {
        self.inner.needs()
    }

    /// Return the seconds that are left, if there is a limit. Raise if there are none.
    fn time_left(&self) -> PyResult<Option<f64>> {
        match self.inner.time_left() {
            Some(Duration::ZERO) => Err(Error::TimedOut.exception()),
            left => Ok(left.map(|left| left.as_secs_f64())),
        }
    }

    /// Hand over the bytes to send next.
    fn take_output(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.output)
    }

    /// Take up to `needs` bytes, and return both directions once the peer has shown its key.
    ///
    /// No bytes mean that the stream ended.
    fn feed(&mut self, py: Python<'_>, mut data: &[u8]) -> PyResult<Option<(Sealer, Opener)>> {
        if data.is_empty() {
            return Err(self.cut());
        }
        let feed = || self.inner.feed(&mut data, &mut self.output);
        let directions = py.detach(|| stack::with_room(feed)).or_raise()?;
        Ok(directions.map(|(sealer, opener)| (Sealer::new(sealer), Opener::new(opener, true))))
    }

    /// Return the exception for a stream that has ended or was reset.
    fn cut(&mut self) -> PyErr {
        match self.inner.cut() {
            // The initiator's confirm was still to be sent.
            Error::HandshakeOver => Error::Truncated.exception(),
            error => error.exception(),
        }
    }
}
