//! `signed-files.json`.

mod accepted;
mod ed25519;
mod insider;
mod ssh;

use reference::formats::ed25519::Seed;
use reference::formats::file::Writer;
use reference::formats::header::{Prefix, SIGNED};
use reference::formats::signed::Draft;
use reference::formats::ssh::{PrivateKey, fingerprint};
use serde_json::Value;

use crate::case::{Case, Suite, fixed};

pub const SUITE: Suite = Suite {
    file: "signed-files.json",
    scheme: "Signed files",
    notes: "Read the contents as a file, with 'key' and 'context'. If there is 'trusted', trust \
        exactly those public keys. A valid one holds 'data_len' bytes, of which byte i is i mod \
        251, and 'signer' is the fingerprint of the key that signed it. Before it refuses an \
        invalid one, a reader may release only the start of that same sequence. Unless a case is \
        about tags, every tag in it is right.",
    cases: || {
        let groups = [accepted::cases, insider::cases, ssh::cases, ed25519::cases];
        groups.into_iter().flat_map(|cases| cases()).collect()
    },
};

/// The chunk size.
const C: usize = 4096;
/// The length of the data, where it does not matter.
const SHORT: usize = 9;

fn data(len: usize) -> Vec<u8> {
    (0..len).map(|i| (i % 251) as u8).collect()
}

fn writer() -> Writer<'static> {
    Writer {
        prefix: Prefix {
            c: 12,
            flags: SIGNED,
            ..Prefix::DEFAULT
        },
        context: b"",
        file_key: fixed("file key for signed files"),
    }
}

/// The usual writer, with a change to its prefix.
fn writer_with(change: impl FnOnce(&mut Prefix)) -> Writer<'static> {
    let mut writer = writer();
    change(&mut writer.prefix);
    writer
}

/// v.
fn seed() -> Seed {
    fixed("seed for signed files")
}

fn author() -> PrivateKey {
    PrivateKey::Ed25519(fixed("author"))
}

/// A reader of the author's files, who has an SSH key too.
fn insider() -> PrivateKey {
    PrivateKey::Ed25519(fixed("insider"))
}

/// The author's file of `len` bytes.
fn draft(writer: &Writer, len: usize) -> Draft {
    Draft::new(writer, &author(), &seed(), &data(len))
}

fn seal(writer: &Writer, draft: &Draft) -> Vec<u8> {
    draft.seal(writer, &[writer.key_slot(&fixed("first key"))])
}

/// A case whose reader trusts `trusted`, or names nobody if that is empty.
fn read(scenario: &str, context: &[u8], trusted: &[PrivateKey], file: impl AsRef<[u8]>) -> Case {
    let context = str::from_utf8(context).expect("a context that is text");
    let mut case = Case::new(scenario).hex("key", &fixed("first key"));
    if !trusted.is_empty() {
        let lines = trusted.iter().map(PrivateKey::public_line);
        case = case.with("trusted", Value::from_iter(lines));
    }
    case.with("context", context).contents(file)
}

/// A case whose reader trusts the author.
fn case(scenario: &str, writer: &Writer, draft: &Draft) -> Case {
    read(scenario, writer.context, &[author()], seal(writer, draft))
}

fn opens(case: Case, len: usize, signer: &PrivateKey) -> Case {
    opens_by(case, len, &signer.public())
}

fn opens_by(case: Case, len: usize, public: &[u8]) -> Case {
    let case = case.with("data_len", len);
    case.with("signer", fingerprint(public)).valid()
}
