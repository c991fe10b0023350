//! The socket that connections arrive on.

use std::fmt::{self, Display};
use std::io;
use std::net::{IpAddr, Ipv6Addr, SocketAddr};

use tokio::net::TcpListener;

use super::Address;
use super::socket::{Load, Socket, configure, unconnected};

/// The system lowers this to its own limit.
const BACKLOG: u32 = 4096;

pub enum Listener {
    Tcp(TcpListener, Load),
    #[cfg(unix)]
    Unix(unix::Listener),
}

impl Listener {
    /// Listens on the first of the host's addresses that works, and tells which that is.
    pub async fn bind(address: &Address, load: Load) -> io::Result<(Self, Address)> {
        match address {
            Address::Tcp(host, port) => {
                let mut bound = Err(io::ErrorKind::AddrNotAvailable.into());
                for address in tokio::net::lookup_host((&**host, *port)).await? {
                    bound = bind_tcp(address, load);
                    // Another program there would get some of the clients.
                    if !(bound.as_ref()).is_err_and(|it| it.kind() != io::ErrorKind::AddrInUse) {
                        break;
                    }
                }
                let listener = bound?;
                let address = listener.local_addr()?.into();
                Ok((Self::Tcp(listener, load), address))
            }
            #[cfg(unix)]
            Address::Unix(path) => Ok((
                Self::Unix(unix::Listener::bind(path).await?),
                address.clone(),
            )),
            #[cfg(not(unix))]
            Address::Unix(_) => Err(io::ErrorKind::Unsupported.into()),
        }
    }

    pub async fn accept(&self) -> io::Result<(Socket, Peer)> {
        match self {
            Self::Tcp(listener, load) => {
                let (stream, address) = listener.accept().await?;
                // Windows does not say which options are inherited. A socket that refuses them has
                // been reset already.
                if cfg!(windows) {
                    configure((&stream).into(), *load).or(Err(io::ErrorKind::ConnectionAborted))?;
                }
                Ok((Socket::Tcp(stream), Peer::Host(address)))
            }
            #[cfg(unix)]
            Self::Unix(listener) => {
                let (stream, _) = listener.inner.accept().await?;
                let user = stream.peer_cred().ok().map(|it| it.uid());
                Ok((Socket::Unix(stream), Peer::User(user)))
            }
        }
    }
}

fn bind_tcp(address: SocketAddr, load: Load) -> io::Result<TcpListener> {
    let socket = unconnected(address, load)?;
    // For a restart. On Windows it would let another program take the port.
    socket.set_reuseaddr(cfg!(unix))?;
    // So that `[::]` takes IPv4 too, as it does elsewhere.
    if cfg!(windows) && address.is_ipv6() {
        socket2::SockRef::from(&socket).set_only_v6(false)?;
    }
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

/// Where a connection comes from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Peer {
    Host(SocketAddr),
    #[cfg_attr(windows, expect(dead_code))]
    User(Option<u32>),
}

impl Peer {
    /// The part that one party cannot vary at will: not the port, nor the low half of IPv6.
    pub fn party(self) -> Self {
        let Self::Host(address) = self else {
            return self;
        };
        let network = match address.ip().to_canonical() {
            IpAddr::V6(ip) => Ipv6Addr::from_bits(ip.to_bits() >> 64 << 64).into(),
            ip => ip,
        };
        Self::Host(SocketAddr::new(network, 0))
    }
}

impl Display for Peer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Host(address) => Address::from(*address).fmt(f),
            Self::User(Some(id)) => write!(f, "user {id}"),
            Self::User(None) => f.write_str("a local user"),
        }
    }
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::{FileTypeExt, MetadataExt};
    use std::path::{Path, PathBuf};
    use std::sync::{Arc, Mutex, PoisonError};
    use std::{fs, io};

    use tokio::net::{UnixListener, UnixStream};

    use crate::signals;

    /// The socket's file and its inode, until it has been removed.
    type Name = Arc<Mutex<Option<(PathBuf, u64)>>>;

    /// It removes its file when it is dropped, or when a signal ends the process.
    pub struct Listener {
        pub(super) inner: UnixListener,
        name: Name,
    }

    impl Listener {
        pub async fn bind(path: &Path) -> io::Result<Self> {
            if let Ok(found) = path.symlink_metadata() {
                if !found.file_type().is_socket() {
                    return Err(io::Error::other("it exists, and is no socket"));
                }
                // Only a socket that nobody listens on is left over from a crash.
                let probe = UnixStream::connect(path).await;
                if probe.is_err_and(|error| error.kind() == io::ErrorKind::ConnectionRefused) {
                    fs::remove_file(path)?;
                }
            }
            let inner = UnixListener::bind(path)?;
            let name = Arc::new(Mutex::new(Some((path.into(), path.metadata()?.ino()))));
            let for_signal = Arc::clone(&name);
            signals::on_signal(move |_| remove(&for_signal));
            Ok(Self { inner, name })
        }
    }

    impl Drop for Listener {
        fn drop(&mut self) {
            remove(&self.name);
        }
    }

    /// A successor may have taken the path, and must keep it.
    fn remove(name: &Name) {
        let name = name.lock().unwrap_or_else(PoisonError::into_inner).take();
        if let Some((path, inode)) = name
            && path.symlink_metadata().is_ok_and(|it| it.ino() == inode)
        {
            // If it stays, the next start removes it.
            let _ = fs::remove_file(path);
        }
    }
}
