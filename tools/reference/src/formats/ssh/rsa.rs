//! RSA as SSH has it (RFC 8332), and keys for tests.

use rsa::traits::{PrivateKeyParts, PublicKeyParts};
use rsa::{BoxedUint, PrivateKey, PublicKey};
use sha1::Sha1;
use sha2::{Sha256, Sha512};

use super::wire;

/// A private key.
#[derive(Clone, Debug)]
pub struct Rsa(PrivateKey);

impl Rsa {
    /// A key whose modulus has 1024, 2047, 2048, 2049, 8192 or 8193 bits, and whose exponent is 1,
    /// 3, 65537 or 2^33 ± 1. Its primes are easy to guess, so it protects nothing.
    pub fn sample(bits: u32, exponent: u64) -> Self {
        // Each prime's length in bits, and the least offset at which it suits all those exponents.
        let (p, q) = match bits {
            1024 => ((512, 171), (512, 711)),
            2047 => ((1024, 135), (1023, 5173)),
            2048 => ((1024, 135), (1024, 891)),
            2049 => ((1024, 135), (1025, 2221)),
            8192 => ((4096, 21357), (4096, 8643)),
            8193 => ((4096, 21357), (4097, 7945)),
            _ => panic!("there is no sample of {bits} bits"),
        };
        let wide = |value: u64| BoxedUint::from_be_slice(&value.to_be_bytes(), bits).expect("room");
        let prime = |first_byte, (len, offset)| (wide(first_byte) << (len - 8_u32)) + wide(offset);
        let (p, q) = (prime(0xc5, p), prime(0xe9, q));
        let order = (&p - wide(1)).wrapping_mul(&q - wide(1));
        let d = wide(exponent).invert_mod(&order.to_nz().expect("primes"));
        let (n, d) = (
            p.wrapping_mul(&q),
            d.expect("an exponent that suits the primes"),
        );
        let key =
            PrivateKey::from_components_with_large_exponent(n, exponent.into(), d, vec![p, q]);
        Self(key.expect("a key"))
    }

    /// e and n.
    pub(super) fn public_fields(&self) -> Vec<Vec<u8>> {
        numbers(&[self.0.e(), self.0.n()])
    }

    /// n, e, d, the inverse of q, p and q.
    pub(super) fn private_fields(&self) -> Vec<Vec<u8>> {
        let (key, primes) = (&self.0, self.0.primes());
        let inverse = key.crt_coefficient().expect("two primes");
        numbers(&[key.n(), key.e(), key.d(), &inverse, &primes[0], &primes[1]])
    }

    pub(super) fn sign(&self, algorithm: &str, data: &[u8]) -> Vec<u8> {
        let signature = match algorithm {
            "ssh-rsa" => self.0.pkcs1v15_sign::<Sha1>(data),
            "rsa-sha2-256" => self.0.pkcs1v15_sign::<Sha256>(data),
            _ => self.0.pkcs1v15_sign::<Sha512>(data),
        };
        signature.expect("a modulus with room for the hash")
    }
}

fn numbers(values: &[&BoxedUint]) -> Vec<Vec<u8>> {
    let number = |value: &&BoxedUint| wire::number(&value.to_be_bytes());
    values.iter().map(number).collect()
}

pub(super) fn verify(e: &[u8], n: &[u8], algorithm: &str, data: &[u8], blob: &[u8]) -> Option<()> {
    let (e, n) = (wire::digits(e)?, wire::digits(n)?);
    let bits = |digits: &[u8]| Some(8 * digits.len() - digits.first()?.leading_zeros() as usize);
    if !(2048..=8192).contains(&bits(n)?) || bits(e)? > 33 || blob.len() != n.len() {
        return None;
    }
    let [n, e] = [n, e].map(BoxedUint::from_be_slice_vartime);
    // This refuses an even n or e, and an e of 1.
    let key = PublicKey::new(n, e).ok()?;
    match algorithm {
        "rsa-sha2-256" => key.pkcs1v15_verify::<Sha256>(data, blob).ok(),
        "rsa-sha2-512" => key.pkcs1v15_verify::<Sha512>(data, blob).ok(),
        _ => None,
    }
}
