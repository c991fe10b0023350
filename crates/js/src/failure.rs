//! The library's errors, as `ts/native.ts` takes them.

use js_sys::Array;
use sealwright::file::Slot;
use sealwright::{Error, ErrorKind, KeyId};
use wasm_bindgen::JsValue;

pub type Result<T> = std::result::Result<T, Failure>;

const NO_KEY_FITS: &str = "no-key-fits";

/// It is thrown as an array of these four, once the module has returned.
pub struct Failure {
    class: &'static str,
    message: String,
    code: Option<&'static str>,
    key: Option<KeyId>,
}

impl Failure {
    /// For a record or a token, called `what`, that did not open.
    pub fn of_sealed(error: Error, what: &str, missing_key: Option<KeyId>) -> Self {
        let message = match (&error, missing_key) {
            (Error::Rejected, None) => format!("the {what} is not authentic"),
            (Error::Rejected, Some(id)) => {
                return Self {
                    class: "unknown key",
                    message: format!("the {what} names key {id}, which is not in the keyring"),
                    code: Some(NO_KEY_FITS),
                    key: missing_key,
                };
            }
            _ => error.to_string(),
        };
        Self {
            message,
            ..error.into()
        }
    }
}

/// The `ErrorCode` of `ts/errors.ts`.
fn code(error: &Error) -> Option<&'static str> {
    Some(match error {
        Error::NotSealwright(_) => "not-a-file",
        Error::NewerVersion(_) => "newer-version",
        Error::BadHeader(_) | Error::BadArmor(_) | Error::Damaged { .. } => "damaged",
        Error::NoKeyFits(_) => NO_KEY_FITS,
        Error::WrongContext => "wrong-context",
        Error::PassphraseTooCostly(_) | Error::AgePassphraseTooCostly(_) => "too-costly",
        Error::Unsigned | Error::UntrustedSigner { .. } | Error::BadSignature(_) => "untrusted",
        Error::LockedKeyring(_) | Error::LockedIdentity => "locked",
        _ => return None,
    })
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let code = code(&error);
        let key = match &error {
            Error::NoKeyFits(slots) => slots.iter().find_map(|slot| match slot {
                Slot::Key(id) => Some(*id),
                _ => None,
            }),
            _ => None,
        };
        let class = match (&error, error.kind()) {
            _ if key.is_some() => "unknown key",
            (Error::Expired, _) => "expired",
            (Error::WrongPassphrase, _) => "wrong passphrase",
            (Error::BadKey { reason, .. }, _) if reason.starts_with("wrong passphrase") => {
                "wrong passphrase"
            }
            (_, ErrorKind::Rejected) => "rejected",
            (_, ErrorKind::Usage) => "usage",
            (_, ErrorKind::Io) => "io",
        };
        let message = match error {
            Error::NotSealwright(it) if it.starts_with("it is an age file") => {
                "it is an age file; open it with age, or convert it with `sealwright rekey`".into()
            }
            Error::BadKey {
                plugin: Some(name), ..
            } => format!("the key needs the plugin {name}, and JavaScript cannot run one"),
            _ => error.to_string(),
        };
        Self {
            class,
            message,
            code,
            key,
        }
    }
}

impl From<Failure> for JsValue {
    fn from(failure: Failure) -> Self {
        let key = failure.key.map(|id| id.to_string());
        let members: [Self; 4] = [
            failure.class.into(),
            failure.message.into(),
            failure.code.into(),
            key.into(),
        ];
        Array::from_iter(members).into()
    }
}
