//! What a contender is asked to do.

use sealwright_core::Backend;

const MAX_LEN: usize = 64 << 20;

#[derive(Clone, Copy)]
pub struct Shape {
    /// The bytes in a message.
    pub len: usize,
    /// The associated data.
    pub ad: &'static [u8],
    /// How far into a cache line each buffer starts.
    pub offset: usize,
    /// About how many bytes are timed in one piece.
    pub batch: usize,
    /// InterMAC's N.
    pub chunk_len: usize,
    /// Ours. The peers choose their own.
    pub backend: Backend,
}

impl Shape {
    /// Reads settings such as `len=1024`, of which the last for each name counts.
    pub fn parse<'a>(settings: impl Iterator<Item = &'a str>, backend: Backend) -> Option<Self> {
        let mut shape = Self {
            len: 16 * 1024,
            ad: &[0xad; 16],
            offset: 0,
            batch: 128 * 1024,
            chunk_len: 1024,
            backend,
        };
        for setting in settings {
            let (name, value) = setting.split_once('=')?;
            let number = |least| value.parse().ok().filter(|n| (least..=MAX_LEN).contains(n));
            match name {
                "len" => shape.len = number(1)?,
                "ad" => shape.ad = vec![0xad; number(0)?].leak(),
                "offset" => shape.offset = number(0)?,
                "batch" => shape.batch = number(1)?,
                "n" => shape.chunk_len = number(1)?,
                "backend" => shape.backend = backend_named(value)?,
                _ => return None,
            }
        }
        Some(shape)
    }
}

pub fn backend_named(name: &str) -> Option<Backend> {
    Backend::available().find(|backend| backend.name() == name)
}
