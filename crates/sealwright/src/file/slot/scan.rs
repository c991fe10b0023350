//! Finding slots in a header whose lengths cannot be trusted.

use std::collections::BTreeMap;
use std::ops::Range;

use super::{MAX_SLOTS, RawSlot, external, key, passphrase, recipient, take_slot};
use crate::file::header::MAGIC;
use crate::keys::classify::AGE_MAGIC;

/// Far more passes and lanes than anyone sets, and far fewer than random bytes would say.
const PLAUSIBLE_WORK: u32 = 1 << 12;
/// Slots that lie further apart than this are taken for chance in the chunks.
const MAX_GAP: usize = 1 << 16;

pub(in crate::file) struct Scan<'a> {
    /// All that may be slots, in the file's order.
    pub(in crate::file) slots: Vec<RawSlot<'a>>,
    /// Where the last one lies that can hardly be chance.
    pub(in crate::file) last: Range<usize>,
}

/// Follows the lengths from the start of `bytes`, where the slots should take `len`, and also looks at
/// every offset for the kinds that can be recognised.
pub(in crate::file) fn scan(bytes: &[u8], len: usize) -> Scan<'_> {
    let (mut found, mut last) = (BTreeMap::new(), 0..0);
    let mut rest = &bytes[..len.min(bytes.len())];
    let mut at = 0;
    while let Some(slot) = take_slot(&mut rest).filter(|_| found.len() < MAX_SLOTS) {
        // A sector of zeros looks like many empty slots.
        if slot.kind != 0 {
            found.insert(at, slot);
        }
        at += 3 + slot.body.len();
    }
    for at in 0..bytes.len() {
        let is_near = at <= last.end + MAX_GAP;
        // On a tape or in an archive, the next file's slots lead to the next file's data.
        let is_next_file = bytes[at..].starts_with(&MAGIC);
        if is_next_file || !is_near && at > len || found.len() == 2 * MAX_SLOTS {
            break;
        }
        let Some(slot) = take_slot(&mut &bytes[at..]) else {
            continue;
        };
        if is_distinctive(slot) {
            if is_near {
                last = at..at + 3 + slot.body.len();
            }
            found.insert(at, slot);
        } else if external::parse(slot).is_some() {
            found.insert(at, slot);
        }
    }
    let slots = found.into_values().collect();
    Scan { slots, last }
}

fn is_distinctive(slot: RawSlot<'_>) -> bool {
    match slot.kind {
        key::KIND => key::parse(slot).is_some(),
        passphrase::KIND => passphrase::parse(slot)
            .is_some_and(|(cost, ..)| cost.passes().max(cost.lanes()) <= PLAUSIBLE_WORK),
        _ => recipient::parse(slot).is_some_and(|file| file.starts_with(AGE_MAGIC.as_bytes())),
    }
}
