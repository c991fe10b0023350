//! The key that signs a file: in an OpenSSH key file, or in an agent.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, io};

use ssh_key::PrivateKey;
use ssh_key::public::KeyData;

use super::agent::{self, Agent};
use super::{allowed, signature};
use crate::keys::classify::{Kind, classify};
use crate::keys::interrupt::Interrupt;
use crate::keys::origin::Origin;
use crate::keys::ssh::{self, DAMAGED};
use crate::{Error, Result, text};

/// An SSH key that signs files. Give it to [`Encryptor::sign`](crate::file::Encryptor::sign).
///
/// A private key signs by itself. For a public key, a security key's handle, or a private key that is
/// still locked, `ssh-agent` is asked, once for each file.
#[derive(Clone)]
pub struct SigningKey {
    public: KeyData,
    private: Option<Arc<PrivateKey>>,
    socket: Option<PathBuf>,
    pub(crate) origin: Origin,
}

impl SigningKey {
    /// Reads a private key in OpenSSH's format or the line of a `.pub` file, in any encoding that a
    /// [`Keyring`](crate::Keyring) may have. It asks nobody anything.
    ///
    /// # Errors
    /// [`Error::BadKey`] unless it is one Ed25519 or ECDSA key, or RSA of 2,048 to 8,192 bits.
    pub fn parse(contents: impl AsRef<[u8]>) -> Result<Self> {
        let text = text::decode_key_file(contents.as_ref())?;
        let mut lines = text::entries(&text).map(|(_, line)| line);
        let first = lines.next().unwrap_or_default();
        let (public, private) = match classify(first) {
            Kind::SshPublicKey if lines.next().is_none() => (allowed::public_key(first)?.0, None),
            Kind::SshPublicKey => {
                return Err(Error::bad_key("one key signs, and the file has more lines"));
            }
            Kind::Pem => {
                let key = private_key(first, &text)?;
                let public = key.public_key().key_data().clone();
                let is_handle = public.is_sk_ed25519() || public.is_sk_ecdsa_p256();
                (public, (!is_handle).then(|| Arc::new(key)))
            }
            Kind::PuttyKey => return Err(Error::bad_key(ssh::PUTTY)),
            _ => {
                return Err(Error::bad_key(
                    "only an SSH key signs; `ssh-keygen -t ed25519` makes one",
                ));
            }
        };
        signature::check_key(&public)?;
        Ok(Self {
            public,
            private,
            socket: None,
            origin: Origin::default(),
        })
    }

    /// Reads a key's file.
    ///
    /// # Errors
    /// [`Error::Io`] if it cannot be read, and those of [`parse`](Self::parse).
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::parse(text::load_key_file(path.as_ref())?).inspect(|it| it.origin.add(path.as_ref()))
    }

    /// Whether it is a private key under a passphrase.
    pub fn is_locked(&self) -> bool {
        self.private.as_ref().is_some_and(|key| key.is_encrypted())
    }

    /// The same key, ready to sign without an agent. One that is not locked comes back as it is.
    ///
    /// # Errors
    /// [`Error::BadKey`] for a wrong passphrase.
    pub fn unlock(&self, passphrase: &str) -> Result<Self> {
        let mut unlocked = self.clone();
        if let Some(key) = unlocked.private.as_mut().filter(|key| key.is_encrypted()) {
            let open =
                ssh::contained(|| key.decrypt(passphrase))?.map_err(|error| match error {
                    ssh_key::Error::Crypto => {
                        Error::bad_key("wrong passphrase for the signing key")
                    }
                    _ => Error::bad_key(DAMAGED),
                })?;
            *key = Arc::new(open);
        }
        Ok(unlocked)
    }

    /// Names the agent's socket, in place of the variable `SSH_AUTH_SOCK`. On Windows it is a named
    /// pipe, and without either it is that of the system's OpenSSH.
    #[must_use]
    pub fn agent(mut self, socket: impl Into<PathBuf>) -> Self {
        self.socket = Some(socket.into());
        self
    }

    /// The key's fingerprint, as `ssh-keygen -l` prints it.
    pub fn fingerprint(&self) -> String {
        signature::fingerprint(&self.public)
    }

    /// Finds out whether the key could sign now. It signs nothing, so nobody has to confirm.
    ///
    /// # Errors
    /// [`Error::LockedIdentity`] if it is locked and no agent holds it. For a public key,
    /// [`Error::BadKey`] if there is no agent or that lacks the key, and [`Error::Io`] if it fails.
    pub fn check(&self) -> Result<()> {
        match self.open() {
            Some(_) => Ok(()),
            None => self.holder(&Interrupt::default()).map(drop),
        }
    }

    fn open(&self) -> Option<&PrivateKey> {
        self.private.as_deref().filter(|key| !key.is_encrypted())
    }

    /// Makes S. It is verified first, since a wrong one would cost the whole file.
    pub(crate) fn sign(&self, message: &[u8], interrupt: &Interrupt) -> Result<Vec<u8>> {
        let assemble = |made| signature::assemble(&self.public, made, message);
        if let Some(key) = self.open() {
            let made = ssh::contained(|| key.sign(signature::NAMESPACE, signature::HASH, message))?;
            let made = made.ok().and_then(|it| assemble(it.signature().clone()));
            return made.ok_or(Error::bad_key(DAMAGED));
        }
        let data = signature::signed_data(message);
        let made = self.holder(interrupt)?.sign(&self.public, &data);
        assemble(made.map_err(failed)?).ok_or_else(|| {
            failed(io::Error::other(
                "its signature is wrong, or uses RSA with SHA-1",
            ))
        })
    }

    /// A connection to an agent that has the key.
    fn holder<'a>(&self, interrupt: &'a Interrupt) -> Result<Agent<'a, impl Read + Write + use<>>> {
        let find = || {
            let variable = || std::env::var_os("SSH_AUTH_SOCK").filter(|it| !it.is_empty());
            let socket = self.socket.clone().or_else(|| variable().map(Into::into));
            let is_named = socket.is_some();
            let unnamed = || {
                Error::bad_key(
                    "only ssh-agent can sign with this key, and SSH_AUTH_SOCK is not set",
                )
            };
            let socket = socket
                .or(agent::USUAL.map(Into::into))
                .ok_or_else(unnamed)?;
            let mut agent = agent::connect(&socket, interrupt).map_err(|error| {
                failed(match error.kind() {
                    io::ErrorKind::NotFound if !is_named => return unnamed(),
                    io::ErrorKind::Interrupted => error,
                    _ => io::Error::other(format!("{}: {error}", socket.display())),
                })
            })?;
            match agent.holds(&self.public).map_err(failed)? {
                true => Ok(agent),
                false => Err(Error::bad_key(
                    "ssh-agent does not hold the signing key; add it with `ssh-add`",
                )),
            }
        };
        find().map_err(|error| match self.is_locked() && !error.is_interruption() {
            true => Error::LockedIdentity,
            false => error,
        })
    }
}

fn failed(error: io::Error) -> Error {
    Error::Io(match error.kind() {
        io::ErrorKind::Interrupted => error,
        _ => io::Error::other(format!("ssh-agent failed: {error}")),
    })
}

/// Parses a PEM block whose first line is `label`.
fn private_key(label: &str, text: &str) -> Result<PrivateKey> {
    if !label.contains("OPENSSH PRIVATE KEY") {
        return Err(Error::bad_key(match label.contains("PRIVATE KEY") {
            true => "the key is not in OpenSSH's format; `ssh-keygen -p -f FILE` converts it",
            false => "not an SSH key in OpenSSH's format",
        }));
    }
    let bytes = ssh::pem_body(&ssh::clean_pem(text)).ok_or(Error::bad_key(DAMAGED))?;
    let key = ssh::contained(|| PrivateKey::from_bytes(&bytes))?.map_err(|error| match error {
        ssh_key::Error::AlgorithmUnknown | ssh_key::Error::AlgorithmUnsupported { .. } => {
            Error::bad_key(signature::TYPES)
        }
        _ => Error::bad_key(DAMAGED),
    })?;
    if key.cipher() == ssh_key::Cipher::TdesCbc {
        return Err(Error::bad_key(ssh::CIPHER));
    }
    Ok(key)
}

impl fmt::Debug for SigningKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SigningKey")
            .field("fingerprint", &self.fingerprint())
            .finish_non_exhaustive()
    }
}
