//! What an operator's signals ask of a listener.

use std::io;

#[derive(Clone, Copy)]
pub enum Order {
    /// `SIGHUP`. It counts under `nohup` too, since here it ends nothing.
    Reload,
    /// `SIGTERM`.
    Stop,
}

/// One kind of signal, which from now on no longer ends the process.
pub struct Orders(#[cfg(unix)] tokio::signal::unix::Signal);

#[cfg(unix)]
impl Orders {
    pub fn listen(order: Order) -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        let kind = match order {
            Order::Reload => SignalKind::hangup(),
            Order::Stop => SignalKind::terminate(),
        };
        crate::signals::leave_to_caller(kind.as_raw_value(), || signal(kind).map(Self))
    }

    pub async fn next(&mut self) {
        self.0.recv().await;
    }
}

#[cfg(not(unix))]
impl Orders {
    pub fn listen(_: Order) -> io::Result<Self> {
        Ok(Self())
    }

    pub async fn next(&mut self) {
        std::future::pending().await
    }
}
