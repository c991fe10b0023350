//! The two sides of a Noise channel, and their keywords as the library's options.

use std::ops::RangeInclusive;
use std::time::Duration;

use pyo3::prelude::*;
use pyo3::types::{PyRange, PyRangeMethods, PyString};
use sealwright::channel::noise::{self, Options};
use sealwright::channel::{Cipher, Error};

use super::cipher_named;
use crate::buffer::Text;
use crate::error::{OrRaise, UsageError, not_picklable, wrong_type};
use crate::interpreter::call_function;
use crate::keys::Keys;

/// The side of a Noise channel that connects, under the primary key of `keyring`.
///
/// Make one and give it to every `connect`. `service` is the listener's name, such as "redis@db1".
///
/// `cipher` and `chunk_size` serve both directions. `max_message_size` limits what this side
/// receives. Its sending key changes after `rekey_interval` bytes or `rekey_period` seconds.
/// `handshake_timeout` is 10 seconds unless it is given, and `None` means no limit.
#[pyclass(frozen, module = "sealwright.channel")]
pub struct Initiator(pub(super) noise::Initiator);

#[pymethods]
impl Initiator {
    #[new]
    #[pyo3(signature = (
        keyring, service, *, cipher=None, chunk_size=None, max_message_size=None,
        rekey_interval=None, rekey_period=None, handshake_timeout=Timeout::Default
    ))]
    #[allow(clippy::too_many_arguments)]
    fn new(
        keyring: Keys,
        service: Text<'_>,
        cipher: Option<&str>,
        chunk_size: Option<usize>,
        max_message_size: Option<usize>,
        rekey_interval: Option<u64>,
        rekey_period: Option<f64>,
        handshake_timeout: Timeout,
    ) -> PyResult<Self> {
        let mut options = limits(
            max_message_size,
            rekey_interval,
            rekey_period,
            handshake_timeout,
        )?;
        if let Some(name) = cipher {
            options = options.with_cipher(noise_cipher(name)?).or_raise()?;
        }
        if let Some(len) = chunk_size {
            options = options.with_chunk_len(len).or_raise()?;
        }
        (noise::Initiator::new(&keyring.0, service, options).or_raise()).map(Self)
    }

    fn __reduce__(&self) -> PyResult<()> {
        Err(not_picklable())
    }
}

/// The side of a Noise channel that accepts, under any of the keys of `keyring`: 1,024 at most.
///
/// Make one and give it to every `accept`. No two listeners with one key may have the same
/// `service`, or the network can lead a client from one to the other.
///
/// It refuses an initiator whose choices are not in `allowed_ciphers` and in the range
/// `allowed_chunk_sizes`. The other keywords are those of `Initiator`.
#[pyclass(frozen, module = "sealwright.channel")]
pub struct Responder(pub(super) noise::Responder);

#[pymethods]
impl Responder {
    #[new]
    #[pyo3(signature = (
        keyring, service, *, allowed_ciphers=None, allowed_chunk_sizes=None, max_message_size=None,
        rekey_interval=None, rekey_period=None, handshake_timeout=Timeout::Default
    ))]
    #[allow(clippy::too_many_arguments)]
    fn new(
        keyring: Keys,
        service: Text<'_>,
        allowed_ciphers: Option<&Bound<'_, PyAny>>,
        allowed_chunk_sizes: Option<&Bound<'_, PyRange>>,
        max_message_size: Option<usize>,
        rekey_interval: Option<u64>,
        rekey_period: Option<f64>,
        handshake_timeout: Timeout,
    ) -> PyResult<Self> {
        let mut options = limits(
            max_message_size,
            rekey_interval,
            rekey_period,
            handshake_timeout,
        )?;
        if let Some(names) = allowed_ciphers {
            options = (options.with_allowed_ciphers(&noise_ciphers(names)?)).or_raise()?;
        }
        if let Some(range) = allowed_chunk_sizes {
            options = (options.with_allowed_chunk_lens(chunk_lens(range)?)).or_raise()?;
        }
        (noise::Responder::new(&keyring.0, service, options).or_raise()).map(Self)
    }

    fn __reduce__(&self) -> PyResult<()> {
        Err(not_picklable())
    }
}

/// The argument `handshake_timeout`. As for a socket, `None` is no limit, and so not the default.
enum Timeout {
    Default,
    Given(Option<Duration>),
}

impl<'py> FromPyObject<'_, 'py> for Timeout {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let seconds: Option<f64> = object.extract()?;
        let limit = seconds.map(|seconds| duration("handshake_timeout", seconds));
        limit.transpose().map(Self::Given)
    }
}

/// The options that count for both sides.
fn limits(
    max_message_size: Option<usize>,
    rekey_interval: Option<u64>,
    rekey_period: Option<f64>,
    handshake_timeout: Timeout,
) -> PyResult<Options> {
    let mut options = Options::default();
    if let Some(len) = max_message_size {
        options = options.with_max_message_len(len).or_raise()?;
    }
    if let Some(bytes) = rekey_interval {
        options = options.with_rekey_interval(bytes);
    }
    if let Some(seconds) = rekey_period {
        options = options.with_rekey_period(duration("rekey_period", seconds)?);
    }
    if let Timeout::Given(limit) = handshake_timeout {
        options = options.with_handshake_timeout(limit);
    }
    Ok(options)
}

fn duration(name: &str, seconds: f64) -> PyResult<Duration> {
    if seconds >= 0.0 {
        Ok(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
    } else {
        let reason = format!("{name} must be 0 or more seconds");
        Err(UsageError::new_err(reason))
    }
}

fn noise_cipher(name: &str) -> PyResult<Cipher> {
    cipher_named(name).ok_or(Error::NoiseCipher).or_raise()
}

fn noise_ciphers(names: &Bound<'_, PyAny>) -> PyResult<Vec<Cipher>> {
    if names.is_instance_of::<PyString>() {
        return Err(wrong_type("a list of ciphers", names));
    }
    (call_function(names.py(), ("builtins", "list"), (names,))?.try_iter()?)
        .map(|name| noise_cipher(name?.extract()?))
        .collect()
}

fn chunk_lens(range: &Bound<'_, PyRange>) -> PyResult<RangeInclusive<usize>> {
    if range.step()? != 1 {
        let reason = "allowed_chunk_sizes must be a range with a step of 1";
        return Err(UsageError::new_err(reason));
    }
    let len = |end: isize| (usize::try_from(end).map_err(|_| Error::ChunkLength)).or_raise();
    Ok(len(range.start()?)?..=len(range.stop()?.saturating_sub(1))?)
}
