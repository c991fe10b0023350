//! A timer that is exact to the system's own resolution.
//!
//! Tokio's sleeps for whole milliseconds from its last event, so data that arrives between two
//! ticks would shift the second, and show on the wire.

use std::collections::BTreeMap;
use std::sync::OnceLock;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};
use std::{io, thread};

use tokio::sync::oneshot;

type Request = (Instant, oneshot::Sender<()>);

static REQUESTS: OnceLock<Sender<Request>> = OnceLock::new();

/// Call this once, before [`sleep_until`].
pub fn start() -> io::Result<()> {
    let (requests, queue) = mpsc::channel();
    thread::Builder::new().spawn(move || ring(&queue))?;
    REQUESTS.get_or_init(|| requests);
    Ok(())
}

pub async fn sleep_until(time: tokio::time::Instant) {
    let (bell, rung) = oneshot::channel();
    let requests = REQUESTS.get().expect("the alarm has been started");
    // Neither fails, since the thread never ends.
    let _ = requests.send((time.into_std(), bell));
    let _ = rung.await;
}

fn ring(queue: &Receiver<Request>) {
    let mut bells = BTreeMap::<Instant, Vec<oneshot::Sender<()>>>::new();
    loop {
        // Or each would wait for a nap.
        #[cfg(windows)]
        for (time, bell) in queue.try_iter() {
            bells.entry(time).or_default().push(bell);
        }
        let now = Instant::now();
        while let Some(due) = bells.first_entry().filter(|it| *it.key() <= now) {
            // The connection may be over.
            due.remove().into_iter().for_each(|bell| _ = bell.send(()));
        }
        let next = bells.keys().next();
        let wait = next.map_or(Duration::MAX, |it| {
            it.saturating_duration_since(Instant::now())
        });
        #[cfg(windows)]
        let wait = nap(wait);
        match queue.recv_timeout(wait) {
            Ok((time, bell)) => bells.entry(time).or_default().push(bell),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
    }
}

/// Sleeps through a part of a short `wait`, and gives the time to wait for requests. On Windows such
/// a wait can last 16 ms too long, which is more than a tick. Only a plain sleep is exact.
#[cfg(windows)]
fn nap(wait: Duration) -> Duration {
    const COARSE: Duration = Duration::from_millis(20);
    if wait <= COARSE {
        thread::sleep(wait.min(Duration::from_millis(1)));
    }
    wait.saturating_sub(COARSE)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn each_sleeper_wakes_and_none_early() {
        start().unwrap();
        let now = tokio::time::Instant::now();
        let sleep = |milliseconds| async move {
            let time = now + Duration::from_millis(milliseconds);
            sleep_until(time).await;
            assert!(tokio::time::Instant::now() >= time);
        };
        tokio::select! {
            biased;
            () = sleep(3_600_000) => unreachable!(),
            _ = async { tokio::join!(sleep(30), sleep(0), sleep(10), sleep(10)) } => {}
        }
    }
}
