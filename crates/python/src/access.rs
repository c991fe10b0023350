//! The keywords that say who opens a file or a keyring, and who signs,
//! as the library's `Decryptor` and `Encryptor`.

use std::sync::Arc;

use pyo3::exceptions::{PyTypeError, PyUserWarning};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use sealwright::file::{Decryptor, Encryptor, External, PassphraseCost};
use sealwright::{Error, Passphrase, Recipient};

use crate::buffer::Str;
use crate::callbacks::{Prompts, Wrapper, check_signals};
use crate::error::{Exception, OrRaise, UsageError, wrong_type};
use crate::interpreter::{call_function, call_method, optional};
use crate::keys::{Identity, Signers, SigningKey};
use crate::stack;

/// A call's keywords. One that is `None` counts as absent.
pub struct Access<'a, 'py> {
    keywords: Option<&'a Bound<'py, PyDict>>,
    known: Vec<String>,
}

impl<'a, 'py> Access<'a, 'py> {
    pub fn new(keywords: Option<&'a Bound<'py, PyDict>>) -> Self {
        let known = Vec::new();
        Self { keywords, known }
    }

    /// The [`decryptor`](Self::decryptor) for a keyring, if the caller expects a lock. An empty list or
    /// mapping says so too.
    pub fn unlocker(&mut self) -> PyResult<Option<Decryptor>> {
        let locked = self.has_any(["identities", "passphrase", "wrappers"])?;
        Ok(Some(self.decryptor()?).filter(|_| locked))
    }

    /// Reads `identities`, `passphrase`, `wrappers`, `prompts` and `max_passphrase_memory`.
    pub fn decryptor(&mut self) -> PyResult<Decryptor> {
        let mut decryptor = Decryptor::new().interrupt(check_signals);
        for identity in listed(&self.get("identities")?)? {
            let known = identity.cast::<Identity>();
            let known = known.map_err(|_| wrong_type("an Identity", &identity))?;
            decryptor = decryptor.identity(&known.get().0);
        }
        if let Some(passphrase) = self.get("passphrase")? {
            decryptor = decryptor.passphrase(&to_passphrase(&passphrase)?);
        }
        let wrappers = self.get("wrappers")?;
        decryptor = (externals(&wrappers, "decrypt")?.iter()).fold(decryptor, Decryptor::external);
        if let Some(prompts) = self.get("prompts")? {
            decryptor = decryptor.prompts(Arc::new(Prompts::new(&prompts)?));
        }
        if let Some(bytes) = self.get("max_passphrase_memory")? {
            decryptor = decryptor.max_passphrase_memory(bytes.extract()?);
        }
        Ok(decryptor)
    }

    /// Reads `prompts`, and `recipients`, `passphrase`, `passphrase_cost` and `wrappers` after `prefix`.
    pub fn encryptor(&mut self, prefix: &str) -> PyResult<Encryptor> {
        let mut encryptor = Encryptor::new().interrupt(check_signals);
        let lists = listed(&self.get(&format!("{prefix}recipients"))?)?;
        for (index, list) in lists.iter().enumerate() {
            let Str(list) = list.extract()?;
            let list = stack::with_room(|| Recipient::parse_list(list));
            let list = list.map_err(|error| match (&error, lists.len()) {
                (Error::BadKey { .. }, 2..) => {
                    UsageError::new_err(format!("{prefix}recipients[{index}]: {error}"))
                }
                _ => error.exception(),
            })?;
            encryptor = list.iter().fold(encryptor, Encryptor::recipient);
        }
        if let Some(passphrase) = self.get(&format!("{prefix}passphrase"))? {
            encryptor = encryptor.passphrase(&to_passphrase(&passphrase)?);
        }
        if let Some(cost) = self.get(&format!("{prefix}passphrase_cost"))? {
            let (memory_kib, passes, lanes) = cost.extract()?;
            let cost = PassphraseCost::new(memory_kib, passes, lanes).or_raise()?;
            encryptor = encryptor.passphrase_cost(cost);
        }
        let wrappers = self.get(&format!("{prefix}wrappers"))?;
        encryptor = (externals(&wrappers, "encrypt")?.iter()).fold(encryptor, Encryptor::external);
        if let Some(prompts) = self.get("prompts")? {
            encryptor = encryptor.prompts(Arc::new(Prompts::new(&prompts)?));
        }
        Ok(encryptor)
    }

    /// Reads `signers`.
    pub fn signers(&mut self, decryptor: Decryptor) -> PyResult<Decryptor> {
        let given = self.get("signers")?;
        let lists = listed(&given)?;
        // A decryptor that is given no list checks nothing.
        if given.is_some() && lists.is_empty() {
            return Err(UsageError::new_err(
                "signers is empty, so nobody is trusted",
            ));
        }
        (lists.iter()).try_fold(decryptor, |decryptor, list| {
            Ok(decryptor.signers(&Signers::of_argument(list)?))
        })
    }

    /// Reads `sign`.
    pub fn sign(&mut self, encryptor: Encryptor) -> PyResult<Encryptor> {
        Ok(match self.get("sign")? {
            Some(key) => encryptor.sign(&SigningKey::of_argument(&key)?),
            None => encryptor,
        })
    }

    /// Reads `drop_signature`.
    pub fn drop_signature(&mut self, encryptor: Encryptor) -> PyResult<Encryptor> {
        Ok(match self.get("drop_signature")? {
            Some(drops) => encryptor.drop_signature(drops.extract()?),
            None => encryptor,
        })
    }

    /// Whether one of these keywords is present.
    pub fn has_any(&mut self, names: [&str; 3]) -> PyResult<bool> {
        (names.iter()).try_fold(false, |any, name| Ok(self.get(name)?.is_some() || any))
    }

    /// Refuses a keyword that nothing has read.
    pub fn finish(self) -> PyResult<()> {
        for (name, _) in self.keywords.into_iter().flatten() {
            let Str(name) = name.extract()?;
            if !self.known.iter().any(|known| known == name) {
                let reason = format!("unexpected keyword argument '{}'", name.escape_debug());
                return Err(PyTypeError::new_err(reason));
            }
        }
        Ok(())
    }

    fn get(&mut self, name: &str) -> PyResult<Option<Bound<'py, PyAny>>> {
        self.known.push(name.to_owned());
        let value = self.keywords.map(|it| it.get_item(name)).transpose()?;
        Ok(value.flatten().filter(|value| !value.is_none()))
    }
}

/// The items of an argument that is one thing or several.
fn listed<'py>(given: &Option<Bound<'py, PyAny>>) -> PyResult<Vec<Bound<'py, PyAny>>> {
    given.as_ref().map_or(Ok(Vec::new()), |given| {
        call_function(given.py(), ("sealwright._arguments", "listed"), (given,))?.extract()
    })
}

fn to_passphrase(text: &Bound<'_, PyAny>) -> PyResult<Passphrase> {
    Passphrase::new(text.extract::<Str<'_>>()?.0).or_raise()
}

/// The outside keys of a mapping from names to wrappers, each of which must have `method`.
fn externals(wrappers: &Option<Bound<'_, PyAny>>, method: &str) -> PyResult<Vec<External>> {
    let Some(wrappers) = wrappers else {
        return Ok(Vec::new());
    };
    let py = wrappers.py();
    if optional(wrappers, intern!(py, "items"))?.is_none() {
        return Err(wrong_type("a mapping from names to wrappers", wrappers));
    }
    let items = call_method(wrappers, intern!(py, "items"), ())?;
    let items: Vec<(Bound<'_, PyAny>, Bound<'_, PyAny>)> =
        call_function(py, ("builtins", "list"), (items,))?.extract()?;
    let external = |(name, wrapper): &(Bound<'_, PyAny>, _)| {
        let Str(name) = name.extract()?;
        External::new(name, Wrapper::new(name, wrapper, method)?).or_raise()
    };
    items.iter().map(external).collect()
}

/// Warns of a classical recipient beside a post-quantum one. `level` is `warnings.warn`'s.
pub fn warn_if_mixed(py: Python<'_>, encryptor: &Encryptor, level: u8) -> PyResult<()> {
    if encryptor.mixes_post_quantum() {
        let message = "the file is not post-quantum: a classical recipient opens it too";
        let warning = (message, py.get_type::<PyUserWarning>(), level);
        call_function(py, ("warnings", "warn"), warning)?;
    }
    Ok(())
}
