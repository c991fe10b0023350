//! `signed-files.json`.

use std::io::{Cursor, Read};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use reference::formats::file::Reader;
use reference::formats::{armor, ssh};
use sealwright::Signers;
use sealwright::file::Decryptor;
use sealwright_core::Backend;

use crate::external::{Calls, decryptor, with_reader};
use crate::formats::{data, pattern, read_all};
use crate::test::{Outcome, Test, same};
use crate::verdict;

/// The lines of the public keys that the reader trusts, if it names any.
fn trusted<'a>(test: &Test<'a>) -> Option<Vec<&'a str>> {
    let lines = test.fields["trusted"].as_array()?.iter();
    Some(lines.map(|line| line.as_str().unwrap_or("")).collect())
}

type Release = fn(&Decryptor, &[u8], &mut Vec<u8>) -> sealwright::Result<()>;

const STREAMS: [Release; 3] = [
    |decryptor, file, out| Ok(decryptor.reader(file)?.read_to_end(out).map(drop)?),
    |decryptor, file, out| decryptor.decrypt(file, out).map(drop),
    |decryptor, file, out| {
        let mut opener = decryptor.opener();
        opener.push(file, out)?;
        opener.finish(out)
    },
];

pub fn library(test: &Test, backend: Backend) -> Outcome {
    sealwright::_use_backend(backend);
    let (file, mut decryptor) = (test.contents()?, decryptor(test, &Calls::default())?);
    if let Some(lines) = trusted(test) {
        decryptor = decryptor.signers(&Signers::parse(lines.join("\n"))?);
    }
    // Signatures take most of the time and use no back end, so only one tries every way to read.
    let is_thorough = backend.name() == "portable";
    for release in &STREAMS[..if is_thorough { STREAMS.len() } else { 1 }] {
        let mut released = Vec::new();
        let result = release(&decryptor, &file, &mut released);
        same("what was released", &released, &pattern(released.len()))?;
        verdict::library(test, result.map(|()| released), || data(test))?;
    }
    if is_thorough && !armor::is_armored(&file) {
        let sought = decryptor.seekable(Cursor::new(&file)).and_then(read_all);
        verdict::library(test, sought, || data(test))?;
    }
    if !test.is_valid()? {
        return Ok(());
    }
    // The library names a signer only if it was told whom to trust.
    let expected = test.has("trusted").then_some(test.text("signer")?);
    let reader = decryptor.reader(&file[..])?;
    let signer = reader.info().signer().map(|signer| signer.fingerprint());
    same("the flag", reader.info().is_signed(), true)?;
    same("the signer", signer, expected)
}

pub fn reference(test: &Test) -> Outcome {
    let contents = test.contents()?;
    let file = armor::decode(&contents).unwrap_or(contents);
    let wire = |line: &str| STANDARD.decode(line.split(' ').nth(1).unwrap_or(""));
    let keys = trusted(test).map(|lines| lines.into_iter().map(wire).collect());
    let keys: Option<Vec<_>> = keys.transpose()?;
    let chunks = with_reader(test, &Calls::default(), |reader| {
        let trusted = keys.as_deref();
        Reader { trusted, ..reader }.chunks(&file)
    })?;
    let chunks = chunks.as_ref().map_err(|&refusal| refusal);
    let sought = chunks.and_then(|chunks| chunks.read_range(0..usize::MAX));
    verdict::reference(test, sought, || data(test))?;
    let read = chunks.and_then(|chunks| {
        let signer = chunks.signer.as_ref().map(|it| ssh::fingerprint(&it.key));
        Ok((chunks.read_all()?, signer))
    });
    let expected = || Ok((data(test)?, Some(test.text("signer")?.into())));
    verdict::reference(test, read, expected)
}
