//! The hash F: an overwrite-mode sponge. Its state is a block, `out ‖ chain`.

use super::engine::{BATCH, Batch, Engine, Single, Step};
use super::permutation::Pi;
use crate::backend::{Block, Job, Token, Vector};

/// Data longer than this is hashed as a tree.
const SERIAL_LIMIT: usize = 1024;
const LEAF_LEN: usize = 512;

#[derive(Clone, Copy)]
pub(super) enum Domain {
    Init = 1,
    Ad,
    Nonce,
    Tag,
    Expand,
    Leaf,
    Root,
}

/// `absorb` of `inputs[i]` into `states[i]`.
#[inline(always)]
pub(super) fn absorb<E: Engine<N>, const N: usize>(
    e: E,
    states: &mut [E::Block],
    inputs: &[&[u8]; N],
    domain: Domain,
) {
    absorb_some(e, states, inputs, usize::MAX, Some(domain));
}

/// `absorb_long` of `inputs[i]` into `states[i]`.
#[inline(always)]
pub(super) fn absorb_long<E: Engine<N>, const N: usize>(
    e: E,
    states: &mut [E::Block],
    inputs: &[&[u8]; N],
    domain: Domain,
) {
    absorb_some(e, states, inputs, SERIAL_LIMIT, Some(domain));
    for (state, input) in states.iter_mut().zip(inputs) {
        if input.len() > SERIAL_LIMIT {
            *state = e.load(&tree(e.pi(), &state.to_bytes(), &[], input, domain));
        }
    }
}

/// Absorbs the inputs of at most `limit` bytes. With no domain, more is to follow: they must be
/// whole blocks, and none is flagged as the last.
#[inline(always)]
fn absorb_some<E: Engine<N>, const N: usize>(
    e: E,
    states: &mut [E::Block],
    inputs: &[&[u8]; N],
    limit: usize,
    domain: Option<Domain>,
) {
    // Nonces and most associated data are one block, and then a batch needs no packing.
    if N > 1 && inputs[..states.len()].iter().all(|input| input.len() <= 32) {
        for (state, input) in states.iter_mut().zip(inputs) {
            *state = overwrite(e, *state, input, domain);
        }
        return e.permute::<false>(states);
    }

    let (mut ends, mut shortest, mut longest) = ([0; N], usize::MAX, 0);
    for (end, input) in ends[..states.len()].iter_mut().zip(inputs) {
        *end = if input.len() <= limit {
            input.len().max(1)
        } else {
            0
        };
        (shortest, longest) = (shortest.min(*end), longest.max(*end));
    }
    let mut offset = 0;
    // Nor does it while every input has more to come, as the leaves of a tree do.
    while N > 1 && offset + 32 < shortest {
        for (state, input) in states.iter_mut().zip(inputs) {
            *state = e.load_partial(&input[offset..offset + 32]).join(*state);
        }
        e.permute::<false>(states);
        offset += 32;
    }
    let mut step = Step::<_, N>::new(e.zero());
    while offset < longest {
        for (i, state) in states.iter().enumerate() {
            if offset < ends[i] {
                step.push(overwrite(e, *state, &inputs[i][offset..], domain));
            }
        }
        step.permute::<false>(e);
        for (i, state) in states.iter_mut().enumerate() {
            if offset < ends[i] {
                *state = step.pop();
            }
        }
        offset += 32;
    }
}

/// The input of the permutation for the first block of `rest`.
#[inline(always)]
fn overwrite<E: Engine<N>, const N: usize>(
    e: E,
    state: E::Block,
    rest: &[u8],
    domain: Option<Domain>,
) -> E::Block {
    let last = 2 * domain.map_or(0, |domain| domain as u64);
    let (data, flag) = match rest.first_chunk::<32>() {
        Some(block) => (
            e.load_partial(block),
            if rest.len() == 32 { last } else { 0 },
        ),
        None => (e.pad(rest), last + 1),
    };
    data.join(state ^ Block::high_u64(e.token(), flag))
}

/// Replaces each sum with the state after `absorb(chain, sum[0..32], TAG)`.
#[inline(always)]
pub(super) fn tag<E: Engine<N>, const N: usize>(
    e: E,
    sums: &mut [E::Block],
    chains: &[E::Block; N],
) {
    let flag = E::Block::high_u64(e.token(), 2 * Domain::Tag as u64);
    for (sum, chain) in sums.iter_mut().zip(chains) {
        *sum = sum.join(*chain ^ flag);
    }
    e.permute::<false>(sums);
}

/// `absorb` of one input, out of line.
pub(super) fn absorb_one(pi: Pi, state: &[u8; 64], input: &[u8], domain: Domain) -> [u8; 64] {
    pi.backend.run_narrow(Serial {
        pi,
        state,
        input,
        domain: Some(domain),
    })
}

/// `absorb_long` of `head ‖ tail`, for a head of a few bytes, out of line.
pub(super) fn absorb_long_joined(
    pi: Pi,
    state: &[u8; 64],
    head: &[u8],
    tail: &[u8],
    domain: Domain,
) -> [u8; 64] {
    if head.len() + tail.len() > SERIAL_LIMIT {
        tree(pi, state, head, tail, domain)
    } else {
        absorb_joined(pi, state, head, tail, domain)
    }
}

/// `absorb` of `head ‖ tail`, for a head shorter than a block.
fn absorb_joined(pi: Pi, state: &[u8; 64], head: &[u8], tail: &[u8], domain: Domain) -> [u8; 64] {
    let (fill, rest) = tail.split_at(tail.len().min(32 - head.len()));
    let mut block = [0; 32];
    let block = &mut block[..head.len() + fill.len()];
    block[..head.len()].copy_from_slice(head);
    block[head.len()..].copy_from_slice(fill);
    if rest.is_empty() {
        return absorb_one(pi, state, block, domain);
    }
    absorb_one(pi, &absorb_more(pi, state, block), rest, domain)
}

/// Absorbs whole blocks that are not the end of their input.
fn absorb_more(pi: Pi, state: &[u8; 64], input: &[u8]) -> [u8; 64] {
    pi.backend.run_narrow(Serial {
        pi,
        state,
        input,
        domain: None,
    })
}

/// The parallel form, for `head ‖ tail` of more than `SERIAL_LIMIT` bytes.
#[inline(never)]
fn tree(pi: Pi, state: &[u8; 64], head: &[u8], mut tail: &[u8], domain: Domain) -> [u8; 64] {
    let mut root = *state;
    if !head.is_empty() {
        let (first, rest) = tail.split_at(LEAF_LEN - head.len());
        root = absorb_more(
            pi,
            &root,
            &absorb_joined(pi, state, head, first, Domain::Leaf)[..32],
        );
        tail = rest;
    }
    let mut digests = [[0; 32]; BATCH];
    let mut groups = tail.chunks(BATCH * LEAF_LEN).peekable();
    while let Some(data) = groups.next() {
        let digests = &mut digests[..data.len().div_ceil(LEAF_LEN)];
        pi.backend.run(Leaves {
            pi,
            state,
            data,
            digests,
        });
        root = match groups.peek() {
            Some(_) => absorb_more(pi, &root, digests.as_flattened()),
            None => absorb_one(pi, &root, digests.as_flattened(), Domain::Root),
        };
    }
    absorb_one(pi, &root, &[], domain)
}

struct Serial<'a> {
    pi: Pi,
    state: &'a [u8; 64],
    input: &'a [u8],
    domain: Option<Domain>,
}

impl Job for Serial<'_> {
    type Output = [u8; 64];

    #[inline(always)]
    fn run<T: Token>(self, token: T) -> [u8; 64] {
        let e = Single(token, self.pi);
        let mut states = [e.load(self.state)];
        absorb_some(e, &mut states, &[self.input], usize::MAX, self.domain);
        states[0].to_bytes()
    }
}

/// Hashes up to `BATCH` leaves side by side.
struct Leaves<'a> {
    pi: Pi,
    state: &'a [u8; 64],
    data: &'a [u8],
    digests: &'a mut [[u8; 32]],
}

impl Job for Leaves<'_> {
    type Output = ();

    #[inline(always)]
    fn run<T: Token>(self, token: T) {
        let e = Batch(token, self.pi);
        let mut leaves = [&[][..]; BATCH];
        for (slot, leaf) in leaves.iter_mut().zip(self.data.chunks(LEAF_LEN)) {
            *slot = leaf;
        }
        let mut states = [e.load(self.state); BATCH];
        absorb(e, &mut states[..self.digests.len()], &leaves, Domain::Leaf);
        for (digest, state) in self.digests.iter_mut().zip(&states) {
            state.store_partial(digest);
        }
    }
}
