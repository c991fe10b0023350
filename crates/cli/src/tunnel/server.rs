//! A listener's loop. It alone admits connections and changes keys, so the two cannot race.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use sealwright::channel::Role;
use tokio::time::{Instant, interval_at, sleep_until};

use super::connections::Connections;
use super::end::{End, Keys, Tunnel};
use super::fault::Fault;
use super::limits::{self, Limits};
use super::listener::{Listener, Peer};
use super::lobby::Lobby;
use super::log::{self, Log};
use super::orders::{Order, Orders};
use super::reload::Reloader;
use super::socket::{Load, Socket};
use super::{Address, cannot_start};
use crate::failure::{Failure, Result};
use crate::streams;

/// How long accepting rests after it has failed, as for lack of descriptors.
const REST: Duration = Duration::from_millis(50);
const FULL: &str = "there are too many connections (--max-connections)";
const RETIRED: &str = "its key was retired";

struct Server {
    end: Arc<End>,
    keys: Keys,
    limits: Limits,
    /// `None` while draining.
    listener: Option<Listener>,
    lobby: Lobby<std::result::Result<Tunnel, Fault>>,
    connections: Connections,
    log: Log,
}

/// Serves until `SIGTERM`, and then for at most `drain`.
pub async fn run(
    end: End,
    keys: Keys,
    reloads: Orders,
    listen: Address,
    limits: Limits,
    drain: Duration,
) -> Result<()> {
    let end = Arc::new(end);
    let stops = Orders::listen(Order::Stop).map_err(cannot_start)?;
    let log = Log::start().map_err(cannot_start)?;
    let load = match end.role {
        Role::Initiator => Load::Plain,
        Role::Responder => Load::Tunnel,
    };
    let (listener, address) = (Listener::bind(&listen, load).await)
        .map_err(|error| Failure::about(format_args!("cannot listen on {listen}"), error))?;
    if listen.is_any_port() {
        streams::print(format!("{address}\n"))?;
    }
    let mut server = Server {
        end,
        keys,
        limits: limits.within(limits::descriptors()),
        listener: Some(listener),
        lobby: Lobby::new(),
        connections: Connections::default(),
        log,
    };
    server.announce(&address, limits);
    server.serve(reloads, stops, drain).await;
    server.stop().await;
    Ok(())
}

impl Server {
    fn announce(&mut self, address: &Address, asked: Limits) {
        let (service, to, keys) = (&self.end.service, &self.end.to, self.describe_keys());
        (self.log).line(format_args!(
            "listening on {address} for {service} at {to}, with {keys}"
        ));
        if self.limits != asked {
            let Limits {
                connections,
                handshakes,
            } = self.limits;
            self.log.line(format_args!(
                "the limit on open files allows only {connections} connections and {handshakes} handshakes"
            ));
        }
        if let (Role::Initiator, Address::Tcp(host, _)) = (self.end.role, address)
            && !host
                .parse()
                .is_ok_and(|ip: std::net::IpAddr| ip.is_loopback())
        {
            (self.log).line(format_args!(
                "warning: whoever can reach {address} uses the tunnel without a key"
            ));
        }
    }

    fn describe_keys(&self) -> String {
        match (self.end.role, self.keys.keyring.keys()) {
            (Role::Responder, keys @ [_, _, ..]) => format!("{} keys", keys.len()),
            _ => format!("key {}", self.keys.keyring.primary().id()),
        }
    }

    async fn serve(&mut self, mut reloads: Orders, mut stops: Orders, drain: Duration) {
        let mut reloader = Reloader::new(Arc::clone(&self.end));
        let mut windows = interval_at(Instant::now() + log::WINDOW, log::WINDOW);
        let (mut rest, mut deadline) = (None, None);
        while self.listener.is_some() || self.lobby.len() + self.connections.len() > 0 {
            let listener =
                (self.listener.as_ref()).filter(|_| rest.is_none() && !self.is_crowded());
            tokio::select! {
                accepted = maybe(listener.map(Listener::accept)) => match accepted {
                    Ok((socket, peer)) => self.greet(socket, peer),
                    Err(error) => rest = self.cannot_accept(&error),
                },
                Some((peer, result)) = self.lobby.next() => self.admit(peer, result),
                Some(line) = self.connections.next() => self.log.clean_line(line),
                Some(keys) = reloader.next() => self.change_keys(keys),
                () = reloads.next() => self.log.line(reloader.ask()),
                () = stops.next() => {
                    if self.listener.take().is_none() {
                        return;
                    }
                    deadline = Some(Instant::now() + drain);
                    let open = self.connections.len();
                    self.log.line(format_args!("no longer listening; connections still open: {open}"));
                }
                _ = windows.tick() => self.log.sum_up(),
                () = maybe(rest.map(sleep_until)) => rest = None,
                () = maybe(deadline.map(sleep_until)) => return,
            }
        }
    }

    /// Whether a stranger has to leave before another is let in.
    fn is_crowded(&self) -> bool {
        self.end.role == Role::Responder && self.lobby.len() > self.limits.handshakes
    }

    fn greet(&mut self, socket: Socket, peer: Peer) {
        let count = self.lobby.len() + self.connections.len();
        if self.end.role == Role::Initiator && count >= self.limits.connections {
            return self.log.refusal(Some(peer), FULL);
        }
        let (end, keys) = (Arc::clone(&self.end), self.keys.clone());
        (self.lobby).enter(peer, async move { end.open(&keys, socket).await });
        if self.is_crowded() {
            self.lobby.push_one_out();
        }
    }

    /// Gives the time at which to try again, unless that is now.
    fn cannot_accept(&mut self, error: &io::Error) -> Option<Instant> {
        // Windows has its own word for a peer that left while it waited.
        let was_reset = cfg!(windows) && error.kind() == io::ErrorKind::ConnectionReset;
        if was_reset || error.kind() == io::ErrorKind::ConnectionAborted {
            return None;
        }
        (self.log).refusal(None, format_args!("cannot accept a connection: {error}"));
        if self.end.role == Role::Responder {
            self.lobby.push_one_out();
        }
        Some(Instant::now() + REST)
    }

    fn admit(&mut self, peer: Peer, result: Option<std::result::Result<Tunnel, Fault>>) {
        let cause = match result {
            None => "there are too many handshakes (--max-handshakes)".into(),
            Some(Err(fault)) => fault.to_string(),
            Some(Ok(tunnel)) if !self.keys.has(&tunnel.key) => RETIRED.into(),
            Some(Ok(_)) if self.connections.len() >= self.limits.connections => FULL.into(),
            Some(Ok(tunnel)) => {
                let line = self.connections.add(&self.end, peer, tunnel);
                return self.log.clean_line(line);
            }
        };
        self.log.refusal(Some(peer), cause);
    }

    fn change_keys(&mut self, keys: Result<Keys>) {
        let line = match keys {
            Ok(keys) => {
                self.connections.end(RETIRED, |key| !keys.has(key));
                self.keys = keys;
                format!(
                    "read the keyring again, and going on with {}",
                    self.describe_keys()
                )
            }
            Err(failure) => format!("keeping the old keys: {}", failure.cause("")),
        };
        self.log.line(line);
    }

    async fn stop(mut self) {
        self.lobby.clear().await;
        self.connections.end("the tunnel is stopping", |_| true);
        while let Some(line) = self.connections.next().await {
            self.log.clean_line(line);
        }
        self.log.end();
    }
}

/// Waits for ever if there is nothing to wait for.
async fn maybe<T>(future: Option<impl Future<Output = T>>) -> T {
    match future {
        Some(future) => future.await,
        None => std::future::pending().await,
    }
}
