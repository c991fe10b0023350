//! `intermac-aes256.json`.

use reference::formats::Refusal;
use reference::intermac::{Cipher, InterMac};

use crate::case::{Case, Suite, fixed};

pub const SUITE: Suite = Suite {
    file: "intermac-aes256.json",
    scheme: "InterMAC",
    notes: "Bare im-aes256-gcm. Each case is one stream, to be run as the section Vectors of \
        docs/spec/intermac.md says.",
    cases: || accepted().into_iter().chain(refused()).collect(),
};

fn model(chunk_len: usize) -> InterMac {
    InterMac {
        cipher: Cipher::Aes256Gcm,
        key: fixed("first key").to_vec(),
        chunk_len,
    }
}

fn case(scenario: &str, model: &InterMac, first: u64, messages: &[Vec<u8>], wire: &[u8]) -> Case {
    Case::new(scenario)
        .with("cipher", model.cipher.name())
        .with("chunk_length", model.chunk_len)
        .hex("key", &model.key)
        .hex("initial_counter", &first.to_be_bytes())
        .hex_list("messages", messages)
        .hex("ciphertext", wire)
}

fn valid(scenario: &str, chunk_len: usize, first: u64, messages: &[Vec<u8>]) -> Case {
    let model = model(chunk_len);
    let sealed = (first..u64::MAX).zip(messages);
    let wire: Vec<_> = sealed
        .flat_map(|(index, message)| model.encrypt(index, message))
        .collect();
    case(scenario, &model, first, messages, &wire).valid()
}

fn message(len: usize, last: u8) -> Vec<u8> {
    let start = fixed("message").into_iter().cycle().take(len - 1);
    start.chain([last]).collect()
}

fn accepted() -> Vec<Case> {
    let mut cases = Vec::new();
    for n in [3, 15, 16, 127] {
        let messages = [
            message(1, 7),
            message(n - 1, 0),
            message(n, 0),
            message(n + 1, 1),
            message(2 * n, 1),
        ];
        cases.push(valid(&format!("each ending with N = {n}"), n, 0, &messages));
    }
    let two = [message(4, 7), message(1, 0)];
    cases.extend([
        valid("two chunks with N = 1023", 1023, 0, &[message(1024, 7)]),
        valid("a message index that passes 2^32", 3, u32::MAX.into(), &two),
        valid("the last message indices", 3, u64::MAX - 2, &two),
        valid("a message of 257 chunks", 3, 0, &[message(3 * 257, 7)]),
    ]);
    cases
}

fn refused() -> Vec<Case> {
    let (model, ping) = (model(4), b"ping".to_vec());
    let (first, second) = (model.encrypt(0, &ping), model.encrypt(1, b"2 chunks"));
    let flipped = |at: usize| {
        let mut wire = second.clone();
        wire[at] ^= 1;
        wire
    };
    let under = |cipher, key: &[u8]| {
        InterMac {
            cipher,
            key: key.to_vec(),
            ..model
        }
        .encrypt(1, &ping)
    };
    let mut other_key = model.key.clone();
    other_key[31] ^= 1;
    let chunk = |plaintext: [u8; 5]| model.seal_chunk(0, 1, &plaintext);
    let after_ping = [
        ("a bit of the data flipped", flipped(0)),
        ("a bit of the delimiter flipped", flipped(4)),
        ("a bit of the last tag flipped", flipped(second.len() - 1)),
        (
            "two chunks swapped",
            [&second[21..], &second[..21]].concat(),
        ),
        ("a message repeated", first.clone()),
        ("a message dropped", model.encrypt(2, &ping)),
        (
            "the key's last byte changed",
            under(Cipher::Aes256Gcm, &other_key),
        ),
        (
            "AES-128 under half of the key",
            under(Cipher::Aes128Gcm, &model.key[..16]),
        ),
        (
            "ChaCha under the same key",
            under(Cipher::ChaChaPoly, &model.key),
        ),
        ("delimiter 3", chunk([7, 7, 7, 7, 3])),
        ("a chunk of only fill", chunk([0, 0, 0, 0, 2])),
        ("a fill that no sender chooses", chunk([7, 7, 1, 1, 2])),
    ];
    let cases = after_ping.map(|(scenario, rest)| {
        let wire = [&first[..], &rest].concat();
        case(scenario, &model, 0, std::slice::from_ref(&ping), &wire).invalid(Refusal::Stream)
    });
    cases.into()
}
