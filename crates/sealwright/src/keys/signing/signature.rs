//! SSH signatures, held to the rules of "Signed files" in the specification.
//!
//! `ssh-key` parses and verifies them. It is laxer in places, so the rules are checked here.

use ed25519_dalek::VerifyingKey;
use ssh_key::encoding::{Decode, Encode};
use ssh_key::public::{KeyData, RsaPublicKey};
use ssh_key::{Algorithm, HashAlg, PublicKey, Signature, SshSig};

use crate::keys::ssh::{DAMAGED, string};
use crate::{Error, Result};

pub(super) const NAMESPACE: &str = "sealwright-file";
pub(super) const HASH: HashAlg = HashAlg::Sha512;
pub(super) const TYPES: &str =
    "only Ed25519, ECDSA and RSA keys sign files, and never a certificate";

/// An Ed25519 key, unless it has another encoding or is one under which anyone can sign.
pub(crate) fn strict_key(bytes: &[u8; 32]) -> Option<VerifyingKey> {
    let key = VerifyingKey::from_bytes(bytes).ok()?;
    (key.to_edwards().compress().as_bytes() == bytes && !key.is_weak()).then_some(key)
}

fn edwards_point(key: &KeyData) -> Option<&[u8; 32]> {
    match key {
        KeyData::Ed25519(key) => Some(&key.0),
        KeyData::SkEd25519(key) => Some(&key.public_key().0),
        _ => None,
    }
}

/// The length of the modulus. `key_size` rounds it up to whole bytes.
fn modulus_bits(key: &RsaPublicKey) -> usize {
    let bytes = key.n().as_bytes();
    let zeros = bytes.first().map_or(0, |byte| byte.leading_zeros());
    8 * bytes.len() - zeros as usize
}

/// Why `key` may not sign files, if so.
pub(super) fn check_key(key: &KeyData) -> Result<()> {
    const UNCOMPRESSED: &[u8] = &[4];
    let is_sound = match key {
        KeyData::Ed25519(_) | KeyData::SkEd25519(_) => {
            edwards_point(key).and_then(strict_key).is_some()
        }
        KeyData::Ecdsa(key) => key.as_sec1_bytes().starts_with(UNCOMPRESSED),
        KeyData::SkEcdsaSha2NistP256(key) => key.ec_point().as_bytes().starts_with(UNCOMPRESSED),
        KeyData::Rsa(key) if (2048..=8192).contains(&modulus_bits(key)) => true,
        KeyData::Rsa(_) => {
            return Err(Error::bad_key(
                "an RSA key that signs files has 2048 to 8192 bits",
            ));
        }
        _ => return Err(Error::bad_key(TYPES)),
    };
    is_sound.then_some(()).ok_or(Error::bad_key(DAMAGED))
}

/// As `ssh-keygen -l` prints it.
pub(super) fn fingerprint(key: &KeyData) -> String {
    key.fingerprint(HashAlg::Sha256).to_string()
}

/// What the key itself signs for `message`.
pub(super) fn signed_data(message: &[u8]) -> Vec<u8> {
    SshSig::signed_data(NAMESPACE, HASH, message).expect("the namespace is not empty")
}

/// Makes S from a key's signature of [`signed_data`]. `None` if readers would refuse it.
pub(super) fn assemble(key: &KeyData, mut signature: Signature, message: &[u8]) -> Option<Vec<u8>> {
    if let KeyData::Rsa(key) = key {
        // Some agents drop leading zeros, which one signature in 256 has.
        let missing = (modulus_bits(key).div_ceil(8)).checked_sub(signature.as_bytes().len())?;
        let padded = [&vec![0; missing], signature.as_bytes()].concat();
        signature = Signature::new(signature.algorithm(), padded).ok()?;
    }
    if let Some(bytes) = shortest_ecdsa(&signature) {
        signature = Signature::new(signature.algorithm(), bytes).ok()?;
    }
    let bytes = encode(key, &signature)?;
    verify(&bytes, message).is_ok().then_some(bytes)
}

/// An ECDSA signature with no needless zero before r or s. `ssh-key` keeps its bytes as they came.
fn shortest_ecdsa(signature: &Signature) -> Option<Vec<u8>> {
    if !matches!(
        signature.algorithm(),
        Algorithm::Ecdsa { .. } | Algorithm::SkEcdsaSha2NistP256
    ) {
        return None;
    }
    let (mut rest, mut shortest) = (signature.as_bytes(), Vec::new());
    for _ in ["r", "s"] {
        let number = string(&mut rest)?;
        let digits = &number[number.iter().position(|&byte| byte != 0)?..];
        let sign: &[u8] = if digits[0] < 0x80 { &[] } else { &[0] };
        [sign, digits].concat().encode(&mut shortest).ok()?;
    }
    // A security key adds its flags and its counter.
    Some([&shortest, rest].concat())
}

fn encode(key: &KeyData, signature: &Signature) -> Option<Vec<u8>> {
    let whole = SshSig::new(key.clone(), NAMESPACE, HASH, signature.clone());
    whole.ok()?.encode_vec().ok()
}

/// Checks that `bytes` is an S for `message`, and returns the key that made it.
pub(crate) fn verify(bytes: &[u8], message: &[u8]) -> Result<KeyData> {
    const MALFORMED: Error = Error::BadSignature("it is no SSH signature of the required form");
    let parsed = ssh_key::encoding::Decoder::from_bytes(bytes).ok();
    let parsed = parsed.and_then(|mut decoder| SshSig::decode(&mut decoder).ok());
    let parsed = parsed.ok_or(MALFORMED)?;
    let (key, signature) = (parsed.public_key(), parsed.signature());
    // This leaves one version, namespace, hash and encoding, and no bytes in between or after.
    if encode(key, signature).as_deref() != Some(bytes) {
        return Err(MALFORMED);
    }
    check_key(key).map_err(|_| Error::BadSignature("its key is not one that may sign files"))?;
    if !fits(key, signature) {
        return Err(MALFORMED);
    }
    (PublicKey::from(key.clone()).verify(NAMESPACE, message, &parsed))
        .map_err(|_| Error::BadSignature("it does not match the file"))?;
    Ok(key.clone())
}

/// Whether `signature` has the form that `key` makes.
fn fits(key: &KeyData, signature: &Signature) -> bool {
    let bytes = signature.as_bytes();
    if let KeyData::Rsa(key) = key {
        return matches!(signature.algorithm(), Algorithm::Rsa { hash: Some(_) })
            && bytes.len() == modulus_bits(key).div_ceil(8);
    }
    // R must meet what a key must. The rest of the strict rules is in every verification.
    let is_strict = || bytes.first_chunk().and_then(strict_key).is_some();
    signature.algorithm() == key.algorithm()
        && shortest_ecdsa(signature).is_none_or(|shortest| shortest == bytes)
        && (edwards_point(key).is_none() || is_strict())
}
