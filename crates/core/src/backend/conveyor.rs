//! The interface of Flex's inner loop over Simpira, for back ends that schedule it by hand.
//!
//! Keeping two AES units busy takes four groups of blocks. Their 16 words and a temporary are one
//! register too many for AVX2, and the compiler's spills are slow. So those back ends have the loop
//! in assembly (`x86/conveyor.s`), and the others compile the generic one in `flex/bulk.rs`.

use super::Vector;

/// The groups in a row. A group has one block in each lane, and a vector for each of its words.
pub(crate) const GROUPS: usize = 4;

/// The most lanes that any conveyor has.
pub(crate) const MAX_LANES: usize = 2;

/// The loop: does the work on whole rows of blocks, and then on one last row. That one lies apart,
/// so that it can be a short one filled up with zeros.
pub(crate) type Conveyor<V> =
    fn(<V as Vector>::Token, &Constants, Work<V>, &mut [[u8; 64]], &mut [[u8; 64]]);

/// Simpira's constants in the order of use, each twice, which fills a 256-bit vector.
#[repr(C, align(32))]
pub(crate) struct Constants(pub(crate) [[[u8; 16]; 2]; 30]);

/// What to do with each block X, whose mask is Δ.
pub(crate) enum Work<'a, 'k, V> {
    /// Replaces X with π(X).
    Permute,
    /// Replaces X with π(X ⊕ Δ) ⊕ Δ, and adds the old block to the sums.
    Encrypt(&'a mut Masks<'k, V>),
    /// The same, but adds the new block.
    Decrypt(&'a mut Masks<'k, V>),
    /// Adds π(X ⊕ Δ) ⊕ Δ to the sums, and leaves X alone.
    Sum(&'a mut Masks<'k, V>),
    /// XORs π(input ⊕ counter) ⊕ Δ into X.
    Keystream(&'a mut Counters<V>),
}

/// The state of a pass in which each block has a mask of its own.
pub(crate) struct Masks<'k, V> {
    /// The masks of the first row. Afterwards, those of the last.
    pub(crate) masks: [[V; 4]; GROUPS],
    /// What turns a mask into the one a row later. The step that leads to row `r` is
    /// `shared ⊕ steps[ntz(r)]`; blocks count from 1, so a row's last already takes the next step.
    pub(crate) step: [V; 4],
    pub(crate) shared: [V; 4],
    pub(crate) steps: &'k [[u8; 64]],
    /// The number of the first row.
    pub(crate) row: u64,
    /// The sums of words 0 and 1.
    pub(crate) sums: [V; 2],
    /// All ones in the lanes of the last row whose results go into the sums.
    pub(crate) live: [V; GROUPS],
}

/// The state of a counter mode.
pub(crate) struct Counters<V> {
    pub(crate) mask: [V; 4],
    pub(crate) input: [V; 4],
    /// Word 2 of the next group's counters. The other words are zero.
    pub(crate) counter: V,
    pub(crate) increment: V,
}
