//! ECDSA as SSH has it (RFC 5656).

use p256::ecdsa::signature::{Signer, Verifier};

use super::wire;

/// A curve, which also decides the hash.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Curve {
    /// P-256, with SHA-256.
    P256,
    /// P-384, with SHA-384.
    P384,
    /// P-521, with SHA-512.
    P521,
}

/// Evaluates `$body` with `$ecdsa` as the curve's module. Generic code would be mostly bounds.
macro_rules! on {
    ($curve:expr, $ecdsa:ident => $body:expr) => {
        match $curve {
            Curve::P256 => {
                use p256::ecdsa as $ecdsa;
                $body
            }
            Curve::P384 => {
                use p384::ecdsa as $ecdsa;
                $body
            }
            Curve::P521 => {
                use p521::ecdsa as $ecdsa;
                $body
            }
        }
    };
}

impl Curve {
    /// All three.
    pub const ALL: [Self; 3] = [Self::P256, Self::P384, Self::P521];

    /// Its name in a key.
    pub fn name(self) -> &'static str {
        ["nistp256", "nistp384", "nistp521"][self as usize]
    }

    /// `digits` at the length of a scalar, if they fit.
    fn widen(self, digits: &[u8]) -> Option<Vec<u8>> {
        let zeros = [32_usize, 48, 66][self as usize].checked_sub(digits.len())?;
        Some([&vec![0; zeros], digits].concat())
    }

    /// The public point, uncompressed.
    pub(super) fn public(self, secret: &[u8]) -> Vec<u8> {
        let secret = self.widen(secret).expect("a scalar");
        on!(self, ecdsa => {
            let key = ecdsa::SigningKey::from_slice(&secret).expect("a scalar");
            key.verifying_key().to_sec1_point(false).as_bytes().to_vec()
        })
    }

    /// The numbers r and s, with the lower of s and −s. The nonce is that of RFC 6979.
    pub(super) fn sign(self, secret: &[u8], message: &[u8]) -> Vec<u8> {
        let secret = self.widen(secret).expect("a scalar");
        on!(self, ecdsa => {
            let key = ecdsa::SigningKey::from_slice(&secret).expect("a scalar");
            let signature: ecdsa::Signature = key.sign(message);
            let (r, s) = signature.normalize_s().split_bytes();
            wire::strings(&[wire::number(&r), wire::number(&s)])
        })
    }

    /// `r ‖ s`, each at the length of a scalar.
    fn parse(self, blob: &[u8]) -> Option<Vec<u8>> {
        let [r, s] = wire::split(blob)?.try_into().ok()?;
        Some([self.widen(wire::digits(r)?)?, self.widen(wire::digits(s)?)?].concat())
    }

    /// The same signature with −s.
    pub fn negate(self, blob: &[u8]) -> Vec<u8> {
        let bytes = self.parse(blob).expect("a signature");
        on!(self, ecdsa => {
            let signature = ecdsa::Signature::from_slice(&bytes).expect("a signature");
            let (r, s) = (signature.r().to_bytes(), (-signature.s()).to_bytes());
            wire::strings(&[wire::number(&r), wire::number(&s)])
        })
    }

    pub(super) fn verify(self, point: &[u8], message: &[u8], blob: &[u8]) -> Option<()> {
        const UNCOMPRESSED: u8 = 4;
        let bytes = self
            .parse(blob)
            .filter(|_| point.starts_with(&[UNCOMPRESSED]))?;
        on!(self, ecdsa => {
            let key = ecdsa::VerifyingKey::from_sec1_bytes(point).ok()?;
            key.verify(message, &ecdsa::Signature::from_slice(&bytes).ok()?).ok()
        })
    }
}
