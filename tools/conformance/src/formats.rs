//! The keys and files of `formats.json`.

use std::io::{Cursor, Read};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use reference::formats as model;
use sealwright::file::{self, Decryptor, Encryptor};
use sealwright::{Error, ErrorKind, Key, Passphrase};
use sealwright_core::Backend;

use crate::test::{Outcome, Test, same};

pub fn formats(test: &Test, backend: Backend) -> Outcome {
    sealwright::_use_backend(backend);
    match test.text("what")? {
        "key" => key_text(test),
        "record" => crate::records::record(test),
        "file" => file(test),
        other => Err(format!("unknown kind of test `{other}`").into()),
    }
}

pub fn key(test: &Test) -> Outcome<Key> {
    Ok(Key::from_bytes(test.bytes("key")?.as_slice().try_into()?))
}

fn key_text(test: &Test) -> Outcome {
    let text = test.text("text")?;
    let expected = test.is_valid()?.then(|| key(test)).transpose()?;
    same("the parsed key", &text.parse::<Key>().ok(), &expected)?;
    let Some(key) = expected else { return Ok(()) };
    same("the text", &*key.to_text(), text)?;
    same("the id", key.id().to_string(), test.text("id")?)
}

/// The data of a file that gives only its length.
pub fn pattern(len: usize) -> Vec<u8> {
    (0..len).map(|i| (i % 251) as u8).collect()
}

pub fn data(test: &Test) -> Outcome<Vec<u8>> {
    test.number("data_len").map(pattern)
}

fn file(test: &Test) -> Outcome {
    let file = STANDARD.decode(test.text("file_base64")?)?;
    let data = data(test)?;
    let expected = if test.is_valid()? {
        Ok(&data)
    } else {
        Err(ErrorKind::Rejected)
    };
    let decryptor = Decryptor::new().context(test.text("context")?);
    let decryptor = match test.text("passphrase") {
        Ok(passphrase) => decryptor.passphrase(&Passphrase::new(passphrase)?),
        Err(_) => decryptor.key(&key(test)?),
    };

    let mut copied = Vec::new();
    let copied = decryptor.decrypt(&file[..], &mut copied).map(|_| copied);
    let read = decryptor.reader(&file[..]).and_then(read_all);
    let sought = decryptor.seekable(Cursor::new(&file)).and_then(read_all);
    for (how, result) in [("copying", copied), ("reading", read), ("seeking", sought)] {
        same(
            &format!("the result of {how}"),
            result.as_ref().map_err(Error::kind),
            expected,
        )?;
    }
    if expected.is_ok() {
        write_again(&file, &data)
    } else {
        Ok(())
    }
}

pub fn read_all(mut reader: impl Read) -> sealwright::Result<Vec<u8>> {
    let mut data = Vec::new();
    reader.read_to_end(&mut data)?;
    Ok(data)
}

/// A file key is random, so the writer is held to the vector's layout and to being readable.
fn write_again(file: &[u8], data: &[u8]) -> Outcome {
    let (info, key) = (file::inspect(file)?, Key::generate()?);
    let mut ours = Vec::new();
    Encryptor::new()
        .key(&key)
        .mode(info.mode())
        .permutation(info.permutation())
        .chunk_size(info.chunk_size())
        .pad(info.is_padded())
        .encrypt(data, &mut ours)?;
    same(
        "the written prefix",
        ours.first_chunk::<14>(),
        file.first_chunk(),
    )?;
    same(
        "the written length",
        file::inspect(&ours[..])?.payload_len(ours.len() as u64)?,
        info.payload_len(file.len() as u64)?,
    )?;
    same(
        "the written data",
        read_all(Decryptor::new().key(&key).reader(&ours[..])?)?,
        data,
    )
}

pub fn reference(test: &Test) -> Outcome {
    match test.text("what")? {
        "key" => reference_key(test),
        "record" => crate::records::reference_record(test),
        "file" => reference_file(test),
        other => Err(format!("unknown kind of test `{other}`").into()),
    }
}

fn reference_key(test: &Test) -> Outcome {
    let text = test.text("text")?;
    let expected = test.is_valid()?.then(|| test.array("key")).transpose()?;
    same("the parsed key", model::key::parse(text).ok(), expected)?;
    let Some(key) = expected else { return Ok(()) };
    same("the text", model::key::to_text(&key), text)?;
    same("the id", model::key::id(&key), test.bytes("id")?)
}

/// A valid file is also written again, under the file key that it turns out to have.
fn reference_file(test: &Test) -> Outcome {
    let file = STANDARD.decode(test.text("file_base64")?)?;
    let (data, key) = (data(test)?, test.array("key").ok());
    let reader = model::file::Reader {
        context: test.text("context")?.as_bytes(),
        keys: key.as_slice(),
        passphrase: test.text("passphrase").ok(),
        ..Default::default()
    };
    let expected = test.is_valid()?.then_some(&data);
    let chunks = reader.chunks(&file);
    let sought = chunks.and_then(|chunks| chunks.read_range(0..usize::MAX));
    same(
        "the result of reading",
        reader.open(&file).ok().as_ref(),
        expected,
    )?;
    same("the result of seeking", sought.ok().as_ref(), expected)?;
    if expected.is_none() {
        return Ok(());
    }
    let parts = model::header::parse(&file).map_err(model::Refusal::name)?;
    let writer = reader.writer(&parts).map_err(model::Refusal::name)?;
    if let Some(key) = key {
        same(
            "the key's slot",
            parts.slots.contains(&writer.key_slot(&key)),
            true,
        )?;
    }
    same("the file", writer.seal(&parts.slots, &data), &file[..])
}
