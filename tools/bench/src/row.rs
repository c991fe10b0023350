//! A row of the table: our code beside the fastest of its peers.

use std::time::Duration;

use sealwright_core::Backend;

use crate::measure::{Contender, Speed, race};

/// Ours first, and then the peers.
pub type Contenders = Vec<Box<dyn Contender>>;

pub struct Row {
    pub id: &'static str,
    /// The ratio to reach, if the row has one.
    pub target: Option<f64>,
    /// Whether only opening counts.
    pub open_only: bool,
    pub contenders: fn(Backend) -> Contenders,
}

pub struct Result {
    pub ours: Speed,
    pub peer: Speed,
    pub ratio: f64,
}

impl Row {
    pub const fn new(id: &'static str, target: f64, contenders: fn(Backend) -> Contenders) -> Self {
        Self {
            id,
            target: Some(target),
            open_only: false,
            contenders,
        }
    }

    /// A row that is only for comparison.
    pub const fn untargeted(id: &'static str, contenders: fn(Backend) -> Contenders) -> Self {
        Self {
            id,
            target: None,
            open_only: false,
            contenders,
        }
    }

    pub fn measure(&self, backend: Backend, time: Duration) -> Result {
        let speeds = race(time, &mut (self.contenders)(backend));
        let (ours, peer) = (
            speeds[0],
            speeds[1..]
                .iter()
                .copied()
                .fold(Speed::default(), Speed::max),
        );
        let (seal, open) = (ours.seal / peer.seal, ours.open / peer.open);
        Result {
            ours,
            peer,
            ratio: if self.open_only { open } else { seal.min(open) },
        }
    }
}

pub fn against(
    ours: Box<dyn Contender>,
    peers: impl IntoIterator<Item = Box<dyn Contender>>,
) -> Contenders {
    std::iter::once(ours).chain(peers).collect()
}
