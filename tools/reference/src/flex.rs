//! Flex, version 1.

use crate::permutations::{simpira, sparkle};
use crate::{pad, xor, zero_fill};

const INIT: u8 = 1;
const AD: u8 = 2;
const NONCE: u8 = 3;
const TAG: u8 = 4;
const EXPAND: u8 = 5;
const LEAF: u8 = 6;
const ROOT: u8 = 7;

const CIV: u8 = 1;
const ROBUST: u8 = 2;
const ZERO: &[u8] = &[0; 32];

/// A subkey.
pub struct Flex {
    mode: u8,
    h: usize,
    s: usize,
    pi: fn(&[u8], bool) -> Vec<u8>,
    k1: Vec<u8>,
    l: Vec<u8>,
}

/// The whole 64-byte blocks, and the rest.
fn blocks(data: &[u8]) -> (Vec<&[u8]>, &[u8]) {
    let (whole, rest) = data.split_at(data.len() / 64 * 64);
    (whole.chunks(64).collect(), rest)
}

/// Multiplies by x modulo x^512 + x^8 + x^5 + x^2 + 1.
fn double(element: &[u8]) -> Vec<u8> {
    let mut product: Vec<u8> = (0..64)
        .map(|i| element[i] << 1 | if i > 0 { element[i - 1] >> 7 } else { 0 })
        .collect();
    if element[63] >> 7 == 1 {
        product[0] ^= 0b0010_0101;
        product[1] ^= 1;
    }
    product
}

impl Flex {
    /// Init, with the configuration as its three bytes.
    pub fn new(config: [u8; 3], key: &[u8], setup_ad: &[u8]) -> Self {
        let mut flex = Self {
            mode: config[0] % 16,
            h: config[1].into(),
            s: config[2].into(),
            pi: [simpira, sparkle][usize::from(config[0] / 16)],
            k1: Vec::new(),
            l: Vec::new(),
        };
        let (_, c) = flex.absorb(&zero_fill(b"Flex AEAD v1", 32), key, INIT);
        flex.k1 = flex.absorb_long(&c, &[&config, setup_ad].concat(), INIT).1;
        flex.l = [0, 1]
            .map(|byte| flex.absorb(&flex.k1, &[byte], EXPAND).0)
            .concat();
        flex
    }

    fn absorb(&self, chain: &[u8], data: &[u8], domain: u8) -> (Vec<u8>, Vec<u8>) {
        let count = data.len().div_ceil(32).max(1);
        let (mut out, mut chain) = (Vec::new(), chain.to_vec());
        for i in 0..count {
            let rest = &data[32 * i..];
            let (block, flag) = match rest.len() {
                ..32 => (pad(rest, 32), 2 * domain + 1),
                32 => (rest.to_vec(), 2 * domain),
                _ => (rest[..32].to_vec(), 0),
            };
            chain[0] ^= flag;
            out = (self.pi)(&[block, chain].concat(), false);
            chain = out.split_off(32);
        }
        (out, chain)
    }

    fn absorb_long(&self, chain: &[u8], data: &[u8], domain: u8) -> (Vec<u8>, Vec<u8>) {
        if data.len() <= 1024 {
            return self.absorb(chain, data, domain);
        }
        let d: Vec<u8> = data
            .chunks(512)
            .flat_map(|leaf| self.absorb(chain, leaf, LEAF).0)
            .collect();
        self.absorb(&self.absorb(chain, &d, ROOT).1, b"", domain)
    }

    fn tbc(&self, r: &[u8], i: usize, j: usize, x: &[u8], inverse: bool) -> Vec<u8> {
        let mut delta = r.repeat(2);
        let (mut factor, mut power) = (4 * (i ^ (i >> 1)) + j, self.l.clone());
        while factor > 0 {
            if factor % 2 == 1 {
                delta = xor(&delta, &power);
            }
            (factor, power) = (factor / 2, double(&power));
        }
        xor(&(self.pi)(&xor(x, &delta), inverse), &delta)
    }

    fn e(&self, r: &[u8], i: usize, j: usize, x: &[u8]) -> Vec<u8> {
        self.tbc(r, i, j, x, false)
    }

    fn prf(&self, chain: &[u8], x: &[u8]) -> Vec<u8> {
        let (whole, rest) = blocks(x);
        let mut sum = self.e(ZERO, whole.len(), 3, &pad(rest, 64));
        for (i, block) in (1..).zip(whole) {
            sum = xor(&sum, &self.e(ZERO, i, 0, block));
        }
        self.absorb(chain, &sum[..32], TAG).0
    }

    fn ctr(&self, iv: &[u8], x: &[u8]) -> Vec<u8> {
        let keystream =
            |i: u64| self.e(ZERO, 0, 1, &zero_fill(&[iv, &i.to_le_bytes()].concat(), 64));
        (0..)
            .zip(x.chunks(64))
            .flat_map(|(i, block)| xor(block, &keystream(i)))
            .collect()
    }

    /// The other side's bytes, and the tag.
    fn och(
        &self,
        mut r: Vec<u8>,
        mut chain: Vec<u8>,
        input: &[u8],
        inverse: bool,
    ) -> (Vec<u8>, Vec<u8>) {
        let (whole, rest) = blocks(input);
        let m = whole.len();
        let mut output = Vec::new();
        for (i, block) in (1..).zip(whole) {
            output.extend(self.tbc(&r, i, 0, block, inverse));
            if self.h > 0 && i == 1 {
                let p = if inverse { &output } else { input };
                (r, chain) = self.absorb(&chain, &p[..self.h], NONCE);
            }
        }
        output.extend(xor(rest, &self.e(&r, m, 1, &[0; 64])));

        let (whole, rest) = blocks(if inverse { &output } else { input });
        let s = zero_fill(
            &whole
                .iter()
                .fold(ZERO.to_vec(), |sum, block| xor(&sum, block)),
            64,
        );
        let x = match rest {
            [] => self.e(ZERO, m, 2, &s),
            _ => self.e(ZERO, m, 3, &xor(&s, &pad(rest, 64))),
        };
        let tag = self.absorb(&chain, &x[..32], TAG).0[..self.s].to_vec();
        (output, tag)
    }

    fn w(&self, r: &[u8], chain: &[u8], input: &[u8], inverse: bool) -> Vec<u8> {
        if input.len() < 64 {
            return self.feistel(r, input, inverse);
        }
        let (head, b) = input.split_at(input.len() - 64);
        let (first, second) = if inverse { (1, 0) } else { (0, 1) };
        let u = self.tbc(&self.prf(chain, head), first, 2, b, inverse);
        let head = self.ctr(&u[..32], head);
        let last = self.tbc(&self.prf(chain, &head), second, 2, &u, inverse);
        [head, last].concat()
    }

    /// Works in base 16, least digit first, so that each half has n digits.
    fn feistel(&self, r: &[u8], input: &[u8], inverse: bool) -> Vec<u8> {
        let n = input.len();
        if n == 0 {
            return Vec::new();
        }
        let digits = |bytes: &[u8]| -> Vec<u8> {
            bytes
                .iter()
                .flat_map(|byte| [byte % 16, byte / 16])
                .collect()
        };
        let bytes = |digits: &[u8]| -> Vec<u8> {
            digits
                .chunks(2)
                .map(|pair| pair[0] + 16 * pair[1])
                .collect()
        };
        let f = |half: &[u8], k: usize| {
            let block = [bytes(&zero_fill(half, 64)), vec![n as u8, k as u8]].concat();
            digits(&self.e(r, 0, 2, &zero_fill(&block, 64)))
        };
        let add = |x: &[u8], sign: i32, y: &[u8]| -> Vec<u8> {
            let mut carry = 0;
            let digit = |(&x, &y): (&u8, &u8)| {
                let sum = i32::from(x) + sign * i32::from(y) + carry;
                carry = sum.div_euclid(16);
                sum.rem_euclid(16) as u8
            };
            x.iter().zip(y).map(digit).collect()
        };

        let mut a = digits(input);
        let mut b = a.split_off(n);
        let rounds = 8 + 2 * 16_usize.div_ceil(n);
        for k in 0..rounds {
            (a, b) = match inverse {
                false => (b.clone(), add(&a, 1, &f(&b, k))),
                true => (add(&b, -1, &f(&a, rounds - 1 - k)), a),
            };
        }
        bytes(&[a, b].concat())
    }

    fn context(&self, nonce: &[u8], ad: &[u8]) -> (Vec<u8>, Vec<u8>) {
        let (r, chain) = self.absorb_long(&self.k1, ad, AD);
        if self.h == 0 {
            self.absorb(&chain, nonce, NONCE)
        } else {
            (r, chain)
        }
    }

    /// Enc.
    pub fn seal(&self, nonce: &[u8], ad: &[u8], message: &[u8]) -> Vec<u8> {
        let (r, chain) = self.context(nonce, ad);
        let p = match self.h {
            0 => message.to_vec(),
            32 => [&self.absorb(&self.k1, nonce, NONCE).0, message].concat(),
            _ => [nonce, message].concat(),
        };
        assert_eq!(p.len(), self.h + message.len());
        if self.mode == ROBUST {
            self.w(&r, &chain, &zero_fill(&p, p.len() + self.s), false)
        } else if self.mode == CIV || self.h > 0 && p.len() < 64 {
            let t = self.prf(&chain, &p)[..self.s].to_vec();
            [self.ctr(&zero_fill(&t, 32), &p), t].concat()
        } else {
            <[_; 2]>::from(self.och(r, chain, &p, false)).concat()
        }
    }

    /// Dec.
    pub fn open(&self, nonce: &[u8], ad: &[u8], ciphertext: &[u8]) -> Option<Vec<u8>> {
        if ciphertext.len() < self.h + self.s || self.h > 0 && !nonce.is_empty() {
            return None;
        }
        let (r, chain) = self.context(nonce, ad);
        let (body, tag) = ciphertext.split_at(ciphertext.len() - self.s);
        let (p, valid) = if self.mode == ROBUST {
            let mut p = self.w(&r, &chain, ciphertext, true);
            let zeros = p.split_off(body.len());
            (p, zeros == vec![0; self.s])
        } else if self.mode == CIV || self.h > 0 && body.len() < 64 {
            let p = self.ctr(&zero_fill(tag, 32), body);
            let valid = self.prf(&chain, &p)[..self.s] == *tag;
            (p, valid)
        } else {
            let (p, expected) = self.och(r, chain, body, true);
            (p, expected == tag)
        };
        valid.then(|| p[self.h..].to_vec())
    }
}
