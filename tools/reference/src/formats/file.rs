//! Whole files.

use super::chunks::{self, Chunks};
use super::header::{self, MAGIC, Parts, Prefix};
use super::key::Key;
use super::slot::{self, AgeDecrypt, Binding, Cost, Slot};
use super::{Refusal, Verdict, armor, external, require, signed};
use crate::flex::Flex;

/// All that decides a file's bytes, apart from its slots and its data.
#[derive(Clone, Copy, Debug)]
pub struct Writer<'a> {
    /// The prefix.
    pub prefix: Prefix,
    /// The context.
    pub context: &'a [u8],
    /// The file key.
    pub file_key: Key,
}

impl<'a> Writer<'a> {
    /// What this file's slots are tied to.
    pub fn binding(&self) -> Binding<'a> {
        Binding {
            prefix: self.prefix,
            context: self.context,
        }
    }

    pub(super) fn f(&self) -> Flex {
        let setup = [&b"sealwright file\0"[..], &self.binding().to_bytes()].concat();
        Flex::new(self.prefix.config, &self.file_key, &setup)
    }

    fn header_tag(&self, slots: &[u8]) -> Vec<u8> {
        self.f().seal(b"header", slots, b"")
    }

    /// A slot of type 1.
    pub fn key_slot(&self, key: &Key) -> Slot {
        slot::for_key(self.binding(), &self.file_key, key)
    }

    /// A slot of type 2.
    pub fn passphrase_slot(&self, passphrase: &str, cost: Cost, salt: &[u8; 16]) -> Slot {
        slot::for_passphrase(self.binding(), &self.file_key, passphrase, cost, salt)
    }

    /// A slot of type 4, under the wrapper of the vectors.
    pub fn toy_slot(&self, name: &str, toy: external::Toy) -> Slot {
        let plaintext = external::plaintext(self.binding(), &self.file_key);
        external::slot(name.as_bytes(), &toy.encrypt(&plaintext))
    }

    /// All up to the end of the header tag, with any bytes for the slots.
    pub fn header(&self, slots: &[u8]) -> Vec<u8> {
        let (prefix, len) = (self.prefix.to_bytes(), (slots.len() as u32).to_le_bytes());
        [&prefix[..], &len, slots, &self.header_tag(slots)].concat()
    }

    /// Chunk i, without a signature.
    pub fn chunk(&self, i: usize, plaintext: &[u8]) -> Vec<u8> {
        self.f().seal(&(i as u64).to_le_bytes(), b"", plaintext)
    }

    /// A file whose chunks have any plaintexts.
    pub fn seal_plaintexts(&self, slots: &[Slot], plaintexts: &[Vec<u8>]) -> Vec<u8> {
        let header = self.header(&slot::to_bytes(slots));
        let chunks = (0..plaintexts.len()).flat_map(|i| self.chunk(i, &plaintexts[i]));
        header.into_iter().chain(chunks).collect()
    }

    /// The binary file.
    pub fn seal(&self, slots: &[Slot], data: &[u8]) -> Vec<u8> {
        self.seal_plaintexts(slots, &chunks::plaintexts(self.prefix, data))
    }
}

/// What a reader was given.
#[derive(Clone, Copy, Default)]
pub struct Reader<'a> {
    /// The context.
    pub context: &'a [u8],
    /// Keys.
    pub keys: &'a [Key],
    /// A passphrase, in any normal form.
    pub passphrase: Option<&'a str>,
    /// The most that a passphrase may cost, if that is not [`Cost::LIMIT`].
    pub limit: Option<Cost>,
    /// Its age identities.
    pub age: Option<AgeDecrypt<'a>>,
    /// Its wrappers, by name.
    pub wrappers: &'a [(&'a str, external::Decrypt<'a>)],
    /// The public keys whose signatures it trusts, in SSH's wire format, if it names any.
    pub trusted: Option<&'a [Vec<u8>]>,
}

impl<'a> Reader<'a> {
    /// The data of a binary or an armored file.
    pub fn open(&self, file: &[u8]) -> Verdict<Vec<u8>> {
        if file.starts_with(&MAGIC) {
            self.chunks(file)?.read_all()
        } else {
            self.chunks(&armor::decode(file)?)?.read_all()
        }
    }

    /// The chunks of a binary file.
    pub fn chunks(&self, file: &[u8]) -> Verdict<Chunks> {
        let parts = header::parse(file)?;
        let writer = self.writer(&parts)?;
        let signer = parts.signer.map(|sealed| signed::open(&writer, sealed));
        let signer = signer.transpose()?;
        if let Some(trusted) = self.trusted {
            let key = &signer.as_ref().ok_or(Refusal::Unsigned)?.key;
            require(trusted.contains(key), Refusal::Untrusted)?;
        }
        Ok(Chunks {
            prefix: parts.prefix,
            f: writer.f(),
            signer,
            bytes: parts.chunks.to_vec(),
        })
    }

    /// The writer that made this header, from the first slot that opens.
    pub fn writer(&self, parts: &Parts) -> Verdict<Writer<'a>> {
        let mut refusal = Refusal::NoSlot;
        for index in 0..parts.slots.len() {
            match self.open_slot(parts, index) {
                Ok(file_key) => {
                    let writer = Writer {
                        prefix: parts.prefix,
                        context: self.context,
                        file_key,
                    };
                    let tag = writer.header_tag(&slot::to_bytes(&parts.slots));
                    require(tag == parts.tag, Refusal::HeaderTag)?;
                    return Ok(writer);
                }
                Err(Refusal::NoSlot) => {}
                Err(_) if refusal == Refusal::Wrapper => {}
                Err(cause) => refusal = cause,
            }
        }
        Err(refusal)
    }

    fn open_slot(&self, parts: &Parts, index: usize) -> Verdict<Key> {
        let (slot, earlier) = (&parts.slots[index], &parts.slots[..index]);
        let binding = Binding {
            prefix: parts.prefix,
            context: self.context,
        };
        match (slot.kind, self.passphrase, self.age) {
            (slot::KEY, ..) => slot::open_key(binding, &slot.body, self.keys),
            (slot::PASSPHRASE, Some(passphrase), _) => {
                let limit = self.limit.unwrap_or(Cost::LIMIT);
                slot::open_passphrase(binding, &slot.body, passphrase, limit)
            }
            (slot::AGE, _, Some(decrypt)) => slot::open_age(parts.prefix, &slot.body, decrypt),
            (slot::EXTERNAL, ..) => external::open(binding, slot, earlier, self.wrappers),
            _ => Err(Refusal::NoSlot),
        }
    }
}
