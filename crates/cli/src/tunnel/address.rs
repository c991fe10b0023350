//! Addresses as people type them.

use std::fmt::{self, Display};
use std::net::{IpAddr, SocketAddr};
use std::path::{self, PathBuf};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Address {
    /// A host, which is looked up each time that it is used, and a port.
    Tcp(String, u16),
    Unix(PathBuf),
}

const FORM: &str = "an address is HOST:PORT, as in 127.0.0.1:7000 or [::1]:7000, or a socket's path, as in ./app.sock";

impl Address {
    pub fn parse(path: PathBuf) -> Result<Self, &'static str> {
        let Some(text) = path.to_str().map(str::trim) else {
            return Ok(Self::Unix(path));
        };
        // A URL, or a host or a port alone, is a mistake more often than it is a file's name.
        let is_part = text.bytes().all(|it| it.is_ascii_digit()) || text.parse::<IpAddr>().is_ok();
        if is_part || text == "localhost" || text.contains("://") {
            return Err(FORM);
        }
        match text.rsplit_once(':') {
            Some((host, port)) if !text.contains(path::is_separator) => {
                let bracketed = host.strip_prefix('[').and_then(|it| it.strip_suffix(']'));
                let name = bracketed.unwrap_or(host);
                let is_odd = |c: char| c.is_whitespace() || c.is_control() || "[]".contains(c);
                if name.is_empty()
                    || name.contains(is_odd)
                    || (bracketed.is_none() && host.contains(':'))
                {
                    return Err(FORM);
                }
                let port = (port.parse()).map_err(|_| "a port is a number from 0 to 65535")?;
                Ok(Self::Tcp(name.into(), port))
            }
            _ => Ok(Self::Unix(path)),
        }
    }

    pub fn is_any_port(&self) -> bool {
        matches!(self, Self::Tcp(_, 0))
    }
}

impl From<SocketAddr> for Address {
    fn from(address: SocketAddr) -> Self {
        Self::Tcp(address.ip().to_canonical().to_string(), address.port())
    }
}

impl Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tcp(host, port) if host.contains(':') => write!(f, "[{host}]:{port}"),
            Self::Tcp(host, port) => write!(f, "{host}:{port}"),
            Self::Unix(path) => path.display().fmt(f),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Address, &'static str> {
        Address::parse(text.into())
    }

    #[test]
    fn addresses_as_people_type_them() {
        for (text, host) in [
            ("db1:70", "db1"),
            (" 10.0.0.1:70\r", "10.0.0.1"),
            ("[::1]:70", "::1"),
            ("[10.0.0.1]:70", "10.0.0.1"),
        ] {
            assert_eq!(parse(text), Ok(Address::Tcp(host.into(), 70)));
        }
        for path in ["app.sock", "/run/a:b", "./7000", "a b/c:1"] {
            assert_eq!(parse(path), Ok(Address::Unix(path.into())));
        }
        for text in [
            "",
            "7000",
            ":7000",
            "db1:",
            "db1:65536",
            "db1:ssh",
            "::1",
            "::1:70",
            "[::1]",
            "[]:70",
            "10.0.0.1",
            "localhost",
            "tcp://db1:70",
            "d b:70",
        ] {
            assert!(parse(text).is_err(), "{text}");
        }
    }
}
