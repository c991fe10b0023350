//! Files go both ways, and damaged ones get the same verdict.

use std::io::Cursor;

use fastrand::Rng;
use reference::formats::file::{Reader, Writer};
use reference::formats::header::{self, Prefix};
use reference::formats::{SPARKLE, armor};
use sealwright::file::{Decryptor, Encryptor};
use sealwright::flex::{Mode, Permutation};

use crate::common::*;

/// One file's settings and data.
pub struct Sample {
    prefix: Prefix,
    context: Vec<u8>,
    armored: bool,
    pub data: Vec<u8>,
}

impl Sample {
    pub fn new(rng: &mut Rng, c: u8, len: usize, padded: bool, armored: bool) -> Self {
        let prefix = Prefix {
            config: [rng.u8(..2) + SPARKLE * rng.u8(..2), 0, 32],
            c,
            ..writer(padded).prefix
        };
        let context_len = pick(rng, &[0, 1, 30, 1100]);
        Self {
            prefix,
            context: bytes(rng, context_len),
            armored,
            data: bytes(rng, len),
        }
    }

    /// Lengths around the ends of Base64's groups and lines, of steps of padding, and of chunks.
    pub fn boundaries(rng: &mut Rng) -> Vec<Self> {
        let edges = [1, 39, 256, 272, C - 128, C, 2 * C - 256, 2 * C, 3 * C];
        let mut samples = Vec::new();
        for len in edges.into_iter().flat_map(|edge| edge - 1..=edge + 1) {
            for (padded, armored) in [(false, false), (false, true), (true, false), (true, true)] {
                samples.push(Self::new(rng, 12, len, padded, armored));
            }
        }
        samples
    }

    /// From this length, padding takes steps of two chunks.
    pub fn with_a_chunk_of_padding(rng: &mut Rng) -> Self {
        Self::new(rng, 12, 64 * C + 1, true, false)
    }

    pub fn name(&self) -> String {
        let (len, armored) = (self.data.len(), self.armored);
        format!("{len} bytes, {:?}, armored: {armored}", self.prefix)
    }

    pub fn encryptor(&self) -> Encryptor {
        let first = usize::from(self.prefix.config[0]);
        Encryptor::new()
            .key(&key())
            .context(&self.context)
            .mode([Mode::Och, Mode::Civ][first % 16])
            .permutation([Permutation::Simpira, Permutation::Sparkle][first / 16])
            .chunk_size(self.prefix.piece_len())
            .pad(self.prefix.is_padded())
            .armor(self.armored)
    }

    pub fn readers(&self) -> (Decryptor, Reader<'_>) {
        let ((decryptor, reader), context) = (readers(), &self.context[..]);
        (decryptor.context(context), Reader { context, ..reader })
    }

    pub fn writer(&self, file_key: [u8; 32]) -> Writer<'_> {
        Writer {
            prefix: self.prefix,
            context: &self.context,
            file_key,
        }
    }

    /// The file as the reference writes it.
    pub fn file(&self, file_key: [u8; 32]) -> Vec<u8> {
        let writer = self.writer(file_key);
        self.in_its_form(writer.seal(&[writer.key_slot(&KEY)], &self.data))
    }

    /// A binary file, with armor if this sample has that.
    pub fn in_its_form(&self, file: Vec<u8>) -> Vec<u8> {
        if self.armored {
            armor::encode(&file).into()
        } else {
            file
        }
    }

    /// Under the library's file key, the reference must write the same bytes.
    pub fn check_written(&self, file: &[u8]) {
        let binary = match self.armored {
            true => armor::decode(file).unwrap(),
            false => file.to_vec(),
        };
        let reader = self.readers().1;
        let file_key = reader
            .writer(&header::parse(&binary).unwrap())
            .unwrap()
            .file_key;
        assert!(self.file(file_key) == file, "{}", self.name());
        assert!(
            reader.open(file).as_ref() == Ok(&self.data),
            "{}",
            self.name()
        );
    }

    fn check_both_ways(&self, rng: &mut Rng) {
        let (threads, mut written, mut opened) = (rng.usize(1..=3), Vec::new(), Vec::new());
        let encryptor = self.encryptor().threads(threads);
        encryptor.encrypt(&self.data[..], &mut written).unwrap();
        self.check_written(&written);

        let (decryptor, file) = (self.readers().0.threads(threads), self.file(array(rng)));
        decryptor.decrypt(&file[..], &mut opened).unwrap();
        assert!(opened == self.data, "{}", self.name());
        if !self.armored {
            let sought = decryptor.seekable(Cursor::new(&file)).and_then(read_all);
            assert!(sought.unwrap() == self.data, "{}", self.name());
        }
    }
}

#[test]
fn files_go_both_ways_at_every_boundary() {
    let rng = &mut Rng::with_seed(1);
    for sample in Sample::boundaries(rng) {
        sample.check_both_ways(rng);
    }
}

#[test]
fn files_go_both_ways_with_every_chunk_size() {
    let rng = &mut Rng::with_seed(2);
    for c in 13..=20 {
        let len = if c <= 16 { 1 << c } else { 5000 };
        Sample::new(rng, c, len, c % 2 == 1, false).check_both_ways(rng);
    }
}

#[test]
fn files_go_both_ways_when_whole_chunks_are_padding() {
    let rng = &mut Rng::with_seed(3);
    Sample::with_a_chunk_of_padding(rng).check_both_ways(rng);
}

#[test]
fn a_damaged_file_is_refused_for_the_same_cause() {
    let (rng, readers) = (&mut Rng::with_seed(4), readers());
    for (padded, len) in [(false, 0), (true, 9), (false, C), (true, C + 9)] {
        let file = writer(padded).seal(&[writer(padded).key_slot(&KEY)], &bytes(rng, len));
        assert!(agree_on_file(&readers, &file, "undamaged"));
        for round in 0..250 {
            let within = pick(rng, &[25, 125, usize::MAX]);
            let damaged = mutate(rng, &file, within);
            let accepted = agree_on_file(&readers, &damaged, (len, round));
            assert_eq!(accepted, damaged == file);
        }
    }
}
