//! What each role makes of all that the other sent.

use super::handshake::{Initiator, MESSAGE_1_LEN, MESSAGE_2_LEN, Responder};
use super::messages::{CONFIRM, Event, Receiver};
use crate::formats::{Refusal, Verdict, require};

/// All that a side does whose caller only receives.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Side {
    /// What it sent: its handshake message and, from an initiator, confirm.
    pub sent: Vec<u8>,
    /// If its caller got a channel, the index of the key that fitted and the other side's cap.
    pub established: Option<(usize, u32)>,
    /// The caller's messages that it delivered.
    pub messages: Vec<Vec<u8>>,
    /// How the input ended.
    pub end: Verdict<()>,
}

impl Side {
    fn run(steps: impl FnOnce(&mut Self) -> Verdict<()>) -> Self {
        let mut side = Self {
            sent: Vec::new(),
            established: None,
            messages: Vec::new(),
            end: Ok(()),
        };
        side.end = steps(&mut side);
        side
    }

    fn deliver(&mut self, mut receiver: Receiver, mut stream: &[u8]) -> Verdict<()> {
        while !receiver.is_closed() {
            let chunk = take(&mut stream, receiver.wire_len())?;
            if let Some(Event::Data(message)) = receiver.open(chunk)? {
                self.messages.push(message);
            }
        }
        require(stream.is_empty(), Refusal::Stream)
    }
}

fn take<'a>(input: &mut &'a [u8], len: usize) -> Verdict<&'a [u8]> {
    input.split_off(..len).ok_or(Refusal::Cut)
}

/// The initiator's side, given every byte from the responder.
pub fn initiator_reads(initiator: &Initiator, mut input: &[u8]) -> Side {
    Side::run(|side| {
        side.sent = initiator.message();
        let agreed = initiator.finish(take(&mut input, MESSAGE_2_LEN)?)?;
        side.sent.extend(agreed.outgoing.send(&[vec![CONFIRM]]));
        side.established = Some((0, agreed.peer_cap));
        side.deliver(
            Receiver::from_responder(agreed.incoming, initiator.offer.cap),
            input,
        )
    })
}

/// The responder's side, given every byte from the initiator.
pub fn responder_reads(responder: &Responder, mut input: &[u8]) -> Side {
    Side::run(|side| {
        let (message_2, index, agreed) = responder.answer(take(&mut input, MESSAGE_1_LEN)?)?;
        side.sent = message_2;
        let mut receiver = Receiver::from_initiator(agreed.incoming, responder.cap);
        receiver.open(take(&mut input, receiver.wire_len())?)?;
        side.established = Some((index, agreed.peer_cap));
        side.deliver(receiver, input)
    })
}
