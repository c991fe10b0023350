//! The handshakes under way, and which one gives way when there are too many.

use std::collections::{BTreeMap, HashMap};

use tokio::task::{AbortHandle, Id, JoinSet};

use super::listener::Peer;

struct Guest {
    peer: Peer,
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
        let task = self.tasks.spawn(Box::pin(handshake));
        self.arrivals += 1;
        self.places.insert(task.id(), self.arrivals);
        self.guests.insert(self.arrivals, Guest { peer, task });
        *self.parties.entry(peer.party()).or_default() += 1;
    }

    /// Ends the oldest handshake of a party that has over a quarter of them, or else the oldest of all.
    ///
    /// Refusing the newest would let silent strangers keep every client out. Always picking the
    /// largest party would let strangers from many addresses turn a client's burst against itself.
    pub fn push_one_out(&mut self) {
        let largest = self.parties.values().max().copied().unwrap_or(0);
        let should_go = |guest: &&Guest| {
            4 * largest <= self.guests.len() || self.parties[&guest.peer.party()] == largest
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

    /// Who is pushed out first, of these in their order of arrival.
    async fn victim(addresses: impl IntoIterator<Item = String>) -> String {
        let mut lobby = Lobby::<()>::new();
        for address in addresses {
            lobby.enter(Peer::Host(address.parse().unwrap()), std::future::pending());
        }
        lobby.push_one_out();
        let (peer, _) = lobby.next().await.unwrap();
        lobby.clear().await;
        assert!(lobby.guests.is_empty() && lobby.places.is_empty() && lobby.parties.is_empty());
        peer.to_string()
    }

    #[tokio::test]
    async fn a_flood_from_one_network_pushes_out_only_itself() {
        let client = || ["192.0.2.1:1".to_string()].into_iter();
        let flood = (1..9).map(|host| format!("[2001:db8::{host}]:1"));
        assert_eq!(victim(client().chain(flood)).await, "[2001:db8::1]:1");
        let flood = (1..9).map(|port| format!("[::ffff:192.0.2.2]:{port}"));
        assert_eq!(victim(client().chain(flood)).await, "192.0.2.2:1");
    }

    #[tokio::test]
    async fn strangers_from_many_addresses_go_before_a_clients_burst() {
        let strangers = (2..100).map(|host| format!("192.0.2.{host}:1"));
        let burst = (1..20).map(|port| format!("192.0.2.1:{port}"));
        assert_eq!(victim(strangers.chain(burst)).await, "192.0.2.2:1");
    }
}
