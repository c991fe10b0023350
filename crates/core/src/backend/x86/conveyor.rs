//! The entries to `conveyor.s`.

use core::arch::asm;
use core::mem::{MaybeUninit, offset_of};
use core::ptr::{from_mut, null_mut};

use super::{HasAesNi, Vaes256, Xmm, Ymm};
use crate::backend::Vector;
use crate::backend::conveyor::{Constants, Counters, GROUPS, Masks, Work};

// The kinds of work, as the assembler knows them.
const PERMUTE: u8 = 0;
const ENCRYPT: u8 = 1;
const DECRYPT: u8 = 2;
const SUM: u8 = 3;
const KEYSTREAM: u8 = 4;

/// What the loop needs of a [`Work`].
struct State<'k> {
    address: *mut (),
    steps: &'k [[u8; 64]],
    row: u64,
}

impl<'k> State<'k> {
    #[inline(always)]
    fn masked<V>(masks: &mut Masks<'k, V>) -> Self {
        Self {
            steps: masks.steps,
            row: masks.row,
            address: from_mut(masks).cast(),
        }
    }

    #[inline(always)]
    fn stepless(address: *mut ()) -> Self {
        Self {
            address,
            steps: &[[0; 64]],
            row: 0,
        }
    }
}

/// The body of a conveyor for vectors in registers of `$class`.
macro_rules! convey {
    ($vector:ty, $class:ident, $features:literal, $constants:ident, $work:ident, $rows:ident, $last:ident) => {{
        /// # Safety
        ///
        /// The CPU has the features, `V` fills a register of the class, and `state` comes from work
        /// of kind `WORK` on such vectors.
        #[inline]
        #[target_feature(enable = $features)]
        unsafe fn run<V: Vector, const WORK: u8>(
            constants: &Constants,
            state: State,
            rows: &mut [[u8; 64]],
            last: &mut [[u8; 64]],
        ) {
            let width = GROUPS * V::LANES;
            assert!(last.len() == width && (1..=64).contains(&state.steps.len()));
            let mut spill = MaybeUninit::<[V; 4]>::uninit();
            // SAFETY: the code reads and writes the state's vectors, `spill`, `last`, and the whole
            // rows in `rows`. It reads the constants, and a step whose index `last_step` keeps in
            // bounds. Operands that must be aligned are vectors or constants.
            unsafe {
                asm!(
                    include_str!("conveyor.s"),
                    constants = in(reg) constants,
                    state = in(reg) state.address,
                    spill = in(reg) spill.as_mut_ptr(),
                    steps = in(reg) state.steps.as_ptr(),
                    last_step = in(reg) 1_u64 << (state.steps.len() - 1),
                    row = inout(reg) state.row => _,
                    next = out(reg) _,
                    rows = inout(reg) rows.len() / width => _,
                    input = inout(reg) rows.as_mut_ptr() => _,
                    last = in(reg) last.as_mut_ptr(),
                    output = out(reg) _,
                    t = out($class) _,
                    a0 = out($class) _, a1 = out($class) _, a2 = out($class) _,
                    b0 = out($class) _, b1 = out($class) _, b2 = out($class) _, b3 = out($class) _,
                    c0 = out($class) _, c1 = out($class) _, c2 = out($class) _, c3 = out($class) _,
                    d0 = out($class) _, d1 = out($class) _, d2 = out($class) _, d3 = out($class) _,
                    V = const V::BYTES,
                    WORK = const WORK,
                    PERMUTE = const PERMUTE,
                    ENCRYPT = const ENCRYPT,
                    SUM = const SUM,
                    KEYSTREAM = const KEYSTREAM,
                    MASKS = const offset_of!(Masks<V>, masks),
                    STEP = const offset_of!(Masks<V>, step),
                    SHARED = const offset_of!(Masks<V>, shared),
                    SUMS = const offset_of!(Masks<V>, sums),
                    LIVE = const offset_of!(Masks<V>, live),
                    MASK = const offset_of!(Counters<V>, mask),
                    INPUT = const offset_of!(Counters<V>, input),
                    COUNTER = const offset_of!(Counters<V>, counter),
                    INCREMENT = const offset_of!(Counters<V>, increment),
                    options(nostack),
                );
            }
        }

        let (run, state): (unsafe fn(_, _, _, _), _) = match $work {
            Work::Permute => (run::<$vector, PERMUTE>, State::stepless(null_mut())),
            Work::Encrypt(masks) => (run::<$vector, ENCRYPT>, State::masked(masks)),
            Work::Decrypt(masks) => (run::<$vector, DECRYPT>, State::masked(masks)),
            Work::Sum(masks) => (run::<$vector, SUM>, State::masked(masks)),
            Work::Keystream(counters) => (
                run::<$vector, KEYSTREAM>,
                State::stepless(from_mut(counters).cast()),
            ),
        };
        // SAFETY: the caller's token shows the features, and each arm above pairs a kind with its state.
        unsafe { run($constants, state, $rows, $last) }
    }};
}

#[inline(always)]
pub(super) fn one_lane<T: HasAesNi>(
    _: T,
    constants: &Constants,
    work: Work<Xmm<T>>,
    rows: &mut [[u8; 64]],
    last: &mut [[u8; 64]],
) {
    assert!(T::AVX2);
    convey!(Xmm<T>, xmm_reg, "aes,avx2", constants, work, rows, last)
}

#[inline(always)]
pub(super) fn two_lanes(
    _: Vaes256,
    constants: &Constants,
    work: Work<Ymm<Vaes256>>,
    rows: &mut [[u8; 64]],
    last: &mut [[u8; 64]],
) {
    convey!(
        Ymm<Vaes256>,
        ymm_reg,
        "avx2,vaes",
        constants,
        work,
        rows,
        last
    )
}
