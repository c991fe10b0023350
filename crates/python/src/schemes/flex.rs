//! Flex.

use pyo3::prelude::*;
use sealwright::flex::{self, Config, Permutation};

use super::{Output, write};
use crate::buffer::{Bytes, or_empty, produce};
use crate::error::{OrRaise, UsageError, not_picklable};
use crate::keys::Key;

pub fn parse_permutation(name: &str) -> PyResult<Permutation> {
    let mut known = [Permutation::Simpira, Permutation::Sparkle].into_iter();
    (known.find(|permutation| permutation.name() == name))
        .ok_or_else(|| UsageError::new_err("permutation must be 'simpira' or 'sparkle'"))
}

fn with_short_tag(config: Config, len: usize) -> PyResult<Config> {
    (config.with_short_tag(len)).map_err(|_| UsageError::new_err("tag_length must be 16 to 32"))
}

/// One AEAD whose properties are picked by its configuration.
///
/// Make one with `och`, `civ` or `robust`. Each takes a `Key` or at least 16 random bytes, and:
///
/// - `setup`: associated data for all messages. Instances that differ in it or in any other
///   setting are independent. With a `Key`, data that starts with `sealwright ` is refused.
/// - `permutation`: "simpira", or "sparkle" for processors without AES instructions.
/// - `hidden_nonce`: 1 to 32 puts the nonce inside the ciphertext, encrypted. `encrypt` then takes
///   a nonce of that length (of any, for 32), and `decrypt` an empty one.
#[pyclass(frozen, module = "sealwright.schemes")]
pub struct Flex(Box<flex::Flex>);

impl Flex {
    fn new(
        config: Config,
        key: &Bound<'_, PyAny>,
        setup: &Option<Bytes<'_>>,
        permutation: &str,
        hidden_nonce: usize,
    ) -> PyResult<Self> {
        let mut config = config.with_permutation(parse_permutation(permutation)?);
        if hidden_nonce != 0 {
            config = (config.with_hidden_nonce(hidden_nonce))
                .map_err(|_| UsageError::new_err("hidden_nonce must be 0 to 32"))?;
        }
        let setup = or_empty(setup);
        let flex = match key.cast::<Key>() {
            Ok(key) => key.get().0.flex(config, setup).or_raise()?,
            Err(_) => flex::Flex::new(config, &key.extract::<Bytes<'_>>()?, setup).or_raise()?,
        };
        Ok(Self(Box::new(flex)))
    }
}

#[pymethods]
impl Flex {
    /// The fastest mode. A nonce must NEVER repeat: use a counter or at least 24 random bytes.
    #[staticmethod]
    #[pyo3(signature = (key, setup=None, *, permutation="simpira", hidden_nonce=0))]
    fn och(
        key: &Bound<'_, PyAny>,
        setup: Option<Bytes<'_>>,
        permutation: &str,
        hidden_nonce: usize,
    ) -> PyResult<Self> {
        Self::new(Config::OCH, key, &setup, permutation, hidden_nonce)
    }

    /// The mode in which a repeated nonce shows only whether two messages are equal.
    #[staticmethod]
    #[pyo3(signature = (key, setup=None, *, permutation="simpira", hidden_nonce=0))]
    fn civ(
        key: &Bound<'_, PyAny>,
        setup: Option<Bytes<'_>>,
        permutation: &str,
        hidden_nonce: usize,
    ) -> PyResult<Self> {
        Self::new(Config::CIV, key, &setup, permutation, hidden_nonce)
    }

    /// `och` with a tag of only `tag_length` bytes, 16 to 32, which WEAKENS it.
    ///
    /// One guess in 256**tag_length is accepted, and commitment to the key has 4 * tag_length
    /// bits. With 16 bytes, encrypt at most 2**48 messages under one key and setup.
    #[staticmethod]
    #[pyo3(signature = (key, setup=None, *, tag_length, permutation="simpira", hidden_nonce=0))]
    fn och_with_short_tag(
        key: &Bound<'_, PyAny>,
        setup: Option<Bytes<'_>>,
        tag_length: usize,
        permutation: &str,
        hidden_nonce: usize,
    ) -> PyResult<Self> {
        let config = with_short_tag(Config::OCH, tag_length)?;
        Self::new(config, key, &setup, permutation, hidden_nonce)
    }

    /// `civ` with a tag of only `tag_length` bytes, 16 to 32, which WEAKENS it.
    ///
    /// One guess in 256**tag_length is accepted, and commitment to the key has 4 * tag_length
    /// bits. With 16 bytes, encrypt at most 2**48 messages under one key and setup.
    #[staticmethod]
    #[pyo3(signature = (key, setup=None, *, tag_length, permutation="simpira", hidden_nonce=0))]
    fn civ_with_short_tag(
        key: &Bound<'_, PyAny>,
        setup: Option<Bytes<'_>>,
        tag_length: usize,
        permutation: &str,
        hidden_nonce: usize,
    ) -> PyResult<Self> {
        let config = with_short_tag(Config::CIV, tag_length)?;
        Self::new(config, key, &setup, permutation, hidden_nonce)
    }

    /// The mode that adds only `stretch` bytes, 1 to 32. One forgery in 256**stretch is accepted.
    #[staticmethod]
    #[pyo3(signature = (key, setup=None, *, stretch, permutation="simpira", hidden_nonce=0))]
    fn robust(
        key: &Bound<'_, PyAny>,
        setup: Option<Bytes<'_>>,
        stretch: usize,
        permutation: &str,
        hidden_nonce: usize,
    ) -> PyResult<Self> {
        let config =
            Config::robust(stretch).map_err(|_| UsageError::new_err("stretch must be 1 to 32"))?;
        Self::new(config, key, &setup, permutation, hidden_nonce)
    }

    /// The robust mode with no stretch, which keeps the length and AUTHENTICATES NOTHING.
    #[staticmethod]
    #[pyo3(signature = (key, setup=None, *, permutation="simpira", hidden_nonce=0))]
    fn robust_unauthenticated(
        key: &Bound<'_, PyAny>,
        setup: Option<Bytes<'_>>,
        permutation: &str,
        hidden_nonce: usize,
    ) -> PyResult<Self> {
        let config = Config::robust_unauthenticated();
        Self::new(config, key, &setup, permutation, hidden_nonce)
    }

    /// How many bytes longer a ciphertext is than its message.
    #[getter]
    fn overhead(&self) -> usize {
        self.0.config().overhead()
    }

    /// Encrypt `data`. A visible nonce may have any length, and is not part of the result.
    #[pyo3(signature = (nonce, data, associated_data=None))]
    fn encrypt<'py>(
        &self,
        py: Python<'py>,
        nonce: Bytes<'_>,
        data: Bytes<'_>,
        associated_data: Option<Bytes<'_>>,
    ) -> Output<'py> {
        let (ad, len) = (or_empty(&associated_data), data.len() + self.overhead());
        write(py, len, |out| {
            if !data.may_change() {
                return self.0.seal(&nonce, ad, &data, out);
            }
            out[self.0.config().hidden_nonce_len()..][..data.len()].copy_from_slice(&data);
            self.0.seal_in_place(&nonce, ad, out).map(|()| len)
        })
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
        let room = self.0.config().open_room(data.len());
        let ad = or_empty(&associated_data);
        produce(py, room, |out| {
            data.steady(|data| Ok(0..self.0.open(&nonce, ad, data, out).or_raise()?))
        })
    }

    fn __reduce__(&self) -> PyResult<()> {
        Err(not_picklable())
    }
}
