//! The queue of sealed bytes, and the class of each error.

use sealwright::ErrorKind;
use sealwright::channel::{Error, Event, Handshake, Opener, Options, Outbox, Role};

use crate::{key, message, small_options};

fn direction(sending: Options, receiving: Options) -> (Outbox, Opener) {
    let near = Handshake::new(&key(), Role::Initiator, sending).unwrap();
    let far = Handshake::new(&key(), Role::Responder, receiving).unwrap();
    let (near_hello, far_hello) = (*near.hello(), *far.hello());
    let sealer = near.finish(&far_hello).unwrap().0;
    (Outbox::new(sealer), far.finish(&near_hello).unwrap().1)
}

#[test]
fn every_message_arrives_however_little_each_write_takes() {
    let mut rng = fastrand::Rng::with_seed(1);
    let options = small_options().with_rekey_interval(200);
    let (mut outbox, mut opener) = direction(options, options);
    let messages: Vec<_> = (0..300).map(|i| message(&mut rng, i % 90)).collect();
    let mut wire = Vec::new();
    for message in &messages {
        outbox.seal(message).unwrap();
        assert_eq!(outbox.seal(&[0; 4097]), Err(Error::MessageTooLong));
        let count = rng.usize(..300);
        wire.extend(outbox.waiting().iter().take(count));
        outbox.advance(count);
        outbox.shrink();
    }
    outbox.close().unwrap();
    outbox.close().unwrap();
    assert_eq!(outbox.seal(b""), Err(Error::Closed));
    wire.extend(outbox.waiting());

    let mut input = &wire[..];
    for message in &messages {
        assert_eq!(opener.feed(&mut input), Ok(Some(Event::Message(message))));
    }
    assert_eq!(opener.feed(&mut input), Ok(Some(Event::Closed)));
    assert!(input.is_empty());
}

#[test]
fn a_message_that_is_too_long_is_the_fault_of_whoever_sent_it() {
    let tight = small_options().with_max_message_len(10).unwrap();
    let (mut outbox, mut opener) = direction(small_options(), tight);
    assert_eq!(
        outbox.seal(&[0; 4097]).unwrap_err().kind(),
        ErrorKind::Usage
    );
    outbox.seal(&[0; 11]).unwrap();
    let error = opener.feed(&mut outbox.waiting()).unwrap_err();
    assert_eq!(error, Error::MessageTooLong);
    assert_eq!(error.kind_when_receiving(), ErrorKind::Rejected);
}

#[test]
fn other_errors_have_one_class_in_both_directions() {
    for (error, kind) in [
        (Error::Rejected, ErrorKind::Rejected),
        (Error::Truncated, ErrorKind::Rejected),
        (Error::Closed, ErrorKind::Usage),
        (Error::Forked, ErrorKind::Usage),
        (Error::ChunkLength, ErrorKind::Usage),
        (Error::Random, ErrorKind::Io),
        (Error::OutOfMemory, ErrorKind::Io),
    ] {
        assert_eq!((error.kind(), error.kind_when_receiving()), (kind, kind));
    }
}
