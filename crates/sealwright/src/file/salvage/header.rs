//! Finding the file key, the settings and the first chunk behind a damaged header.

use std::sync::OnceLock;

use super::chunks::{Chunks, search};
use crate::file::Decryptor;
use crate::file::chunk::Cipher;
use crate::file::header::{
    Header, LENGTH_LEN, MAX_SIGNER_LEN, MAX_SLOTS_LEN, PREFIX_LEN, Prefix, START_LEN, TAG_LEN,
};
use crate::file::input::Input;
use crate::file::slot::{self, Binding, Scan, Slot};
use crate::keys::attempts::Attempts;
use crate::{Error, Result};

/// How far behind the last slot that is recognised the first chunk is looked for.
const SEARCH_LEN: usize = MAX_SIGNER_LEN + 4096;

pub(super) struct Found {
    pub(super) chunks: Chunks,
    pub(super) header_len: usize,
    pub(super) is_damaged: bool,
    /// Whether something in the header is authentic in this context.
    pub(super) is_confirmed: bool,
    #[cfg(feature = "signing")]
    pub(super) signer: Option<crate::Signer>,
}

/// The length that is stored at `at`, unless it is above `max`.
fn length_at(bytes: &[u8], at: usize, max: usize) -> Option<usize> {
    Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize).filter(|&len| len <= max)
}

/// `start` is the start of a binary file.
pub(super) fn find(decryptor: &Decryptor, start: &[u8]) -> Result<Found> {
    let stated = Input::open(start).map(|(header, _)| header);
    let slots_len = length_at(start, PREFIX_LEN, MAX_SLOTS_LEN);
    let after_start = start.get(START_LEN..).unwrap_or_default();
    let Scan { mut slots, last } = slot::scan(after_start, slots_len.unwrap_or(0));
    // What every other reader sees comes first.
    let listed = slots_len.and_then(|len| slot::parse(after_start.get(..len)?).ok());
    let listed = listed.unwrap_or_default();
    slots.retain(|slot| !listed.contains(slot));

    // Every slot is bound to the prefix, so the one that opens tells what that was.
    let true_prefix = OnceLock::new();
    let guess = Header::stated_prefix(start).or(Prefix::all().next());
    let mut binding = decryptor.binding(guess.expect("there are prefixes"));
    binding.true_prefix = Some(&true_prefix);
    let attempts = [listed, slots]
        .into_iter()
        .filter(|slots| !slots.is_empty());
    let Some(file_key) =
        Attempts::first(attempts.map(|slots| decryptor.file_key(&slots, binding)))?
    else {
        let slots = stated?.raw_slots()?.into_iter().map(Slot::of).collect();
        return Err(Error::NoKeyFits(slots));
    };
    let prefix = true_prefix.get().copied().unwrap_or(binding.prefix);
    decryptor.check_signed(prefix.signed)?;
    let binding = Binding::new(prefix, &decryptor.context);
    let cipher = Cipher::new(binding, &file_key);

    let sound = (stated.ok()).filter(|it| it.prefix == prefix && cipher.check_header(it).is_ok());
    let tag_end = slots_len.map(|len| START_LEN + len + TAG_LEN);
    let signer_len = tag_end.and_then(|at| length_at(start, at, MAX_SIGNER_LEN));
    let stated_len = match prefix.signed {
        true => tag_end
            .zip(signer_len)
            .map(|(at, len)| at + LENGTH_LEN + len),
        false => tag_end,
    };
    let is_whole = sound
        .as_ref()
        .is_some_and(|it| !prefix.signed || cipher.open_signer(&it.signer).is_some());
    let header_len = match stated_len {
        Some(len) if is_whole => len,
        _ => {
            // The last slot's own length may be the damaged one.
            let offsets = (last.end..last.end + SEARCH_LEN).chain(last);
            let guesses = stated_len
                .into_iter()
                .chain(offsets.map(|at| START_LEN + at));
            let trials = guesses.flat_map(|guess| {
                let chunks = start
                    .get(guess..)
                    .unwrap_or_default()
                    .chunks(prefix.chunk_len());
                (0..3)
                    .zip(chunks)
                    .map(move |(index, chunk)| (guess, index, chunk))
            });
            let found = search(&cipher, trials, &decryptor.interrupt)?;
            (found.or(stated_len)).ok_or(Error::BadHeader(
                "its length is lost, and so are the first chunks",
            ))?
        }
    };
    #[cfg_attr(not(feature = "signing"), allow(unused_mut))]
    let mut found = Found {
        chunks: Chunks {
            cipher,
            by_tag_alone: false,
        },
        header_len,
        is_damaged: !is_whole,
        is_confirmed: sound.is_some(),
        #[cfg(feature = "signing")]
        signer: None,
    };
    #[cfg(feature = "signing")]
    if prefix.signed {
        let header = start.get(..header_len).unwrap_or_default();
        let cipher = &mut found.chunks.cipher;
        let lens = signer_len.into_iter().chain(0..=MAX_SIGNER_LEN);
        let mut signers = lens.filter_map(|len| header.get(header.len().checked_sub(len)?..));
        if let Some(signer) = signers.find(|signer| cipher.open_signer(signer).is_some()) {
            found.signer = cipher.check_signer(signer, binding, &file_key, &decryptor.signers)?;
            found.is_confirmed = true;
        } else if decryptor.needs_signer() {
            return Err(match found.is_confirmed {
                true => Error::BadSignature("without it, no chunk can be traced to a signer"),
                false => Error::WrongContext,
            });
        } else {
            found.chunks.by_tag_alone = true;
        }
    }
    Ok(found)
}
