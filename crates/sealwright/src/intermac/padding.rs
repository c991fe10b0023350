//! The delimiter and the alternating fill.
//!
//! Every chunk goes through [`unpad`], which is written to have no branch, address or division
//! that depends on the chunk's bytes. Its result stays secret until [`publish`].

use std::hint::black_box;

pub(super) use sealwright_core::intermac_padding::unpad;
use sealwright_core::intermac_padding::{CONTINUES, MALFORMED};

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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Backend;

    /// The scan takes windows of `ROWS` rows of `LANES` bytes.
    const LANES: usize = 32;
    const ROWS: usize = 127;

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
        for backend in Backend::available() {
            let verdict = publish(unpad(backend, data, delimiter));
            assert_eq!(
                verdict, expected,
                "{backend:?}, {data:?}, delimiter {delimiter}"
            );
        }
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
