//! How much work it takes to try a passphrase.

use std::fmt;

use crate::{Error, Result};

/// The parameters of Argon2id for a passphrase slot. The default is 256 MiB, 3 passes and 4 lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PassphraseCost {
    memory_kib: u32,
    passes: u32,
    lanes: u32,
}

impl PassphraseCost {
    /// A cost with this much memory, and this many passes and lanes.
    ///
    /// Unless told otherwise, readers refuse more than 2 GiB, 16 passes or 64 lanes.
    ///
    /// # Errors
    /// [`Error::Usage`] unless there is at least one pass, one lane and 8 KiB for each lane.
    pub fn new(memory_kib: u32, passes: u32, lanes: u32) -> Result<Self> {
        if passes == 0 || lanes == 0 || memory_kib / 8 < lanes {
            return Err(Error::Usage(
                "Argon2id needs a pass, a lane and 8 KiB for each lane",
            ));
        }
        Ok(Self {
            memory_kib,
            passes,
            lanes,
        })
    }

    /// The default passes and lanes, with this many bytes of memory, rounded up to whole KiB.
    ///
    /// # Errors
    /// [`Error::Usage`] unless that is from 32 KiB to under 4 TiB.
    pub fn with_memory(bytes: u64) -> Result<Self> {
        let Self { passes, lanes, .. } = Self::default();
        let memory_kib = u32::try_from(bytes.div_ceil(1 << 10)).ok();
        (memory_kib.and_then(|memory_kib| Self::new(memory_kib, passes, lanes).ok())).ok_or(
            Error::Usage("a passphrase's memory is from 32 KiB to under 4 TiB"),
        )
    }

    /// The memory in KiB.
    pub fn memory_kib(self) -> u32 {
        self.memory_kib
    }

    /// The number of passes over the memory.
    pub fn passes(self) -> u32 {
        self.passes
    }

    /// The number of parts that can be computed side by side.
    pub fn lanes(self) -> u32 {
        self.lanes
    }
}

impl Default for PassphraseCost {
    fn default() -> Self {
        Self {
            memory_kib: 256 << 10,
            passes: 3,
            lanes: 4,
        }
    }
}

impl fmt::Display for PassphraseCost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            memory_kib,
            passes,
            lanes,
        } = *self;
        let (memory, unit) = match memory_kib.trailing_zeros() {
            20.. => (memory_kib >> 20, "GiB"),
            10.. => (memory_kib >> 10, "MiB"),
            _ => (memory_kib, "KiB"),
        };
        write!(
            f,
            "Argon2id with memory {memory} {unit}, passes {passes}, lanes {lanes}"
        )
    }
}
