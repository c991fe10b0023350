//! A chunk cipher that does nothing, to look at InterMAC's own work and to give it any padding.

use sealwright::channel::Error;
use sealwright::channel::hazmat::{ChunkCipher, NONCE_LEN, TAG_LEN};

pub struct Clear;

impl ChunkCipher for Clear {
    fn seal(&self, _: &[u8; NONCE_LEN], _: &mut [u8]) -> Result<[u8; TAG_LEN], Error> {
        Ok([0; TAG_LEN])
    }

    fn open(
        &self,
        _: &[u8; NONCE_LEN],
        chunk: &[u8],
        _: &[u8; TAG_LEN],
        out: &mut [u8],
    ) -> Result<(), Error> {
        out.copy_from_slice(chunk);
        Ok(())
    }

    fn chunk_limit(&self, _: usize) -> u64 {
        u64::MAX
    }
}
