//! The handshake's two messages: their payloads, ML-KEM, and the channel that comes of them.

use hkdf::Hkdf;
use ml_kem::{Decapsulate, DecapsulationKey768, EncapsulationKey768, KeyExport};
use zeroize::{Zeroize, Zeroizing};

use super::Options;
use super::pattern::{OVERHEAD, Pattern, SEED_LEN};
use crate::channel::options::MAX_MESSAGE_CAP;
use crate::channel::secret::Secret;
use crate::channel::{self, Error, Opener, Role, Sealer};
use crate::intermac::CHUNK_OVERHEAD;
use crate::platform::Process;
use crate::{Key, KeyId};

const ENCAPSULATION_KEY_LEN: usize = 1184;
const CIPHERTEXT_LEN: usize = 1088;
const FIRST_PAYLOAD_LEN: usize = 1 + 4 + 4 + ENCAPSULATION_KEY_LEN;
const SECOND_PAYLOAD_LEN: usize = 4 + CIPHERTEXT_LEN;
pub(super) const FIRST_LEN: usize = FIRST_PAYLOAD_LEN + OVERHEAD;
pub(super) const SECOND_LEN: usize = SECOND_PAYLOAD_LEN + OVERHEAD;

/// One side's randomness: its X25519 key, and then ML-KEM's d and z, or its m.
pub(super) type Seeds<const COUNT: usize> = Zeroizing<[[u8; SEED_LEN]; COUNT]>;

pub(super) fn draw<const COUNT: usize>() -> Result<Seeds<COUNT>, Error> {
    let mut seeds = Zeroizing::new([[0; SEED_LEN]; COUNT]);
    for seed in &mut *seeds {
        *seed = *crate::random::fresh().map_err(|_| Error::Random)?;
    }
    Ok(seeds)
}

/// What all the handshakes of one side have in common.
pub(super) struct Side {
    /// Never empty.
    psks: Vec<(KeyId, Secret)>,
    prologue: Vec<u8>,
    pub(super) options: Options,
}

impl Side {
    pub(super) fn new(keys: &[Key], service: &[u8], options: Options) -> Result<Self, Error> {
        if service.is_empty() {
            return Err(Error::NoService);
        }
        let psk = |key: &Key| {
            let (mut prk, hkdf) = Hkdf::extract(Some(b""), key.expose_bytes());
            prk[..].zeroize();
            (key.id(), Secret::by_hkdf(&hkdf, b"sealwright noise psk"))
        };
        Ok(Self {
            psks: keys.iter().map(psk).collect(),
            prologue: [b"sealwright noise 1\0", service].concat(),
            options,
        })
    }

    /// Appends message 1 to `out`.
    pub(super) fn offer(&self, seeds: &Seeds<3>, out: &mut Vec<u8>) -> Result<Offered, Error> {
        let ((key_id, psk), chosen) = (&self.psks[0], self.options.chosen);
        let mut kem_seed = Zeroizing::new(ml_kem::Seed::default());
        kem_seed.copy_from_slice(seeds[1..].as_flattened());
        let kem = Box::new(DecapsulationKey768::from_seed(*kem_seed));
        let payload = [
            &[chosen.cipher.id()][..],
            &to_wire(chosen.chunk_len),
            &to_wire(chosen.max_message_len),
            &kem.encapsulation_key().to_bytes(),
        ];
        let mut pattern = Pattern::new(Role::Initiator, psk, &self.prologue, &seeds[0])?;
        pattern.write(&payload.concat(), out)?;
        Ok(Offered {
            pattern,
            kem,
            options: self.options,
            key_id: *key_id,
            process: Process::current(),
        })
    }

    /// Appends message 2 to `out`, or nothing if `first` is refused.
    pub(super) fn answer(
        &self,
        first: &[u8],
        seeds: &Seeds<2>,
        out: &mut Vec<u8>,
    ) -> Result<Answered, Error> {
        let (key_id, mut pattern, payload) = self.open(first, &seeds[0])?;
        let chosen = self.options.adopt(payload[0], from_wire(&payload[1..]))?;
        let kem = (payload[9..].try_into().ok()).and_then(|key| EncapsulationKey768::new(key).ok());
        let (ciphertext, kem_secret) =
            (kem.ok_or(Error::Rejected)?).encapsulate_deterministic((&seeds[1]).into());
        let kem_secret = Zeroizing::new(kem_secret);
        let reply = [&to_wire(chosen.max_message_len)[..], &ciphertext].concat();
        pattern.write(&reply, out)?;

        let [theirs, ours] = pattern.secrets(&kem_secret);
        let sending = sending(chosen, &payload[5..]);
        let sealer = Sealer::new(ours, sending, Process::current())?;
        Ok(Answered {
            sealer: sealer.with_period(Some(self.options.rekey_period)),
            theirs,
            chosen,
            key_id,
        })
    }

    /// Finds the key that opens message 1.
    fn open(
        &self,
        first: &[u8],
        seed: &[u8; SEED_LEN],
    ) -> Result<(KeyId, Pattern, [u8; FIRST_PAYLOAD_LEN]), Error> {
        for (key_id, psk) in &self.psks {
            let mut pattern = Pattern::new(Role::Responder, psk, &self.prologue, seed)?;
            if let Some(payload) = pattern.read(first) {
                return Ok((*key_id, pattern, payload));
            }
        }
        Err(Error::UnknownPeer)
    }
}

/// An initiator that waits for message 2.
pub(super) struct Offered {
    pattern: Pattern,
    kem: Box<DecapsulationKey768>,
    options: Options,
    key_id: KeyId,
    /// Whoever drew the seeds is the only process that may send under the keys that come of them.
    process: Process,
}

impl Offered {
    /// Takes message 2, and appends confirm to `out`.
    pub(super) fn finish(
        mut self,
        second: &[u8],
        out: &mut Vec<u8>,
    ) -> Result<(Sealer, Opener), Error> {
        let payload: [u8; SECOND_PAYLOAD_LEN] = self.pattern.read(second).ok_or(Error::Rejected)?;
        let ciphertext = payload[4..].try_into().map_err(|_| Error::Rejected)?;
        let kem_secret = Zeroizing::new(self.kem.decapsulate(ciphertext));
        let [ours, theirs] = self.pattern.secrets(&kem_secret);

        let chosen = self.options.chosen;
        let opener = Opener::new(theirs, chosen, self.key_id)?;
        let mut sealer = Sealer::new(ours, sending(chosen, &payload), self.process)?
            .with_period(Some(self.options.rekey_period));
        sealer.confirm(out)?;
        Ok((sealer, opener))
    }
}

/// A responder that waits for confirm. Its peer may be a replay.
pub(super) struct Answered {
    sealer: Sealer,
    theirs: Secret,
    chosen: channel::Options,
    key_id: KeyId,
}

impl Answered {
    pub(super) fn confirm_len(&self) -> usize {
        self.chosen.chunk_len + CHUNK_OVERHEAD
    }

    pub(super) fn finish(self, confirm: &[u8]) -> Result<(Sealer, Opener), Error> {
        let opener = Opener::confirmed(self.theirs, self.chosen, self.key_id, confirm)?;
        Ok((self.sealer, opener))
    }
}

/// The settings for sending to a peer whose cap stands at the start of `cap`.
fn sending(chosen: channel::Options, cap: &[u8]) -> channel::Options {
    channel::Options {
        max_message_len: from_wire(cap).min(MAX_MESSAGE_CAP),
        ..chosen
    }
}

/// A length that the options have kept below 2^32.
fn to_wire(len: usize) -> [u8; 4] {
    (len as u32).to_le_bytes()
}

fn from_wire(bytes: &[u8]) -> usize {
    u32::from_le_bytes(std::array::from_fn(|i| bytes[i])) as usize
}
