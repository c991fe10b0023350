//! The handshakes under way, and which one gives way when there are too many.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use tokio::task::{AbortHandle, Id, JoinSet};
use tokio::time::Instant;

use super::listener::Peer;

/// A client needs one round trip, so whoever takes longer than this is the first to go.
const SLOW: Duration = Duration::from_secs(2);

struct Guest {
    peer: Peer,
    since: Instant,
    task: AbortHandle,
}

pub struct Lobby<T> {
    tasks: JoinSet<T>,
    /// In the order of arrival.
    guests: BTreeMap<u64, Guest>,
    arrivals: u64,
    places: HashMap<Id, u64>,
    parties: HashMap<Peer, usize>,
}

impl<T: Send + 'static> Lobby<T> {
    pub fn new() -> Self {
        Self {
            tasks: JoinSet::new(),
            guests: BTreeMap::new(),
            arrivals: 0,
            places: HashMap::new(),
            parties: HashMap::new(),
        }
    }

    /// One that was pushed out counts until [`next`](Self::next) gives it, as its socket does.
    pub fn len(&self) -> usize {
        self.tasks.len()
    }

    pub fn enter(&mut self, peer: Peer, handshake: impl Future<Output = T> + Send + 'static) {
        // Boxed, since spawning moves it many times.
        let (task, since) = (self.tasks.spawn(Box::pin(handshake)), Instant::now());
        self.arrivals += 1;
        self.places.insert(task.id(), self.arrivals);
        self.guests
            .insert(self.arrivals, Guest { peer, since, task });
        *self.parties.entry(peer.party()).or_default() += 1;
    }

    /// Ends the oldest handshake if it is slow, and else the oldest of the party that has the most.
    /// Refusing the newest would let strangers who say nothing keep every client out.
    pub fn push_one_out(&mut self) {
        let most = self.parties.values().max();
        let should_go = |guest: &&Guest| {
            guest.since.elapsed() >= SLOW || self.parties.get(&guest.peer.party()) == most
        };
        if let Some(guest) = self.guests.values().find(should_go) {
            guest.task.abort();
        }
    }

    /// The next handshake to end, with its result unless it was pushed out. `None` if there is none.
    pub async fn next(&mut self) -> Option<(Peer, Option<T>)> {
        let (id, result) = match self.tasks.join_next_with_id().await? {
            Ok((id, result)) => (id, Some(result)),
            Err(error) => (error.id(), None),
        };
        let peer = self.guests.remove(&self.places.remove(&id)?)?.peer;
        let count = self.parties.remove(&peer.party())?;
        if count > 1 {
            self.parties.insert(peer.party(), count - 1);
        }
        Some((peer, result))
    }

    /// Ends them all.
    pub async fn clear(&mut self) {
        self.tasks.abort_all();
        while self.next().await.is_some() {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn the_slow_go_first_and_then_the_party_with_the_most() {
        let mut lobby = Lobby::<()>::new();
        let enter = |lobby: &mut Lobby<()>, address: &str| {
            lobby.enter(Peer::Host(address.parse().unwrap()), std::future::pending());
        };
        enter(&mut lobby, "192.0.2.9:1");
        tokio::time::advance(SLOW).await;
        for address in [
            "192.0.2.1:1",
            "192.0.2.2:1",
            "[2001:db8::1]:1",
            "[::ffff:192.0.2.2]:2",
            "[2001:db8::2]:1",
            "[2001:db8::3]:1",
        ] {
            enter(&mut lobby, address);
        }
        let mut order = Vec::new();
        while lobby.len() > 0 {
            lobby.push_one_out();
            order.push(lobby.next().await.unwrap().0.to_string());
        }
        let expected = "192.0.2.9:1 [2001:db8::1]:1 192.0.2.2:1 [2001:db8::2]:1 \
                        192.0.2.1:1 192.0.2.2:2 [2001:db8::3]:1";
        assert_eq!(order.join(" "), expected);
        assert!(lobby.guests.is_empty() && lobby.places.is_empty() && lobby.parties.is_empty());
    }
}
