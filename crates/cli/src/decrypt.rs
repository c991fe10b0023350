//! `decrypt` and `verify`.

use std::io::{self, Cursor, IsTerminal, Read, Seek, Write};
use std::ops::Range;

use sealwright::file::Decryptor;

use crate::failure::{Result, note};
use crate::keys::{Loader, Opener};
use crate::source::Source;
use crate::target::Target;
use crate::{args, progress, streams};

/// Decrypts to `output`, or without one only verifies.
pub fn run(args: &args::Read, output: Option<&args::Output>) -> Result<()> {
    let mut loader = Loader::new(Some(streams::or_stdin(args.input.as_deref())));
    let mut opener = Opener::load(&mut loader, &args.keys)?;
    let mut source = Source::open(args.input.as_deref())?;
    let mut target = output
        .map(|output| {
            opener.keyrings.protect_from(output, &mut loader);
            Target::open(output, loader.protected())
        })
        .transpose()?;
    if let Some(target) = target.as_mut().filter(|target| target.is_terminal()) {
        source.progress.hide();
        target.text_only = output.is_some_and(|output| output.output.is_none());
    }
    let decryptor = opener.unlock()?;

    let (name, range) = (source.name.clone(), args.range.clone());
    let explain = |error| opener.explain(&name, error);
    if let Some(mut target) = target {
        copy(&decryptor, source, range, &mut target).map_err(explain)?;
        return target.commit();
    }
    let len = copy(&decryptor, source, range, io::sink()).map_err(explain)?;
    if io::stderr().is_terminal() {
        progress::clear();
        note(format_args!("{name}: {len} bytes are authentic."));
    }
    Ok(())
}

fn copy(
    decryptor: &Decryptor,
    mut source: Source,
    range: Option<Range<u64>>,
    output: impl Write + Send,
) -> sealwright::Result<u64> {
    source.announce();
    if source.is_terminal() {
        // What is pasted is read first, or a prompt would take its next line for the passphrase.
        let mut pasted = Vec::new();
        source.read_to_end(&mut pasted)?;
        return copy_part(decryptor, Cursor::new(pasted), range, output);
    }
    if range.is_some() {
        source.progress.set_total(None);
    }
    copy_part(decryptor, source, range, output)
}

fn copy_part(
    decryptor: &Decryptor,
    input: impl Read + Seek + Send,
    range: Option<Range<u64>>,
    output: impl Write + Send,
) -> sealwright::Result<u64> {
    match range {
        Some(range) => decryptor.open(input)?.copy_range(range, output),
        // In order, so that a file that was cut still gives its first part.
        None => decryptor.decrypt(input, output),
    }
}
