//! Simpira-512 and Sparkle-512.

use std::array::from_fn;
use std::sync::LazyLock;

/// Multiplies in AES's field, GF(2^8) modulo x^8 + x^4 + x^3 + x + 1.
fn multiply(mut a: u8, mut b: u8) -> u8 {
    let mut product = 0;
    while b != 0 {
        product ^= a * (b & 1);
        a = (a << 1) ^ (0x1b * (a >> 7));
        b >>= 1;
    }
    product
}

static SBOX: LazyLock<[u8; 256]> = LazyLock::new(|| {
    from_fn(|x| {
        let inverse = (0..=255).find(|&y| multiply(x as u8, y) == 1).unwrap_or(0);
        (0..5).fold(0x63, |sum, bits| sum ^ inverse.rotate_left(bits))
    })
});

/// One AES round without a key. Byte `4c + r` is row r of column c.
fn aes_round(state: [u8; 16]) -> [u8; 16] {
    let sbox = &*SBOX;
    let shifted: [u8; 16] = from_fn(|i| sbox[usize::from(state[(i + 4 * (i % 4)) % 16])]);
    from_fn(|i| {
        let below = |rows: usize| shifted[i / 4 * 4 + (i + rows) % 4];
        multiply(below(0), 2) ^ multiply(below(1), 3) ^ below(2) ^ below(3)
    })
}

/// Simpira v2 with b = 4, or its inverse.
pub fn simpira(block: &[u8], inverse: bool) -> Vec<u8> {
    let mut x: [[u8; 16]; 4] = from_fn(|w| from_fn(|i| block[16 * w + i]));
    for step in 0..15 {
        let r = if inverse { 14 - step } else { step };
        for (c, source) in [(2 * r + 1, r), (2 * r + 2, r + 2)] {
            let mut word = aes_round(x[source % 4]);
            for (position, byte) in [(0, 0x00), (4, 0x10), (8, 0x20), (12, 0x30)] {
                word[position] ^= byte ^ c as u8 ^ 4;
            }
            for (target, byte) in x[(source + 1) % 4].iter_mut().zip(aes_round(word)) {
                *target ^= byte;
            }
        }
    }
    x.concat()
}

const C: [u32; 8] = [
    0xB7E15162, 0xBF715880, 0x38B4DA56, 0x324E7738, 0xBB1185EB, 0x4F7C7B57, 0xCFBFA1C8, 0xC2B3293D,
];
const ROTATIONS: [(u32, u32); 4] = [(31, 24), (17, 17), (0, 31), (24, 16)];

fn ell(words: &[u32]) -> u32 {
    let v = words[0] ^ words[1] ^ words[2] ^ words[3];
    (v ^ (v << 16)).rotate_right(16)
}

/// Sparkle-512 with 12 steps, or its inverse.
pub fn sparkle(block: &[u8], inverse: bool) -> Vec<u8> {
    let word = |i: usize| u32::from_le_bytes(from_fn(|j| block[4 * i + j]));
    let mut x: [u32; 8] = from_fn(|i| word(2 * i));
    let mut y: [u32; 8] = from_fn(|i| word(2 * i + 1));
    if inverse {
        for s in (0..12).rev() {
            let (tx, ty) = (ell(&x[4..]), ell(&y[4..]));
            let undo = |v: [u32; 8], t| {
                from_fn(|k| {
                    if k < 4 {
                        v[4 + k]
                    } else {
                        v[(k + 3) % 4] ^ v[k] ^ t
                    }
                })
            };
            (x, y) = (undo(x, ty), undo(y, tx));
            for i in 0..8 {
                for (a, b) in ROTATIONS.into_iter().rev() {
                    x[i] ^= C[i];
                    y[i] ^= x[i].rotate_right(b);
                    x[i] = x[i].wrapping_sub(y[i].rotate_right(a));
                }
            }
            (y[0], y[1]) = (y[0] ^ C[s % 8], y[1] ^ s as u32);
        }
    } else {
        for s in 0..12 {
            (y[0], y[1]) = (y[0] ^ C[s % 8], y[1] ^ s as u32);
            for i in 0..8 {
                for (a, b) in ROTATIONS {
                    x[i] = x[i].wrapping_add(y[i].rotate_right(a));
                    y[i] ^= x[i].rotate_right(b);
                    x[i] ^= C[i];
                }
            }
            let (tx, ty) = (ell(&x), ell(&y));
            let mix = |v: [u32; 8], t| {
                from_fn(|i| {
                    if i < 4 {
                        v[4 + (i + 1) % 4] ^ v[(i + 1) % 4] ^ t
                    } else {
                        v[i - 4]
                    }
                })
            };
            (x, y) = (mix(x, ty), mix(y, tx));
        }
    }
    (0..8)
        .flat_map(|i| [x[i], y[i]])
        .flat_map(u32::to_le_bytes)
        .collect()
}
