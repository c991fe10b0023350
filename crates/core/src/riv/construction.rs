//! RIV over any PRF and cipher (the paper's Figure 1).

use super::TAG_LEN;
use crate::Error;
use crate::secret::{accepted, equal, wipe};

pub(super) type Tag = [u8; TAG_LEN];

/// A tag or an IV, in little-endian. As an integer it passes in registers.
pub(super) type Value = u128;

/// Which of its two jobs the PRF is doing. The two must give independent results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domain {
    /// The paper's 1: making the IV from the message.
    Message = 1,
    /// The paper's 2: making the IV's mask from the ciphertext.
    Ciphertext = 2,
}

/// The PRF and the cipher, with the nonce and the associated data of one message.
///
/// The cipher is always followed by the PRF on its output, and the two are asked for together so
/// that they can share a pass over the data.
pub(super) trait Parts {
    fn prf(&self, domain: Domain, data: &[u8]) -> Value;
    /// Encrypts, and returns the PRF of the ciphertext.
    fn encrypt_then_prf(&self, iv: Value, data: &mut [u8]) -> Value;
    /// Decrypts, and returns the PRF of the message.
    fn decrypt_then_prf(&self, iv: Value, data: &mut [u8]) -> Value;
}

pub(super) fn seal(parts: &impl Parts, data: &mut [u8]) -> Tag {
    let iv = parts.prf(Domain::Message, data);
    (iv ^ parts.encrypt_then_prf(iv, data)).to_le_bytes()
}

pub(super) fn open(parts: &impl Parts, data: &mut [u8], tag: &Tag) -> Result<(), Error> {
    let authentic = open_unverified(parts, data, tag);
    keep_if(authentic, data)
}

/// Decrypts whatever it is given, and says whether that was authentic.
pub(super) fn open_unverified(parts: &impl Parts, data: &mut [u8], tag: &Tag) -> bool {
    let iv = Value::from_le_bytes(*tag) ^ parts.prf(Domain::Ciphertext, data);
    agree(iv, parts.decrypt_then_prf(iv, data))
}

/// Publishes whether the IV that was used is the one that the message gives.
pub(super) fn agree(used: Value, computed: Value) -> bool {
    let mut both = [used.to_le_bytes(), computed.to_le_bytes()];
    let verdict = equal(&both[0], &both[1]);
    // After a rejection, one gives the plaintext away and the other is a valid IV for it.
    wipe(both.as_flattened_mut());
    accepted(verdict)
}

/// Zeroes `data` unless it is authentic.
pub(super) fn keep_if(authentic: bool, data: &mut [u8]) -> Result<(), Error> {
    if !authentic {
        wipe(data);
        return Err(Error::Rejected);
    }
    Ok(())
}
