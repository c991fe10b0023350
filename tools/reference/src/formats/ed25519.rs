//! Ed25519 (RFC 8032), verified strictly. Verifiers differ in what they accept, so the rules are
//! spelled out here.

use curve25519_dalek::edwards::CompressedEdwardsY;
use curve25519_dalek::{EdwardsPoint, Scalar};
use ed25519_dalek::{Signer, SigningKey};
use sha2::{Digest, Sha512};

/// The length of a signature.
pub const SIGNATURE_LEN: usize = 64;

/// A private key.
pub type Seed = [u8; 32];

/// The public key.
pub fn public(seed: &Seed) -> [u8; 32] {
    SigningKey::from_bytes(seed).verifying_key().to_bytes()
}

/// `R ‖ s`.
pub fn sign(seed: &Seed, message: &[u8]) -> Vec<u8> {
    SigningKey::from_bytes(seed).sign(message).to_bytes().into()
}

/// The k in `s·B = R + k·A`.
pub fn challenge(r: &[u8], public: &[u8], message: &[u8]) -> Scalar {
    let hash = Sha512::digest([r, public, message].concat());
    Scalar::from_bytes_mod_order_wide(&hash.into())
}

/// The point that `bytes` encode canonically, unless its order is small.
pub(super) fn point(bytes: &[u8]) -> Option<EdwardsPoint> {
    let point = CompressedEdwardsY::from_slice(bytes).ok()?.decompress()?;
    (point.compress().as_bytes() == bytes && !point.is_small_order()).then_some(point)
}

pub(super) fn verify(public: &[u8], message: &[u8], signature: &[u8]) -> Option<()> {
    let (r, s) = signature.split_at_checked(32)?;
    let s = Scalar::from_canonical_bytes(s.try_into().ok()?).into_option()?;
    let k = challenge(r, public, message);
    (EdwardsPoint::mul_base(&s) == point(r)? + k * point(public)?).then_some(())
}
