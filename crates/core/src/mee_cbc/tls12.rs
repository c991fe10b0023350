//! The profile `tls12`: RFC 5246, 6.2.3.2.

use core::ops::Range;

use super::body::{Profile, VERSION};
use super::keys::{Keys, release, sealed_len};
use super::{IV_LEN, TAG_LEN};
use crate::{Backend, Error};

/// One direction's keys for TLS 1.2 records in a `TLS_*_WITH_AES_128_CBC_SHA256` suite, without
/// encrypt-then-MAC. They are wiped when dropped.
///
/// The handshake is the caller's, and so is the sequence number: it counts this direction's records
/// from 0, and must never wrap. End the connection at the first record that is rejected.
///
/// ```
/// use sealwright_core::mee_cbc::Tls12;
///
/// # let (enc_key, mac_key, random_iv) = ([1; 16], [2; 32], [3; 16]);
/// let keys = Tls12::new(&enc_key, &mac_key);
///
/// let mut record = [0; Tls12::sealed_len(5)];
/// keys.seal(1, Tls12::APPLICATION_DATA, &random_iv, b"hello", &mut record)?;
///
/// let (content_type, message) = keys.open_in_place(1, &mut record)?;
/// assert_eq!(content_type, Tls12::APPLICATION_DATA);
/// assert_eq!(message, b"hello");
/// # Ok::<(), sealwright_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Tls12(Keys);

impl Tls12 {
    /// The content type of application data.
    pub const APPLICATION_DATA: u8 = 23;
    /// The length of a record's header. Its last two bytes count the rest, in big-endian.
    pub const HEADER_LEN: usize = 5;
    /// The longest message in one record.
    pub const MAX_MESSAGE_LEN: usize = 1 << 14;
    /// The longest record that TLS 1.2 lets a peer send, header included.
    pub const MAX_RECORD_LEN: usize = Self::HEADER_LEN + Self::MAX_MESSAGE_LEN + 2048;

    /// Takes the write key and the MAC key of one side.
    pub fn new(enc_key: &[u8; 16], mac_key: &[u8; 32]) -> Self {
        Self::with_backend(Backend::best(), enc_key, mac_key)
    }

    /// Like [`Tls12::new`], with AES on a back end of your choice.
    pub fn with_backend(backend: Backend, enc_key: &[u8; 16], mac_key: &[u8; 32]) -> Self {
        Self(Keys::new(backend, enc_key, mac_key))
    }

    /// The length of a message's record with the shortest padding: 54 to 69 bytes more.
    pub const fn sealed_len(message_len: usize) -> usize {
        sealed_len(message_len).saturating_add(Self::HEADER_LEN)
    }

    /// Writes a record with the shortest padding to the start of `out`, and returns its length.
    ///
    /// `iv` must be fresh and unpredictable.
    ///
    /// # Errors
    ///
    /// [`Error::TooLong`] past [`Tls12::MAX_MESSAGE_LEN`], and [`Error::BufferLength`] if `out` is
    /// shorter than [`Tls12::sealed_len`]. `out` is then unchanged.
    pub fn seal(
        &self,
        sequence: u64,
        content_type: u8,
        iv: &[u8; IV_LEN],
        message: &[u8],
        out: &mut [u8],
    ) -> Result<usize, Error> {
        let padding = 15 - (message.len() % 16) as u8;
        self.seal_padded(sequence, content_type, iv, message, padding, out)
    }

    /// Like [`Tls12::seal`], with TLS's `padding_length` given. The record has `54 + padding` bytes
    /// more than the message.
    ///
    /// Longer padding blurs the message's length on the wire, though not in the time that sealing
    /// takes.
    ///
    /// # Errors
    ///
    /// [`Error::Config`] unless `message.len() + padding + 1` is a multiple of 16, and otherwise as
    /// for [`Tls12::seal`].
    pub fn seal_padded(
        &self,
        sequence: u64,
        content_type: u8,
        iv: &[u8; IV_LEN],
        message: &[u8],
        padding: u8,
        out: &mut [u8],
    ) -> Result<usize, Error> {
        if message.len() > Self::MAX_MESSAGE_LEN {
            return Err(Error::TooLong);
        }
        let fragment_len = IV_LEN + message.len() + TAG_LEN + usize::from(padding) + 1;
        if !fragment_len.is_multiple_of(16) {
            return Err(Error::Config);
        }
        let record = out
            .get_mut(..Self::HEADER_LEN + fragment_len)
            .ok_or(Error::BufferLength)?;
        let (head, fragment) = record.split_at_mut(Self::HEADER_LEN);
        head.copy_from_slice(&header(content_type, fragment_len));
        let profile = Profile::Tls12 {
            sequence,
            content_type,
        };
        self.0.seal(profile, iv, message, fragment);
        Ok(record.len())
    }

    /// Decrypts exactly one record, with any legal padding. Returns its content type, and the part
    /// of `record` that now holds the message.
    ///
    /// # Errors
    ///
    /// [`Error::Rejected`] for a wrong header, length, padding or tag, and so for a wrong sequence
    /// number. The whole record is then zeroed.
    pub fn open_in_place<'a>(
        &self,
        sequence: u64,
        record: &'a mut [u8],
    ) -> Result<(u8, &'a mut [u8]), Error> {
        let content_type = record.first().copied().unwrap_or_default();
        let message = self.find_message(sequence, content_type, record);
        Ok((content_type, release(record, message)?))
    }

    fn find_message(
        &self,
        sequence: u64,
        content_type: u8,
        record: &mut [u8],
    ) -> Option<Range<usize>> {
        if record.len() > Self::MAX_RECORD_LEN {
            return None;
        }
        let (head, fragment) = record.split_first_chunk_mut()?;
        if *head != header(content_type, fragment.len()) {
            return None;
        }
        let profile = Profile::Tls12 {
            sequence,
            content_type,
        };
        let message = self.0.open(profile, fragment)?;
        (message.len() <= Self::MAX_MESSAGE_LEN)
            .then_some(Self::HEADER_LEN + message.start..Self::HEADER_LEN + message.end)
    }
}

fn header(content_type: u8, fragment_len: usize) -> [u8; Tls12::HEADER_LEN] {
    let [high, low] = (fragment_len as u16).to_be_bytes();
    [content_type, VERSION[0], VERSION[1], high, low]
}
