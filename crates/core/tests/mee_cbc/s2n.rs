//! The planted fault: a check of TLS bodies that balances its work with dummy compressions, as s2n
//! did, where the library uses masks. It lives among the tests so that no build can ship it.
//!
//! `ROOM` is the space that it believes SHA-256's padding needs. The true figure is 9, and the bug
//! that the paper reports was 8. Either gives the right verdicts.

/// SHA-256's compression function.
pub type Compress = fn(&mut [u32; 8], &[[u8; 64]]);

/// Ends a hash whose `state` has taken one block.
pub fn finish(compress: Compress, mut state: [u32; 8], data: &[u8]) -> Vec<u8> {
    let mut padded = [data, &[0x80]].concat();
    padded.resize((data.len() + 9).next_multiple_of(64) - 8, 0);
    padded.extend((8 * (64 + data.len() as u64)).to_be_bytes());
    compress(&mut state, padded.as_chunks().0);
    state.iter().flat_map(|word| word.to_be_bytes()).collect()
}

/// The states of HMAC's inner and outer hash after their key blocks.
pub fn key_states(key: &[u8; 32]) -> [[u32; 8]; 2] {
    // SHA-256 starts from the fractions of the square roots of the first primes.
    let initial = [2_u128, 3, 5, 7, 11, 13, 17, 19].map(|prime| (prime << 64).isqrt() as u32);
    [0x36, 0x5c].map(|pad| {
        let mut state = initial;
        let block = std::array::from_fn(|i| key.get(i).unwrap_or(&0) ^ pad);
        sha2::block_api::compress256(&mut state, &[block]);
        state
    })
}

/// The length of the message in a body of application data, if its padding and tag are right.
pub fn verify<const ROOM: usize>(
    compress: Compress,
    [inner, outer]: [[u32; 8]; 2],
    sequence: u64,
    body: &[u8],
) -> Option<usize> {
    let (last, longest) = (body[body.len() - 1], body.len() - 33);
    let len = longest.saturating_sub(last.into());
    let mut wrong = usize::from(last) > longest;
    for (place, &byte) in body.iter().enumerate().rev().take(256) {
        wrong |= (place >= len + 32) & (byte != last);
    }

    let header = [23, 3, 3, (len >> 8) as u8, len as u8];
    let data = [&sequence.to_be_bytes()[..], &header, &body[..len]].concat();
    let tag = finish(compress, outer, &finish(compress, inner, &data));

    let believed = (13 + len + ROOM).div_ceil(64);
    for _ in believed..(13 + longest + 9).div_ceil(64) {
        compress(std::hint::black_box(&mut [0; 8]), &[[0; 64]]);
    }
    (!wrong & (tag == body[len..len + 32])).then_some(len)
}
