use sealwright::Error;
use sealwright::file::{Decryptor, Encryptor, Slot, inspect};
use sealwright::flex::{Mode, Permutation};

use crate::common::*;

/// The results of `rewrap` and of `rekey`, to `key(2)`, and whatever each wrote.
fn rewrite(from: &Decryptor, file: &[u8]) -> [(Result<(), Error>, Vec<u8>); 2] {
    let to = Encryptor::new().key(&key(2));
    let (mut rewrapped, mut rekeyed) = (Vec::new(), Vec::new());
    [
        (from.rewrap(file, &mut rewrapped, &to), rewrapped),
        (from.rekey(file, &mut rekeyed, &to), rekeyed),
    ]
}

#[test]
fn both_replace_the_slots_and_keep_the_settings() {
    for (len, armored) in [(0, false), (C, true), (300 * C + 1, false)] {
        let encryptor = cheaply(encryptor(), "old")
            .context("here")
            .pad(true)
            .armor(armored);
        let file = seal(
            &encryptor.mode(Mode::Civ).permutation(Permutation::Sparkle),
            &data(len),
        );
        for (result, new) in rewrite(&decryptor().context("here"), &file) {
            result.unwrap();
            let info = inspect(&new[..]).unwrap();
            assert_eq!(info.slots(), [Slot::Key(key(2).id())]);
            assert_eq!(
                (info.mode(), info.permutation()),
                (Mode::Civ, Permutation::Sparkle)
            );
            assert_eq!(
                (info.is_padded(), info.is_armored(), info.chunk_size()),
                (true, armored, C)
            );
            let second = Decryptor::new().key(&key(2)).context("here");
            assert!(open(&second, &new[..]).unwrap() == data(len));
        }
    }
}

#[test]
fn only_rekey_shuts_out_the_old_header() {
    let file = seal(&encryptor(), &data(2 * C));
    let [(_, rewrapped), (_, rekeyed)] = rewrite(&decryptor(), &file);
    assert!(rewrapped[HEADER..] == file[HEADER..]);
    assert!(
        refusal(
            &decryptor(),
            &[&file[..HEADER], &rekeyed[HEADER..]].concat()
        )
        .contains("121")
    );
}

#[test]
fn neither_makes_a_good_file_from_a_bad_one() {
    let file = seal(&encryptor(), &data(2 * C + 9));
    let stranger = Decryptor::new().key(&key(3));
    for (from, input) in [
        (&stranger, &file[..]),
        (&decryptor(), &file[..file.len() - 41]),
    ] {
        for (result, written) in rewrite(from, input) {
            assert!(result.is_err());
            assert!(open(&Decryptor::new().key(&key(2)), &written[..]).is_err());
        }
    }
}
