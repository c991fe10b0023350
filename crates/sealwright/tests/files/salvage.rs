//! Getting what is left out of a damaged file.

use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::ops::Range;

use sealwright::file::{Decryptor, Encryptor, Format, Salvaged, inspect};
use sealwright::{Error, Identity};

use crate::common::*;
use crate::ssh::Person;

const LEN: usize = 6 * C + 1000;
const STORED: usize = C + 32;

/// Checks that the output is the data of `len` bytes, but for zeros in just the holes that are listed.
/// Returns those, and after them a lost end as a range up to `len`.
#[track_caller]
fn lost(with: &Decryptor, input: impl Read + Seek, len: usize) -> (Vec<Range<usize>>, Salvaged) {
    let (mut out, mut expected) = (Vec::new(), data(len));
    let salvaged = with.salvage(input, &mut out).unwrap();
    let holes = salvaged.lost().iter();
    let mut lost: Vec<_> = holes.map(|it| it.start as usize..it.end as usize).collect();
    lost.iter().for_each(|hole| expected[hole.clone()].fill(0));
    if salvaged.end_is_lost() {
        expected.truncate(salvaged.written() as usize);
        lost.push(expected.len()..len);
    }
    assert!(out == expected && salvaged.written() == out.len() as u64);
    (lost, salvaged)
}

/// The same for a file that must be found damaged, as pairs.
#[track_caller]
fn lost_of(with: &Decryptor, file: &[u8], len: usize) -> Vec<(usize, usize)> {
    let (lost, salvaged) = lost(with, Cursor::new(file), len);
    assert!(!salvaged.is_intact());
    lost.into_iter().map(|it| (it.start, it.end)).collect()
}

fn flipped(file: &[u8], offsets: &[usize]) -> Vec<u8> {
    let mut file = file.to_vec();
    offsets.iter().for_each(|&at| file[at] ^= 1);
    file
}

#[test]
fn a_whole_file_is_intact() {
    for len in BOUNDARIES.into_iter().chain([5 << 20]) {
        for (padded, armored) in [(false, false), (true, false), (true, true)] {
            let file = seal(&encryptor().pad(padded).armor(armored), &data(len));
            let (lost, salvaged) = lost(&decryptor(), Cursor::new(file), len);
            assert!(lost.is_empty() && salvaged.is_intact());
        }
    }
}

#[test]
fn every_choice_of_bad_chunks_costs_just_those() {
    let file = seal(&encryptor(), &data(LEN));
    for bits in 1..1 << 7 {
        let bad: Vec<usize> = (0..7).filter(|index| bits >> index & 1 == 1).collect();
        let offsets: Vec<_> = bad
            .iter()
            .map(|index| HEADER + index * STORED + 9)
            .collect();
        let runs = bad.chunk_by(|a, b| a + 1 == *b);
        let expected: Vec<_> = runs
            .map(|it| (it[0] * C, LEN.min((it[0] + it.len()) * C)))
            .collect();
        assert_eq!(
            lost_of(&decryptor(), &flipped(&file, &offsets), LEN),
            expected
        );
    }
}

#[test]
fn a_cut_costs_what_follows_and_bytes_after_the_end_cost_nothing() {
    let file = seal(&encryptor(), &data(LEN));
    for (end, whole) in [
        (0, 0),
        (STORED - 1, 0),
        (STORED, 1),
        (3 * STORED + 32, 3),
        (6 * STORED + 1031, 6),
    ] {
        assert_eq!(
            lost_of(&decryptor(), &file[..HEADER + end], LEN),
            [(whole * C, LEN)]
        );
    }
    for added in [vec![b'\n'], vec![0; 10_240], data(3 * C)] {
        assert_eq!(
            lost_of(&decryptor(), &[&file[..], &added].concat(), LEN),
            []
        );
    }
}

#[test]
fn padding_is_neither_given_out_nor_listed_as_lost() {
    let (len, start) = (128 * C + 7, |index| HEADER + index * (STORED + 8));
    let file = seal(&encryptor().pad(true), &data(len));
    for (bad, expected) in [
        (&[129, 131][..], &[][..]),
        (&[132], &[]),
        (&[128], &[(128 * C, len)]),
        (&[5, 127, 128, 129], &[(5 * C, 6 * C), (127 * C, len)]),
    ] {
        let offsets: Vec<_> = bad.iter().map(|&index| start(index)).collect();
        assert_eq!(
            lost_of(&decryptor(), &flipped(&file, &offsets), len),
            expected
        );
    }
    assert_eq!(lost_of(&decryptor(), &file[..start(129) + 5], len), []);
}

#[test]
fn any_byte_of_the_header_outside_the_reader_s_own_slot_may_be_damaged() {
    let person = Person::new();
    let readers = cheaply(encryptor(), "secret").recipient(&person.public().parse().unwrap());
    for encryptor in [readers.clone().pad(true), readers.sign(&person.key())] {
        let file = seal(&encryptor, &data(2 * C + 5));
        let info = inspect(&file[..]).unwrap();
        let slots_end = 18 + u32::from_le_bytes(file[14..18].try_into().unwrap()) as usize;
        let signer = slots_end + 36..info.header_len() as usize;
        let identity = Identity::parse(person.private()).unwrap();
        for (mut with, own, step) in [
            (decryptor(), 18..89, 1),
            (
                Decryptor::new().passphrase(&passphrase("secret")),
                89..184,
                5,
            ),
            (Decryptor::new().identity(&identity), 184..slots_end, 5),
        ] {
            if info.is_signed() {
                with = with.signers(&person.signers());
            }
            let is_field = |at: &usize| *at < 21 || (slots_end + 32..signer.start).contains(at);
            let offsets =
                (0..signer.start.min(signer.end)).filter(|at| is_field(at) || at % step == 0);
            for at in offsets.filter(|at| !own.contains(at)) {
                for change in &[1, 2, 0xff][..if is_field(&at) { 3 } else { 1 }] {
                    let mut file = file.clone();
                    file[at] ^= change;
                    assert_eq!(lost_of(&with, &file, 2 * C + 5), [], "at {at}");
                }
            }
        }
    }
}

#[test]
fn a_bad_sector_may_take_the_start_or_the_end_of_the_header() {
    let readers = (2..20).fold(encryptor(), |all, number| all.key(&key(number)));
    let file = seal(&readers, &data(LEN));
    for fill in [0, 0xff] {
        let (mut start, mut end) = (file.clone(), file.clone());
        start[..512].fill(fill);
        assert_eq!(lost_of(&Decryptor::new().key(&key(12)), &start, LEN), []);
        end[1024..1536].fill(fill);
        assert_eq!(lost_of(&decryptor(), &end, LEN), [(0, C)]);
        end[..512].fill(fill);
        assert_eq!(
            lost_of(&Decryptor::new().key(&key(12)), &end, LEN),
            [(0, C)]
        );
    }
}

#[test]
fn a_signed_chunk_needs_its_signature_and_a_lost_signer_needs_no_trust() {
    let person = Person::new();
    let file = seal(&encryptor().sign(&person.key()), &data(LEN));
    let trusting = decryptor().signers(&person.signers());
    let signature = inspect(&file[..]).unwrap().header_len() as usize + 2 * (STORED + 64) - 1;
    for with in [&trusting, &decryptor()] {
        assert_eq!(
            lost_of(with, &flipped(&file, &[signature]), LEN),
            [(C, 2 * C)]
        );
        assert_eq!(lost_of(with, &[&file[..], b"junk"].concat(), LEN), []);
    }
    let (_, salvaged) = lost(&trusting, Cursor::new(&file), LEN);
    assert_eq!(
        salvaged.signer().unwrap().fingerprint(),
        person.fingerprint()
    );

    let file = flipped(&file, &[HEADER, HEADER + 50]);
    assert_eq!(lost_of(&decryptor(), &file, LEN), []);
    let refusal = trusting.salvage(Cursor::new(file), io::sink());
    assert!(matches!(refusal, Err(Error::BadSignature(_))));
}

#[test]
fn what_does_not_open_is_an_error_with_its_cause() {
    let person = Person::new();
    let for_person = Encryptor::new().recipient(&person.public().parse().unwrap());
    let with = decryptor().identity(&Identity::parse(person.private()).unwrap());
    let armor = String::from_utf8(seal(&encryptor().armor(true), b"data")).unwrap();
    for (file, cause) in [
        (seal(&Encryptor::new().key(&key(2)), b"data"), "no key fits"),
        (
            seal(&encryptor().context("other"), b"data"),
            "wrong context",
        ),
        (
            seal(&for_person.clone().context("other"), b"data"),
            "wrong context",
        ),
        (seal(&for_person.format(Format::Age), b"data"), "age file"),
        (utf16(&armor, u16::to_le_bytes), "UTF-16"),
        (data(LEN), "not a Sealwright file"),
        (Vec::new(), "empty"),
    ] {
        let mut out = Vec::new();
        let error = with.salvage(Cursor::new(file), &mut out).unwrap_err();
        assert!(
            error.to_string().contains(cause) && out.is_empty(),
            "{error}"
        );
    }
}

#[test]
fn the_next_file_on_a_tape_is_never_taken_for_this_one() {
    let by_passphrase = seal(
        &cheaply(Encryptor::new().chunk_size(C), "secret"),
        &data(LEN),
    );
    let (with, next) = (
        decryptor().passphrase(&passphrase("secret")),
        seal(&encryptor(), b"next"),
    );
    assert_eq!(
        lost_of(&with, &[&by_passphrase[..], &next].concat(), LEN),
        []
    );
    let tape = [flipped(&by_passphrase, &[60]), next].concat();
    assert!(matches!(
        with.salvage(Cursor::new(tape), io::sink()),
        Err(Error::WrongPassphrase)
    ));
}

#[test]
fn sound_armor_in_any_shape_is_intact() {
    let text = String::from_utf8(seal(&encryptor().armor(true), &data(LEN))).unwrap();
    let lines: Vec<_> = text.lines().collect();
    let (begin, base64, end) = (
        lines[0],
        lines[1..lines.len() - 1].concat(),
        lines[lines.len() - 1],
    );
    let refolded = [1, 63, 70, 76, 100_000].map(|width| {
        let lines: Vec<_> = base64.as_bytes().chunks(width).collect();
        [
            begin.as_bytes(),
            b"\n",
            &lines.join(&b'\n'),
            b"\n",
            end.as_bytes(),
        ]
        .concat()
    });
    let (regular, rest) = base64.split_at(6400);
    let regular: Vec<_> = regular.as_bytes().chunks(64).collect();
    let regular = String::from_utf8(regular.join(&b'\n')).unwrap();
    let mixed = [
        format!("{begin}\n{regular}\n{rest}\n\n{end}"),
        text.replace('\n', "\n "),
        format!("{}\n{}", &text[..1000], &text[1000..]),
    ];
    let is_utf8 = |it: &Vec<u8>| str::from_utf8(it).is_ok();
    let saved = as_people_save_it(&text).into_iter().filter(is_utf8);
    for (index, file) in saved
        .chain(refolded)
        .chain(mixed.map(Vec::from))
        .enumerate()
    {
        let (lost, salvaged) = lost(&decryptor(), Cursor::new(file), LEN);
        assert!(lost.is_empty() && salvaged.is_intact(), "shape {index}");
    }
}

#[test]
fn overwritten_armor_costs_only_the_chunks_that_were_hit() {
    let text = String::from_utf8(seal(&encryptor().armor(true), &data(LEN))).unwrap();
    for (text, width) in [(text.clone(), 65), (text.replace('\n', "\r\n"), 66)] {
        // In the third chunk.
        let start = (HEADER + 2 * STORED) / 48 * width + 3 * width;
        for at in start..start + width {
            for junk in [
                &b"!"[..],
                b"\n",
                b" ",
                b"X",
                &[0; 512],
                &[b'X'; 520],
                &data(2000),
            ] {
                let mut file = text.clone().into_bytes();
                file[at..at + junk.len()].copy_from_slice(junk);
                let (lost, _) = lost(&decryptor(), Cursor::new(file), LEN);
                assert!(
                    lost.iter().all(|it| *it == (2 * C..3 * C)),
                    "{at} {junk:?} {lost:?}"
                );
            }
        }
        let shorter = [&text[..start], &text[start + 1..]].concat();
        assert_eq!(
            lost_of(&decryptor(), shorter.as_bytes(), LEN),
            [(2 * C, 3 * C)]
        );
        let junk_after = format!("{text}{}junk", " ".repeat(5 << 20));
        assert_eq!(lost_of(&decryptor(), junk_after.as_bytes(), LEN), []);
        for at in [0, 20, 30, text.len() - 29, text.len() - 3] {
            assert_eq!(
                lost_of(&decryptor(), &flipped(text.as_bytes(), &[at]), LEN),
                [],
                "{at}"
            );
        }
        assert_eq!(
            lost_of(&decryptor(), &text.as_bytes()[..start], LEN),
            [(2 * C, LEN)]
        );
    }
}

/// A disk on which every read that touches `bad` fails, or a pipe.
struct Disk {
    file: Cursor<Vec<u8>>,
    bad: Range<u64>,
    seeks: bool,
}

impl Read for Disk {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (start, count) = (self.file.position(), self.file.read(buffer)?);
        match start < self.bad.end && self.file.position() > self.bad.start {
            true => Err(io::Error::other("a bad sector")),
            false => Ok(count),
        }
    }
}

impl Seek for Disk {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        match self.seeks {
            true => self.file.seek(to),
            false => Err(io::ErrorKind::NotSeekable.into()),
        }
    }
}

#[test]
fn unreadable_sectors_are_passed_over_where_the_input_seeks() {
    let len = 1300 * C;
    let file = seal(&encryptor(), &data(len));
    let disk = |bad: Range<usize>, seeks| Disk {
        file: Cursor::new(file.clone()),
        bad: bad.start as u64..bad.end as u64,
        seeks,
    };
    for (first, end) in [(1, 2), (1000, 1100), (1200, 1201)] {
        let bad = HEADER + first * STORED..HEADER + end * STORED;
        let (lost, salvaged) = lost(&decryptor(), disk(bad.clone(), true), len);
        assert_eq!((lost.len(), &lost[0]), (1, &(first * C..end * C)));
        assert_eq!(salvaged.read_error(), Some("a bad sector"));
        assert!(matches!(
            decryptor().salvage(disk(bad, false), io::sink()),
            Err(Error::Io(_))
        ));
    }
    assert!(lost(&decryptor(), disk(0..0, false), len).1.is_intact());
    assert!(matches!(
        decryptor().salvage(disk(0..512, true), io::sink()),
        Err(Error::Io(_))
    ));
}
