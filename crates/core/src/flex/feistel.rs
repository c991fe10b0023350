//! The robust mode's cipher for fewer than 64 bytes: a Feistel network on two halves of `4n` bits.

use super::engine::{Engine, Step};
use super::lanes::{Lanes, Steps};
use super::subkey::Subkey;
use crate::backend::{Block, Vector};
use crate::secret::wipe;

#[derive(Default)]
pub(super) struct Feistel;

impl Steps for Feistel {
    #[inline(always)]
    fn run<E: Engine<N>, const N: usize, const OPEN: bool>(
        e: E,
        key: &Subkey,
        contexts: &mut [E::Block; N],
        lanes: &mut Lanes<N>,
    ) {
        let n = lanes.count();
        let offset = key.mask(e.token(), 0, 2);
        let (mut states, mut longest) = ([State::default(); N], 0);
        for (i, state) in states[..n].iter_mut().enumerate() {
            *state = State::read(lanes.payloads[i]);
            longest = longest.max(state.rounds);
            contexts[i] = contexts[i].repeat_low() ^ offset;
        }
        let (states, masks) = (&mut states[..n], &*contexts);

        // Round k changes half k mod 2 in place. The count is even, so they end in the spec's order.
        let mut step = Step::<_, N>::new(e.zero());
        for done in 0..longest {
            let k = if OPEN { longest - 1 - done } else { done };
            for (state, mask) in states.iter().zip(masks) {
                if k < state.rounds {
                    let half = e.load_partial(&state.halves[1 - k % 2].to_bytes());
                    let label = Block::high_u64(e.token(), (state.len | k << 8) as u64);
                    step.push(half.join(label) ^ *mask);
                }
            }
            step.permute::<false>(e);
            for (state, mask) in states.iter_mut().zip(masks) {
                if k < state.rounds {
                    let mut f = [0; 32];
                    (step.pop() ^ *mask).store_partial(&mut f);
                    let (half, f) = (state.halves[k % 2], Half::from_bytes(&f));
                    state.halves[k % 2] =
                        if OPEN { half.sub(f) } else { half.add(f) }.and(state.ones);
                }
            }
        }

        for (state, payload) in states.iter().zip(&mut lanes.payloads) {
            state.write(payload);
        }
    }
}

#[derive(Clone, Copy, Default)]
struct State {
    /// The spec's a and b.
    halves: [Half; 2],
    /// `2^(4n) − 1`.
    ones: Half,
    len: usize,
    rounds: usize,
}

impl State {
    fn read(bytes: &[u8]) -> Self {
        let len = bytes.len();
        let mut padded = [0; 64];
        padded[..len].copy_from_slice(bytes);
        let ones = Half::ones(4 * len as u32);
        // With an odd length, the middle byte gives four bits to each half.
        let a = Half::from_bytes(&padded);
        let b = Half::from_bytes(&padded[len / 2..]);
        let b = if len % 2 == 1 { b.nibble_down() } else { b };
        wipe(&mut padded);
        let rounds = if len == 0 {
            0
        } else {
            8 + 2 * 16_usize.div_ceil(len)
        };
        Self {
            halves: [a.and(ones), b],
            ones,
            len,
            rounds,
        }
    }

    fn write(&self, bytes: &mut [u8]) {
        let [a, b] = self.halves;
        let b = if self.len % 2 == 1 { b.nibble_up() } else { b };
        let mut joined = [0; 64];
        joined[..32].copy_from_slice(&a.to_bytes());
        for (out, byte) in joined[self.len / 2..].iter_mut().zip(b.to_bytes()) {
            *out |= byte;
        }
        bytes.copy_from_slice(&joined[..self.len]);
        wipe(&mut joined);
    }
}

/// An integer modulo 2^256: its low and its high part.
#[derive(Clone, Copy, Default)]
struct Half(u128, u128);

impl Half {
    /// The low `bits` bits set, for fewer than 256.
    fn ones(bits: u32) -> Self {
        Self(
            !u128::MAX.unbounded_shl(bits),
            !(u128::MAX << bits.saturating_sub(128)),
        )
    }

    /// Reads the first 32 bytes.
    #[inline(always)]
    fn from_bytes(bytes: &[u8]) -> Self {
        let words = bytes.as_chunks().0;
        Self(u128::from_le_bytes(words[0]), u128::from_le_bytes(words[1]))
    }

    #[inline(always)]
    fn to_bytes(self) -> [u8; 32] {
        let mut bytes = [0; 32];
        bytes[..16].copy_from_slice(&self.0.to_le_bytes());
        bytes[16..].copy_from_slice(&self.1.to_le_bytes());
        bytes
    }

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        let (low, carry) = self.0.overflowing_add(other.0);
        Self(low, self.1.wrapping_add(other.1).wrapping_add(carry.into()))
    }

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        let (low, borrow) = self.0.overflowing_sub(other.0);
        Self(
            low,
            self.1.wrapping_sub(other.1).wrapping_sub(borrow.into()),
        )
    }

    #[inline(always)]
    fn and(self, other: Self) -> Self {
        Self(self.0 & other.0, self.1 & other.1)
    }

    fn nibble_down(self) -> Self {
        Self(self.0 >> 4 | self.1 << 124, self.1 >> 4)
    }

    fn nibble_up(self) -> Self {
        Self(self.0 << 4, self.1 << 4 | self.0 >> 124)
    }
}
