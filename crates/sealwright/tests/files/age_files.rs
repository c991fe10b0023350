//! age files. `tools/age/run` tries the command against other programs and age's test kit.

use std::io::{self, BufRead, Cursor, Read, Seek, SeekFrom, Write};

use age::secrecy::ExposeSecret;
use sealwright::file::{Decryptor, Encryptor, Format, PassphraseCost, Slot, inspect, summarize};
use sealwright::flex::{Mode, Permutation};
use sealwright::{Error, ErrorKind, Identity, Recipient};

use crate::common::*;
use crate::external::Service;

const PIECE: usize = 1 << 16;
const LENGTHS: [usize; 7] = [0, 1, PIECE - 1, PIECE, PIECE + 1, 2 * PIECE, 2 * PIECE + 9];

#[allow(deprecated)]
fn pair() -> (Encryptor, Decryptor) {
    let secret = age::x25519::Identity::generate();
    let recipient = secret.to_public().to_string().parse().unwrap();
    let identity = Identity::parse(secret.to_string().expose_secret()).unwrap();
    (
        Encryptor::new().format(Format::Age).recipient(&recipient),
        Decryptor::new().identity(&identity),
    )
}

fn under(text: &str) -> Encryptor {
    let cost = PassphraseCost::with_memory(64 << 10).unwrap();
    Encryptor::new()
        .format(Format::Age)
        .passphrase(&passphrase(text))
        .passphrase_cost(cost)
}

/// A source that cannot seek, or that fails once when it reads at `fails_at`.
struct Source {
    file: Cursor<Vec<u8>>,
    seeks: bool,
    fails_at: Option<u64>,
}

impl Read for Source {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let range = self.file.position()..self.file.position() + buffer.len().min(1000) as u64;
        if self.fails_at.take_if(|at| range.contains(at)).is_some() {
            // The kind that the age crate uses for damage.
            return Err(io::Error::new(io::ErrorKind::InvalidData, "bad sector"));
        }
        (&mut self.file).take(1000).read(buffer)
    }
}

impl Seek for Source {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        if self.seeks {
            self.file.seek(to)
        } else {
            Err(io::ErrorKind::NotSeekable.into())
        }
    }
}

fn source(file: &[u8], seeks: bool, fails_at: Option<u64>) -> Source {
    let mut file = Cursor::new([b"skipped", file].concat());
    file.set_position(7);
    Source {
        file,
        seeks,
        fails_at,
    }
}

#[test]
fn every_range_of_either_format_is_read_whether_or_not_the_source_seeks() {
    let (to_age, reader) = pair();
    let reader = reader.key(&key(1));
    for (len, writer) in LENGTHS
        .into_iter()
        .flat_map(|len| [(len, to_age.clone()), (len, encryptor())])
    {
        let data = data(len);
        for (armored, seeks) in [(false, true), (false, false), (true, true)] {
            let file = seal(&writer.clone().armor(armored), &data);
            let summary = summarize(&file[..]).unwrap();
            assert_eq!(
                summary.payload_len(file.len() as u64).ok(),
                (!armored).then_some(len as u64)
            );
            for range in [0..usize::MAX, PIECE - 1..PIECE + 1, len..len + 1] {
                let mut plaintext = reader.open(source(&file, seeks, None)).unwrap();
                assert_eq!(
                    plaintext.length(),
                    (seeks && !armored).then_some(len as u64)
                );
                let mut part = Vec::new();
                plaintext
                    .copy_range(range.start as u64..range.end as u64, &mut part)
                    .unwrap();
                assert!(part == data[range.start.min(len)..range.end.min(len)]);
            }
        }
    }
}

#[test]
fn reads_in_any_order_agree_with_the_data() {
    let ((writer, reader), mut rng) = (pair(), fastrand::Rng::with_seed(1));
    for len in [2 * PIECE, 2 * PIECE + 9] {
        let mut plaintext = reader.open(Cursor::new(seal(&writer, &data(len)))).unwrap();
        for _ in 0..12 {
            let (at, mut part) = (
                rng.usize(..=2) * PIECE + rng.usize(..3) * 5,
                vec![0; rng.usize(..PIECE + 99)],
            );
            let count = plaintext.read_at(&mut part, at as u64).unwrap();
            assert!(part[..count] == data(len)[at.min(len)..(at + part.len()).min(len)]);
        }
        assert_eq!(plaintext.seek(SeekFrom::End(-1)).unwrap(), len as u64 - 1);
        assert_eq!(plaintext.fill_buf().unwrap(), &data(len)[len - 1..]);
    }
}

#[test]
fn a_cut_a_change_or_an_addition_is_refused_for_good() {
    let (writer, reader) = pair();
    for len in [2 * PIECE, 2 * PIECE + 9] {
        let file = seal(&writer, &data(len));
        let start = summarize(&file[..]).unwrap().header_len() as usize;
        let mut changed = file.clone();
        changed[start + PIECE + 20] ^= 1;
        let cuts = [
            start,
            start + 15,
            start + 16,
            start + PIECE + 16,
            start + PIECE + 32,
            file.len() - 1,
        ];
        for bad in cuts
            .map(|at| file[..at].to_vec())
            .into_iter()
            .chain([changed, [&file[..], b"x"].concat()])
        {
            let mut plaintext = reader.open(source(&bad, false, None)).unwrap();
            let mut released = Vec::new();
            for _ in 0..2 {
                assert!(matches!(
                    plaintext.copy_to(&mut released),
                    Err(Error::Damaged { .. })
                ));
            }
            assert!(data(len).starts_with(&released));
            let seeking = reader
                .open(Cursor::new(bad))
                .and_then(|mut it| it.copy_to(io::sink()));
            assert!(matches!(seeking, Err(Error::Damaged { .. })));
        }
    }
    let file = seal(&writer, b"");
    for at in 0..file.len() {
        let mut changed = file.clone();
        changed[at] ^= 1;
        for bad in [&file[..at], &changed] {
            assert_eq!(open(&reader, bad).unwrap_err().kind(), ErrorKind::Rejected);
        }
    }
}

#[test]
fn a_failed_read_is_not_taken_for_damage() {
    let (writer, reader) = pair();
    for (armored, seeks) in [(false, true), (false, false), (true, false)] {
        let file = seal(&writer.clone().armor(armored), &data(3 * PIECE));
        let mut plaintext = reader.open(source(&file, seeks, Some(100_000))).unwrap();
        let mut released = Vec::new();
        assert!(
            matches!(plaintext.copy_to(&mut released), Err(Error::Io(error)) if error.to_string() == "bad sector")
        );
        assert_eq!(plaintext.copy_to(&mut released).is_ok(), seeks);
        assert_eq!(released == data(3 * PIECE), seeks);
    }
}

#[test]
fn armor_may_have_any_encoding_but_is_otherwise_as_strict_as_ages() {
    let (writer, reader) = pair();
    let text = String::from_utf8(seal(&writer.armor(true), &data(100))).unwrap();
    for text in [
        &text,
        text.trim_end(),
        &text.replace('\n', "\r\n"),
        &format!("{}{text} \n", " \n".repeat(500)),
    ] {
        let marked = format!("\u{feff}{text}").into();
        for file in [
            text.into(),
            marked,
            utf16(text, u16::to_le_bytes),
            utf16(text, u16::to_be_bytes),
        ] {
            assert_eq!(open(&reader, trickle(&file, 3)).unwrap(), data(100));
        }
    }
    for bad in [
        text.replace('\n', " \n"),
        text.replace('\n', "\r"),
        text.replace('\n', "\n\n"),
        text.clone() + "x",
    ] {
        assert!(matches!(
            open(&reader, bad.as_bytes()),
            Err(Error::BadArmor(_))
        ));
    }
    let endless = text.as_bytes()[..40].chain(io::repeat(b'A'));
    assert!(matches!(open(&reader, endless), Err(Error::BadArmor(_))));
}

#[test]
fn a_header_has_limits() {
    let start = &b"age-encryption.org/v1\n"[..];
    let file = |count| {
        [
            start,
            &b"-> x\n\n".repeat(count),
            b"--- ",
            &[b'A'; 43],
            b"\n0123456789abcdef",
        ]
        .concat()
    };
    assert_eq!(summarize(&file(2048)[..]).unwrap().slots().len(), 2048);
    assert!(
        summarize(&file(2049)[..])
            .unwrap_err()
            .to_string()
            .contains("2048")
    );
    let wordy = [start, b"->", &b" x".repeat(1 << 20), b"\n\n--- \n"].concat();
    assert!(
        summarize(&wordy[..])
            .unwrap_err()
            .to_string()
            .contains("arguments")
    );
    for byte in [b'A', b'\n'] {
        assert!(
            summarize(start.chain(io::repeat(byte)))
                .unwrap_err()
                .to_string()
                .contains("4 MiB")
        );
    }
}

#[test]
fn a_passphrase_is_not_normalised_and_its_cost_is_limited() {
    let (composed, decomposed) = ("caf\u{e9}", "cafe\u{301}");
    let with = |text| Decryptor::new().passphrase(&passphrase(text));
    let file = seal(&under(decomposed), b"data");
    assert_eq!(
        summarize(&file[..]).unwrap().slots(),
        [Slot::AgePassphrase(6)]
    );
    assert_eq!(
        age::decrypt(&age::scrypt::Identity::new(decomposed.into()), &file).unwrap(),
        b"data"
    );
    assert_eq!(open(&with(decomposed), &file[..]).unwrap(), b"data");
    assert!(matches!(
        open(&with(composed), &file[..]),
        Err(Error::WrongPassphrase)
    ));

    let never = Decryptor::new()
        .ask_passphrase(|| panic!("asked"))
        .max_passphrase_memory(32 << 10);
    assert_eq!(
        refusal(&never, &file),
        "the file needs a passphrase (scrypt with memory 64 KiB), which is above the limit"
    );
}

#[test]
fn what_age_cannot_honour_is_refused() {
    let (writer, reader) = pair();
    let quantum: Recipient = age::pq::Identity::generate()
        .to_public()
        .to_string()
        .parse()
        .unwrap();
    for (writer, cause) in [
        (writer.clone().key(&key(1)), "keyring"),
        (
            writer.clone().external(&Service::default().key("k")),
            "outside key",
        ),
        (writer.clone().context("c"), "context"),
        (writer.clone().pad(true), "padded"),
        (writer.clone().mode(Mode::Civ), "mode"),
        (
            writer.clone().permutation(Permutation::Sparkle),
            "permutation",
        ),
        (writer.clone().chunk_size(C), "64 KiB"),
        (
            writer.clone().passphrase(&passphrase("p")),
            "beside recipients",
        ),
        (writer.clone().recipient(&quantum), "post-quantum"),
        (
            under("p").passphrase_cost(PassphraseCost::with_memory(96 << 10).unwrap()),
            "power of two",
        ),
        (
            under("p").passphrase_cost(PassphraseCost::with_memory(8 << 30).unwrap()),
            "4 GiB",
        ),
        (cheaply(under("p"), "p"), "passes"),
    ] {
        let mut output = Vec::new();
        for error in [
            writer.check().unwrap_err(),
            writer.writer(&mut output).unwrap_err(),
        ] {
            assert!(
                error.kind() == ErrorKind::Usage && error.to_string().contains(cause),
                "{error}"
            );
        }
        assert!(output.is_empty());
    }
    let file = seal(&writer, b"data");
    assert!(matches!(
        open(&reader.clone().context("c"), &file[..]),
        Err(Error::Usage(_))
    ));
    assert!(refusal(&decryptor(), &file).contains("never a keyring"));
    assert!(refusal(&pair().1, &file).ends_with("needs an age identity (X25519)"));
    assert!(matches!(
        reader.rewrap(&file[..], io::sink(), &encryptor()),
        Err(Error::NotSealwright(_))
    ));
    assert!(matches!(
        reader.rekey(&file[..], io::sink(), &writer),
        Err(Error::Usage(_))
    ));
}

#[test]
fn a_writer_that_is_dropped_or_has_failed_makes_no_file() {
    let (writer, reader) = pair();
    let mut file = Vec::new();
    writer
        .writer(&mut file)
        .unwrap()
        .write_all(&data(PIECE + 1))
        .unwrap();
    assert!(matches!(
        open(&reader, &file[..]),
        Err(Error::Damaged { .. })
    ));

    let mut room = [0; 1000];
    let mut writer = writer.writer(&mut room[..]).unwrap();
    assert!(
        writer.write_all(&data(PIECE + 1)).is_err()
            && writer.write(b"x").is_err()
            && writer.finish().is_err()
    );
}

#[test]
fn rekey_converts_a_whole_file_only() {
    let (writer, reader) = pair();
    for armored in [false, true] {
        let (file, mut ours) = (
            seal(&writer.clone().armor(armored), &data(PIECE + 1)),
            Vec::new(),
        );
        reader.rekey(&file[..], &mut ours, &encryptor()).unwrap();
        assert_eq!(inspect(&ours[..]).unwrap().is_armored(), armored);
        assert_eq!(open(&decryptor(), &ours[..]).unwrap(), data(PIECE + 1));
        ours.clear();
        assert!(
            reader
                .rekey(&file[..file.len() - 2], &mut ours, &encryptor())
                .is_err()
        );
        assert!(open(&decryptor(), &ours[..]).is_err());
    }
}

/// Storage that states another length than it has, as a file does that grows or shrinks.
struct Misstated(Cursor<Vec<u8>>, u64);

impl Read for Misstated {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer)
    }
}

impl Seek for Misstated {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.0.seek(if to == SeekFrom::End(0) {
            SeekFrom::Start(self.1)
        } else {
            to
        })
    }
}

#[test]
fn only_the_true_length_is_accepted() {
    let (writer, reader) = pair();
    for len in [1000, PIECE, 2 * PIECE + 1000] {
        let file = seal(&writer, &data(len));
        let (start, end) = (
            summarize(&file[..]).unwrap().header_len(),
            file.len() as u64,
        );
        for stated in [
            0,
            start,
            start + 16,
            start + 516,
            end - 1,
            end,
            end + 1,
            end + PIECE as u64,
            u64::MAX,
        ] {
            match reader.open(Misstated(Cursor::new(file.clone()), stated)) {
                Ok(plaintext) => assert_eq!((stated, plaintext.length()), (end, Some(len as u64))),
                Err(error) => assert!(stated != end && matches!(error, Error::Damaged { .. })),
            }
        }
    }
}
