//! The push-style `Sealer` and `Opener`, with their input cut at random places.

use fastrand::Rng;
use sealwright::file::Decryptor;

use crate::common::*;
use crate::files::Sample;
use crate::forged::oddly_padded;
use crate::text::edited_armor;

fn open(rng: &mut Rng, decryptor: &Decryptor, file: &[u8]) -> sealwright::Result<Vec<u8>> {
    let (mut opener, mut data) = (decryptor.opener(), Vec::new());
    for part in split(rng, file) {
        opener.push(part, &mut data)?;
    }
    opener.finish(&mut data)?;
    Ok(data)
}

#[test]
fn pushed_files_go_both_ways_at_every_boundary() {
    let rng = &mut Rng::with_seed(15);
    let mut samples = Sample::boundaries(rng);
    samples.push(Sample::with_a_chunk_of_padding(rng));
    for sample in samples {
        let mut written = Vec::new();
        let mut sealer = sample.encryptor().sealer(&mut written).unwrap();
        for part in split(rng, &sample.data) {
            sealer.push(part, &mut written).unwrap();
        }
        sealer.finish(&mut written).unwrap();
        sample.check_written(&written);

        let file = sample.file(array(rng));
        let opened = open(rng, &sample.readers().0, &file).unwrap();
        assert!(opened == sample.data, "{}", sample.name());
    }
}

#[test]
fn a_pushed_file_that_is_damaged_or_oddly_padded_gets_the_same_verdict() {
    let (rng, (decryptor, reader)) = (&mut Rng::with_seed(16), readers());
    let verdicts = (0..600).map(|round| {
        let mut file = oddly_padded(rng);
        if round % 3 > 0 {
            let within = pick(rng, &[25, 125, usize::MAX]);
            file = mutate(rng, &file, within);
        }
        agree(
            open(rng, &decryptor, &file),
            verdict_on(&reader, &file),
            round,
        )
    });
    assert_mixed(&Vec::from_iter(verdicts));
}

#[test]
fn pushed_armor_that_was_edited_gets_the_same_verdict() {
    let (rng, (decryptor, reader)) = (&mut Rng::with_seed(17), readers());
    let verdicts = (0..1500).map(|round| {
        let contents = edited_armor(rng);
        agree_but_for_the_cause(
            open(rng, &decryptor, &contents),
            reader.open(&contents),
            round,
        )
    });
    assert_mixed(&Vec::from_iter(verdicts));
}
