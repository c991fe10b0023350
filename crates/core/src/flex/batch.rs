//! Many messages under one subkey in one call.

use super::engine::BATCH;
use super::framing::{read_tag, write_tag};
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
        run::<false>(&self.0, messages);
    }

    /// [`Flex::open_in_place`] for each message. One that is rejected fails alone.
    pub fn open_batch(&self, messages: &mut [Message]) {
        run::<true>(&self.0, messages);
    }
}

fn run<const OPEN: bool>(key: &Subkey, messages: &mut [Message]) {
    let opened = (
        key.config.hidden_nonce_len() as u8,
        key.config.stretch() as u8,
    );
    // A configuration has one route for short payloads and one for the rest, maybe the same.
    let mut queues = [
        Queue::new(Route::of(key.config, 0)),
        Queue::new(Route::of(key.config, usize::MAX)),
    ];
    for Message {
        nonce,
        ad,
        buffer,
        margins,
    } in messages
    {
        *margins = match OPEN {
            true => key.check_open(nonce, buffer.len()).map(|_| opened),
            false => key.prepare_seal(nonce, buffer).map(|()| (0, 0)),
        };
        match margins {
            Ok(_) => {}
            Err(Error::Rejected) => {
                wipe(buffer);
                continue;
            }
            Err(_) => continue,
        }
        let (payload, tag) = key.split(buffer);
        let queue =
            &mut queues[usize::from(Route::of(key.config, payload.len()) != queues[0].route)];
        let received = if OPEN { read_tag(tag) } else { [0; TAG_LEN] };
        queue.ends[queue.lanes.len] = Some(End { tag, margins });
        queue.lanes.push(nonce, ad, payload, received);
        if queue.lanes.len == BATCH {
            queue.flush::<OPEN>(key);
        }
    }
    for queue in &mut queues {
        queue.flush::<OPEN>(key);
    }
}

/// Messages that passed their checks, and wait for enough others on the same route.
struct Queue<'a> {
    route: Route,
    lanes: Lanes<'a, BATCH>,
    ends: [Option<End<'a>>; BATCH],
}

/// Where a queued message's results go.
struct End<'a> {
    tag: &'a mut [u8],
    margins: &'a mut Result<(u8, u8), Error>,
}

impl Queue<'_> {
    #[inline(always)]
    fn new(route: Route) -> Self {
        Self {
            route,
            lanes: Lanes::new(),
            ends: [const { None }; BATCH],
        }
    }

    fn flush<const OPEN: bool>(&mut self, key: &Subkey) {
        let Self { route, lanes, ends } = self;
        if lanes.len == 0 {
            return;
        }
        route.run::<OPEN, BATCH>(key, lanes);
        for (i, End { tag, margins }) in ends[..lanes.len].iter_mut().flatten().enumerate() {
            if !OPEN {
                write_tag(&lanes.tags[i], tag);
            } else if let Err(error) = key.judge(lanes.payloads[i], tag, &mut lanes.tags[i]) {
                **margins = Err(error);
                wipe(tag);
            }
        }
        lanes.len = 0;
    }
}
