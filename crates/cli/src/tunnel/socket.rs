//! Connections over TCP and Unix sockets.

use std::io;
use std::time::Duration;

use socket2::{SockRef, TcpKeepalive};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
#[cfg(unix)]
use tokio::net::UnixStream;

use super::Address;

pub type Reader<'a> = Box<dyn AsyncRead + Send + Unpin + 'a>;
pub type Writer<'a> = Box<dyn AsyncWrite + Send + Unpin + 'a>;

pub enum Socket {
    Tcp(TcpStream),
    #[cfg(unix)]
    Unix(UnixStream),
}

impl Socket {
    /// It waits as long as the system does, so give it a time limit.
    pub async fn dial(address: &Address) -> io::Result<Self> {
        match address {
            Address::Tcp(host, port) => Ok(Self::tcp(TcpStream::connect((&**host, *port)).await?)),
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

    pub fn tcp(stream: TcpStream) -> Self {
        // An option fails only on a connection that is over, and its first read says so.
        let _ = stream.set_nodelay(true);
        // Filler watches only the tunnel, and only until its close.
        let probes = TcpKeepalive::new().with_time(Duration::from_secs(60));
        let _ = SockRef::from(&stream).set_tcp_keepalive(&probes);
        Self::Tcp(stream)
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

    fn set_linger(&self, linger: Option<Duration>) -> io::Result<()> {
        match self {
            Self::Tcp(stream) => SockRef::from(stream).set_linger(linger),
            // The system has no way to reset one.
            #[cfg(unix)]
            Self::Unix(_) => Ok(()),
        }
    }
}

/// A program's own connection. Unless it is [finished](Self::finish) it ends in a reset, even if
/// this process is killed.
pub struct Plain(Socket);

impl Plain {
    pub fn new(socket: Socket) -> io::Result<Self> {
        socket.set_linger(Some(Duration::ZERO))?;
        Ok(Self(socket))
    }

    pub fn halves(&mut self) -> (Reader<'_>, Writer<'_>) {
        self.0.halves()
    }

    /// Closes it, and lets the system deliver what is left.
    pub fn finish(self) {
        // Some systems refuse options once both directions have ended, and then nothing is left.
        let _ = self.0.set_linger(None);
    }
}
