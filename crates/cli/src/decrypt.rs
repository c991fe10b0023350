//! `decrypt`, and the reading that `verify` shares with it.

use std::io::Write;
use std::ops::Range;

use sealwright::file::{Decryptor, Info, Plaintext};

use crate::failure::Result;
use crate::keys::{Loader, Opener, warn_if_unchecked};
use crate::source::{Input, Source};
use crate::target::Target;
use crate::{args, salvage, streams};

pub fn run(args: &args::Decrypt) -> Result<()> {
    let (path, output) = (args.input.as_deref(), &args.output);
    let mut loader = Loader::new(Some(streams::or_stdin(path)));
    let mut opener =
        Opener::load(&mut loader, &args.read.keys)?.trust(&mut loader, &args.read.trust)?;
    let context = args.read.keys.common.context(path)?;
    let mut source = Source::open(path)?;
    opener.keyrings.protect_from(output, &mut loader);
    let mut target = Target::open(output, loader.protected())?;
    if target.is_terminal() {
        source.progress.hide();
        target.text_only = output.output.is_none();
    }
    let decryptor = opener.unlock(context)?;

    let (name, range) = (source.name.clone(), args.read.range.clone());
    let explain = |error| opener.explain(&name, error);
    if args.salvage {
        let input = source
            .into_input(true)
            .map_err(|error| explain(error.into()))?;
        let salvaged = decryptor.salvage(input, &mut target).map_err(explain)?;
        // The list comes first, so that no failure or signal leaves a file whose holes nobody was told of.
        let verdict = salvage::report(&name, &salvaged);
        return target.commit().and(verdict);
    }
    let mut plaintext = open(&decryptor, source, range.is_some()).map_err(explain)?;
    let info = plaintext.info();
    warn_if_unchecked(
        &name,
        info.is_some_and(Info::is_signed),
        info.and_then(Info::signer).is_some(),
    );
    let is_ours = info.is_some();
    copy(&mut plaintext, range, &mut target).map_err(|error| match error {
        sealwright::Error::Damaged { skipped: false, .. } if is_ours => {
            explain(error).advise("--salvage gives all that is left")
        }
        error => explain(error),
    })?;
    target.commit()
}

/// Unless only a part is wanted, the file is read in order, so that one that was cut still gives its start.
pub fn open(
    decryptor: &Decryptor,
    mut source: Source,
    is_partial: bool,
) -> sealwright::Result<Plaintext<Input>> {
    if is_partial {
        source.progress.set_total(None);
    }
    decryptor.open(source.into_input(is_partial)?)
}

pub fn copy(
    plaintext: &mut Plaintext<Input>,
    range: Option<Range<u64>>,
    output: impl Write + Send,
) -> sealwright::Result<u64> {
    match range {
        Some(range) => plaintext.copy_range(range, output),
        None => plaintext.copy_to(output),
    }
}
