//! The CBC plaintext: message ‖ tag ‖ padding.

use subtle::Choice;

use super::compress256;
use super::hmac::Hmac;
use super::masked::{TAG_LEN, check_padding, extract_tag};
use crate::secret::{accepted, declassify, equal, wipe};

/// The protocol version of TLS 1.2.
pub(super) const VERSION: [u8; 2] = [3, 3];

/// Where the two formats' bodies differ.
#[derive(Clone, Copy)]
pub(super) enum Profile {
    Paper,
    Tls12 { sequence: u64, content_type: u8 },
}

impl Profile {
    fn longest_padding(self) -> usize {
        match self {
            Self::Paper => 16,
            Self::Tls12 { .. } => 256,
        }
    }

    /// The padding's length less the value of its bytes.
    fn bias(self) -> u8 {
        match self {
            Self::Paper => 0,
            Self::Tls12 { .. } => 1,
        }
    }

    /// The tag of `data[..len]`, with the arguments of [`Hmac::tag`].
    fn tag(
        self,
        hmac: &Hmac,
        data: &[u8],
        shortest: usize,
        len: usize,
        bulk: impl FnOnce(&mut [u32; 8], &[[u8; 64]]),
    ) -> [u8; TAG_LEN] {
        match self {
            Self::Paper => hmac.tag(&[], data, shortest, len, bulk),
            Self::Tls12 {
                sequence,
                content_type,
            } => {
                let mut header = [0; 13];
                header[..8].copy_from_slice(&sequence.to_be_bytes());
                header[8] = content_type;
                header[9..11].copy_from_slice(&VERSION);
                header[11..].copy_from_slice(&(len as u16).to_be_bytes());
                hmac.tag(&header, data, shortest, len, bulk)
            }
        }
    }

    /// Fills `ending` with the tag of `message` and the padding, whose length it sets. `bulk` is
    /// as for [`Hmac::tag`].
    pub(super) fn encode(
        self,
        hmac: &Hmac,
        message: &[u8],
        ending: &mut [u8],
        bulk: impl FnOnce(&mut [u32; 8], &[[u8; 64]]),
    ) {
        let (tag, padding) = ending.split_at_mut(TAG_LEN);
        tag.copy_from_slice(&self.tag(hmac, message, message.len(), message.len(), bulk));
        padding.fill((padding.len() - usize::from(self.bias())) as u8);
    }

    /// The length of the message, if the padding and the tag are right. `body` is three or more
    /// whole blocks, and only its length is public until it is accepted.
    pub(super) fn verify(self, hmac: &Hmac, body: &[u8]) -> Option<usize> {
        let room = body.len() - TAG_LEN;
        let shortest = room.saturating_sub(self.longest_padding());
        let window = &body[shortest..];

        let (padding_len, padded) = check_padding(window[TAG_LEN..].as_chunks().0, self.bias());
        let len = room.wrapping_sub(padding_len);
        let received = extract_tag(window, padding_len);
        let mut computed = self.tag(hmac, &body[..room - 1], shortest, len, compress256);

        let verdict = Choice::from(padded) & equal(&computed, &received);
        // After a rejection this is a valid tag that the sender never made.
        wipe(&mut computed);
        accepted(verdict).then(|| declassify(len))
    }
}
