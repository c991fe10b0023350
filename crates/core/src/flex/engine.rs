//! What the modes are written against: `N` messages that take each step together.
//!
//! With `N = 1` the loops over messages vanish and a message stays in registers. With more, each
//! step fills the CPU's vectors from several messages. The modes are the same code either way.

use super::permutation::Pi;
use crate::backend::{Block as _, Token, Vector};

/// How many messages of a batch go through together.
pub(super) const BATCH: usize = 32;

/// The permutation and the registers for up to `N` messages.
pub(super) trait Engine<const N: usize>: Copy {
    type Token: Token;
    type Block: crate::backend::Block<Token = Self::Token>;

    fn token(self) -> Self::Token;
    fn pi(self) -> Pi;
    /// Applies π, or its inverse, to each of at most `N` blocks.
    fn permute<const INVERSE: bool>(self, blocks: &mut [Self::Block]);

    #[inline(always)]
    fn zero(self) -> Self::Block {
        Vector::zero(self.token())
    }

    #[inline(always)]
    fn load(self, bytes: &[u8; 64]) -> Self::Block {
        Vector::load(self.token(), bytes)
    }

    /// Up to 64 bytes, filled up with zeros.
    #[inline(always)]
    fn load_partial(self, bytes: &[u8]) -> Self::Block {
        Vector::load_partial(self.token(), bytes)
    }

    /// The spec's `pad(bytes, 64)`, for fewer than 64 bytes.
    #[inline(always)]
    fn pad(self, bytes: &[u8]) -> Self::Block {
        static MARKER: [u8; 128] = {
            let mut marker = [0; 128];
            marker[64] = 0x80;
            marker
        };
        self.load_partial(bytes) ^ Vector::load(self.token(), &MARKER[64 - bytes.len() % 64..])
    }

    /// The first half of `block`, and zeros.
    #[inline(always)]
    fn low(self, block: Self::Block) -> Self::Block {
        block.join(self.zero())
    }

    /// Even-Mansour: `π(block ^ mask) ^ mask`, or its inverse, for each block.
    #[inline(always)]
    fn cipher<const INVERSE: bool>(self, blocks: &mut [Self::Block], masks: &[Self::Block; N]) {
        for (block, mask) in blocks.iter_mut().zip(masks) {
            *block = *block ^ *mask;
        }
        self.permute::<INVERSE>(blocks);
        for (block, mask) in blocks.iter_mut().zip(masks) {
            *block = *block ^ *mask;
        }
    }
}

/// One message, in the narrowest registers, which have the shortest latency.
#[derive(Clone, Copy)]
pub(super) struct Single<T>(pub(super) T, pub(super) Pi);

impl<T: Token> Engine<1> for Single<T> {
    type Token = T;
    type Block = <T::Word as Vector>::Block;

    #[inline(always)]
    fn token(self) -> T {
        self.0
    }

    #[inline(always)]
    fn pi(self) -> Pi {
        self.1
    }

    #[inline(always)]
    fn permute<const INVERSE: bool>(self, blocks: &mut [Self::Block]) {
        if let [block] = blocks {
            *block = self.1.one::<T, INVERSE>(self.0, *block);
        }
    }
}

/// A batch, in the widest registers.
#[derive(Clone, Copy)]
pub(super) struct Batch<T>(pub(super) T, pub(super) Pi);

impl<T: Token> Engine<BATCH> for Batch<T> {
    type Token = T;
    type Block = <T::Wide as Vector>::Block;

    #[inline(always)]
    fn token(self) -> T {
        self.0
    }

    #[inline(always)]
    fn pi(self) -> Pi {
        self.1
    }

    #[inline(always)]
    fn permute<const INVERSE: bool>(self, blocks: &mut [Self::Block]) {
        self.1.many::<INVERSE>(Self::Block::as_bytes_mut(blocks));
    }
}

/// The blocks of one step that only some messages take, packed so that no lane idles.
///
/// Push an input for each such message, permute, and pop the outputs in the same order.
pub(super) struct Step<B, const N: usize> {
    blocks: [B; N],
    pushed: usize,
    popped: usize,
}

impl<B: Copy, const N: usize> Step<B, N> {
    #[inline(always)]
    pub(super) fn new(zero: B) -> Self {
        Self {
            blocks: [zero; N],
            pushed: 0,
            popped: 0,
        }
    }

    #[inline(always)]
    pub(super) fn push(&mut self, block: B) {
        // `pushed` is below N. The remainder tells the compiler so, and is 0 when N is 1.
        self.blocks[self.pushed % N] = block;
        self.pushed += 1;
    }

    #[inline(always)]
    pub(super) fn permute<const INVERSE: bool>(&mut self, engine: impl Engine<N, Block = B>) {
        engine.permute::<INVERSE>(&mut self.blocks[..self.pushed.clamp(1, N)]);
        (self.pushed, self.popped) = (0, 0);
    }

    #[inline(always)]
    pub(super) fn pop(&mut self) -> B {
        self.popped += 1;
        self.blocks[(self.popped - 1) % N]
    }
}

/// An empty slice for each message, to be replaced.
#[inline(always)]
pub(super) fn no_slices<'a, const N: usize>() -> [&'a mut [u8]; N] {
    core::array::from_fn(|_| Default::default())
}
