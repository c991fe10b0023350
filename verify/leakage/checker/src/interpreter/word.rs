//! Integers of which only the public bits are known.

use std::ops::{BitAnd, BitOr, BitXor, Not};

/// Up to 64 bits. `value` is 0 wherever `secret` is 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Word {
    pub value: u64,
    pub secret: u64,
}

/// The bits of an integer of 1 to 8 bytes.
pub fn ones(size: usize) -> u64 {
    u64::MAX >> (64 - 8 * size)
}

/// Fills the bits above an integer of `size` bytes with its sign.
pub fn sign_extend(bits: u64, size: usize) -> u64 {
    let unused = 64 - 8 * size;
    ((bits << unused) as i64 >> unused) as u64
}

impl Word {
    pub const SECRET: Self = Self::new(0, u64::MAX);

    pub const fn new(value: u64, secret: u64) -> Self {
        let value = value & !secret;
        Self { value, secret }
    }

    pub const fn public(value: u64) -> Self {
        Self::new(value, 0)
    }

    /// The value, if no bit of it is secret.
    pub fn known(self) -> Option<u64> {
        (self.secret == 0).then_some(self.value)
    }

    /// Applies a function that only moves, copies or clears bits.
    pub fn rearrange(self, f: impl Fn(u64) -> u64) -> Self {
        Self::new(f(self.value), f(self.secret))
    }

    /// Applies any function. One secret bit makes the whole result secret.
    pub fn compute(self, other: Self, f: impl Fn(u64, u64) -> u64) -> Self {
        match (self.known(), other.known()) {
            (Some(a), Some(b)) => Self::public(f(a, b)),
            _ => Self::SECRET,
        }
    }

    /// Applies a function in which a bit affects only itself and higher ones: a sum or a product.
    pub fn carrying(self, other: Self, f: impl Fn(u64, u64) -> u64) -> Self {
        let secret = self.secret | other.secret;
        Self::new(f(self.value, other.value), secret | secret.wrapping_neg())
    }

    /// Bit `n` in every place.
    pub fn spread(self, n: usize) -> Self {
        self.rearrange(|bits| (bits >> n & 1).wrapping_neg())
    }

    /// The bits of `one` where `self` has a 1, and elsewhere those of `zero`.
    pub fn select(self, one: Self, zero: Self) -> Self {
        // The last term keeps a bit public where both choices agree.
        (self & one) | (!self & zero) | (one & zero)
    }

    pub fn truncate(self, size: usize) -> Self {
        self.rearrange(|bits| bits & ones(size))
    }
}

impl BitAnd for Word {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        let maybe_one = (self.value | self.secret) & (other.value | other.secret);
        Self::new(
            self.value & other.value,
            (self.secret | other.secret) & maybe_one,
        )
    }
}

impl BitOr for Word {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        !(!self & !other)
    }
}

impl BitXor for Word {
    type Output = Self;

    fn bitxor(self, other: Self) -> Self {
        Self::new(self.value ^ other.value, self.secret | other.secret)
    }
}

impl Not for Word {
    type Output = Self;

    fn not(self) -> Self {
        Self::new(!self.value, self.secret)
    }
}
