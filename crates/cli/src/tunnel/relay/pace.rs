//! Sending at a fixed rate, whatever there is to send.

use std::future::poll_fn;
use std::str::FromStr;
use std::task::Poll;
use std::time::Duration;

use sealwright::channel::hazmat::CHUNK_OVERHEAD;
use tokio::io::AsyncWriteExt;
use tokio::time::{MissedTickBehavior, interval, sleep_until};

use super::send::{Read, Sender};
use crate::size;
use crate::tunnel::fault::Fault;
use crate::tunnel::socket::Writer;

const SHORTEST_TICK: Duration = Duration::from_millis(10);
const LONGEST_TICK_SECONDS: usize = 5;

/// A tick's chunks are sealed this long before they are sent, or the moment of sending would show
/// whether there was data to read.
const LEAD: Duration = Duration::from_millis(2);

/// Bytes a second on the wire.
#[derive(Clone, Copy, Debug)]
pub struct Rate(usize);

impl FromStr for Rate {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match size::parse(text.trim_end().trim_end_matches("/s"))? {
            rate @ 1000..=0x4000_0000 => Ok(Self(rate as usize)),
            _ => Err("a rate is from 1KB to 1G bytes a second".into()),
        }
    }
}

impl Rate {
    /// The largest N of which a chunk goes out often enough to keep a tunnel alive.
    pub fn max_chunk_len(self) -> usize {
        self.0.saturating_mul(LONGEST_TICK_SECONDS) - CHUNK_OVERHEAD
    }

    /// The bytes of a tick, which are whole chunks of `wire_len`, and the time between ticks.
    fn tick(self, wire_len: usize) -> (usize, Duration) {
        let least = SHORTEST_TICK.as_secs_f64() * self.0 as f64;
        let quota = (least.ceil() as usize).next_multiple_of(wire_len);
        (quota, Duration::from_secs_f64(quota as f64 / self.0 as f64))
    }
}

/// Writes the same number of chunks at every tick. The close is the last chunk of the last one.
pub async fn send(mut sender: Sender<'_>, mut wire: Writer<'_>, rate: Rate) -> Result<(), Fault> {
    let wire_len = sender.sealer.chunk_len() + CHUNK_OVERHEAD;
    let (quota, period) = rate.tick(wire_len);
    let mut ticks = interval(period);
    // Catching up would make a burst.
    ticks.set_missed_tick_behavior(MissedTickBehavior::Skip);
    // A change of key can put it over the quota. The excess starts the next tick.
    let mut queue = Vec::new();
    let (mut has_ended, mut is_closed) = (false, false);
    while !is_closed {
        let tick = ticks.tick().await;
        let mut is_dry = false;
        while queue.len() < quota {
            let room = (quota - queue.len()) / wire_len;
            if !has_ended && !is_dry {
                match poll_fn(|cx| Poll::Ready(sender.poll_seal(cx, room, &mut queue))).await {
                    Poll::Ready(read) => has_ended = read? == Read::End,
                    Poll::Pending => is_dry = true,
                }
            } else if has_ended && room == 1 {
                sender.sealer.close(&mut queue).map_err(Fault::Sealing)?;
                is_closed = true;
            } else {
                sender.sealer.filler(&mut queue).map_err(Fault::Sealing)?;
            }
        }
        sleep_until(tick + LEAD).await;
        (wire.write_all(&queue[..quota]).await).map_err(Fault::WireOut)?;
        queue.drain(..quota);
    }
    Ok(())
}
