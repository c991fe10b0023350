//! The rows that go to the library together.

use std::ops::Range;

use super::failure::Failure;
use super::source::Scratch;
use super::{Ids, Job};

/// How many rows go to the library at a time: few enough that their results stay in the cache.
pub const GROUP: usize = 256;

/// Associated data, and a message or a record.
pub type Pair<'a> = (&'a [u8], &'a [u8]);

pub struct Group<'a> {
    /// The rows in which neither is null.
    pub pairs: Vec<Pair<'a>>,
    /// The other rows, counted from the group's first. One that has a value has null associated data.
    pub gaps: Vec<(usize, Option<&'a [u8]>)>,
}

/// For the associated data, and for the values.
#[derive(Default)]
pub struct Scratches(Scratch, Scratch);

impl Job<'_> {
    /// Reads `rows`, and meanwhile folds `note` over each one's place in the group and its input.
    #[inline]
    pub(super) fn gather<'a, T>(
        &'a self,
        rows: Range<usize>,
        scratches: &'a mut Scratches,
        state: T,
        mut note: impl FnMut(T, usize, Option<&[u8]>) -> T,
    ) -> Result<(Group<'a>, T), Failure> {
        let mut ads = [None; GROUP];
        match &self.ids {
            Ids::Same(ad) => ads.fill(Some(&**ad)),
            Ids::Each(ids) => {
                ids.fold(rows.clone(), &mut scratches.0, 0, |i, ad| {
                    ads[i] = ad;
                    i + 1
                })?;
            }
        }
        let (mut pairs, mut gaps) = (vec![Pair::default(); rows.len()], Vec::new());
        let slots = &mut pairs[..];
        let sort = |(i, count, state): (usize, usize, T), value| {
            let state = note(state, i, value);
            let Some(pair) = ads[i].zip(value) else {
                gaps.push((i, value));
                return (i + 1, count, state);
            };
            slots[count] = pair;
            (i + 1, count + 1, state)
        };
        let (_, count, state) = (self.values).fold(rows, &mut scratches.1, (0, 0, state), sort)?;
        pairs.truncate(count);
        Ok((Group { pairs, gaps }, state))
    }
}
