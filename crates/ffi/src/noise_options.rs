//! A Noise channel's settings.

use std::time::Duration;

use sealwright::channel::noise::Options;

use crate::call::Call;
use crate::channel::to_cipher;
use crate::memory;
use crate::status::Result;

/// The ends of the format's range, for a caller who narrows only one.
const LEAST_CHUNK_LEN: usize = 3;
const MOST_CHUNK_LEN: usize = 1 << 16;

/// A Noise channel's settings. A field that is 0 or null has its default, and so do all for a null
/// pointer. The two sides need not agree on any. Each checks the other role's, and ignores them.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct sealwright_noise_options {
    /// The cipher that an initiator asks for: SEALWRIGHT_CIPHER_AES256_GCM, the default, or
    /// SEALWRIGHT_CIPHER_CHACHA_POLY. A Noise channel has no AES-128, so here 0 is the default.
    pub cipher: u32,
    /// The data bytes in each chunk, which an initiator asks for: 3 to 65,536. The default is 1,023.
    pub chunk_len: usize,
    /// The longest message to receive, up to 1 GiB. The peer is told, and that much is allocated
    /// once it has shown its key. The default is 1 MiB.
    pub max_message_len: usize,
    /// Changes the sending key after this many bytes. The default is 1 GiB.
    pub rekey_interval: u64,
    /// Changes a sending key of this age before the next message or filler. The default is an hour.
    pub rekey_period_ms: u64,
    /// The limit on a whole handshake's time. The default is 10 s, and UINT64_MAX is none.
    pub handshake_timeout_ms: u64,
    /// The SEALWRIGHT_CIPHER_ values that a responder accepts. The default is both.
    pub allowed_ciphers: *const u32,
    /// How many those are: at least 1, unless the pointer is null.
    pub allowed_cipher_count: usize,
    /// The least `chunk_len` that a responder accepts. The default is 3.
    pub min_chunk_len: usize,
    /// The greatest. The default is 65,536.
    pub max_chunk_len: usize,
}

fn given<T: Default + PartialEq>(field: T) -> Option<T> {
    (field != T::default()).then_some(field)
}

pub(crate) fn to_options(
    call: &mut Call<'_>,
    fields: *const sealwright_noise_options,
) -> Result<Options> {
    let mut options = Options::default();
    let Some(fields) = call.settings(fields)? else {
        return Ok(options);
    };
    if let Some(cipher) = given(fields.cipher) {
        options = options.with_cipher(to_cipher(cipher)?)?;
    }
    if let Some(len) = given(fields.chunk_len) {
        options = options.with_chunk_len(len)?;
    }
    if let Some(len) = given(fields.max_message_len) {
        options = options.with_max_message_len(len)?;
    }
    if let Some(bytes) = given(fields.rekey_interval) {
        options = options.with_rekey_interval(bytes);
    }
    if let Some(millis) = given(fields.rekey_period_ms) {
        options = options.with_rekey_period(Duration::from_millis(millis));
    }
    if let Some(millis) = given(fields.handshake_timeout_ms) {
        let timeout = (millis != u64::MAX).then(|| Duration::from_millis(millis));
        options = options.with_handshake_timeout(timeout);
    }
    // A list that came out empty must not allow everything.
    if !fields.allowed_ciphers.is_null() || fields.allowed_cipher_count != 0 {
        let values = call.input_array(fields.allowed_ciphers, fields.allowed_cipher_count)?;
        memory::require(size_of_val(values))?;
        let ciphers = values.iter().copied().map(to_cipher);
        options = options.with_allowed_ciphers(&ciphers.collect::<Result<Vec<_>>>()?)?;
    }
    if fields.min_chunk_len != 0 || fields.max_chunk_len != 0 {
        let least = given(fields.min_chunk_len).unwrap_or(LEAST_CHUNK_LEN);
        let most = given(fields.max_chunk_len).unwrap_or(MOST_CHUNK_LEN);
        options = options.with_allowed_chunk_lens(least..=most)?;
    }
    Ok(options)
}
