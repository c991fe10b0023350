//! The scan that removes InterMAC's padding. The rest of InterMAC is in the `sealwright` crate; this
//! part is here because it needs the CPU's wider vectors. It is not part of the stable interface.
//!
//! It is written to have no branch, address or division that depends on the chunk's bytes.

use core::hint::black_box;

use crate::Backend;
use crate::backend::{Job, Token};

/// The bytes compared at once: one register with AVX2, and otherwise two.
const LANES: usize = 32;
/// The most rows in one window, so that no age in [`window_mark`] grows to 255.
const ROWS: usize = 127;

/// [`unpad`]'s result for a chunk that does not end its message.
pub const CONTINUES: u64 = 0;
/// [`unpad`]'s result for a chunk that no sender would make.
pub const MALFORMED: u64 = u64::MAX;

/// Judges a chunk's N data bytes and its delimiter, for N < 2^32.
///
/// | delimiter | result |
/// |---|---|
/// | 0 | [`CONTINUES`] |
/// | 1 | N |
/// | 2 | the length without the trailing run, if a byte is left and the run is its fill |
/// | otherwise | [`MALFORMED`] |
#[inline(never)]
pub fn unpad(backend: Backend, data: &[u8], delimiter: u8) -> u64 {
    backend.run_plain(Unpad(data, delimiter))
}

struct Unpad<'a>(&'a [u8], u8);

impl Job for Unpad<'_> {
    type Output = u64;

    #[inline(always)]
    fn run<T: Token>(self, _: T) -> u64 {
        judge(self.0, self.1)
    }
}

#[inline(always)]
fn judge(data: &[u8], delimiter: u8) -> u64 {
    let Some(&fill) = data.last() else {
        return MALFORMED;
    };
    let mark = last_mark(data, fill);
    let kept = mark >> 1;
    let (fill, delimiter) = (u64::from(fill), u64::from(delimiter));

    // A fill of 0 may follow any other byte. A fill of 1 must follow a 0: the mark's low bit.
    let padded = equal(delimiter, 2) & !equal(kept, 0) & equal(fill & !(mark & 1), 0);
    let aligned = equal(delimiter, 1);
    let malformed = !(equal(delimiter, 0) | aligned | padded);
    (aligned & data.len() as u64) | (padded & kept) | malformed
}

/// The mark of the last byte that is not `fill`, or 0 if there is none.
///
/// A byte's mark is twice its position, counted from 1, plus 1 if the byte is `fill ^ 1`. One pass
/// thus finds both where the fill starts and what it follows, and may look at a byte twice.
#[inline(always)]
fn last_mark(data: &[u8], fill: u8) -> u64 {
    let mut mark = 0;
    let Some(last_row) = data.last_chunk() else {
        for (offset, &byte) in data.iter().enumerate() {
            let difference = u64::from(byte ^ fill);
            mark = later(
                mark,
                offset,
                (!equal(difference, 0) & 2) | (equal(difference, 1) & 1),
            );
        }
        return mark;
    };
    let (rows, rest) = data.as_chunks();
    for (index, window) in rows.chunks(ROWS).enumerate() {
        mark = later(mark, index * ROWS * LANES, window_mark(window, fill));
    }
    if !rest.is_empty() {
        mark = later(
            mark,
            data.len() - LANES,
            window_mark(core::slice::from_ref(last_row), fill),
        );
    }
    mark
}

/// `mark`, unless the window at `offset` has one.
#[inline(always)]
fn later(mark: u64, offset: usize, in_window: u64) -> u64 {
    let none = equal(in_window, 0);
    (none & mark) | (!none & in_window.wrapping_add(2 * offset as u64))
}

/// [`last_mark`] within up to [`ROWS`] rows, in a form that compilers turn into vector code.
#[inline(always)]
fn window_mark(rows: &[[u8; LANES]], fill: u8) -> u64 {
    // A byte's age starts at 255 if it is `fill`, 0 if it is `fill ^ 1` and otherwise 1, and gains
    // 2 with each later row. So a lane's least age is that of its last byte that is not `fill`.
    let mut ages = [u8::MAX; LANES];
    for row in rows {
        for (age, byte) in ages.iter_mut().zip(row) {
            *age = age
                .saturating_add(2)
                .min((byte ^ fill).min(2).wrapping_sub(1));
        }
    }
    // Half of `!age` is the row, counted so that the last is `ROWS`. Row 0 is before the window.
    let mut mark = 0i16;
    for (lane, &age) in ages.iter().enumerate() {
        let youth = i16::from(!age);
        mark = mark.max(((youth & !1) << LANES.ilog2()) | (2 * lane as i16) | (youth & 1));
    }
    let before_window = 2 * LANES * (ROWS + 1 - rows.len());
    let mark = u64::from(mark.cast_unsigned()).wrapping_sub(before_window as u64);
    let found = equal(mark >> 63, 0);
    found & mark.wrapping_add(2)
}

/// All ones if `a == b`, and otherwise 0. The barrier keeps the compiler from seeing a condition
/// that it could branch on.
#[inline(always)]
fn equal(a: u64, b: u64) -> u64 {
    black_box(u64::from(a == b).wrapping_neg())
}
