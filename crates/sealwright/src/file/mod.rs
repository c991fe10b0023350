//! Files and streams of any length, in constant memory.
//!
//! An [`Encryptor`] says who may open a file, and a [`Decryptor`] holds what opens one.
//!
//! | to | use |
//! |---|---|
//! | copy one stream into another, on several threads | [`Encryptor::encrypt`], [`Decryptor::decrypt`] |
//! | write or read piece by piece | [`Writer`], [`Reader`] |
//! | read parts of a large file | [`SeekableReader`], [`Info::ciphertext_ranges`] |
//! | change who may open a file | [`Decryptor::rewrap`], [`Decryptor::rekey`] |
//! | see which keys a file needs | [`inspect`] |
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

mod armor;
mod chunk;
mod cost;
mod decryptor;
mod encryptor;
mod header;
mod info;
mod input;
mod input_file;
mod pipeline;
mod reader;
mod rewrite;
mod seekable;
mod sink;
mod slot;
mod writer;

pub use cost::PassphraseCost;
pub use decryptor::Decryptor;
pub use encryptor::Encryptor;
pub use info::{Info, inspect};
pub use input_file::InputFile;
pub use reader::Reader;
pub use seekable::SeekableReader;
pub use slot::Slot;
pub use writer::Writer;
