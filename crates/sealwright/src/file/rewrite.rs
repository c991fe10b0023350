//! Changing who may open a file.

use std::io::{self, Read, Write};

use super::decryptor::Unlocked;
use super::header::{Header, Prefix};
use super::input::{Detected, Input};
use super::reader::ChunkReader;
use super::sink::Sink;
use super::{Decryptor, Encryptor, Format, Reader, Writer};
use crate::{Error, Result};

impl Decryptor {
    /// Copies a file to `output` with its slots replaced by those of `to`, which may
    /// [keep](Encryptor::keep_slots_except) some. The chunks are
    /// checked and copied; nothing is encrypted again.
    ///
    /// Only the readers of `to` count. The file keeps its context, mode,
    /// permutation, chunk size, padding, armor and signature. The file key stays too, so someone who could
    /// open the old file and kept its header can open the new one. They can also put the new
    /// slots on files of their own making, so never rewrap after a leak; see [`rekey`](Self::rekey).
    ///
    /// ```
    /// use sealwright::file::{Decryptor, Encryptor};
    /// use sealwright::{Key, output::Output};
    ///
    /// # let directory = tempfile::tempdir()?;
    /// # let path = directory.path().join("backup.swr");
    /// let (old, new) = (Key::generate()?, Key::generate()?);
    /// # Encryptor::new().key(&old).encrypt(&b"data"[..], std::fs::File::create(&path)?)?;
    /// let (input, output) = Output::replace(&path)?;
    /// let mut output = output.keep_times();
    /// Decryptor::new().key(&old).rewrap(input, &mut output, &Encryptor::new().key(&new))?;
    /// output.commit()?;
    /// # Decryptor::new().key(&new).decrypt(std::fs::File::open(&path)?, std::io::sink())?;
    /// # Ok::<(), sealwright::Error>(())
    /// ```
    ///
    /// # Errors
    /// Those of [`decrypt`](Self::decrypt) and [`Encryptor::writer`]. Discard `output` then.
    pub fn rewrap(
        &self,
        input: impl Read + Send,
        mut output: impl Write + Send,
        to: &Encryptor,
    ) -> Result<()> {
        check(to)?;
        if to.signs() || to.drops_signature {
            return Err(Error::Usage(
                "rewrap keeps a file's signature, or its lack of one; rekey changes that",
            ));
        }
        let (header, input) = Input::open(input)?;
        let kept = to.readers.kept(&header.raw_slots()?)?;
        let Unlocked {
            file_key,
            cipher,
            info,
        } = self.unlock(&header, input.is_armored())?;
        let slots = to
            .readers
            .slots(&kept, &file_key, self.binding(header.prefix))?;
        let signer = header.signer;
        let header = Header {
            signer,
            ..cipher.seal_header(slots)?
        }
        .to_bytes();
        let mut sink = Sink::start(Format::Sealwright, info.is_armored(), &header, &mut output)?;
        let copying = Tee {
            input,
            sink: &mut sink,
            output: &mut output,
        };
        ChunkReader::new(cipher, copying, &info).copy_to(self.threads, io::sink())?;
        sink.finish(&mut output)?;
        Ok(output.flush()?)
    }

    /// Like [`rewrap`](Self::rewrap), but also encrypts the data again under a new file key. The
    /// new file is completed only if all of the old one is authentic.
    ///
    /// A signature cannot be kept. A signed file is refused unless this decryptor has signers and `to`
    /// signs, or `to` has `drop_signature`. If `to` signs, it also vouches for a file that was not signed.
    ///
    /// An age file becomes a Sealwright file. It keeps its armor, and takes all else from `to`.
    ///
    /// A former reader cannot read the new file. They can still forge files, in the same context,
    /// for every key and passphrase that ever had a slot for a file key they know. To shut them
    /// out, rekey to a key that never did, and retire those that did.
    ///
    /// # Errors
    /// Those of [`rewrap`](Self::rewrap).
    pub fn rekey(
        &self,
        input: impl Read + Send,
        mut output: impl Write + Send,
        to: &Encryptor,
    ) -> Result<()> {
        check(to)?;
        to.check_keeps_nothing()?;
        let detected = Detected::new(input)?;
        #[cfg(feature = "age")]
        if detected.is_age() {
            let to = to
                .clone()
                .armor(detected.form == super::input::Form::ArmoredAge);
            to.check()?;
            return to
                .threads(self.threads)
                .encrypt(self.age_reader(detected)?, output)
                .map(drop);
        }
        let (header, input) = detected.ours()?;
        let may_change_signer = match to.signs() {
            // Otherwise a forger's file would come out with a trusted signature.
            true => self.needs_signer(),
            false => to.drops_signature,
        };
        if header.prefix.signed && !may_change_signer {
            return Err(Error::Usage(
                "the file is signed, and a new key voids that; name the trusted signers and a key to sign with, or drop the signature",
            ));
        }
        let armored = input.is_armored();
        let Unlocked { cipher, info, .. } = self.unlock(&header, armored)?;
        let reader = Reader::new(cipher, input, info, self.threads);
        let prefix = Prefix {
            signed: to.signs(),
            ..header.prefix
        };
        let sealer = to.start_chunks(self.binding(prefix), armored, &mut output)?;
        let mut writer = Writer::new(sealer, output, self.threads);
        writer.copy_from(reader)?;
        writer.finish()?;
        Ok(())
    }
}

fn check(to: &Encryptor) -> Result<()> {
    if to.format != Format::Sealwright {
        return Err(Error::Usage(
            "rewrap and rekey write Sealwright files; for an age file, decrypt and encrypt",
        ));
    }
    to.readers.check()
}

/// Copies to `output` whatever is read from `input`.
struct Tee<'a, R, W> {
    input: R,
    sink: &'a mut Sink,
    output: W,
}

impl<R: Read, W: Write> Read for Tee<'_, R, W> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.input.read(buffer)?;
        self.sink.put(&buffer[..count], &mut self.output)?;
        Ok(count)
    }
}
