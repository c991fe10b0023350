//! Ed25519 signatures that some verifiers accept, on a chunk and in S.

use curve25519_dalek::constants::EIGHT_TORSION;
use curve25519_dalek::{EdwardsPoint, Scalar};
use reference::formats::ed25519::challenge;
use reference::formats::ssh::{Signature, wire};
use reference::formats::{Refusal, signed};

use super::*;

/// A public key, and a way to sign for it.
struct Oddity {
    scenario: &'static str,
    public: [u8; 32],
    sign: fn(&[u8; 32], &[u8]) -> Vec<u8>,
    /// How a file is refused if this is its V.
    refusal: Option<Refusal>,
}

pub fn cases() -> Vec<Case> {
    let both = |oddity| [on_a_chunk(&oddity), in_s(&oddity)];
    oddities().into_iter().flat_map(both).collect()
}

fn secret() -> Scalar {
    Scalar::from_bytes_mod_order(fixed("odd secret"))
}

fn encode(point: EdwardsPoint) -> [u8; 32] {
    point.compress().to_bytes()
}

/// A signature by `secret` whose R is `nonce·B + torsion`.
fn sign(
    secret: Scalar,
    nonce: u64,
    torsion: EdwardsPoint,
    public: &[u8],
    message: &[u8],
) -> Vec<u8> {
    let r = encode(EdwardsPoint::mul_base(&nonce.into()) + torsion);
    let s = Scalar::from(nonce) + challenge(&r, public, message) * secret;
    [r, s.to_bytes()].concat()
}

/// A signature for a key with a part of order 8, whose k cancels that part or does not.
fn sign_mixed(secret: Scalar, cancels: bool, public: &[u8], message: &[u8]) -> Vec<u8> {
    let mut signatures = (1..).map(|nonce| sign(secret, nonce, IDENTITY, public, message));
    let k = |signature: &[u8]| challenge(&signature[..32], public, message).to_bytes();
    let found = signatures.find(|signature| k(signature)[0].is_multiple_of(8) == cancels);
    found.expect("an endless search")
}

/// Adds the group's order, which is −1 and one more, to s.
fn unreduced(mut signature: Vec<u8>) -> Vec<u8> {
    let mut carry = 1;
    for (byte, addend) in signature[32..].iter_mut().zip((-Scalar::ONE).to_bytes()) {
        carry += u16::from(*byte) + u16::from(addend);
        (*byte, carry) = (carry as u8, carry >> 8);
    }
    signature
}

const IDENTITY: EdwardsPoint = EIGHT_TORSION[0];
const ORDER_8: EdwardsPoint = EIGHT_TORSION[1];

fn oddities() -> Vec<Oddity> {
    let point = EdwardsPoint::mul_base(&secret());
    // Here y is p + 1, which is the identity's 1 again.
    let mut wrapped = [0xff; 32];
    (wrapped[0], wrapped[31]) = (0xee, 0x7f);
    let mut no_point = [0; 32];
    no_point[0] = 2;
    let bad_key = |scenario, public| Oddity {
        scenario,
        public,
        sign: |public, message| sign_mixed(Scalar::ZERO, true, public, message),
        refusal: Some(Refusal::Signer),
    };
    let bad_signature = |scenario, point, sign| Oddity {
        scenario,
        public: encode(point),
        sign,
        refusal: Some(Refusal::Payload),
    };
    vec![
        bad_key("the identity as the key", encode(IDENTITY)),
        bad_key("a key of order 8", encode(ORDER_8)),
        bad_key("a key that is not canonical", wrapped),
        bad_key("a key that is no point", no_point),
        bad_signature("an R of small order", point, |public, message| {
            sign(secret(), 0, IDENTITY, public, message)
        }),
        bad_signature("an s that is not reduced", point, |public, message| {
            unreduced(sign(secret(), 1, IDENTITY, public, message))
        }),
        bad_signature("an R that needs the cofactor", point, |public, message| {
            sign(secret(), 1, ORDER_8, public, message)
        }),
        bad_signature(
            "a key of mixed order that needs the cofactor",
            point + ORDER_8,
            |public, message| sign_mixed(secret(), false, public, message),
        ),
        Oddity {
            scenario: "a key of mixed order that needs no cofactor",
            public: encode(point + ORDER_8),
            sign: |public, message| sign_mixed(secret(), true, public, message),
            refusal: None,
        },
    ]
}

fn on_a_chunk(oddity: &Oddity) -> Case {
    let message = signed::chunk_message(&writer(), 0, &writer().chunk(0, &data(SHORT)));
    let draft = Draft {
        signer: signed::signer_plaintext(&writer(), &oddity.public, &author()),
        chunks: vec![(data(SHORT), (oddity.sign)(&oddity.public, &message))],
    };
    let case = case(
        &format!("for the chunks, {}", oddity.scenario),
        &writer(),
        &draft,
    );
    match oddity.refusal {
        Some(refusal) => case.invalid(refusal),
        None => opens(case, SHORT, &author()),
    }
}

fn in_s(oddity: &Oddity) -> Case {
    let mut s = Signature::blank(&author());
    s.key = wire::strings(&[&b"ssh-ed25519"[..], &oddity.public]);
    s.blob = (oddity.sign)(&oddity.public, &s.signed_data(&ssh::message()));
    let case = ssh::holding(&format!("in S, {}", oddity.scenario), &s.to_bytes());
    match oddity.refusal {
        Some(_) => case.invalid(Refusal::Signer),
        None => opens_by(case, SHORT, &s.key),
    }
}
