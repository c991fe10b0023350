//! `inspect`.

use std::io::{self, Read};
use std::path::Path;

use sealwright::file::{self, Info, Summary};
use serde_json::{Map, Value};

use crate::batch::Style;
use crate::failure::{Failure, Result};
use crate::keys::{Loader, Opener};
use crate::source::Source;
use crate::{args, streams};

pub fn run(args: &args::Inspect) -> Result<()> {
    let (paths, is_json) = (args.report.inputs(), args.report.json);
    let mut loader = Loader::new(paths.iter().map(|&path| streams::or_stdin(Some(path))));
    let opener = (!args.keys.is_empty()).then(|| Opener::load(&mut loader, &args.keys));
    let mut opener = opener.transpose()?;
    let style = Style::of(&paths, is_json && paths.len() > 1);
    style.run(&paths, |path, line| {
        let (mut found, header) = Found::read(path)?;
        let tried = opener.as_mut().map_or(Ok(()), |opener| {
            let decryptor = opener.unlock(args.keys.common.context(Some(path))?)?;
            let opened = found.opened.insert(Vec::new());
            *opened = (decryptor.opened_slots(&header[..]))
                .map_err(|error| opener.explain(&found.name, error))?;
            Ok(())
        });
        match style {
            Style::Single if is_json => {
                streams::print(format!("{:#}\n", Value::Object(found.members())))?
            }
            Style::Single => streams::print(found.table())?,
            Style::Lines => line.text = found.line(),
            Style::Json => line.members = found.members(),
        }
        tried
    })
}

/// Keeps what is read, since a pipe cannot give the header twice.
struct Recording<R>(R, Vec<u8>);

impl<R: Read> Read for Recording<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        /// Above any header in its armor. Only blanks can make that longer.
        const LIMIT: usize = 16 << 20;
        let count = self.0.read(buffer)?;
        if self.1.len() < LIMIT {
            self.1.try_reserve(count)?;
            self.1.extend(&buffer[..count]);
        }
        Ok(count)
    }
}

struct Found {
    name: String,
    summary: Summary,
    file_len: Option<u64>,
    /// The indexes of the slots that open, if keys were given.
    opened: Option<Vec<usize>>,
}

impl Found {
    /// Also returns the start of the file, up to the header's end at least.
    fn read(path: &Path) -> Result<(Self, Vec<u8>)> {
        let mut input = Recording(Source::open(Some(path))?, Vec::new());
        input.0.announce();
        let summary = file::summarize(&mut input);
        let Recording(source, header) = input;
        let found = Self {
            summary: summary.map_err(|error| Failure::about(&source.name, error))?,
            name: source.name,
            file_len: source.len,
            opened: None,
        };
        Ok((found, header))
    }

    fn is(&self, property: fn(&Info) -> bool) -> bool {
        self.summary.info().is_some_and(property)
    }

    fn data(&self) -> Option<String> {
        let len = self.file_len.filter(|_| !self.summary.is_armored())?;
        Some(match self.summary.payload_len(len) {
            Ok(len) if self.is(Info::is_padded) => format!("at most {len} bytes"),
            Ok(len) => format!("{len} bytes"),
            Err(error) => error.to_string(),
        })
    }

    fn slots(&self) -> impl Iterator<Item = String> {
        (0..self.summary.slots().len()).map(|index| {
            let opens = self.opened.as_ref().is_some_and(|it| it.contains(&index));
            let mark = if opens { ", which your keys open" } else { "" };
            format!(
                "{} (slot {}{mark})",
                reader(&self.summary, index),
                index + 1
            )
        })
    }

    fn table(&self) -> String {
        let yes_or_no = |flag| if flag { "yes" } else { "no" }.to_owned();
        let mut rows = match self.summary.info() {
            Some(info) => vec![
                ("version", info.version().to_string()),
                ("mode", info.mode().name().into()),
                ("permutation", info.permutation().name().into()),
                ("chunk size", format!("{} bytes", info.chunk_size())),
                ("padded", yes_or_no(info.is_padded())),
            ],
            None => vec![("format", self.summary.format().name().into())],
        };
        rows.push(("armored", yes_or_no(self.summary.is_armored())));
        if self.is(Info::is_signed) {
            rows.push(("signed", "yes; `verify --signers` checks by whom".into()));
        }
        rows.extend(self.data().map(|data| ("data", data)));
        rows.extend(self.slots().map(|slot| ("opens with", slot)));
        rows.iter()
            .map(|(label, value)| format!("{label:<13}{value}\n"))
            .collect()
    }

    fn members(&self) -> Map<String, Value> {
        let object = serde_json::from_str(&self.summary.to_json(self.file_len));
        let mut members: Map<_, _> = object.expect("the library makes a JSON object");
        if let Some(opened) = &self.opened {
            let numbers = opened.iter().map(|index| index + 1).collect();
            members.insert("opened_slots".into(), numbers);
        }
        members
    }

    fn line(&self) -> String {
        let mut facts = vec![self.summary.format().name().to_owned()];
        facts.extend(self.is(Info::is_signed).then(|| "signed".into()));
        facts.extend(self.summary.is_armored().then(|| "armored".into()));
        facts.extend(self.data());
        let slots: Vec<_> = self.slots().collect();
        format!("{}; opens with {}", facts.join(", "), slots.join(" or "))
    }
}

/// Whose the slot at `index` is, as far as the header says.
pub fn reader(summary: &Summary, index: usize) -> String {
    let slot = &summary.slots()[index];
    match summary.ssh_fingerprint(index) {
        Some(fingerprint) => format!("{slot} {fingerprint}..."),
        None => slot.to_string(),
    }
}
