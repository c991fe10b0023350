//! The rules for S. No reader here names whom to trust, so that only the rule can refuse a file.

use reference::formats::header::{MAX_SIGNER_LEN, TAG_LEN};
use reference::formats::ssh::{Curve, Signature, wire};
use reference::formats::{Refusal, ed25519, signed};

use super::*;

pub fn cases() -> Vec<Case> {
    let groups = [envelope(), certificate(), ecdsa(), rsa(), security_keys()];
    groups.into_iter().flatten().collect()
}

/// The message of S in the usual file.
pub fn message() -> Vec<u8> {
    signed::signer_message(&writer(), &ed25519::public(&seed()))
}

/// The usual file, with any bytes for S.
pub fn holding(scenario: &str, s: &[u8]) -> Case {
    let mut draft = draft(&writer(), SHORT);
    draft.signer.splice(32.., s.iter().copied());
    read(scenario, b"", &[], seal(&writer(), &draft))
}

/// S, with a change that the key then signs.
fn signing(key: &PrivateKey, change: impl FnOnce(&mut Signature)) -> Signature {
    let mut signature = Signature::blank(key);
    change(&mut signature);
    signature.signed(key, &message())
}

/// S, with a change after it was signed.
fn altered(key: &PrivateKey, change: impl FnOnce(&mut Signature)) -> Signature {
    let mut signature = signing(key, |_| {});
    change(&mut signature);
    signature
}

fn good(scenario: &str, key: &PrivateKey, s: Signature) -> Case {
    opens(holding(scenario, &s.to_bytes()), SHORT, key)
}

fn bad(scenario: &str, s: Signature) -> Case {
    holding(scenario, &s.to_bytes()).invalid(Refusal::Signer)
}

/// Changes one of the strings that fill `bytes`.
fn edit(bytes: &mut Vec<u8>, index: usize, change: impl FnOnce(&mut Vec<u8>)) {
    let parts = wire::split(bytes).expect("strings").into_iter();
    let mut parts: Vec<_> = parts.map(Vec::from).collect();
    change(&mut parts[index]);
    *bytes = wire::strings(&parts);
}

fn add_zero(number: &mut Vec<u8>) {
    number.insert(0, 0);
}

fn envelope() -> Vec<Case> {
    let key = &author();
    let s = signing(key, |_| {}).to_bytes();
    let bytes = |scenario, s: &[u8]| holding(scenario, s).invalid(Refusal::Signer);
    vec![
        bytes("another magic in S", &[b"SSHSIH", &s[6..]].concat()),
        bytes("a byte after S", &[&s[..], &[0]].concat()),
        bytes("an empty string after S", &[&s[..], &[0; 4]].concat()),
        bytes("S a byte short", &s[..s.len() - 1]),
        bad("version 0", signing(key, |s| s.version = 0)),
        bad("version 2", signing(key, |s| s.version = 2)),
        bad(
            "a reserved field that is signed",
            signing(key, |s| s.reserved = "x"),
        ),
        bad(
            "a reserved field that is not signed",
            altered(key, |s| s.reserved = "x"),
        ),
        bad("another namespace", signing(key, |s| s.namespace = "file")),
        bad(
            "another namespace that is not signed",
            altered(key, |s| s.namespace = "file"),
        ),
        bad(
            "a NUL after the namespace",
            signing(key, |s| s.namespace = "sealwright-file\0"),
        ),
        bad("the hash sha256", signing(key, |s| s.hash = "sha256")),
        bad("a byte after the key", altered(key, |s| s.key.push(0))),
        bad(
            "a byte after the key's point",
            altered(key, |s| edit(&mut s.key, 1, |point| point.push(0))),
        ),
        bad(
            "a byte after the signature",
            altered(key, |s| s.trailer.push(0)),
        ),
        bad("a byte after R and s", altered(key, |s| s.blob.push(0))),
        bad("a changed signature", altered(key, |s| s.blob[32] ^= 1)),
        bad(
            "Ed25519 under RSA's name",
            altered(key, |s| s.algorithm = "rsa-sha2-512".into()),
        ),
    ]
}

/// The author's key, certified by itself (OpenSSH's PROTOCOL.certkeys).
fn certificate() -> Vec<Case> {
    const NAME: &[u8] = b"ssh-ed25519-cert-v01@openssh.com";
    const USER: u32 = 1;
    let (seed, serial, after, before) = (fixed("author"), 1_u64, 0_u64, u64::MAX);
    let mut body = wire::strings(&[NAME, &fixed("nonce"), &ed25519::public(&seed)]);
    body.extend([&serial.to_be_bytes()[..], &USER.to_be_bytes()].concat());
    body.extend(wire::strings(&[b"id".to_vec(), wire::strings(&["author"])]));
    body.extend([after, before].map(u64::to_be_bytes).as_flattened());
    body.extend(wire::strings(&[vec![], vec![], vec![], author().public()]));
    let signature = wire::strings(&[&b"ssh-ed25519"[..], &ed25519::sign(&seed, &body)]);
    body.extend(wire::strings(&[signature]));
    vec![bad("a certificate", altered(&author(), |s| s.key = body))]
}

fn ecdsa() -> Vec<Case> {
    let on = |curve| PrivateKey::Ecdsa(curve, fixed("author").into());
    let high = |curve: Curve| altered(&on(curve), |s| s.blob = curve.negate(&s.blob));
    let accepted = |curve: Curve| {
        good(
            &format!("the higher s on {}", curve.name()),
            &on(curve),
            high(curve),
        )
    };
    let mut negative = high(Curve::P256);
    edit(&mut negative.blob, 1, |s| assert_eq!(s.remove(0), 0));
    let compress = |point: &mut Vec<u8>| {
        point[0] = 2 + point[64] % 2;
        point.truncate(33);
    };
    let key = &on(Curve::P256);
    let mut cases = Vec::from(Curve::ALL.map(accepted));
    let sk = &PrivateKey::Sk(key.clone().into(), b"ssh:".into());
    cases.extend([
        with_a_short_r(),
        bad(
            "a compressed point in a security key",
            altered(sk, |s| edit(&mut s.key, 2, compress)),
        ),
        bad(
            "a needless zero before a security key's r",
            altered(sk, |s| edit(&mut s.blob, 0, add_zero)),
        ),
        bad(
            "a compressed point",
            altered(key, |s| edit(&mut s.key, 2, compress)),
        ),
        bad(
            "a point that is not on the curve",
            altered(key, |s| edit(&mut s.key, 2, |point| point[64] ^= 1)),
        ),
        bad(
            "another curve in the key",
            altered(key, |s| {
                edit(&mut s.key, 1, |name| *name = b"nistp384".into())
            }),
        ),
        bad(
            "another curve's algorithm",
            altered(key, |s| s.algorithm = on(Curve::P384).name()),
        ),
        bad(
            "a needless zero before r",
            altered(key, |s| edit(&mut s.blob, 0, add_zero)),
        ),
        bad(
            "a needless zero before s",
            altered(key, |s| edit(&mut s.blob, 1, add_zero)),
        ),
        bad("a negative s", negative),
        bad(
            "r and s of zero",
            altered(key, |s| s.blob = wire::strings(&["", ""])),
        ),
        bad("a byte after r and s", altered(key, |s| s.blob.push(0))),
    ]);
    cases
}

/// One signature in 512 is like this, and a reader that expects 32 bytes refuses it.
fn with_a_short_r() -> Case {
    let key = PrivateKey::Ecdsa(Curve::P256, fixed("short r 296").into());
    let s = signing(&key, |_| {});
    assert!(wire::split(&s.blob).expect("r and s")[0].len() < 32);
    good("an r of 31 bytes", &key, s)
}

fn rsa() -> Vec<Case> {
    let sized = |scenario, bits, exponent, is_allowed| {
        let key = PrivateKey::rsa(bits, exponent);
        match is_allowed {
            true => good(scenario, &key, signing(&key, |_| {})),
            false => bad(scenario, signing(&key, |_| {})),
        }
    };
    let key = &PrivateKey::rsa(2048, 65537);
    let with = |algorithm: &str| signing(key, |s| s.algorithm = algorithm.into());
    // With one bit in the modulus's first byte, most signatures start with a zero.
    let odd = &PrivateKey::rsa(2049, 65537);
    vec![
        good("rsa-sha2-256", key, with("rsa-sha2-256")),
        bad("ssh-rsa, which is SHA-1", with("ssh-rsa")),
        bad(
            "SHA-512 under the name ssh-rsa",
            altered(key, |s| s.algorithm = "ssh-rsa".into()),
        ),
        bad(
            "SHA-512 under the name rsa-sha2-256",
            altered(key, |s| s.algorithm = "rsa-sha2-256".into()),
        ),
        bad(
            "a key named rsa-sha2-512",
            altered(key, |s| {
                edit(&mut s.key, 0, |name| *name = b"rsa-sha2-512".into())
            }),
        ),
        sized("RSA with 1024 bits", 1024, 65537, false),
        sized("RSA with 2047 bits", 2047, 65537, false),
        sized("RSA with 8192 bits", 8192, 65537, true),
        sized("RSA with 8193 bits", 8193, 65537, false),
        sized("the exponent 1", 2048, 1, false),
        sized("the exponent 3", 2048, 3, true),
        sized("the exponent 2^33 - 1", 2048, (1 << 33) - 1, true),
        sized("the exponent 2^33 + 1", 2048, (1 << 33) + 1, false),
        good(
            "an RSA signature that starts with a zero",
            odd,
            signing(odd, |_| {}),
        ),
        bad(
            "an RSA signature without its zero",
            altered(odd, |s| assert_eq!(s.blob.remove(0), 0)),
        ),
        bad(
            "an RSA signature with one more zero",
            altered(key, |s| add_zero(&mut s.blob)),
        ),
        bad(
            "a needless zero before e",
            altered(key, |s| edit(&mut s.key, 1, add_zero)),
        ),
        bad(
            "a needless zero before n",
            altered(key, |s| edit(&mut s.key, 2, add_zero)),
        ),
        bad(
            "a negative n",
            altered(key, |s| edit(&mut s.key, 2, |n| assert_eq!(n.remove(0), 0))),
        ),
    ]
}

fn security_keys() -> Vec<Case> {
    let mut cases = Vec::new();
    for inner in [
        author(),
        PrivateKey::Ecdsa(Curve::P256, fixed("author").into()),
    ] {
        let key = &PrivateKey::Sk(inner.clone().into(), b"ssh:".into());
        let about = |fault: &str| format!("{}: {fault}", key.name());
        cases.extend([
            good(
                &about("no flags and a counter of 0"),
                key,
                signing(key, |s| s.trailer.fill(0)),
            ),
            good(
                &about("all flags and the last counter"),
                key,
                signing(key, |s| s.trailer.fill(255)),
            ),
            bad(
                &about("an application that is not UTF-8"),
                signing(
                    &PrivateKey::Sk(inner.clone().into(), b"ssh:\xff".into()),
                    |_| {},
                ),
            ),
            bad(&about("changed flags"), altered(key, |s| s.trailer[0] ^= 4)),
            bad(
                &about("a changed counter"),
                altered(key, |s| s.trailer[4] ^= 1),
            ),
            bad(
                &about("no flags or counter"),
                signing(key, |s| s.trailer.clear()),
            ),
            bad(
                &about("a byte after the counter"),
                altered(key, |s| s.trailer.push(0)),
            ),
            bad(
                &about("the plain key's algorithm"),
                altered(key, |s| s.algorithm = inner.name()),
            ),
        ]);
    }
    // Only a long application can make a sound signer this large.
    let filling = |len: usize| {
        let with = |len| PrivateKey::Sk(author().into(), [&b"ssh:"[..], &vec![b'x'; len]].concat());
        let least = 32 + signing(&with(0), |_| {}).to_bytes().len() + TAG_LEN;
        with(len - least)
    };
    let [most, more] = [MAX_SIGNER_LEN, MAX_SIGNER_LEN + 1].map(filling);
    let too_long = holding(
        "a signer of 16,385 bytes",
        &signing(&more, |_| {}).to_bytes(),
    );
    cases.push(good(
        "a signer of 16,384 bytes",
        &most,
        signing(&most, |_| {}),
    ));
    cases.push(too_long.invalid(Refusal::Header));
    cases
}
