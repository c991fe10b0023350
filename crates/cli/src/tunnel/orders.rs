//! What an operator's signals ask of a listener.

use std::io;

#[derive(Clone, Copy)]
pub enum Order {
    /// `SIGHUP`. It counts under `nohup` too, since here it ends nothing. Windows has none.
    Reload,
    /// `SIGTERM`, or on Windows Ctrl-Break.
    Stop,
}

/// One kind of signal, which from now on no longer ends the process.
#[cfg(unix)]
pub struct Orders(tokio::signal::unix::Signal);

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

#[cfg(windows)]
pub struct Orders(Order);

#[cfg(windows)]
static BREAKS: tokio::sync::Semaphore = tokio::sync::Semaphore::const_new(0);

#[cfg(windows)]
impl Orders {
    pub fn listen(order: Order) -> io::Result<Self> {
        if let Order::Stop = order {
            crate::signals::leave_break_to(|| BREAKS.add_permits(1));
        }
        Ok(Self(order))
    }

    pub async fn next(&mut self) {
        match self.0 {
            Order::Reload => std::future::pending().await,
            Order::Stop => BREAKS.acquire().await.expect("it is never closed").forget(),
        }
    }
}
