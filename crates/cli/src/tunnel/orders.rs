//! What an operator's signals ask of a listener.

use std::io;

pub enum Order {
    /// `SIGHUP`.
    Reload,
    /// `SIGTERM`.
    Stop,
}

#[cfg(unix)]
pub struct Orders([tokio::signal::unix::Signal; 2]);

#[cfg(unix)]
impl Orders {
    /// `SIGHUP` counts under `nohup` too, since here it ends nothing.
    pub fn listen() -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        // First, so that it still sees which signals the parent had us ignore.
        crate::signals::listen();
        let orders = Self([
            signal(SignalKind::hangup())?,
            signal(SignalKind::terminate())?,
        ]);
        crate::signals::leave_to_server();
        Ok(orders)
    }

    pub async fn next(&mut self) -> Order {
        let [hangup, terminate] = &mut self.0;
        tokio::select! {
            _ = hangup.recv() => Order::Reload,
            _ = terminate.recv() => Order::Stop,
        }
    }
}

#[cfg(not(unix))]
pub struct Orders;

#[cfg(not(unix))]
impl Orders {
    pub fn listen() -> io::Result<Self> {
        Ok(Self)
    }

    pub async fn next(&mut self) -> Order {
        std::future::pending().await
    }
}
