//! The sealer and the opener, which do no I/O.

use sealwright::file::{Decryptor, Encryptor};
use sealwright::{Error, Result};

use crate::common::*;

fn push_seal(encryptor: &Encryptor, data: &[u8], step: usize) -> Vec<u8> {
    let mut file = Vec::new();
    let mut sealer = encryptor.sealer(&mut file).unwrap();
    data.chunks(step)
        .for_each(|part| sealer.push(part, &mut file).unwrap());
    sealer.finish(&mut file).unwrap();
    file
}

fn push_open(decryptor: &Decryptor, file: &[u8], step: usize) -> (Vec<u8>, Result<()>) {
    let (mut data, mut opener) = (Vec::new(), decryptor.opener());
    let pushed = file
        .chunks(step)
        .try_for_each(|part| opener.push(part, &mut data));
    let finished = opener.finish(&mut data);
    if let Err(error) = &pushed {
        assert_eq!(
            finished.as_ref().unwrap_err().to_string(),
            error.to_string()
        );
    }
    (data, finished)
}

#[test]
fn pushed_and_pulled_files_agree() {
    for (pad, armor) in [(false, false), (true, false), (false, true), (true, true)] {
        let encryptor = encryptor().pad(pad).armor(armor);
        for (len, step) in BOUNDARIES
            .into_iter()
            .chain([100 * C])
            .zip([1, 7, C, usize::MAX].into_iter().cycle())
        {
            let (data, file) = (data(len), push_seal(&encryptor, &data(len), step));
            assert_eq!(file.len(), seal(&encryptor, &data).len());
            assert_eq!(open(&decryptor(), &file[..]).unwrap(), data);
            assert!(
                matches!(push_open(&decryptor(), &file, step), (opened, Ok(())) if opened == data)
            );
        }
    }
    for file in as_people_save_it(str::from_utf8(&seal(&encryptor().armor(true), b"data")).unwrap())
    {
        assert!(matches!(push_open(&decryptor(), &file, 1), (opened, Ok(())) if opened == b"data"));
    }
}

#[test]
fn a_fault_gives_the_same_data_and_error_as_in_a_reader() {
    let file = seal(&encryptor(), &data(2 * C + 5));
    for at in (0..HEADER + 3).chain([
        HEADER + C + 31,
        HEADER + C + 32,
        file.len() - 37,
        file.len() - 1,
    ]) {
        let mut changed = file.clone();
        changed[at] ^= 1;
        for bad in [&file[..at], &changed] {
            let mut pulled = Vec::new();
            let error = decryptor().decrypt(bad, &mut pulled).unwrap_err();
            let (pushed, result) = push_open(&decryptor(), bad, 100);
            assert_eq!(
                (pushed, result.unwrap_err().to_string()),
                (pulled, error.to_string()),
                "{at}"
            );
        }
    }
}

#[test]
fn padding_comes_a_chunk_at_a_time_and_then_no_data_is_taken() {
    let mut file = Vec::new();
    let mut sealer = encryptor().pad(true).sealer(&mut file).unwrap();
    sealer.push(&data((1 << 20) + 1), &mut file).unwrap();
    let (mut part, mut calls) = (Vec::new(), 1);
    while sealer.pad_some(&mut part).unwrap() {
        assert_eq!(part.len(), C + 40);
        file.append(&mut part);
        assert!(matches!(
            sealer.push(b"late", &mut part),
            Err(Error::Usage(_))
        ));
        calls += 1;
    }
    sealer.finish(&mut part).unwrap();
    assert_eq!(calls, 9);
    file.append(&mut part);
    assert_eq!(open(&decryptor(), &file[..]).unwrap(), data((1 << 20) + 1));
}
