//! `rewrap` and `rekey`.

use sealwright::file::{Decryptor, Encryptor};
use sealwright::output::Output;

use crate::failure::{Failure, Result};
use crate::keys::{self, Loader};
use crate::streams::{self, Source, Target};
use crate::{args, signals};

pub fn run(
    args: &args::Rewrite,
    rewrite: impl FnOnce(&Decryptor, Source, &mut Target, &Encryptor) -> sealwright::Result<()>,
) -> Result<()> {
    let path = streams::named(Some(&args.file))
        .ok_or_else(|| Failure::usage("FILE is replaced, so it cannot be a standard stream"))?;
    let mut loader = Loader::new(Some(path));
    let decryptor = loader.decryptor(&args.unlock)?;
    let mut to = keys::add_recipients(Encryptor::new(), "--to-recipient", &args.to_recipient)?;
    if let Some(path) = &args.to_key {
        to = to.keyring(&loader.keyring(path)?);
    }
    if let Some(path) = &args.to_passphrase_file {
        to = to.passphrase(&loader.passphrase_file(path)?);
    }

    let name = path.display().to_string();
    signals::listen();
    let (original, output) = Output::replace(path).map_err(|error| Failure::about(&name, error))?;
    let mut target = Target::at(path, output);
    rewrite(
        &decryptor,
        Source::new(original, name.clone())?,
        &mut target,
        &to,
    )
    .map_err(|error| keys::explain(&args.unlock, &name, error))?;
    target.commit()
}
