//! The two roles, and the order of a handshake's steps, without I/O.

use std::sync::Arc;
use std::time::Duration;
use std::{fmt, mem, slice};

use super::Options;
use super::exchange::{Answered, FIRST_LEN, Offered, SECOND_LEN, Seeds, Side, draw};
use crate::Keyring;
use crate::channel::secret::{HANDSHAKE_STACK, scrubbed};
use crate::channel::{Error, Opener, Sealer};
use crate::platform::Deadline;

/// A stranger's first message costs a trial of each key.
const MAX_KEYS: usize = 1024;

/// The side that connects. One serves any number of channels, and its clones are cheap.
#[derive(Clone)]
pub struct Initiator(Arc<Side>);

impl Initiator {
    /// An initiator with the primary key of `keyring`, for the listener named `service`.
    ///
    /// # Errors
    /// [`Error::NoService`] if the name is empty.
    pub fn new(
        keyring: &Keyring,
        service: impl AsRef<[u8]>,
        options: Options,
    ) -> Result<Self, Error> {
        let primary = slice::from_ref(keyring.primary());
        Ok(Self(Side::new(primary, service.as_ref(), options)?.into()))
    }

    /// Starts a handshake, and appends its first message to `out`.
    ///
    /// # Errors
    /// [`Error::Random`] and [`Error::OutOfMemory`].
    pub fn start(&self, out: &mut Vec<u8>) -> Result<Handshake, Error> {
        scrubbed::<HANDSHAKE_STACK, _>(|| self.offer(&draw()?, out))
    }

    /// Fixes the randomness, for known answers. Not part of the stable interface.
    #[cfg(feature = "_conformance")]
    #[doc(hidden)]
    pub fn _start_with(&self, seeds: &[u8; 96], out: &mut Vec<u8>) -> Result<Handshake, Error> {
        self.offer(&fixed(seeds), out)
    }

    fn offer(&self, seeds: &Seeds<3>, out: &mut Vec<u8>) -> Result<Handshake, Error> {
        let offered = self.0.offer(seeds, out)?;
        Ok(Handshake::new(Step::Second(offered), &self.0))
    }
}

/// The side that accepts. One serves any number of channels, and its clones are cheap.
#[derive(Clone)]
pub struct Responder(Arc<Side>);

impl Responder {
    /// A responder that takes any key of `keyring`. No two listeners with one key may have the same
    /// `service`, or the network can lead a client from one to the other.
    ///
    /// # Errors
    /// [`Error::NoService`] if the name is empty, and [`Error::TooManyKeys`] past 1,024.
    pub fn new(
        keyring: &Keyring,
        service: impl AsRef<[u8]>,
        options: Options,
    ) -> Result<Self, Error> {
        if keyring.keys().len() > MAX_KEYS {
            return Err(Error::TooManyKeys);
        }
        Ok(Self(
            Side::new(keyring.keys(), service.as_ref(), options)?.into(),
        ))
    }

    /// Starts a handshake, which waits for the initiator.
    pub fn start(&self) -> Handshake {
        Handshake::new(Step::First(self.clone(), None), &self.0)
    }

    /// Fixes the randomness, for known answers. Not part of the stable interface.
    #[cfg(feature = "_conformance")]
    #[doc(hidden)]
    pub fn _start_with(&self, seeds: &[u8; 64]) -> Handshake {
        Handshake::new(Step::First(self.clone(), Some(fixed(seeds))), &self.0)
    }
}

#[cfg(feature = "_conformance")]
fn fixed<const COUNT: usize>(bytes: &[u8]) -> Seeds<COUNT> {
    Seeds::new(std::array::from_fn(|i| bytes.as_chunks().0[i]))
}

/// The start of a Noise channel that does no I/O.
///
/// Send all that is appended to `out`, in order, and feed it what arrives. It reads no timer of its
/// own accord: stop waiting for the peer when [`Handshake::time_left`] has passed.
///
/// ```
/// use sealwright::Keyring;
/// use sealwright::channel::Event;
/// use sealwright::channel::noise::{Initiator, Options, Responder};
///
/// let keyring = Keyring::generate()?;
/// let (mut first, mut second, mut third) = (Vec::new(), Vec::new(), Vec::new());
/// let mut client = Initiator::new(&keyring, "echo", Options::default())?.start(&mut first)?;
/// let mut server = Responder::new(&keyring, "echo", Options::default())?.start();
///
/// assert!(server.feed(&mut &first[..], &mut second)?.is_none());
/// let (mut sealer, _) = client.feed(&mut &second[..], &mut third)?.unwrap();
/// sealer.seal(b"ping", &mut third)?;
///
/// let mut input = &third[..];
/// let (_, mut opener) = server.feed(&mut input, &mut Vec::new())?.unwrap();
/// assert_eq!(opener.key_id(), keyring.primary().id());
/// assert_eq!(opener.feed(&mut input)?, Some(Event::Message(b"ping")));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Handshake {
    step: Step,
    /// What has arrived of the bytes that the step waits for.
    arrived: Vec<u8>,
    deadline: Option<Deadline>,
}

/// What a handshake waits for.
enum Step {
    /// The seeds are there only for known answers. Otherwise they are drawn once the message has
    /// come, so that a fork while waiting cannot use them twice.
    First(Responder, Option<Seeds<2>>),
    Second(Offered),
    Confirm(Answered),
    Nothing(Error),
}

impl Handshake {
    fn new(step: Step, side: &Side) -> Self {
        Self {
            step,
            arrived: Vec::new(),
            deadline: side.options.handshake_timeout.map(Deadline::after),
        }
    }

    /// Takes bytes from the front of `input`, and appends to `out` what is to be sent.
    ///
    /// `None` means that it took them all and needs more. Otherwise the peer has shown its key, and
    /// the rest of `input` is for the opener. Send `out` at once in either case.
    ///
    /// # Errors
    /// [`Error::UnknownPeer`], [`Error::Forbidden`], [`Error::Rejected`], [`Error::TimedOut`],
    /// [`Error::Forked`], [`Error::Random`] and [`Error::OutOfMemory`], all for good: end the
    /// connection and send nothing more. Once it has given the channel, [`Error::HandshakeOver`].
    pub fn feed(
        &mut self,
        input: &mut &[u8],
        out: &mut Vec<u8>,
    ) -> Result<Option<(Sealer, Opener)>, Error> {
        self.advance(input, out).map_err(|error| self.fail(error))
    }

    /// How many more bytes the next step takes; 0 once it is over. Reading no more than this leaves
    /// all of the channel's own bytes in the stream.
    pub fn needs(&self) -> usize {
        let len = match &self.step {
            Step::First(..) => FIRST_LEN,
            Step::Second(_) => SECOND_LEN,
            Step::Confirm(answered) => answered.confirm_len(),
            Step::Nothing(_) => return 0,
        };
        len - self.arrived.len()
    }

    /// How much longer to wait for the peer, if there is a limit. At zero, `feed` fails.
    pub fn time_left(&self) -> Option<Duration> {
        self.deadline.map(Deadline::left)
    }

    /// Call this if the stream ends or is reset. It gives the error to report: [`Error::Refused`] if
    /// a responder sent nothing, and otherwise [`Error::Truncated`] or an earlier one.
    pub fn cut(&mut self) -> Error {
        self.fail(match self.step {
            Step::Nothing(error) => error,
            Step::Second(_) if self.arrived.is_empty() => Error::Refused,
            _ => Error::Truncated,
        })
    }

    /// Feeds what one read of a stream gave, for both adapters.
    pub(super) fn feed_read(
        &mut self,
        read: std::io::Result<&[u8]>,
        out: &mut Vec<u8>,
    ) -> std::io::Result<Option<(Sealer, Opener)>> {
        use std::io::ErrorKind::{ConnectionReset, UnexpectedEof};
        match read {
            Ok([]) => Err(self.cut().into()),
            Ok(mut input) => Ok(self.feed(&mut input, out)?),
            Err(error) if matches!(error.kind(), ConnectionReset | UnexpectedEof) => {
                Err(self.cut().into())
            }
            Err(error) => Err(error),
        }
    }

    fn advance(
        &mut self,
        input: &mut &[u8],
        out: &mut Vec<u8>,
    ) -> Result<Option<(Sealer, Opener)>, Error> {
        loop {
            if let Step::Nothing(error) = self.step {
                return Err(error);
            }
            if self.time_left() == Some(Duration::ZERO) {
                return Err(Error::TimedOut);
            }
            if input.is_empty() {
                return Ok(None);
            }
            let needed = self.needs();
            (self.arrived.try_reserve_exact(needed)).map_err(|_| Error::OutOfMemory)?;
            let (taken, rest) = input.split_at(needed.min(input.len()));
            self.arrived.extend_from_slice(taken);
            *input = rest;
            if taken.len() < needed {
                return Ok(None);
            }
            let bytes = mem::take(&mut self.arrived);
            if let Some(channel) = scrubbed::<HANDSHAKE_STACK, _>(|| self.take_step(&bytes, out))? {
                return Ok(Some(channel));
            }
        }
    }

    fn take_step(
        &mut self,
        bytes: &[u8],
        out: &mut Vec<u8>,
    ) -> Result<Option<(Sealer, Opener)>, Error> {
        match mem::replace(&mut self.step, Step::Nothing(Error::HandshakeOver)) {
            Step::First(responder, seeds) => {
                let seeds = seeds.map_or_else(draw, Ok)?;
                self.step = Step::Confirm(responder.0.answer(bytes, &seeds, out)?);
                Ok(None)
            }
            Step::Second(offered) => offered.finish(bytes, out).map(Some),
            Step::Confirm(answered) => answered.finish(bytes).map(Some),
            Step::Nothing(error) => Err(error),
        }
    }

    fn fail(&mut self, error: Error) -> Error {
        (self.step, self.arrived) = (Step::Nothing(error), Vec::new());
        error
    }
}

macro_rules! debug_without_secrets {
    ($($name:ident),*) => {$(
        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    )*};
}

debug_without_secrets!(Initiator, Responder, Handshake);
