//! The plain channel's handshake.

use pyo3::prelude::*;
use sealwright::channel::{self, Error, HELLO_LEN, Options, Role};

use super::{Opener, Sealer, cipher_named};
use crate::buffer::{Bytes, Text};
use crate::error::{Exception, OrRaise, UsageError};
use crate::keys::Key;

/// The start of a plain channel.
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
        key, role, *, context=Text::Fixed(b""), cipher=None, chunk_size=None,
        max_message_size=None, rekey_interval=None
    ))]
    fn new(
        key: &Key,
        role: &str,
        context: Text<'_>,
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
            let unknown = "cipher must be 'im-aes128-gcm', 'im-aes256-gcm' or 'im-chacha-poly'";
            let cipher = cipher_named(name).ok_or_else(|| UsageError::new_err(unknown))?;
            options = options.with_cipher(cipher);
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
        let inner = inner.with_context(context);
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
        Ok((Sealer::new(sealer), Opener::new(opener, false)))
    }
}
