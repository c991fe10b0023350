//! Connections over TCP and Unix sockets.

use std::future::pending;
use std::io;
use std::net::SocketAddr;
use std::pin::Pin;
use std::time::Duration;

use socket2::{SockRef, TcpKeepalive};
use tokio::io::{AsyncRead, AsyncWrite, DuplexStream};
#[cfg(unix)]
use tokio::net::UnixStream;
use tokio::net::{TcpSocket, TcpStream, lookup_host};

use super::Address;

pub type Reader<'a> = Box<dyn Input + 'a>;
pub type Writer<'a> = Box<dyn AsyncWrite + Send + Unpin + 'a>;

pub trait Input: AsyncRead + Send + Unpin {
    /// Waits for a failure after the end of the input, when no read would report it.
    fn failure(&mut self) -> Pin<Box<dyn Future<Output = io::Error> + Send + '_>> {
        Box::pin(pending())
    }
}

impl Input for tokio::net::tcp::ReadHalf<'_> {
    #[cfg(unix)]
    fn failure(&mut self) -> Pin<Box<dyn Future<Output = io::Error> + Send + '_>> {
        // The error itself stays in the socket, for a write that is under way.
        Box::pin(async {
            let ready = self.ready(tokio::io::Interest::ERROR).await;
            ready.err().unwrap_or(io::ErrorKind::ConnectionReset.into())
        })
    }

    /// There a reset counts as one more end of the input, so it wakes nobody. A write of nothing finds it.
    #[cfg(windows)]
    fn failure(&mut self) -> Pin<Box<dyn Future<Output = io::Error> + Send + '_>> {
        Box::pin(async move {
            loop {
                tokio::time::sleep(Duration::from_secs(1)).await;
                match SockRef::from(self.as_ref()).send(&[]) {
                    Err(error) if error.kind() != io::ErrorKind::WouldBlock => return error,
                    _ => {}
                }
            }
        })
    }
}

#[cfg(unix)]
impl Input for tokio::net::unix::ReadHalf<'_> {}

impl Input for DuplexStream {}

/// What a socket carries.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Load {
    Tunnel,
    Plain,
}

/// A socket to connect or to listen on, whose options accepted sockets inherit.
///
/// Unless a plain one is [finished](Socket::finish) it ends in a reset, even if this process is killed.
/// The system cannot do that for a Unix socket.
pub fn unconnected(address: SocketAddr, load: Load) -> io::Result<TcpSocket> {
    let socket = match address {
        SocketAddr::V4(_) => TcpSocket::new_v4()?,
        SocketAddr::V6(_) => TcpSocket::new_v6()?,
    };
    configure(SockRef::from(&socket), load)?;
    Ok(socket)
}

pub fn configure(socket: SockRef<'_>, load: Load) -> io::Result<()> {
    // Filler watches only the tunnel, and only until its close.
    let probes = TcpKeepalive::new().with_time(Duration::from_secs(60));
    // There both are set at once, and the interval would be 0.
    #[cfg(windows)]
    let probes = probes.with_interval(Duration::from_secs(60));
    socket.set_tcp_keepalive(&probes)?;
    socket.set_tcp_nodelay(true)?;
    if load == Load::Plain {
        socket.set_linger(Some(Duration::ZERO))?;
    }
    Ok(())
}

pub enum Socket {
    Tcp(TcpStream),
    #[cfg(unix)]
    Unix(UnixStream),
}

impl Socket {
    /// It waits as long as the system does, so give it a time limit.
    pub async fn dial(address: &Address, load: Load) -> io::Result<Self> {
        match address {
            Address::Tcp(host, port) => {
                let mut failure = io::ErrorKind::AddrNotAvailable.into();
                for address in lookup_host((&**host, *port)).await? {
                    match async { unconnected(address, load)?.connect(address).await }.await {
                        Ok(stream) => return Ok(Self::Tcp(stream)),
                        Err(error) => failure = error,
                    }
                }
                Err(failure)
            }
            #[cfg(unix)]
            Address::Unix(path) => loop {
                match UnixStream::connect(path).await {
                    // The listener's queue is full, which TCP would wait out by itself.
                    Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                        tokio::time::sleep(Duration::from_millis(10)).await;
                    }
                    stream => return stream.map(Self::Unix),
                }
            },
            #[cfg(not(unix))]
            Address::Unix(_) => Err(io::ErrorKind::Unsupported.into()),
        }
    }

    pub fn halves(&mut self) -> (Reader<'_>, Writer<'_>) {
        match self {
            Self::Tcp(stream) => {
                let (reader, writer) = stream.split();
                (Box::new(reader), Box::new(writer))
            }
            #[cfg(unix)]
            Self::Unix(stream) => {
                let (reader, writer) = stream.split();
                (Box::new(reader), Box::new(writer))
            }
        }
    }

    /// Closes a plain one, and lets the system deliver what is left.
    pub fn finish(self) {
        match &self {
            // Some systems refuse options once both directions have ended, and then nothing is left.
            Self::Tcp(stream) => drop(SockRef::from(stream).set_linger(None)),
            #[cfg(unix)]
            Self::Unix(_) => {}
        }
    }
}
