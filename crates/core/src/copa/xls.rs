//! XLS (Ristenpart and Rogaway, 2007), which enciphers 17 to 31 bytes. It falls to chosen
//! ciphertexts.

use super::block::{Block, read, times, write};
use super::key::Key;

/// Enciphers `buffer` under the mask `z` if `aes` is [`Key::encrypt`], and deciphers it if that is
/// [`Key::decrypt`].
pub(super) fn xls(key: &Key, aes: fn(&Key, Block) -> Block, z: Block, buffer: &mut [u8]) {
    let extra = buffer.len() - 16;
    let bits = 8 * extra;
    let (low_bits, flip): (Block, Block) = (!(Block::MAX << bits), 1 << (bits - 1));
    let cipher = |block: Block, mask: Block| aes(key, block ^ mask) ^ mask;
    let mix = |a: Block, b: Block| {
        let t = (a ^ b) & low_bits;
        let t = (t << 1 | t >> (bits - 1)) & low_bits;
        (a ^ t, b ^ t)
    };

    let (a, b) = (read(buffer), read(&buffer[extra..]) & low_bits);
    let (a, b) = mix(cipher(a, times(z, 3)), b);
    let (a, b) = mix(cipher(a ^ flip, z) ^ flip, b);
    // B goes first, since its block overlaps A.
    write(b, &mut buffer[extra..]);
    write(cipher(a, times(z, 3)), buffer);
}
