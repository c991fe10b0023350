//! `decrypt` and `verify`.

use std::io::{self, BufRead, IsTerminal, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use sealwright::Error;
use sealwright::file::Decryptor;

use crate::failure::{Result, note};
use crate::keys::Loader;
use crate::source::Source;
use crate::target::Target;
use crate::{args, progress, streams};

/// Decrypts to `output`, or without one only verifies.
pub fn run(args: &args::Read, output: Option<&args::Output>) -> Result<()> {
    let mut loader = Loader::new(Some(streams::or_stdin(args.input.as_deref())));
    let opener = loader.opener(&args.unlock)?;
    let decryptor = &opener.decryptor;
    let mut source = Source::open(args.input.as_deref())?;
    let name = source.name.clone();
    let explain = |error| opener.explain(&name, error);

    let Some(output) = output else {
        let len = copy(decryptor, source, args.range.clone(), io::sink()).map_err(explain)?;
        if io::stderr().is_terminal() {
            progress::clear();
            note(format_args!("{name}: {len} bytes are authentic."));
        }
        return Ok(());
    };
    let mut target = Target::open(output, loader.protected)?;
    if target.is_terminal() {
        source.progress.hide();
        target.text_only = output.output.is_none();
    }
    copy(decryptor, source, args.range.clone(), &mut target).map_err(explain)?;
    target.commit()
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
        return copy_in_order(decryptor, &pasted[..], range, output);
    }
    if let Some(range) = &range
        && let Ok(start) = source.stream_position()
    {
        source.progress.set_total(None);
        match decryptor.seekable(&mut source) {
            Ok(mut reader) => {
                reader.seek(SeekFrom::Start(range.start))?;
                return Ok(pour(reader.take(range.end - range.start), output)?);
            }
            Err(Error::NotSeekable) => {}
            Err(error) => return Err(error),
        }
        source.seek(SeekFrom::Start(start))?;
    }
    copy_in_order(decryptor, source, range, output)
}

fn copy_in_order(
    decryptor: &Decryptor,
    source: impl Read + Send,
    range: Option<Range<u64>>,
    mut output: impl Write + Send,
) -> sealwright::Result<u64> {
    let Some(range) = range else {
        return decryptor.decrypt(source, output);
    };
    let len = range.end - range.start;
    // A pipe or armor has to be read through, and to its end to learn that it was not cut.
    let mut reader = decryptor.reader(source)?;
    pour(reader.by_ref().take(range.start), io::sink())?;
    let copied = pour(reader.by_ref().take(len), &mut output)?;
    reader.copy_to(io::sink())?;
    Ok(copied)
}

/// Like `io::copy`, but straight from the reader's own buffer, which is large and gets wiped.
fn pour(mut reader: impl BufRead, mut output: impl Write) -> io::Result<u64> {
    let mut total = 0;
    while let data @ [_, ..] = reader.fill_buf()? {
        output.write_all(data)?;
        let len = data.len();
        reader.consume(len);
        total += len as u64;
    }
    Ok(total)
}
