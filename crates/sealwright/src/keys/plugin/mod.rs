//! age plugins (c2sp.org/age-plugin): programs that wrap and unwrap file keys, often with hardware.
//!
//! Only the text of a recipient or an identity selects a program. No part of a file does.

mod conversation;
mod process;

use std::collections::HashSet;
use std::path::PathBuf;

use age::secrecy::ExposeSecret;
use age_core::primitives::bech32_decode;
use zeroize::Zeroizing;

pub use self::conversation::Prompts;
pub(crate) use self::conversation::User;
use self::conversation::{Command, Conversation};
use super::age_header::{AgeHeader, AgeKey, Stanza};
use crate::{Error, Result};

/// More than any plugin makes for one recipient.
const MAX_STANZAS: usize = 64;

/// A recipient or an identity, and the program that its text names.
pub(crate) struct PluginKey {
    name: String,
    program: PathBuf,
    text: Zeroizing<String>,
}

impl PluginKey {
    /// Takes the text of a key whose Bech32 prefix is `before ‖ name ‖ after`, in lower case.
    /// `None` if it is malformed.
    pub(crate) fn parse(text: &str, before: &str, after: &str) -> Option<Result<Self>> {
        let prefix = bech32_decode(
            text,
            drop,
            |_| Ok(()),
            |prefix, _| Ok(prefix.to_lowercase()),
        )
        .ok()?;
        let name = prefix.strip_prefix(before)?.strip_suffix(after)?;
        let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.+".contains(&byte);
        if name.is_empty() || !name.bytes().all(is_allowed) {
            return None;
        }
        let name = format!("age-plugin-{name}");
        Some(match process::find(&name) {
            Some(program) => Ok(Self {
                name,
                program,
                text: Zeroizing::new(text.into()),
            }),
            None => Err(Error::missing_plugin(name)),
        })
    }

    /// The stanzas that give `key` to this recipient, and their labels.
    pub(crate) fn wrap(&self, key: &AgeKey, user: &User) -> Result<(Vec<Stanza>, HashSet<String>)> {
        process::run(&self.name, &self.program, "recipient-v1", user, |talk| {
            self.wrap_with(talk, key)
        })
        .map(|(wrapped, _)| wrapped)
    }

    fn wrap_with(
        &self,
        talk: &mut Conversation<'_>,
        key: &AgeKey,
    ) -> Result<(Vec<Stanza>, HashSet<String>)> {
        talk.send(["add-recipient", &self.text], b"")?;
        talk.send(["wrap-file-key"], key.expose_secret())?;
        talk.send(["extension-labels"], b"")?;
        let (mut stanzas, mut labels) = (Vec::new(), None);
        talk.listen(
            &["recipient-stanza", "labels"],
            |Command { tag, args, body }| match (&tag[..], &args[..]) {
                ("recipient-stanza", [file, tag, args @ ..])
                    if file == "0" && stanzas.len() < MAX_STANZAS =>
                {
                    stanzas.push(Stanza {
                        tag: tag.clone(),
                        args: args.to_vec(),
                        body: body.to_vec(),
                    });
                    true
                }
                ("labels", _) => labels.replace(args.into_iter().collect()).is_none(),
                _ => false,
            },
        )?;
        talk.complaint()?;
        if stanzas.is_empty() {
            return Err(talk.failure("it wrapped no key"));
        }
        Ok((stanzas, labels.unwrap_or_default()))
    }

    /// The file keys that this identity finds in `headers`, each with its header's index. One run
    /// serves them all, so a PIN is asked for once.
    pub(crate) fn unwrap(
        &self,
        headers: &[&AgeHeader],
        user: &User,
    ) -> Result<Vec<(usize, AgeKey)>> {
        let unwrap = |talk: &mut Conversation<'_>| self.unwrap_with(talk, headers);
        match process::run(&self.name, &self.program, "identity-v1", user, unwrap)? {
            (keys, Some(status)) if keys.is_empty() && !status.success() => {
                Err(conversation::failure(
                    &self.name,
                    format_args!("it gave no key, and no reason ({status})"),
                ))
            }
            (keys, _) => Ok(keys),
        }
    }

    fn unwrap_with(
        &self,
        talk: &mut Conversation<'_>,
        headers: &[&AgeHeader],
    ) -> Result<Vec<(usize, AgeKey)>> {
        talk.send(["add-identity", &self.text], b"")?;
        for (index, header) in headers.iter().enumerate() {
            let index = index.to_string();
            for Stanza { tag, args, body } in &header.stanzas {
                let words = ["recipient-stanza", &index, tag].into_iter();
                talk.send(words.chain(args.iter().map(String::as_str)), body)?;
            }
        }
        let mut keys: Vec<(usize, AgeKey)> = Vec::new();
        talk.listen(&["file-key"], |Command { args, body, .. }| {
            let index = args.first().and_then(|index| index.parse().ok());
            let index = index.filter(|&index| {
                index < headers.len() && keys.iter().all(|(known, _)| *known != index)
            });
            let (Some(index), Ok(bytes)) = (index, <&[u8; 16]>::try_from(&body[..])) else {
                return false;
            };
            keys.push((index, AgeKey::init_with_mut(|key| *key = *bytes)));
            true
        })?;
        if keys.is_empty() {
            talk.complaint()?;
            talk.check_answered()?;
        }
        Ok(keys)
    }

    /// The error for a file key that the plugin gave and that does not open its file.
    pub(crate) fn wrong_key(&self) -> Error {
        conversation::failure(
            &self.name,
            "the key that it gave does not open the file, which may be damaged",
        )
    }
}

/// Runs both state machines against a plugin that says `answers`.
#[cfg(feature = "_fuzzing")]
pub fn _fuzz_plugin(answers: &[u8]) {
    let file = format!(
        "age-encryption.org/v1\n-> x\n\n--- {}\n{:16}",
        "A".repeat(43),
        ""
    );
    let header = AgeHeader::read(&mut file.as_bytes()).expect("a well-formed header");
    let key = PluginKey {
        name: "fuzz".into(),
        program: PathBuf::new(),
        text: Zeroizing::new("key".into()),
    };
    let prompts = &User {
        prompts: Some(std::sync::Arc::new(conversation::Checking)),
        ..User::default()
    };
    let (mut input, mut output) = (answers, std::io::sink());
    let talk = &mut Conversation::new("fuzz", &mut input, &mut output, prompts);
    if let Ok((stanzas, _)) = key.wrap_with(talk, &AgeKey::init_with_mut(|_| {})) {
        assert!((1..=MAX_STANZAS).contains(&stanzas.len()));
    }
    let mut input = answers;
    let talk = &mut Conversation::new("fuzz", &mut input, &mut output, prompts);
    match key.unwrap_with(talk, &[&header, &header]) {
        Ok(keys) => assert!(keys.len() <= 2 && keys.iter().all(|(index, _)| *index < 2)),
        Err(error) => assert!(!error.to_string().contains('\x1b')),
    }
}
