//! `verify`.

use std::io::{self, IsTerminal};
use std::path::Path;

use sealwright::Error;
use sealwright::file::Info;
use serde_json::{Value, json};

use crate::batch::{self, Line, Style};
use crate::failure::{Result, note};
use crate::keys::{Loader, Opener, warn_if_unchecked};
use crate::source::Source;
use crate::{args, decrypt, progress, streams};

pub fn run(args: &args::Verify) -> Result<()> {
    let paths = args.report.inputs();
    let mut loader = Loader::new(paths.iter().map(|&path| streams::or_stdin(Some(path))));
    let mut opener =
        Opener::load(&mut loader, &args.read.keys)?.trust(&mut loader, &args.read.trust)?;
    let style = Style::of(&paths, args.report.json);
    style.run(&paths, |path, line| {
        verify(&args.read, &mut opener, path, style, line)
    })
}

fn verify(
    args: &args::Read,
    opener: &mut Opener<'_>,
    path: &Path,
    style: Style,
    line: &mut Line,
) -> Result<()> {
    for member in ["bytes", "signed", "signer", "damaged_at"] {
        line.set(member, Value::Null);
    }
    let context = args.keys.common.context(Some(path))?;
    let source = Source::open(Some(path))?;
    let (name, decryptor) = (source.name.clone(), opener.unlock(context)?);
    let read = decrypt::open(&decryptor, source, args.range.is_some()).and_then(|mut plaintext| {
        let len = decrypt::copy(&mut plaintext, args.range.clone(), io::sink())?;
        Ok((len, plaintext.info().cloned()))
    });
    let (len, info) = read.map_err(|error| {
        if let Error::Damaged { offset, .. } = error {
            line.set("damaged_at", offset);
        }
        opener.explain(&name, error)
    })?;

    let is_signed = info.as_ref().is_some_and(Info::is_signed);
    let signer = info.as_ref().and_then(Info::signer);
    line.set("bytes", len);
    line.set("signed", is_signed);
    line.set(
        "signer",
        signer.map(|it| json!({"name": it.name(), "fingerprint": it.fingerprint()})),
    );
    line.text = match signer {
        Some(signer) => format!("ok, {len} bytes, signed by {signer}"),
        None if is_signed => format!("ok, {len} bytes; the signer was not checked"),
        None => format!("ok, {len} bytes"),
    };
    if style != Style::Single {
        return Ok(());
    }
    progress::clear();
    if signer.is_some() {
        return batch::print_line(&name, &line.text);
    }
    warn_if_unchecked(&name, is_signed, false);
    if io::stderr().is_terminal() {
        note(format_args!("{name}: {len} bytes are authentic."));
    }
    Ok(())
}
