//! Blocks: their bytes, and their arithmetic in GF(2^128).

/// A block as the spec reads it: big-endian.
pub(super) type Block = u128;

/// x^128 in the field.
pub(super) const X_128: Block = 0x87;

pub(super) const fn double(value: Block) -> Block {
    value << 1 ^ (value >> 127).wrapping_neg() & X_128
}

pub(super) const fn halve(value: Block) -> Block {
    value >> 1 ^ (value & 1).wrapping_neg() & (1 << 127 | X_128 >> 1)
}

/// The product of a secret `value` and a public `factor`.
#[inline]
pub(super) const fn times(mut value: Block, mut factor: Block) -> Block {
    let mut product = 0;
    while factor != 0 {
        if factor & 1 != 0 {
            product ^= value;
        }
        (value, factor) = (double(value), factor >> 1);
    }
    product
}

/// `base` to the power `exponent`. Both are public.
pub(super) const fn power(base: Block, mut exponent: usize) -> Block {
    let mut result = 1;
    while exponent > 0 {
        (result, exponent) = (times(result, base), exponent - 1);
    }
    result
}

/// The spec's `pad`, for fewer than 16 bytes.
pub(super) fn pad(bytes: &[u8]) -> Block {
    let mut block = [0; 16];
    block[..bytes.len()].copy_from_slice(bytes);
    block[bytes.len()] = 0x80;
    Block::from_be_bytes(block)
}

/// The block at the start of `bytes`.
pub(super) fn read(bytes: &[u8]) -> Block {
    Block::from_be_bytes(bytes.as_chunks().0[0])
}

/// Puts `block` at the start of `bytes`.
pub(super) fn write(block: Block, bytes: &mut [u8]) {
    bytes[..16].copy_from_slice(&block.to_be_bytes());
}
