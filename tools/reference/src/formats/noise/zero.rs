//! X25519 for a side whose public key is zero, which no private key gives.

use noise_protocol::DH;

/// That point has a small order, so both sides' result is zero.
pub(super) enum Zero {}

impl DH for Zero {
    type Key = [u8; 32];
    type Pubkey = [u8; 32];
    type Output = [u8; 32];

    fn name() -> &'static str {
        "25519"
    }

    fn genkey() -> Self::Key {
        [0; 32]
    }

    fn pubkey(_: &Self::Key) -> Self::Pubkey {
        [0; 32]
    }

    fn dh(_: &Self::Key, _: &Self::Pubkey) -> Result<Self::Output, ()> {
        Ok([0; 32])
    }
}
