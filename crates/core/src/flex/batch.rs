//! Many messages under one subkey in one call.

use super::engine::BATCH;
use super::lanes::{Lanes, Route};
use super::subkey::Subkey;
use super::{Flex, TAG_LEN};
use crate::Error;
use crate::secret::wipe;

/// One message of a batch, and afterwards its result.
///
/// ```
/// use sealwright_core::flex::{Config, Flex, Message};
///
/// # let key = [7; 32];
/// let flex = Flex::new(Config::CIV, &key, b"")?;
/// let (mut a, mut b) = ([1; 10 + 32], [2; 70 + 32]);
/// flex.seal_batch(&mut [Message::new(b"", b"row 1", &mut a), Message::new(b"", b"row 2", &mut b)]);
///
/// let mut batch = [Message::new(b"", b"row 1", &mut a), Message::new(b"", b"row 3", &mut b)];
/// flex.open_batch(&mut batch);
/// assert_eq!(batch[0].result()?, [1; 10]);
/// assert!(batch[1].result().is_err());
/// # Ok::<(), sealwright_core::Error>(())
/// ```
pub struct Message<'a> {
    nonce: &'a [u8],
    ad: &'a [u8],
    buffer: &'a mut [u8],
    /// How many bytes before and after the result are not part of it.
    margins: Result<(u8, u8), Error>,
}

impl<'a> Message<'a> {
    /// The arguments of [`Flex::seal_in_place`] or [`Flex::open_in_place`].
    #[inline]
    pub fn new(nonce: &'a [u8], ad: &'a [u8], buffer: &'a mut [u8]) -> Self {
        Self {
            nonce,
            ad,
            buffer,
            margins: Err(Error::Rejected),
        }
    }

    /// The ciphertext after sealing, or the message after opening.
    ///
    /// # Errors
    ///
    /// What the call for one message would give; [`Error::Rejected`] before any call.
    #[inline]
    pub fn result(&self) -> Result<&[u8], Error> {
        let (before, after) = self.margins?;
        Ok(&self.buffer[before.into()..self.buffer.len() - usize::from(after)])
    }
}

impl core::fmt::Debug for Message<'_> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("Message")
            .field("len", &self.buffer.len())
            .finish_non_exhaustive()
    }
}

impl Flex {
    /// [`Flex::seal_in_place`] for each message. Short ones are several times faster this way.
    ///
    /// Lengths may differ. A message that cannot be sealed fails alone, and **its buffer still
    /// holds the plaintext**: take ciphertexts from [`Message::result`].
    pub fn seal_batch(&self, messages: &mut [Message]) {
        for group in messages.chunks_mut(BATCH) {
            for message in &mut *group {
                message.margins = self
                    .0
                    .prepare_seal(message.nonce, message.buffer)
                    .map(|()| (0, 0));
            }
            run_group::<false>(&self.0, group);
        }
    }

    /// [`Flex::open_in_place`] for each message. One that is rejected fails alone.
    pub fn open_batch(&self, messages: &mut [Message]) {
        let margins = (
            self.config().hidden_nonce_len() as u8,
            self.config().stretch() as u8,
        );
        for group in messages.chunks_mut(BATCH) {
            for message in &mut *group {
                message.margins = self
                    .0
                    .check_open(message.nonce, message.buffer.len())
                    .map(|_| margins);
            }
            run_group::<true>(&self.0, group);
            for message in group
                .iter_mut()
                .filter(|message| message.margins == Err(Error::Rejected))
            {
                wipe(message.buffer);
            }
        }
    }
}

/// Seals or opens those of up to `BATCH` messages that passed their checks.
fn run_group<const OPEN: bool>(key: &Subkey, group: &mut [Message]) {
    // A configuration has one route for short payloads and one for the rest, maybe the same.
    let (short, long) = (Route::of(key.config, 0), Route::of(key.config, usize::MAX));
    run_route::<OPEN>(key, group, short);
    if long != short {
        run_route::<OPEN>(key, group, long);
    }
}

fn run_route<const OPEN: bool>(key: &Subkey, group: &mut [Message], route: Route) {
    let mut lanes = Lanes::<BATCH>::new();
    let mut ends = [const { None }; BATCH];
    for Message {
        nonce,
        ad,
        buffer,
        margins,
    } in group
    {
        if margins.is_ok() && Route::of(key.config, key.payload_len(buffer.len())) == route {
            let (payload, tag) = key.split(buffer);
            let received = tag
                .as_deref()
                .filter(|_| OPEN)
                .copied()
                .unwrap_or([0; TAG_LEN]);
            ends[lanes.len] = Some((tag, margins));
            lanes.push(nonce, ad, payload, received);
        }
    }
    if lanes.len == 0 {
        return;
    }
    route.run::<OPEN, BATCH>(key, &mut lanes);
    for (i, (tag, margins)) in ends.iter_mut().flatten().enumerate() {
        if OPEN {
            **margins = key
                .judge(lanes.payloads[i], tag.as_deref(), &mut lanes.tags[i])
                .and(**margins);
        } else if let Some(tag) = tag {
            **tag = lanes.tags[i];
        }
    }
}
