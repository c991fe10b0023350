//! Files that break the format's rules and are correctly sealed, so that only the rules refuse them.

use fastrand::Rng;
use reference::formats::chunks;
use reference::formats::file::Writer;
use reference::formats::slot::{self, Slot};

use crate::common::*;

#[test]
fn the_same_prefixes_are_allowed() {
    let (readers, usual) = (readers(), writer(false));
    let mut prefixes = Vec::new();
    let mut add = |values: &[u8], set: fn(&mut Writer, u8)| {
        for &value in values {
            let mut writer = usual;
            set(&mut writer, value);
            prefixes.push(writer);
        }
    };
    add(&[0, 1, 2, 255], |w, version| w.prefix.version = version);
    add(&[0, 1, 2, 3, 16, 17, 18], |w, mode| {
        w.prefix.config[0] = mode
    });
    add(&[0, 16, 31], |w, s| w.prefix.config[2] = s);
    add(&[0, 11, 12, 20, 21], |w, c| w.prefix.c = c);
    // Bit 1 is a flag too, and needs a signer.
    add(&[1, 4, 5, 8, 128], |w, flags| w.prefix.flags = flags);
    let verdict = |writer: &Writer| {
        let file = writer.seal(&[writer.key_slot(&KEY)], b"data");
        agree_on_file(&readers, &file, writer.prefix)
    };
    assert_eq!(prefixes.iter().filter(|writer| verdict(writer)).count(), 8);
}

fn filler(len: usize) -> Slot {
    Slot {
        kind: 200,
        body: vec![0; len],
    }
}

#[test]
fn the_limits_on_slots_are_the_same() {
    let (readers, writer) = (readers(), writer(false));
    let opens = |mut slots: Vec<Slot>| {
        slots.push(writer.key_slot(&KEY));
        agree_on_file(&readers, &writer.seal(&slots, b"data"), slots.len())
    };
    assert!(opens(vec![filler(0); 1023]));
    assert!(!opens(vec![filler(0); 1024]));
    // With its framing each of these takes 2^16 bytes, and the key's slot takes 71.
    let nearly = |len| [vec![filler(65_533); 15], vec![filler(len)]].concat();
    assert!(opens(nearly(65_533 - 71)));
    assert!(!opens(nearly(65_533 - 70)));
    assert!(!agree_on_file(
        &readers,
        &writer.seal(&[], b"data"),
        "no slot"
    ));
}

#[test]
fn any_list_of_slots_gets_the_same_verdict() {
    let (rng, readers, writer) = (&mut Rng::with_seed(5), readers(), writer(false));
    let passphrase = writer.passphrase_slot("x", slot::Cost::LEAST, &[0; 16]);
    let kinds = [
        writer.key_slot(&KEY),
        writer.key_slot(&[9; 32]),
        passphrase,
        filler(5),
    ];
    let verdicts = (0..1000).map(|round| {
        let mut slots: Vec<_> = (0..rng.usize(1..5)).map(|_| pick(rng, &kinds)).collect();
        let changed = rng.choice(&mut slots).unwrap();
        match rng.u8(..3) {
            0 => changed.kind = rng.u8(..6),
            1 => changed.body = mutate(rng, &changed.body, 12),
            _ => {}
        }
        agree_on_file(&readers, &writer.seal(&slots, b"data"), round)
    });
    assert_mixed(&Vec::from_iter(verdicts));
}

/// A padded file of up to four chunks, perhaps with a wrong count or padding that is not zero.
pub fn oddly_padded(rng: &mut Rng) -> Vec<u8> {
    let writer = writer(true);
    let lengths = [0, 1, C - 1, C, C + 1, 2 * C, 2 * C + 9, 3 * C];
    let [a, b] = [pick(rng, &lengths), pick(rng, &lengths)];
    let data = vec![rng.u8(..2); a.min(b)];
    let mut plaintexts = chunks::padded_to(writer.prefix, &data, a.max(b));
    for _ in 0..rng.u8(..3) {
        let plaintext = rng.choice(&mut plaintexts).unwrap();
        let (piece, count) = plaintext.split_last_chunk_mut().unwrap();
        match rng.u8(..6) {
            0 => *count = u64::MAX.to_le_bytes(),
            1 | 2 if !piece.is_empty() => piece[pick(rng, &[0, piece.len() - 1])] = 1,
            _ => *count = (pick(rng, &lengths) as u64).to_le_bytes(),
        }
    }
    writer.seal_plaintexts(&[writer.key_slot(&KEY)], &plaintexts)
}

#[test]
fn counts_and_padding_get_the_same_verdict() {
    let (rng, readers) = (&mut Rng::with_seed(6), readers());
    let verdicts = (0..300).map(|round| agree_on_file(&readers, &oddly_padded(rng), round));
    assert_mixed(&Vec::from_iter(verdicts));
}

#[test]
fn counts_and_padding_get_the_same_verdict_when_seeking() {
    let (rng, readers) = (&mut Rng::with_seed(7), readers());
    let verdicts = (0..300).map(|round| {
        let file = oddly_padded(rng);
        let (start, len) = (pick(rng, &[0, 1, C - 1, C, 2 * C]), pick(rng, &[1, 2, C]));
        agree_on_range(&readers, &file, start..start + len, round)
    });
    assert_mixed(&Vec::from_iter(verdicts));
}
