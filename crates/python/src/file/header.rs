//! Reading a file's header, and changing whom it names.

use std::io::{Seek, SeekFrom};

use pyo3::prelude::*;
use pyo3::types::PyDict;
use sealwright::file::{self, Encryptor, Slot};

use super::{decryptor, source_of};
use crate::access::{Access, warn_if_mixed};
use crate::buffer::Text;
use crate::error::{OrRaise, about_file};
use crate::interpreter::FilePath;
use crate::keys::Keys;
use crate::stack;

/// Describe a file in JSON. One that can seek is left where it was.
#[pyfunction]
pub fn summarize(file: &Bound<'_, PyAny>, seekable: bool) -> PyResult<String> {
    let mut source = source_of(file, seekable)?;
    let summarize = || {
        let start = seekable.then(|| source.stream_position()).transpose()?;
        let summary = file::summarize(&mut source);
        let len = start.map(|start| {
            let len = source.len_from(start)?;
            source.seek(SeekFrom::Start(start)).map(|_| len)
        });
        Ok::<_, sealwright::Error>(summary?.to_json(len.transpose()?.flatten()))
    };
    (file.py().detach(|| stack::with_room(summarize))).or_raise()
}

/// Rewrap or rekey a file in place, and return each slot that may have lost its reader, in JSON.
#[pyfunction]
pub fn rewrite(
    path: FilePath,
    rekey: bool,
    keys: Vec<Keys>,
    to_keys: Vec<Keys>,
    context: Text<'_>,
    keywords: &Bound<'_, PyDict>,
) -> PyResult<Vec<String>> {
    let (py, FilePath(path)) = (keywords.py(), path);
    let mut access = Access::new(Some(keywords));
    let from = decryptor(&mut access, &keys, context)?;
    let to =
        (to_keys.iter().map(|keys| &keys.0)).fold(access.encryptor("to_")?, Encryptor::keyring);
    let to = access.sign(to)?;
    let to = access.drop_signature(to)?;
    access.finish()?;
    warn_if_mixed(py, &to, 3)?;
    let rewrite = || match rekey {
        true => from.rekey_file(&path, &to),
        false => from.rewrap_file(&path, &to),
    };
    let dropped = py.detach(|| stack::with_room(rewrite));
    let dropped = dropped.map_err(|error| about_file(error, &path))?;
    Ok(dropped.iter().map(Slot::to_json).collect())
}
