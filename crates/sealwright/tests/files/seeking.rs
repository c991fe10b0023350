use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::ops::Range;

use sealwright::Error;
use sealwright::file::inspect;

use crate::common::*;

/// Records which bytes were read.
struct Watched<'a> {
    file: Cursor<&'a [u8]>,
    reads: Vec<Range<u64>>,
}

impl Read for Watched<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let start = self.file.position();
        let count = self.file.read(buffer)?;
        self.reads.push(start..self.file.position());
        Ok(count)
    }
}

impl Seek for Watched<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
    }
}

fn merged(mut reads: Vec<Range<u64>>) -> Vec<Range<u64>> {
    reads.sort_by_key(|read| read.start);
    reads.dedup_by(|next, last| {
        let joins = next.start <= last.end;
        last.end = if joins {
            last.end.max(next.end)
        } else {
            last.end
        };
        joins
    });
    reads
}

#[test]
fn reads_and_seeks_agree_with_the_data_at_every_boundary() {
    for (len, padded) in BOUNDARIES
        .into_iter()
        .flat_map(|len| [(len, false), (len, true)])
    {
        let data = data(len);
        let file = seal(&encryptor().pad(padded), &data);
        let mut reader = decryptor().seekable(Cursor::new(file)).unwrap();
        assert_eq!(reader.seek(SeekFrom::End(0)).unwrap(), len as u64);
        assert_eq!(reader.read(&mut [0; 8]).unwrap(), 0);

        for start in BOUNDARIES.into_iter().chain([3 * C, usize::MAX]) {
            for wanted in BOUNDARIES {
                let expected = &data[start.min(len)..start.saturating_add(wanted).min(len)];
                reader.seek(SeekFrom::Start(start as u64)).unwrap();
                let mut buffer = vec![0; wanted];
                let count = reader.read_at(&mut buffer, start as u64).unwrap();
                assert!(buffer[..count] == *expected);

                buffer.clear();
                reader
                    .by_ref()
                    .take(wanted as u64)
                    .read_to_end(&mut buffer)
                    .unwrap();
                assert!(buffer == expected);
            }
        }
        assert!(reader.seek(SeekFrom::End(-(len as i64) - 1)).is_err());
    }
}

#[test]
fn a_range_touches_exactly_the_ranges_that_are_announced() {
    let file = seal(&encryptor(), &data(100 * C + 9));
    let (info, c) = (inspect(&file[..]).unwrap(), C as u64);
    let ends = [
        0,
        1,
        c,
        50 * c - 1,
        50 * c + 1,
        99 * c,
        100 * c + 5,
        200 * c,
    ];
    for (start, end) in ends.iter().flat_map(|&start| ends.map(|end| (start, end))) {
        let mut watched = Watched {
            file: Cursor::new(&file),
            reads: Vec::new(),
        };
        let mut buffer = vec![0; end.saturating_sub(start) as usize];
        decryptor()
            .seekable(&mut watched)
            .unwrap()
            .read_at(&mut buffer, start)
            .unwrap();
        let announced = info
            .ciphertext_ranges(start..end, file.len() as u64)
            .unwrap();
        assert_eq!(merged(watched.reads), announced, "{start}..{end}");
    }
    let middle = info
        .ciphertext_ranges(50 * c..51 * c, file.len() as u64)
        .unwrap();
    assert_eq!(middle, [0..121, 206_521..210_649, 412_921..412_962]);
    let everything = info
        .ciphertext_ranges(0..u64::MAX, file.len() as u64)
        .unwrap();
    assert_eq!(
        (everything.len(), everything[0].end),
        (1, file.len() as u64)
    );
}

#[test]
fn damage_in_range_leaves_no_plaintext_and_spares_the_other_chunks() {
    let mut file = seal(&encryptor(), &data(3 * C));
    file[HEADER + C + 40] ^= 1;
    let mut reader = decryptor().seekable(Cursor::new(file)).unwrap();
    let mut buffer = [1; 100];
    assert_eq!(reader.read_at(&mut buffer, 0).unwrap(), 100);
    assert!(matches!(
        reader.read_at(&mut buffer, C as u64 - 50),
        Err(Error::Damaged { .. })
    ));
    assert_eq!(buffer, [0; 100]);
    for offset in [2 * C, 0] {
        reader.read_at(&mut buffer, offset as u64).unwrap();
        assert_eq!(buffer, data(3 * C)[offset..][..100]);
        assert!(reader.read_at(&mut buffer, C as u64).is_err());
    }
}

#[test]
fn an_age_file_too_is_read_again_after_a_seek_away_from_damage() {
    const PIECE: usize = 1 << 16;
    let identity = sealwright::Identity::load(crate::samples::frozen("0.1.0/samples/keys/x25519"));
    let recipients =
        sealwright::Recipient::load_list(crate::samples::frozen("0.1.0/samples/keys/x25519.pub"));
    let age = sealwright::file::Encryptor::new().format(sealwright::file::Format::Age);
    let data = data(3 * PIECE + 100);
    let mut file = seal(&age.recipient(&recipients.unwrap()[0]), &data);
    file[PIECE + 1000] ^= 1;
    let with = sealwright::file::Decryptor::new().identity(&identity.unwrap());
    let (mut reader, mut buffer) = (with.open(Cursor::new(file)).unwrap(), [0; 100]);
    for offset in [2 * PIECE, 0, 3 * PIECE] {
        for _ in 0..2 {
            let refusal = reader.read_at(&mut buffer, PIECE as u64 + 5);
            assert!(matches!(refusal, Err(Error::Damaged { .. })));
        }
        reader.read_at(&mut buffer, offset as u64).unwrap();
        assert_eq!(buffer, data[offset..][..100]);
    }
}

#[test]
fn a_file_may_start_inside_a_larger_one() {
    let mut input = Cursor::new([&b"preamble"[..], &seal(&encryptor(), &data(C + 5))].concat());
    input.set_position(8);
    let mut opened = Vec::new();
    decryptor()
        .seekable(input)
        .unwrap()
        .read_to_end(&mut opened)
        .unwrap();
    assert!(opened == data(C + 5));
}

#[test]
fn armor_cannot_seek() {
    let file = seal(&encryptor().armor(true), b"data");
    assert!(matches!(
        decryptor().seekable(Cursor::new(&file)),
        Err(Error::NotSeekable)
    ));
    assert!(
        inspect(&file[..])
            .unwrap()
            .ciphertext_ranges(0..1, 1000)
            .is_err()
    );
}
