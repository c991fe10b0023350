//! The relay on a clock that only the test moves, with the test as the other end.

use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll};
use std::{io, iter};

use sealwright::Keyring;
use sealwright::channel::Event;
use sealwright::channel::noise::{Initiator, Options, Responder};
use tokio::io::{AsyncReadExt, AsyncWrite, AsyncWriteExt, DuplexStream, duplex, sink, split};
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep};

use super::*;
use crate::tunnel::socket::Input;

impl Input for &[u8] {}
impl Input for tokio::io::ReadHalf<DuplexStream> {}

const CHUNK: usize = 1040;
const MINUTE: Duration = Duration::from_secs(60);

type Channel = (Sealer, Opener);
type Write = (Instant, Vec<u8>);

/// Ours, under `options`, and the peer's, whose cap is `cap`.
async fn channels(options: Options, cap: usize) -> (Channel, Channel) {
    let keyring = Keyring::generate().unwrap();
    let initiator = Initiator::new(&keyring, "test", options).unwrap();
    let theirs = Options::default().with_max_message_len(cap).unwrap();
    let responder = Responder::new(&keyring, "test", theirs).unwrap();
    let (mut near, mut far) = duplex(4096);
    tokio::try_join!(initiator.run(&mut near), responder.run(&mut far)).unwrap()
}

/// A wire that notes each write and its time.
#[derive(Clone, Default)]
struct Capture(Arc<Mutex<Vec<Write>>>);

impl AsyncWrite for Capture {
    fn poll_write(self: Pin<&mut Self>, _: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.0.lock().unwrap().push((Instant::now(), bytes.into()));
        Poll::Ready(Ok(bytes.len()))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}

/// The time and the length of each write, when `bursts` come a third of a second apart and the
/// program ends after five seconds. It checks that the peer gets them all, and the close.
async fn paced(
    options: Options,
    cap: usize,
    rate: &str,
    bursts: &[usize],
) -> Vec<(Duration, usize)> {
    let (ours, (mut peer, mut opener)) = channels(options, cap).await;
    let mut close = Vec::new();
    peer.close(&mut close).unwrap();
    let ((mut program, plain), capture, start) =
        (duplex(1 << 20), Capture::default(), Instant::now());
    let timing = Timing {
        pace: rate.parse().ok(),
        peer_timeout: MINUTE,
    };
    let mut rng = fastrand::Rng::with_seed(1);
    let mut said = Vec::new();
    let talking = async {
        for &len in bursts {
            let burst: Vec<u8> = iter::repeat_with(|| rng.u8(..)).take(len).collect();
            program.write_all(&burst).await.unwrap();
            said.extend(burst);
            sleep(Duration::from_millis(333)).await;
        }
        tokio::time::sleep_until(start + Duration::from_micros(5_000_500)).await;
        program.shutdown().await.unwrap();
    };
    let (plain, tally): ((Reader, Writer), _) =
        ((Box::new(plain), Box::new(sink())), Tally::default());
    let wire: (Reader, Writer) = (Box::new(&close[..]), Box::new(capture.clone()));
    tokio::join!(relay(plain, wire, ours, timing, &tally), talking)
        .0
        .unwrap();

    let (writes, mut heard) = (capture.0.lock().unwrap(), Vec::new());
    for mut bytes in writes.iter().map(|(_, bytes)| &bytes[..]) {
        while let Some(event) = opener.feed(&mut bytes).unwrap() {
            if let Event::Message(message) = event {
                heard.extend_from_slice(message);
            }
        }
    }
    assert!(opener.is_closed() && heard == said);
    writes
        .iter()
        .map(|(time, bytes)| (*time - start, bytes.len()))
        .collect()
}

#[tokio::test(start_paused = true)]
async fn paced_writes_are_the_same_for_an_idle_and_a_busy_connection() {
    let usual = Options::default();
    let rekeying = usual.with_rekey_interval(7 * CHUNK as u64);
    let small = usual.with_chunk_len(3).unwrap();
    for (options, cap, rate, tick, bursts) in [
        (
            usual,
            16_367,
            "312000",
            3 * CHUNK,
            &[1, 1022, 1023, 3068, 3069, 600_000][..],
        ),
        (rekeying, 5000, "312000", 3 * CHUNK, &[1, 500_000]),
        (usual, 100, "10400/s", CHUNK, &[1, 100, 101, 2000]),
        (small, 7, "8KB", 4 * 20, &[1, 2, 3, 1500]),
    ] {
        let idle = paced(options, cap, rate, &[]).await;
        let busy = paced(options, cap, rate, bursts).await;
        // A change of key can put the close off by a tick.
        assert!(idle.len().abs_diff(busy.len()) <= usize::from(options == rekeying));
        assert!(
            iter::zip(&idle, &busy).all(|(idle, busy)| idle == busy),
            "{rate}"
        );
        assert!(
            idle.iter().chain(&busy).all(|(_, len)| *len == tick),
            "{rate}"
        );
        let rate: f64 = rate
            .trim_end_matches("/s")
            .replace("KB", "000")
            .parse()
            .unwrap();
        let sent = (idle.len() - 1) * tick;
        let time = idle[idle.len() - 1].0 - idle[0].0;
        assert!((sent as f64 / time.as_secs_f64() / rate - 1.0).abs() < 0.001);
    }
}

/// A running relay, with the far ends of its two streams. The plain one holds 4 KiB.
struct Rig {
    program: DuplexStream,
    wire: DuplexStream,
    peer: Sealer,
    relay: JoinHandle<Result<(), Fault>>,
}

async fn rig(peer_timeout: Duration) -> Rig {
    let (ours, (peer, _)) = channels(Options::default(), 1000).await;
    let ((program, plain), (wire, near)) = (duplex(4096), duplex(1 << 20));
    let relay = tokio::spawn(async move {
        let [plain, near] = [plain, near]
            .map(split)
            .map(|(r, w)| (Box::new(r) as _, Box::new(w) as _));
        let timing = Timing {
            pace: None,
            peer_timeout,
        };
        relay(plain, near, ours, timing, &Tally::default()).await
    });
    Rig {
        program,
        wire,
        peer,
        relay,
    }
}

impl Rig {
    async fn hear(
        &mut self,
        seal: impl FnOnce(&mut Sealer, &mut Vec<u8>) -> Result<(), sealwright::channel::Error>,
    ) {
        let mut bytes = Vec::new();
        seal(&mut self.peer, &mut bytes).unwrap();
        self.wire.write_all(&bytes).await.unwrap();
    }
}

#[tokio::test(start_paused = true)]
async fn filler_keeps_a_tunnel_open_and_silence_ends_it() {
    let (mut rig, start) = (rig(MINUTE).await, Instant::now());
    for quarter in 1..=20 {
        rig.wire.read_exact(&mut [0; CHUNK]).await.unwrap();
        assert_eq!(start.elapsed(), MINUTE / 4 * quarter);
        rig.hear(Sealer::filler).await;
    }
    assert!(matches!(
        rig.relay.await.unwrap(),
        Err(Fault::Silent(MINUTE))
    ));
    assert_eq!(start.elapsed(), 6 * MINUTE);
}

#[tokio::test(start_paused = true)]
async fn silence_is_no_fault_after_a_close_behind_a_slow_reader_or_with_no_limit() {
    for (limit, len, closes) in [
        (MINUTE, 1, true),
        (MINUTE, 10_000, false),
        (Duration::ZERO, 1, false),
    ] {
        let mut rig = rig(limit).await;
        rig.hear(|peer, out| peer.seal(&vec![7; len], out)).await;
        if closes {
            rig.hear(Sealer::close).await;
        }
        sleep(10 * MINUTE).await;
        rig.hear(Sealer::close).await;
        let mut heard = Vec::new();
        rig.program.read_to_end(&mut heard).await.unwrap();
        assert_eq!(heard, vec![7; len]);
        rig.program.shutdown().await.unwrap();
        rig.relay.await.unwrap().unwrap();
    }
}

#[tokio::test(start_paused = true)]
async fn nothing_follows_our_close() {
    let mut rig = rig(Duration::ZERO).await;
    rig.program.shutdown().await.unwrap();
    sleep(10 * MINUTE).await;
    rig.hear(Sealer::close).await;
    assert_eq!(rig.wire.read_to_end(&mut Vec::new()).await.unwrap(), CHUNK);
}

/// The write that fails takes the socket's one report of a reset, and a read then finds a plain end.
#[tokio::test(start_paused = true)]
async fn a_program_that_refused_a_write_has_its_last_words_sent_and_no_close() {
    let (ours, (mut peer, mut opener)) = channels(Options::default(), 1000).await;
    let mut request = Vec::new();
    peer.seal(b"request", &mut request).unwrap();
    let ((mut program, reads), writes, capture) = (duplex(100), duplex(1).0, Capture::default());
    let plain: (Reader, Writer) = (Box::new(reads), Box::new(writes));
    let wire: (Reader, Writer) = (Box::new(&request[..]), Box::new(capture.clone()));
    let (timing, tally) = (
        Timing {
            pace: None,
            peer_timeout: MINUTE,
        },
        Tally::default(),
    );
    let (result, ()) = tokio::join!(relay(plain, wire, ours, timing, &tally), async {
        sleep(Duration::from_secs(1)).await;
        program.write_all(b"too large").await.unwrap();
        program.shutdown().await.unwrap();
    });
    assert!(matches!(result, Err(Fault::PlainOut(_))));
    let writes = capture.0.lock().unwrap();
    let [(_, bytes)] = &writes[..] else {
        panic!("{} writes", writes.len())
    };
    assert_eq!(
        opener.feed(&mut &bytes[..]),
        Ok(Some(Event::Message(b"too large")))
    );
}
