//! Slots for passphrases and for age.

use age::secrecy::ExposeSecret;
use fastrand::Rng;
use reference::formats::file::Reader;
use reference::formats::slot::{self, Cost, Slot};
use sealwright::file::{Decryptor, Encryptor, PassphraseCost};
use sealwright::{Identity, Passphrase, Recipient};

use crate::common::*;

const COMPOSED: &str = "caf\u{e9} \u{fb01}n";
const DECOMPOSED: &str = "cafe\u{301} \u{fb01}n";

fn with_passphrase(passphrase: &str) -> (Decryptor, Reader<'_>) {
    let reader = Reader {
        passphrase: Some(passphrase),
        ..Reader::default()
    };
    let passphrase = Passphrase::new(passphrase).unwrap();
    (Decryptor::new().passphrase(&passphrase), reader)
}

#[test]
fn passphrase_slots_go_both_ways() {
    let (rng, writer) = (&mut Rng::with_seed(8), writer(false));
    for (memory, passes, lanes) in [(8, 1, 1), (19, 2, 2), (64, 16, 3), (512, 1, 64)] {
        let mut written = Vec::new();
        Encryptor::new()
            .passphrase(&Passphrase::new(DECOMPOSED).unwrap())
            .passphrase_cost(PassphraseCost::new(memory, passes, lanes).unwrap())
            .encrypt(&b"data"[..], &mut written)
            .unwrap();
        let cost = Cost {
            memory,
            passes,
            lanes,
        };
        let slot = writer.passphrase_slot(DECOMPOSED, cost, &array(rng));
        for file in [written, writer.seal(&[slot], b"data")] {
            assert!(agree_on_file(&with_passphrase(COMPOSED), &file, cost));
            // Only NFKC would take the ligature apart.
            assert!(!agree_on_file(
                &with_passphrase("caf\u{e9} fin"),
                &file,
                cost
            ));
        }
    }
}

#[test]
fn a_cost_out_of_range_gets_the_same_verdict() {
    let writer = writer(false);
    let alone = with_passphrase(COMPOSED);
    let with_key = (
        alone.0.clone().key(&key()),
        Reader {
            keys: &[KEY],
            ..alone.1
        },
    );
    let too_low = [[7, 1, 1], [15, 1, 2], [8, 0, 1], [8, 1, 0], [8, 1, 1 << 29]];
    let too_high = [
        [(2 << 20) + 1, 1, 1],
        [8, 17, 1],
        [520, 1, 65],
        [u32::MAX, 1, 1 << 24],
    ];
    for cost in [&too_low[..], &too_high].concat() {
        let mut slot = writer.passphrase_slot(COMPOSED, Cost::LEAST, &[0; 16]);
        slot.body[..12].copy_from_slice(cost.map(u32::to_le_bytes).as_flattened());
        let file = writer.seal(&[slot, writer.key_slot(&KEY)], b"data");
        assert!(!agree_on_file(&alone, &file, cost));
        assert_eq!(
            agree_on_file(&with_key, &file, cost),
            too_high.contains(&cost)
        );
    }
}

fn age_identity(seed: u8) -> age::x25519::Identity {
    let prefix = bech32::Hrp::parse_unchecked("age-secret-key-");
    let text = bech32::encode_upper::<bech32::Bech32>(prefix, &[seed; 32]);
    text.unwrap().parse().unwrap()
}

/// An age slot for `identity`, with stanzas for this many others.
fn age_slot(identity: &age::x25519::Identity, others: u8, plaintext: &[u8]) -> Slot {
    let others = (1..=others).map(|seed| age_identity(seed).to_public());
    let recipients: Vec<_> = others.chain([identity.to_public()]).collect();
    let encryptor = age::Encryptor::with_recipients(recipients.iter().map(|r| r as _)).unwrap();
    let mut output = encryptor.wrap_output(Vec::new()).unwrap();
    std::io::Write::write_all(&mut output, plaintext).unwrap();
    Slot {
        kind: slot::AGE,
        body: output.finish().unwrap(),
    }
}

#[test]
fn age_slots_go_both_ways_and_wrong_ones_get_the_same_verdict() {
    let identity = age_identity(100);
    let decrypt = |body: &[u8]| age::decrypt(&identity, body).ok();
    let ours = Identity::parse(identity.to_string().expose_secret()).unwrap();
    let reader = Reader {
        age: Some(&decrypt),
        ..Reader::default()
    };
    let readers = (Decryptor::new().identity(&ours), reader);

    let recipient: Recipient = identity.to_public().to_string().parse().unwrap();
    let (encryptor, mut written) = (Encryptor::new().recipient(&recipient), Vec::new());
    encryptor.encrypt(&b"data"[..], &mut written).unwrap();
    assert!(agree_on_file(&readers, &written, "written"));

    let writer = writer(false);
    // The specification names no cause for refusing an age slot.
    let opens = |slots: &[Slot], what| {
        let file = writer.seal(slots, b"data");
        let ours = readers.0.reader(&file[..]).and_then(read_all);
        agree_but_for_the_cause(ours, readers.1.open(&file), what)
    };
    let right = slot::age_plaintext(writer.prefix, &writer.file_key);
    let flipped = |at: usize| {
        let mut plaintext = right.clone();
        plaintext[at] ^= 1;
        plaintext
    };
    // age may add a stanza of its own.
    assert!(opens(&[age_slot(&identity, 6, &right)], "7 or 8 stanzas"));
    for (what, wrong) in [
        ("9 or 10 stanzas", age_slot(&identity, 8, &right)),
        ("label", age_slot(&identity, 0, &flipped(0))),
        ("prefix", age_slot(&identity, 0, &flipped(28))),
        ("short", age_slot(&identity, 0, &right[..right.len() - 1])),
        ("long", age_slot(&identity, 0, &[&right[..], &[0]].concat())),
    ] {
        let slots = [wrong, age_slot(&identity, 0, &right)];
        assert!(!opens(&slots[..1], what));
        assert!(opens(&slots, what));
    }
    let slots = [flipped(30), right.clone()].map(|plaintext| age_slot(&identity, 0, &plaintext));
    assert!(!opens(&slots, "a wrong file key is final"));
}
