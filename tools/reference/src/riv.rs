//! `docs/spec/riv.md`.

use crate::{block_cipher as aes, xor, zero_fill};

/// A key and its parameters.
pub struct Riv {
    k1: Vec<u8>,
    k2: Vec<u8>,
    b: usize,
    passes: usize,
}

fn le128(value: usize) -> [u8; 16] {
    (value as u128).to_le_bytes()
}

fn integer(bytes: &[u8]) -> u128 {
    u128::from_le_bytes(zero_fill(bytes, 16).try_into().unwrap())
}

fn pad(data: &[u8]) -> Vec<u8> {
    zero_fill(data, data.len().next_multiple_of(16))
}

/// `a * b` modulo x^128 + x^2 + x. Two 64-bit operands never reach the modulus.
fn multiply(mut a: u128, mut b: u128) -> u128 {
    let mut product = 0;
    while b != 0 {
        product ^= a * (b & 1);
        a = (a << 1) ^ ((a >> 127) * 0b110);
        b >>= 1;
    }
    product
}

fn fold(v: u128) -> u128 {
    multiply(v & u128::from(u64::MAX), v >> 64)
}

/// `v` modulo x^64 + x^4 + x^3 + x + 1.
fn reduce(mut v: u128) -> u64 {
    for bit in (64..128).rev() {
        if (v >> bit) & 1 == 1 {
            v ^= ((1 << 64) | 0b1_1011) << (bit - 64);
        }
    }
    v.try_into().unwrap()
}

impl Riv {
    /// `b` is 256 or 1024, and `passes` is 2 or 3.
    pub fn new(key: &[u8], b: usize, passes: usize) -> Self {
        assert!(matches!((b, passes), (256 | 1024, 2 | 3)));
        let k1 = (1..=b / 16 + 6).flat_map(|i| aes::encrypt(key, &le128(i)));
        Self {
            k1: k1.collect(),
            k2: aes::encrypt(key, &le128(0)),
            b,
            passes,
        }
    }

    fn clhash_lane(&self, y: &[u8], i: usize) -> [u8; 8] {
        let (b, key) = (self.b, |at: usize, len| integer(&self.k1[at..][..len]));
        let kp = key(b + 16 + 16 * i, 16) & (u128::MAX >> 2);
        let (ka, kl) = (key(b + 48 + 16 * i, 16), key(b + 80 + 8 * i, 8));
        let a = y.chunks(b).map(|block| {
            let words = block.chunks(16).enumerate();
            let terms = words.map(|(u, w)| fold(integer(w) ^ key(16 * (u + i), 16)));
            terms.fold(0, |sum, term| sum ^ term)
        });
        let o = a.reduce(|o, a| multiply(o, kp) ^ a).unwrap();
        let v = if y.len() <= b { o } else { fold(o ^ ka) };
        reduce(v ^ multiply(kl, y.len() as u128)).to_le_bytes()
    }

    /// The PRF, F.
    pub fn prf(&self, domain: u64, nonce: &[u8], header: &[u8], x: &[u8]) -> Vec<u8> {
        let y = [
            &pad(header),
            nonce,
            &pad(x),
            &((domain << 60) + header.len() as u64).to_be_bytes(),
            &(x.len() as u64).to_be_bytes(),
        ]
        .concat();
        let hash = [self.clhash_lane(&y, 0), self.clhash_lane(&y, 1)];
        aes::encrypt(&self.k2, hash.as_flattened())
    }

    /// The cipher, which is its own inverse.
    pub fn cipher(&self, iv: &[u8], data: &[u8]) -> Vec<u8> {
        let base = match self.passes {
            3 => aes::encrypt(&self.k2, iv),
            _ => iv.to_vec(),
        };
        let inputs = (0..data.len().div_ceil(16)).flat_map(|i| xor(&base, &le128(i)));
        xor(data, &aes::encrypt(&self.k2, &inputs.collect::<Vec<_>>()))
    }

    /// Turns the IV into the tag, and the tag into the IV.
    fn mask(&self, nonce: &[u8], header: &[u8], c: &[u8], value: &[u8]) -> Vec<u8> {
        match self.passes {
            3 => xor(value, &self.prf(2, nonce, header, c)),
            _ => value.to_vec(),
        }
    }

    /// C ‖ T.
    pub fn seal(&self, nonce: &[u8], header: &[u8], message: &[u8]) -> Vec<u8> {
        let iv = self.prf(1, nonce, header, message);
        let c = self.cipher(&iv, message);
        let tag = self.mask(nonce, header, &c, &iv);
        [c, tag].concat()
    }

    /// What C ‖ T decrypts to, and whether it is authentic.
    pub fn open_unverified(&self, nonce: &[u8], header: &[u8], sealed: &[u8]) -> (Vec<u8>, bool) {
        let (c, tag) = sealed.split_at(sealed.len() - 16);
        let iv = self.mask(nonce, header, c, tag);
        let message = self.cipher(&iv, c);
        let authentic = self.prf(1, nonce, header, &message) == iv;
        (message, authentic)
    }

    /// The message, if C ‖ T is authentic.
    pub fn open(&self, nonce: &[u8], header: &[u8], sealed: &[u8]) -> Option<Vec<u8>> {
        let (message, authentic) = self.open_unverified(nonce, header, sealed);
        authentic.then_some(message)
    }
}
