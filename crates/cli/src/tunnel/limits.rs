//! How many connections and handshakes there may be at once.

/// The descriptors that are left for the listener, the runtime, look-ups and reading the keyring.
const RESERVE: usize = 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    pub connections: usize,
    pub handshakes: usize,
}

impl Limits {
    /// Lowers these to what `descriptors` allow, or strangers could take those that clients need.
    pub fn within(self, descriptors: usize) -> Self {
        let spare = descriptors.saturating_sub(RESERVE);
        let beside_all_connections = spare.saturating_sub(self.connections.saturating_mul(2));
        let handshakes = (self.handshakes).min(beside_all_connections.max(spare / 4).max(1));
        Self {
            connections: (self.connections).min((spare.saturating_sub(handshakes) / 2).max(1)),
            handshakes,
        }
    }
}

/// Raises the limit on open descriptors as far as we may, and gives it.
#[cfg(unix)]
pub fn descriptors() -> usize {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    let limit = getrlimit(Resource::Nofile);
    let current = limit.maximum;
    // Where that is refused, the old one stands.
    let _ = setrlimit(Resource::Nofile, Rlimit { current, ..limit });
    let current = getrlimit(Resource::Nofile).current;
    current
        .and_then(|it| it.try_into().ok())
        .unwrap_or(usize::MAX)
}

/// Windows has no such limit.
#[cfg(windows)]
pub fn descriptors() -> usize {
    usize::MAX
}
