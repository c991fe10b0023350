//! The open connections, and their lines in the log.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Instant;

use sealwright::Key;
use tokio::task::{AbortHandle, Id, JoinSet};

use super::end::{End, Tunnel};
use super::fault::Fault;
use super::listener::Peer;
use super::log::clean;
use super::relay::Tally;

struct Connection {
    /// How its lines start.
    name: String,
    key: Key,
    since: Instant,
    tally: Arc<Tally>,
    task: AbortHandle,
    /// Why we ended it.
    verdict: Option<&'static str>,
}

#[derive(Default)]
pub struct Connections {
    tasks: JoinSet<Result<(), Fault>>,
    open: HashMap<Id, Connection>,
    count: u64,
}

impl Connections {
    pub fn len(&self) -> usize {
        self.tasks.len()
    }

    /// Starts to carry a connection, and gives the line for the log.
    pub fn add(&mut self, end: &Arc<End>, peer: Peer, tunnel: Tunnel) -> String {
        self.count += 1;
        let key = tunnel.key.clone();
        let name = format!(
            "connection {} from {peer} with key {}",
            self.count,
            key.id()
        );
        let line = format!("{name}: open");
        let tally = Arc::<Tally>::default();
        let (end, counted) = (Arc::clone(end), Arc::clone(&tally));
        let task = (self.tasks).spawn(async move { end.carry(tunnel, &counted).await });
        let connection = Connection {
            name,
            key,
            since: Instant::now(),
            tally,
            task,
            verdict: None,
        };
        self.open.insert(connection.task.id(), connection);
        line
    }

    /// Resets each connection whose key is one that `should_end`.
    pub fn end(&mut self, verdict: &'static str, should_end: impl Fn(&Key) -> bool) {
        for connection in self.open.values_mut().filter(|it| should_end(&it.key)) {
            connection.verdict.get_or_insert(verdict);
            connection.task.abort();
        }
    }

    /// The line for the next connection to end. `None` if there is none.
    pub async fn next(&mut self) -> Option<String> {
        let ended = self.tasks.join_next_with_id().await?;
        let id = ended
            .as_ref()
            .map_or_else(|error| error.id(), |(id, _)| *id);
        let connection = self.open.remove(&id)?;
        let (how, cause) = match (ended, connection.verdict) {
            (Ok((_, Ok(()))), _) => ("closed", String::new()),
            (Ok((_, Err(fault @ Fault::Left(_)))), _) => ("closed", format!(": {fault}")),
            (Ok((_, Err(fault))), _) => ("reset", format!(": {}", clean(fault))),
            (Err(_), Some(verdict)) => ("reset", format!(": {verdict}")),
            (Err(error), None) => ("reset", format!(": {error}")),
        };
        Some(format!(
            "{}: {how} after {:.3} s, {} bytes sent and {} received{cause}",
            connection.name,
            connection.since.elapsed().as_secs_f64(),
            connection.tally.sent.load(Ordering::Relaxed),
            connection.tally.received.load(Ordering::Relaxed),
        ))
    }
}
