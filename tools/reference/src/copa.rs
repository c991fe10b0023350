//! `docs/spec/copa.md`.

use crate::{block_cipher, pad, xor};

/// A version of COPA. The paper's form is `V1` with an empty nonce.
#[derive(Clone, Copy, Debug)]
pub enum Version {
    /// Tag splitting and XLS.
    V1,
    /// Padding.
    V2,
}

/// A key for COPE or COPA.
pub struct Key {
    key: Vec<u8>,
    l: u128,
}

type Aes = fn(&[u8], &[u8]) -> Vec<u8>;

fn block(bytes: &[u8]) -> u128 {
    u128::from_be_bytes(bytes.try_into().unwrap())
}

fn blocks(bytes: &[u8]) -> Vec<u128> {
    bytes.chunks(16).map(block).collect()
}

fn bytes(blocks: &[u128]) -> Vec<u8> {
    blocks.iter().flat_map(|b| b.to_be_bytes()).collect()
}

fn double(x: u128) -> u128 {
    (x << 1) ^ ((x >> 127) * 0x87)
}

/// 2^twos · 3^threes · 7^sevens · x.
fn mask(twos: usize, threes: usize, sevens: usize, x: u128) -> u128 {
    let x = (0..twos).fold(x, |x, _| double(x));
    let x = (0..threes).fold(x, |x, _| double(x) ^ x);
    (0..sevens).fold(x, |x, _| double(double(x)) ^ double(x) ^ x)
}

fn unpad(block: &[u8]) -> Option<&[u8]> {
    (0..16)
        .map(|len| &block[..len])
        .find(|x| pad(x, 16) == block)
}

/// The core's input and output, with what the tag needs.
struct Core {
    m: Vec<u128>,
    c: Vec<u128>,
    s: u128,
    l: u128,
    p: usize,
}

impl Key {
    /// `key` has 16 bytes.
    pub fn new(key: &[u8]) -> Self {
        Self {
            key: key.to_vec(),
            l: block(&block_cipher::encrypt(key, &[0; 16])),
        }
    }

    fn e(&self, x: u128) -> u128 {
        block(&block_cipher::encrypt(&self.key, &x.to_be_bytes()))
    }

    fn d(&self, x: u128) -> u128 {
        block(&block_cipher::decrypt(&self.key, &x.to_be_bytes()))
    }

    fn v(&self, nonce: &[u8], ad: &[u8]) -> u128 {
        let x = [ad, nonce].concat();
        let x: Vec<_> = x.chunks(16).collect();
        let Some((last, leading)) = x.split_last() else {
            return 0;
        };
        let mut u = 0;
        for (i, xi) in leading.iter().enumerate() {
            u ^= self.e(block(xi) ^ mask(i, 3, 0, self.l));
        }
        self.e(match last.len() {
            16 => u ^ block(last) ^ mask(leading.len(), 4, 0, self.l),
            _ => u ^ block(&pad(last, 16)) ^ mask(leading.len(), 5, 0, self.l),
        })
    }

    /// The core on whole blocks. The last input mask is multiplied by 7^p.
    fn core(&self, v: u128, l: u128, p: usize, data: &[u8], decrypt: bool) -> Core {
        let (mut m, mut c, mut s) = (blocks(data), blocks(data), v ^ l);
        for i in 0..m.len() {
            let input_mask = mask(i, 1, if i + 1 == m.len() { p } else { 0 }, l);
            let output_mask = mask(i + 1, 0, 0, l);
            if decrypt {
                let before = s;
                s = self.d(c[i] ^ output_mask);
                m[i] = self.d(s ^ before) ^ input_mask;
            } else {
                s ^= self.e(m[i] ^ input_mask);
                c[i] = self.e(s) ^ output_mask;
            }
        }
        Core { m, c, s, l, p }
    }

    fn tag(&self, version: Version, core: &Core) -> Vec<u8> {
        let (d, sum) = (core.m.len(), core.m.iter().fold(0, |sum, m| sum ^ m));
        let inner = self.e(self.e(sum ^ mask(d - 1, 2, core.p, core.l)) ^ core.s);
        bytes(&[match version {
            Version::V1 => inner ^ mask(d - 1, 0, 1, core.l),
            Version::V2 => inner ^ mask(d, 0, 1, core.l),
        }])
    }

    fn xls(&self, aes: Aes, buffer: &[u8], z: u128) -> Vec<u8> {
        let (mut buffer, s) = (buffer.to_vec(), buffer.len() - 16);
        let cipher = |buffer: &mut [u8], k: u128| {
            let k = k.to_be_bytes();
            let a = xor(&aes(&self.key, &xor(&buffer[..16], &k)), &k);
            buffer[..16].copy_from_slice(&a);
        };
        let mix = |buffer: &mut [u8]| {
            let t = xor(&buffer[16 - s..16], &buffer[16..]);
            for i in 0..s {
                let rotated = (t[i] << 1) | (t[(i + 1) % s] >> 7);
                buffer[16 - s + i] ^= rotated;
                buffer[16 + i] ^= rotated;
            }
        };
        cipher(&mut buffer, mask(0, 1, 0, z));
        mix(&mut buffer);
        buffer[16 - s] ^= 0x80;
        cipher(&mut buffer, z);
        buffer[16 - s] ^= 0x80;
        mix(&mut buffer);
        cipher(&mut buffer, mask(0, 1, 0, z));
        buffer
    }

    /// COPA's whole output.
    pub fn seal(&self, version: Version, nonce: &[u8], ad: &[u8], message: &[u8]) -> Vec<u8> {
        let (v, f, s) = (self.v(nonce, ad), message.len() / 16, message.len() % 16);
        let (whole, tail) = message.split_at(16 * f);
        let (core, end);
        match version {
            Version::V2 => {
                let p = message.is_empty() || s > 0;
                let last = if p { pad(tail, 16) } else { Vec::new() };
                core = self.core(v, self.l, p.into(), &[whole, &last].concat(), false);
                end = [self.tag(version, &core), vec![p.into()]].concat();
            }
            Version::V1 if f == 0 => {
                core = self.core(v, mask(0, 6, 0, self.l), 0, &pad(tail, 16), false);
                end = self.tag(version, &core)[..s].to_vec();
            }
            Version::V1 => {
                core = self.core(v, self.l, 0, whole, false);
                let plain = [tail, &self.tag(version, &core)].concat();
                end = match s {
                    0 => plain,
                    _ => self.xls(block_cipher::encrypt, &plain, mask(f - 1, 0, 2, self.l)),
                };
            }
        }
        [bytes(&core.c), end].concat()
    }

    /// The message, if `sealed` is authentic.
    pub fn open(
        &self,
        version: Version,
        nonce: &[u8],
        ad: &[u8],
        sealed: &[u8],
    ) -> Option<Vec<u8>> {
        let v = self.v(nonce, ad);
        match version {
            Version::V1 => self.open_v1(v, sealed),
            Version::V2 => self.open_v2(v, sealed),
        }
    }

    fn open_v1(&self, v: u128, sealed: &[u8]) -> Option<Vec<u8>> {
        let len = sealed.len().checked_sub(16)?;
        let (f, s) = (len / 16, len % 16);
        if f == 0 {
            let core = self.core(v, mask(0, 6, 0, self.l), 0, &sealed[..16], true);
            let message = unpad(&bytes(&core.m))?.to_vec();
            let tag_fits = sealed[16..] == self.tag(Version::V1, &core)[..s];
            return (tag_fits && message.len() == s).then_some(message);
        }
        let (c, end) = sealed.split_at(16 * f);
        let core = self.core(v, self.l, 0, c, true);
        let end = match s {
            0 => end.to_vec(),
            _ => self.xls(block_cipher::decrypt, end, mask(f - 1, 0, 2, self.l)),
        };
        (end[s..] == self.tag(Version::V1, &core)).then(|| [&bytes(&core.m), &end[..s]].concat())
    }

    fn open_v2(&self, v: u128, sealed: &[u8]) -> Option<Vec<u8>> {
        let (&p, sealed) = sealed.split_last()?;
        if sealed.len() < 32 || !sealed.len().is_multiple_of(16) || p > 1 {
            return None;
        }
        let (c, tag) = sealed.split_at(sealed.len() - 16);
        let core = self.core(v, self.l, p.into(), c, true);
        let padded = bytes(&core.m);
        let (leading, last) = padded.split_at(padded.len() - 16);
        let last = if p == 1 { unpad(last)? } else { last };
        (tag == self.tag(Version::V2, &core)).then(|| [leading, last].concat())
    }

    /// COPE with the `xls-len` mask, or its inverse. Nothing, for fewer than 16 bytes.
    pub fn cope(&self, data: &[u8], decrypt: bool) -> Option<Vec<u8>> {
        let (f, s) = (data.len() / 16, data.len() % 16);
        let before_last = f.checked_sub(1)?;
        let (whole, end) = data.split_at(16 * if s == 0 { f } else { before_last });
        let core = self.core(0, self.l, 0, whole, decrypt);
        let z = mask(before_last, 0, s + 1, self.l);
        let chain = |x: &[u8]| [&xor(x, &core.s.to_be_bytes()), &x[16..]].concat();
        let end = match (s, decrypt) {
            (0, _) => Vec::new(),
            (_, false) => self.xls(block_cipher::encrypt, &chain(end), z),
            (_, true) => chain(&self.xls(block_cipher::decrypt, end, z)),
        };
        Some([bytes(if decrypt { &core.m } else { &core.c }), end].concat())
    }
}
