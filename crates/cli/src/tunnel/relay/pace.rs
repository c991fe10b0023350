//! Sending at a fixed rate, whatever there is to send.

use std::future::poll_fn;
use std::str::FromStr;
use std::task::Poll;
use std::time::Duration;

use sealwright::channel::hazmat::CHUNK_OVERHEAD;
use tokio::io::AsyncWriteExt;
use tokio::time::Instant;
// The tests move tokio's clock.
#[cfg(test)]
use tokio::time::sleep_until;

#[cfg(not(test))]
use super::alarm::sleep_until;
use super::send::{Read, Sender};
use crate::size;
use crate::tunnel::fault::Fault;
use crate::tunnel::socket::Writer;

const SHORTEST_TICK: Duration = Duration::from_millis(10);
const LONGEST_TICK_SECONDS: usize = 5;

/// A tick's chunks are sealed this long before they are sent, or the moment of sending would show
/// whether there was data to read.
const LEAD: Duration = Duration::from_millis(2);
const LEAD_PER_CHUNK: Duration = Duration::from_micros(2);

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
pub async fn send(sender: &mut Sender<'_>, mut wire: Writer<'_>, rate: Rate) -> Result<(), Fault> {
    let wire_len = sender.sealer.chunk_len() + CHUNK_OVERHEAD;
    let (quota, period) = rate.tick(wire_len);
    let lead = period.min(LEAD + LEAD_PER_CHUNK * (quota / wire_len) as u32);
    let mut tick = Instant::now() + lead;
    // A change of key can put it over the quota. The excess starts the next tick.
    let mut queue = Vec::new();
    let (mut has_ended, mut is_closed) = (false, false);
    while !is_closed {
        sleep_until(tick - lead).await;
        let (mut is_dry, mut has_data) = (false, !queue.is_empty());
        while queue.len() < quota {
            let room = (quota - queue.len()) / wire_len;
            if !has_ended && !is_dry {
                match poll_fn(|cx| Poll::Ready(sender.poll_seal(cx, room, &mut queue))).await {
                    Poll::Ready(Ok(Read::Data)) => has_data = true,
                    Poll::Ready(Ok(Read::End)) => has_ended = true,
                    Poll::Ready(Err(fault)) => return Err(fault),
                    Poll::Pending => is_dry = true,
                }
            } else if has_ended && room == 1 {
                sender.sealer.close(&mut queue).map_err(Fault::Sealing)?;
                is_closed = true;
            } else {
                sender.sealer.filler(&mut queue).map_err(Fault::Sealing)?;
            }
        }
        sleep_until(tick).await;
        let written = wire.write_all(&queue[..quota]).await;
        written.map_err(|error| Fault::of_write(error, has_data))?;
        queue.drain(..quota);
        // Making up for missed ticks would be a burst.
        let late = tick.elapsed();
        tick += late + period - Duration::from_nanos_u128(late.as_nanos() % period.as_nanos());
    }
    Ok(())
}
