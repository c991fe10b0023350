//! Messages on their way through a mode, and the choice of that mode's steps.

use super::engine::{BATCH, Batch, Engine, Single, no_slices};
use super::hash::{self, Domain};
use super::subkey::Subkey;
use super::{Config, Mode, TAG_LEN, civ, feistel, och, piv};
use crate::backend::{Job, Token};

/// Up to `N` messages whose lengths have been checked.
pub(super) struct Lanes<'a, const N: usize> {
    pub(super) len: usize,
    /// Visible nonces. A hidden one is at the start of its payload.
    pub(super) nonces: [&'a [u8]; N],
    pub(super) ads: [&'a [u8]; N],
    /// What is encrypted in place: the spec's P, and in the robust mode its zeros too.
    pub(super) payloads: [&'a mut [u8]; N],
    /// Going in, when opening: the tags received, filled up with zeros. Coming out of OCH and CIV:
    /// the tags computed, of which only the first `stretch` bytes count.
    pub(super) tags: [[u8; TAG_LEN]; N],
}

impl<'a, const N: usize> Lanes<'a, N> {
    #[inline(always)]
    pub(super) fn new() -> Self {
        Self {
            len: 0,
            nonces: [&[]; N],
            ads: [&[]; N],
            payloads: no_slices(),
            tags: [[0; TAG_LEN]; N],
        }
    }

    #[inline(always)]
    pub(super) fn push(
        &mut self,
        nonce: &'a [u8],
        ad: &'a [u8],
        payload: &'a mut [u8],
        tag: [u8; TAG_LEN],
    ) {
        let i = self.len;
        (self.nonces[i], self.ads[i], self.payloads[i], self.tags[i]) = (nonce, ad, payload, tag);
        self.len += 1;
    }

    /// The number of messages, in a form that is a constant when `N` is 1.
    #[inline(always)]
    pub(super) fn count(&self) -> usize {
        self.len.clamp(1, N)
    }

    /// `R ‖ chain` for each message, from its associated data and any visible nonce.
    #[inline(always)]
    pub(super) fn contexts<E: Engine<N>>(&self, e: E, key: &Subkey) -> [E::Block; N] {
        // The rows of a column often have the very same associated data and no nonce.
        let shared = N > 1
            && self.nonces[..self.count()]
                .iter()
                .all(|nonce| nonce.is_empty())
            && (self.ads[..self.count()].iter()).all(|ad| core::ptr::eq(*ad, self.ads[0]));
        let n = if shared { 1 } else { self.count() };
        let no_ad = self.ads[..n].iter().all(|ad| ad.is_empty());
        let mut states = [e.load(if no_ad { &key.no_ad } else { &key.k1 }); N];
        if !no_ad {
            hash::absorb_long(e, &mut states[..n], &self.ads, Domain::Ad);
        }
        if key.config.hidden_nonce_len() == 0 {
            hash::absorb(e, &mut states[..n], &self.nonces, Domain::Nonce);
        }
        if shared { [states[0]; N] } else { states }
    }
}

/// The steps that a payload takes. Messages go side by side only if theirs are the same.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Route {
    Och,
    Civ,
    Piv,
    Feistel,
}

impl Route {
    #[inline(always)]
    pub(super) fn of(config: Config, payload_len: usize) -> Self {
        match config.mode() {
            Mode::Och if payload_len >= 64 || config.hidden_nonce_len() == 0 => Self::Och,
            Mode::Och | Mode::Civ => Self::Civ,
            Mode::Robust if payload_len >= 64 => Self::Piv,
            Mode::Robust => Self::Feistel,
        }
    }

    /// Seals, or opens without judging the result.
    #[inline(always)]
    pub(super) fn run<const OPEN: bool, const N: usize>(self, key: &Subkey, lanes: &mut Lanes<N>)
    where
        for<'a> Lanes<'a, N>: Dispatch,
    {
        match self {
            Self::Och => lanes.dispatch::<och::Och, OPEN>(key),
            Self::Civ => lanes.dispatch::<civ::Civ, OPEN>(key),
            Self::Piv => lanes.dispatch::<piv::Piv, OPEN>(key),
            Self::Feistel => lanes.dispatch::<feistel::Feistel, OPEN>(key),
        }
    }
}

/// One route, for any number of messages on any back end.
pub(super) trait Steps: Default {
    fn run<E: Engine<N>, const N: usize, const OPEN: bool>(
        e: E,
        key: &Subkey,
        contexts: &mut [E::Block; N],
        lanes: &mut Lanes<N>,
    );
}

/// Gives lanes the engine that suits their number.
pub(super) trait Dispatch {
    fn dispatch<S: Steps, const OPEN: bool>(&mut self, key: &Subkey);
}

impl Dispatch for Lanes<'_, 1> {
    #[inline(always)]
    fn dispatch<S: Steps, const OPEN: bool>(&mut self, key: &Subkey) {
        key.pi
            .backend
            .run_narrow((S::default(), Work::<1, OPEN>(key, self)));
    }
}

impl Dispatch for Lanes<'_, BATCH> {
    #[inline(always)]
    fn dispatch<S: Steps, const OPEN: bool>(&mut self, key: &Subkey) {
        key.pi
            .backend
            .run((S::default(), Work::<BATCH, OPEN>(key, self)));
    }
}

struct Work<'a, 'b, const N: usize, const OPEN: bool>(&'a Subkey, &'a mut Lanes<'b, N>);

impl<const N: usize, const OPEN: bool> Work<'_, '_, N, OPEN> {
    #[inline(always)]
    fn run<S: Steps, E: Engine<N>>(self, e: E) {
        let Self(key, lanes) = self;
        S::run::<E, N, OPEN>(e, key, &mut lanes.contexts(e, key), lanes);
    }
}

impl<S: Steps, const OPEN: bool> Job for (S, Work<'_, '_, 1, OPEN>) {
    type Output = ();

    #[inline(always)]
    fn run<T: Token>(self, token: T) {
        let engine = Single(token, self.1.0.pi);
        self.1.run::<S, _>(engine);
    }
}

impl<S: Steps, const OPEN: bool> Job for (S, Work<'_, '_, BATCH, OPEN>) {
    type Output = ();

    #[inline(always)]
    fn run<T: Token>(self, token: T) {
        let engine = Batch(token, self.1.0.pi);
        self.1.run::<S, _>(engine);
    }
}
