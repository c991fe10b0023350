//! Measures opening against the length of the padding, and tests two classes of input for a
//! difference in time in the manner of dudect (Reparaz, Balasch and Verbauwhede, 2017).
//!
//! It prints lines for `plot.py`: `curve,SUBJECT,KIND,PADDING,NANOSECONDS` and
//! `test,SUBJECT,CLASSES,SAMPLES,T`.

use std::hint::black_box;
use std::process::ExitCode;
use std::time::Instant;

use sealwright::channel::hazmat::{Receiver, Sender};
use sealwright_core::mee_cbc::{IV_LEN, TAG_LEN, Tls12};
use sha2::block_api::compress256;

use crate::clear::Clear;
use crate::s2n;

/// The length of message, tag and padding in the paper's Figure 3.
const BODY_LEN: usize = 288;
const CHUNK_LEN: usize = 256;
const MAC_KEY: [u8; 32] = [2; 32];
const CURVE_SAMPLES: usize = 4000;
const TEST_SAMPLES: usize = 1_000_000;
/// Inputs are laid out this many at a time, so that no class has an address or a cache line of its
/// own.
const BATCH: usize = 64;

pub fn run() -> ExitCode {
    let keys = Tls12::new(&[1; 16], &MAC_KEY);
    let record = |padding: u8| {
        let mut record = vec![0; Tls12::HEADER_LEN + IV_LEN + BODY_LEN];
        let message = vec![b'm'; message_len(padding)];
        keys.seal_padded(0, 23, &[3; 16], &message, padding, &mut record)
            .expect("the lengths fit");
        record
    };
    study_tls("MEE-CBC", record, |record| {
        keys.open_in_place(0, record).is_ok()
    });

    let states = s2n::key_states(&MAC_KEY);
    study_tls(
        "s2n bug",
        |padding| body(states, padding),
        |body| s2n::verify::<8>(compress256, states, 0, body).is_some(),
    );

    study_intermac();
    ExitCode::SUCCESS
}

fn message_len(padding: u8) -> usize {
    BODY_LEN - TAG_LEN - 1 - usize::from(padding)
}

/// What a record with this padding decrypts to.
fn body([inner, outer]: [[u32; 8]; 2], padding: u8) -> Vec<u8> {
    let message = vec![b'm'; message_len(padding)];
    let header = [0, 0, 0, 0, 0, 0, 0, 0, 23, 3, 3, 0, message.len() as u8];
    let hash = s2n::finish(compress256, inner, &[&header[..], &message].concat());
    let tag = s2n::finish(compress256, outer, &hash);
    [message, tag, vec![padding; usize::from(padding) + 1]].concat()
}

fn study_tls(subject: &str, make: impl Fn(u8) -> Vec<u8>, open: impl Fn(&mut [u8]) -> bool) {
    // In a record this is a bit of the IV, and in a body one of the message or the tag.
    let forge = |mut input: Vec<u8>| {
        input[Tls12::HEADER_LEN] ^= 1;
        input
    };
    let valid: Vec<_> = (0..=255).map(&make).collect();
    let forged: Vec<_> = valid.iter().cloned().map(forge).collect();
    for (kind, inputs, accepted) in [("accepted", &valid, true), ("rejected", &forged, false)] {
        assert!(inputs.iter().all(|x| open(&mut x.clone()) == accepted));
        curve(subject, kind, inputs, &open);
    }

    // With 20 bytes of padding the hashed data ends 8 bytes before the end of a block.
    let mut bad_padding = valid[100].clone();
    bad_padding[valid[100].len() - 40] ^= 1;
    for (classes, a, b) in [
        ("padding 19 and 20", &forged[19], &forged[20]),
        ("padding 0 and 255", &forged[0], &forged[255]),
        ("wrong tag and wrong padding", &forged[100], &bad_padding),
    ] {
        test(subject, classes, [a.clone(), b.clone()], &open);
    }
}

fn study_intermac() {
    let mut sender = Sender::with_cipher(Box::new(Clear), CHUNK_LEN).expect("a legal length");
    let chunks: Vec<_> = (0..CHUNK_LEN)
        .map(|padding| {
            let mut wire = vec![0; sender.sealed_len(1).expect("one chunk")];
            let message = vec![b'm'; CHUNK_LEN - padding];
            sender.seal(&message, &mut wire).expect("one chunk");
            wire
        })
        .collect();
    let mut receiver =
        Receiver::with_cipher(Box::new(Clear), CHUNK_LEN, CHUNK_LEN).expect("a legal length");
    let mut open = |wire: &mut [u8]| receiver.feed(&mut &*wire).expect("a valid chunk").is_some();
    curve("InterMAC", "accepted", &chunks, &mut open);
    for (classes, a, b) in [("padding 0 and 1", 0, 1), ("padding 1 and 255", 1, 255)] {
        let inputs = [chunks[a].clone(), chunks[b].clone()];
        test("InterMAC", classes, inputs, &mut open);
    }
}

/// Times `open` on inputs drawn at random, and returns each input's times in order of size.
fn measure(
    inputs: &[Vec<u8>],
    each: usize,
    mut open: impl FnMut(&mut [u8]) -> bool,
) -> Vec<Vec<f64>> {
    let mut times = vec![Vec::with_capacity(2 * each); inputs.len()];
    let mut slots = vec![inputs[0].clone(); BATCH];
    for _ in 0..each * inputs.len() / BATCH {
        let classes: [usize; BATCH] = std::array::from_fn(|_| fastrand::usize(..inputs.len()));
        for (slot, class) in slots.iter_mut().zip(classes) {
            slot.copy_from_slice(&inputs[class]);
        }
        let mut taken = [0.0; BATCH];
        for (slot, taken) in slots.iter_mut().zip(&mut taken) {
            let start = Instant::now();
            black_box(open(black_box(slot)));
            *taken = start.elapsed().as_nanos() as f64;
        }
        for (class, taken) in classes.into_iter().zip(taken) {
            times[class].push(taken);
        }
    }
    for times in &mut times {
        times.sort_by(f64::total_cmp);
    }
    times
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// Prints the mean of the middle half of the times, which is finer than the clock's step.
fn curve(subject: &str, kind: &str, inputs: &[Vec<u8>], open: impl FnMut(&mut [u8]) -> bool) {
    for (padding, times) in measure(inputs, CURVE_SAMPLES, open).iter().enumerate() {
        let middle = &times[times.len() / 4..times.len() * 3 / 4];
        println!("curve,{subject},{kind},{padding},{:.2}", mean(middle));
    }
}

/// Prints the greatest of Welch's t over several cuts of the slow tail, which is mostly noise.
fn test(subject: &str, classes: &str, inputs: [Vec<u8>; 2], open: impl FnMut(&mut [u8]) -> bool) {
    let times = measure(&inputs, TEST_SAMPLES, open);
    let mut all = times.concat();
    all.sort_by(f64::total_cmp);
    let t = [500, 750, 900, 990, 999].map(|per_mille| {
        let limit = all[all.len() * per_mille / 1000];
        let [(a, a_error), (b, b_error)] = [0, 1].map(|class| {
            let kept = &times[class][..times[class].partition_point(|time| *time <= limit)];
            let (mean, count) = (mean(kept), kept.len() as f64);
            let squares: f64 = kept.iter().map(|time| (time - mean).powi(2)).sum();
            (mean, squares / (count - 1.0) / count)
        });
        (a - b).abs() / (a_error + b_error).sqrt()
    });
    let greatest = t.into_iter().fold(0.0, f64::max);
    println!("test,{subject},{classes},{},{greatest:.1}", all.len());
}
