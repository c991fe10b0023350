//! Files and streams of any length, in constant memory.
//!
//! An [`Encryptor`] says who may open a file, and a [`Decryptor`] holds what opens one.
//!
//! | to | use |
//! |---|---|
//! | copy one stream into another, on several threads | [`Encryptor::encrypt`], [`Decryptor::decrypt`] |
//! | write or read piece by piece | [`Writer`], [`Reader`]; with no I/O, [`Sealer`], [`Opener`] |
//! | read parts of a large file | [`SeekableReader`], [`Info::ciphertext_ranges`] |
//! | change who may open a file | [`Decryptor::rewrap`], [`Decryptor::rekey`] |
//! | prove who wrote a file | [`Encryptor::sign`], [`Decryptor::signers`] |
//! | get what is left of a damaged file | [`Decryptor::salvage`] |
//! | see which keys a file needs | [`inspect`], or for an age file too, [`summarize`] |
//! | read either format, seeking where possible | [`Decryptor::open`] |
//! | write an age file | [`Encryptor::format`] |
//! | use a KMS, or a kind of slot of your own | [`External`]; [`Wrap`], [`Unwrap`] |
//!
//! A reader releases only authentic data, but it learns that a file was cut only on reaching the
//! cut. Write to an [`Output`](crate::output::Output) to get all of a file or nothing:
//!
//! ```
//! use std::fs::File;
//! use std::io::Write;
//! use sealwright::Keyring;
//! use sealwright::file::{Decryptor, Encryptor};
//! use sealwright::output::Output;
//!
//! # let directory = tempfile::tempdir()?;
//! # std::env::set_current_dir(&directory)?;
//! let keyring = Keyring::generate()?;
//!
//! let encryptor = Encryptor::new().keyring(&keyring).context("notes/monday");
//! let mut writer = encryptor.writer(Output::create("notes.swr")?)?;
//! writer.write_all(b"buy milk")?;
//! writer.finish()?.commit()?;
//!
//! let decryptor = Decryptor::new().keyring(&keyring).context("notes/monday");
//! let mut output = Output::create("notes.txt")?;
//! decryptor.decrypt(File::open("notes.swr")?, &mut output)?;
//! output.commit()?;
//! assert_eq!(std::fs::read("notes.txt")?, b"buy milk");
//! # Ok::<(), sealwright::Error>(())
//! ```

#[cfg(feature = "age")]
mod age;
mod armor;
mod chunk;
mod chunker;
mod decryptor;
mod encryptor;
mod fitting;
mod format;
mod header;
mod in_place;
mod info;
mod input;
mod input_file;
pub(crate) mod lock;
mod opener;
mod pipeline;
mod plaintext;
mod reader;
mod readers;
mod rewrite;
mod salvage;
mod sealer;
mod seekable;
#[cfg(feature = "signing")]
mod signed;
mod sink;
mod slot;
mod summary;
mod writer;

pub use decryptor::Decryptor;
pub use encryptor::Encryptor;
pub use format::Format;
pub(crate) use header::MAGIC;
pub use info::{Info, inspect};
pub use input_file::InputFile;
pub(crate) use lock::Locked;
pub use opener::Opener;
pub use plaintext::Plaintext;
pub use reader::Reader;
pub use salvage::Salvaged;
pub use sealer::Sealer;
pub use seekable::SeekableReader;
pub use slot::{Binding, External, FileKey, RawSlot, Slot, Unwrap, Wrap, Wrapper};
pub use summary::{Summary, summarize};
pub use writer::Writer;

pub use crate::keys::cost::PassphraseCost;
