//! S: a binary SSH signature (OpenSSH's PROTOCOL.sshsig), under the rules for signed files.

mod ecdsa;
mod key;
mod rsa;
pub mod wire;

use sha2::{Digest, Sha256, Sha512};

pub use self::ecdsa::Curve;
use self::key::{ED25519, RSA, SK_ECDSA, SK_ED25519, sk_data};
pub use self::key::{PrivateKey, fingerprint};
pub use self::rsa::Rsa;
use super::ed25519;

const MAGIC: &[u8] = b"SSHSIG";
const NAMESPACE: &str = "sealwright-file";
const HASH: &str = "sha512";

/// The fields of a signature.
#[derive(Clone, Debug)]
pub struct Signature {
    /// The version.
    pub version: u32,
    /// The public key, in the wire format.
    pub key: Vec<u8>,
    /// The namespace.
    pub namespace: &'static str,
    /// The reserved field.
    pub reserved: &'static str,
    /// The name of the message's hash.
    pub hash: &'static str,
    /// The name of the signature's algorithm.
    pub algorithm: String,
    /// The signature itself.
    pub blob: Vec<u8>,
    /// What follows that in its string: a security key's flags and counter, or else nothing.
    pub trailer: Vec<u8>,
}

impl Signature {
    /// The fields as a writer chooses them, with nothing signed yet.
    pub fn blank(key: &PrivateKey) -> Self {
        const USER_PRESENT: u8 = 1;
        let (algorithm, trailer) = match key {
            PrivateKey::Rsa(_) => ("rsa-sha2-512".into(), vec![]),
            PrivateKey::Sk(..) => (key.name(), vec![USER_PRESENT, 0, 0, 1, 2]),
            _ => (key.name(), vec![]),
        };
        Self {
            version: 1,
            key: key.public(),
            namespace: NAMESPACE,
            reserved: "",
            hash: HASH,
            algorithm,
            blob: Vec::new(),
            trailer,
        }
    }

    /// What the key signs for `message`.
    pub fn signed_data(&self, message: &[u8]) -> Vec<u8> {
        signed_data([self.namespace, self.reserved, self.hash], message)
    }

    /// Signs `message` as the other fields say.
    pub fn signed(self, key: &PrivateKey, message: &[u8]) -> Self {
        let blob = key.sign(&self.algorithm, &self.trailer, &self.signed_data(message));
        Self { blob, ..self }
    }

    /// The binary form.
    pub fn to_bytes(&self) -> Vec<u8> {
        let named = wire::strings(&[self.algorithm.as_bytes(), &self.blob]);
        let parts = [
            MAGIC,
            &self.version.to_be_bytes(),
            &wire::strings(&[&self.key]),
            &wire::strings(&[self.namespace, self.reserved, self.hash]),
            &wire::strings(&[[named, self.trailer.clone()].concat()]),
        ];
        parts.concat()
    }
}

/// What the key signs, given the namespace, the reserved field and the hash's name.
fn signed_data(fields: [&str; 3], message: &[u8]) -> Vec<u8> {
    let hash = match fields[2] {
        "sha256" => Sha256::digest(message).to_vec(),
        _ => Sha512::digest(message).to_vec(),
    };
    [MAGIC, &wire::strings(&fields), &wire::strings(&[hash])].concat()
}

/// The public key that signed `message`, if `s` keeps every rule and verifies.
pub(super) fn verify(s: &[u8], message: &[u8]) -> Option<Vec<u8>> {
    let strings = s.strip_prefix(MAGIC)?.strip_prefix(&1_u32.to_be_bytes())?;
    let [key, namespace, reserved, hash, signature] = wire::split(strings)?.try_into().ok()?;
    let fields = [NAMESPACE, "", HASH];
    if [namespace, reserved, hash] != fields.map(str::as_bytes) {
        return None;
    }
    verify_data(key, &signed_data(fields, message), signature)?;
    Some(key.to_vec())
}

fn verify_data(key: &[u8], data: &[u8], mut signature: &[u8]) -> Option<()> {
    let algorithm = str::from_utf8(wire::take_string(&mut signature)?).ok()?;
    let (blob, trailer) = (wire::take_string(&mut signature)?, signature);
    let fields = wire::split(key)?;
    let name = str::from_utf8(fields.first()?).ok()?;
    match (name, &fields[1..], trailer.len()) {
        (RSA, [e, n], 0) => rsa::verify(e, n, algorithm, data, blob),
        _ if algorithm != name => None,
        (SK_ED25519 | SK_ECDSA, [.., application], _) if str::from_utf8(application).is_err() => {
            None
        }
        (ED25519, [public], 0) => ed25519::verify(public, data, blob),
        (SK_ED25519, [public, application], 5) => {
            ed25519::verify(public, &sk_data(application, trailer, data), blob)
        }
        (SK_ECDSA, [b"nistp256", point, application], 5) => {
            Curve::P256.verify(point, &sk_data(application, trailer, data), blob)
        }
        ("ecdsa-sha2-nistp256", [b"nistp256", point], 0) => Curve::P256.verify(point, data, blob),
        ("ecdsa-sha2-nistp384", [b"nistp384", point], 0) => Curve::P384.verify(point, data, blob),
        ("ecdsa-sha2-nistp521", [b"nistp521", point], 0) => Curve::P521.verify(point, data, blob),
        _ => None,
    }
}
