//! The delimiter and the alternating fill.
//!
//! Every chunk goes through [`unpad`], which is written to have no branch, address or division
//! that depends on the chunk's bytes. Its result stays secret until [`publish`].

use std::hint::black_box;

/// The bytes compared at once: two vector registers of the baseline x86-64 and AArch64.
const LANES: usize = 32;
/// The most rows in one window, so that no age in [`window_mark`] grows to 255.
const ROWS: usize = 127;

/// [`unpad`]'s result for a chunk that does not end its message.
const CONTINUES: u64 = 0;
/// [`unpad`]'s result for a chunk that no sender would make.
const MALFORMED: u64 = u64::MAX;

/// What a chunk means for its message.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Verdict {
    Continues,
    Ends { kept: usize },
    Malformed,
}

/// The byte that fills up a message whose last byte is `last`.
pub(super) fn fill_after(last: u8) -> u8 {
    u8::from(last == 0)
}

/// Judges a chunk's N data bytes and its delimiter, for N < 2^32.
///
/// | delimiter | result |
/// |---|---|
/// | 0 | [`CONTINUES`] |
/// | 1 | N |
/// | 2 | the length without the trailing run, if a byte is left and the run is its fill |
/// | otherwise | [`MALFORMED`] |
#[inline(never)]
pub(super) fn unpad(data: &[u8], delimiter: u8) -> u64 {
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

/// The one point where what [`unpad`] found becomes public: whether the message ends here and,
/// if so, its length. The caller is about to be handed that message or an error.
#[inline(never)]
pub(super) fn publish(result: u64) -> Verdict {
    match black_box(result) {
        CONTINUES => Verdict::Continues,
        MALFORMED => Verdict::Malformed,
        kept => Verdict::Ends {
            kept: kept as usize,
        },
    }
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
            window_mark(std::slice::from_ref(last_row), fill),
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

#[cfg(test)]
mod tests {
    use super::*;

    fn as_the_spec_reads(data: &[u8], delimiter: u8) -> Verdict {
        let fill = data[data.len() - 1];
        match (delimiter, data.iter().rposition(|&byte| byte != fill)) {
            (0, _) => Verdict::Continues,
            (1, _) => Verdict::Ends { kept: data.len() },
            (2, Some(last)) if fill == u8::from(data[last] == 0) => {
                Verdict::Ends { kept: last + 1 }
            }
            _ => Verdict::Malformed,
        }
    }

    fn check(data: &[u8], delimiter: u8) {
        let expected = as_the_spec_reads(data, delimiter);
        assert_eq!(
            publish(unpad(data, delimiter)),
            expected,
            "{data:?}, delimiter {delimiter}"
        );
    }

    #[test]
    fn every_short_chunk_and_delimiter() {
        let bytes = [0, 1, 2, 0x80, 0xff];
        for index in 0..125 {
            let data = [bytes[index % 5], bytes[index / 5 % 5], bytes[index / 25]];
            (0..=255).for_each(|delimiter| check(&data, delimiter));
        }
    }

    #[test]
    fn runs_that_start_around_each_row_and_window() {
        let window = ROWS * LANES;
        for len in [
            3,
            31,
            32,
            33,
            63,
            64,
            65,
            127,
            window,
            window + 1,
            2 * window + 33,
        ] {
            let near_an_edge = |kept: &usize| {
                [0, window, 2 * window, len]
                    .iter()
                    .any(|edge| edge.abs_diff(*kept) <= LANES + 1)
            };
            for kept in (0..len).filter(near_an_edge) {
                for (last, fill) in [(0, 1), (1, 0), (9, 0), (9, 1), (0, 2)] {
                    let mut data: Vec<u8> = (0..kept).map(|i| (i % 3) as u8).collect();
                    if let Some(byte) = data.last_mut() {
                        *byte = last;
                    }
                    data.resize(len, fill);
                    check(&data, 2);
                }
            }
        }
    }
}
