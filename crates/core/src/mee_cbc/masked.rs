//! The three steps of opening that work on a secret length.
//!
//! Each is written to have no branch or address that depends on the contents of its slices or on
//! an argument marked secret. They stay out of line, and use only the baseline CPU, so that a
//! checker can find and run the very code that ships.
//!
//! Every mask passes through `black_box`, or the compiler may turn it back into a branch. So does
//! every loop position that meets a secret, or the compiler may count the loop from the secret.
//! Arithmetic on secrets wraps, since an overflow check is a branch.

use core::hint::black_box;

/// The length of an HMAC-SHA256 tag.
pub const TAG_LEN: usize = 32;

/// All ones if `a < b`, and otherwise zero. The top bit of `b` must be clear.
#[inline(always)]
fn below(a: usize, b: usize) -> usize {
    let negative = (a.wrapping_sub(b) & !a).cast_signed();
    black_box((negative >> (usize::BITS - 1)).cast_unsigned())
}

/// `0xff` in each place before `count`, which may be negative or above `N` but must fit an `i16`.
#[inline(always)]
fn leading<const N: usize>(count: usize) -> [u8; N] {
    let mut mask = [0; N];
    for (place, byte) in mask.iter_mut().enumerate() {
        *byte = u8::from((place as i16) < count as i16).wrapping_neg();
    }
    black_box(mask)
}

/// Checks the padding at the end of `window`, which is as long as the longest legal padding: 1 to
/// 16 blocks. Every byte of padding must hold its length less `bias`.
///
/// Returns the secret length and 1, or for bad padding the shortest legal length and 0.
#[inline(never)]
pub(super) fn check_padding(window: &[[u8; 16]], bias: u8) -> (usize, u8) {
    let longest = 16 * window.len();
    let last = window[window.len() - 1][15];
    let len = usize::from(last).wrapping_add(bias.into());
    let start = longest.wrapping_sub(len);

    let mut differences = [0; 16];
    for (index, block) in window.iter().enumerate() {
        let skipped = leading::<16>(start.wrapping_sub(black_box(16 * index)));
        for i in 0..16 {
            differences[i] |= (block[i] ^ last) & !skipped[i];
        }
    }
    let difference = differences.iter().fold(0, |all, byte| all | byte);

    let excess = len.wrapping_sub(1);
    let valid = below(excess, longest) & below(difference.into(), 1);
    ((excess & valid).wrapping_add(1), (valid & 1) as u8)
}

/// The tag that ends `padding_len` bytes before the end of `window`.
///
/// `window` is a tag's length more than the longest legal padding. `padding_len` is secret, and
/// legal.
#[inline(never)]
pub(super) fn extract_tag(window: &[u8], padding_len: usize) -> [u8; TAG_LEN] {
    let start = (window.len() - TAG_LEN).wrapping_sub(padding_len);
    // Finding the block and then the byte takes 16 + 16 steps, where one scan would take 256.
    let blocks = pick::<{ TAG_LEN + 16 }, 16>(window, start >> 4);
    pick::<TAG_LEN, 1>(&blocks[..TAG_LEN + 15], start & 15)
}

/// The `N` bytes at `STEP * index`, found by reading those at every multiple of `STEP`.
#[inline(always)]
fn pick<const N: usize, const STEP: usize>(bytes: &[u8], index: usize) -> [u8; N] {
    let mut picked = [0; N];
    for place in 0..=(bytes.len() - N) / STEP {
        let mask = below(black_box(place) ^ index, 1) as u8;
        for (picked, byte) in picked.iter_mut().zip(&bytes[STEP * place..][..N]) {
            *picked |= byte & mask;
        }
    }
    picked
}

/// Turns the 64 bytes at `start` of some data into the block at `start` of SHA-256's padding of
/// the first `len` bytes. `len` is secret, and within 32,000 of `start`.
///
/// Returns a secret mask: all ones if this is the final block, and otherwise zero.
#[inline(never)]
pub(super) fn mask_block(block: &mut [u8; 64], start: usize, len: usize) -> u32 {
    let left = len.wrapping_sub(start);
    let (data, marked) = (leading::<64>(left), leading::<64>(left.wrapping_add(1)));
    for i in 0..64 {
        block[i] = (block[i] & data[i]) | (0x80 & (marked[i] ^ data[i]));
    }

    // The marker and the bit length need 9 bytes of room, so the last of them is at `left + 8`.
    let is_final = below(left.wrapping_add(8), 64);
    let bits = (((len & is_final) as u64) << 3).to_be_bytes();
    for (byte, bits) in block[56..].iter_mut().zip(bits) {
        *byte |= bits;
    }
    is_final as u32
}
