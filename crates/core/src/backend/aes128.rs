//! The AES-128 key schedule.

use aes::cipher::KeyInit;
use aes::hazmat::{cipher_round, inv_mix_columns};

use crate::secret::wipe;

/// An expanded key for [`Rounds`](super::rounds::Rounds), good for every back end.
#[derive(Clone)]
pub(crate) struct Aes128 {
    pub(super) forward: [[u8; 16]; 11],
    /// For the equivalent inverse cipher (FIPS 197, 5.3.5), in the order of use.
    pub(super) inverse: [[u8; 16]; 11],
    /// The portable back end's form. It wipes itself.
    pub(super) portable: aes::Aes128,
}

impl Aes128 {
    pub(crate) fn new(key: &[u8; 16]) -> Self {
        let mut this = Self {
            forward: [*key; 11],
            inverse: [[0; 16]; 11],
            portable: aes::Aes128::new(key.into()),
        };
        let constants = [0x01, 0x02, 0x04, 0x08, 0x10, 0x20, 0x40, 0x80, 0x1b, 0x36];
        let mut columns = [0, 4, 8, 12].map(|i| u32::from_le_bytes(key[i..].as_chunks().0[0]));
        for (next, constant) in this.forward[1..].iter_mut().zip(constants) {
            let mut sum = substitute(columns[3].rotate_right(8)) ^ constant;
            for (column, bytes) in columns.iter_mut().zip(next.as_chunks_mut().0) {
                sum ^= *column;
                (*column, *bytes) = (sum, sum.to_le_bytes());
            }
        }
        this.inverse = this.forward;
        this.inverse.reverse();
        for key in &mut this.inverse[1..10] {
            inv_mix_columns(key.into());
        }
        this
    }
}

/// The S-box on four bytes, without a table: in a state of four equal columns ShiftRows does
/// nothing, so a round and then InvMixColumns leave only SubBytes.
fn substitute(column: u32) -> u32 {
    let mut state = aes::Block::default();
    state.copy_from_slice([column.to_le_bytes(); 4].as_flattened());
    cipher_round(&mut state, &aes::Block::default());
    inv_mix_columns(&mut state);
    u32::from_le_bytes([state[0], state[1], state[2], state[3]])
}

impl Drop for Aes128 {
    fn drop(&mut self) {
        wipe(self.forward.as_flattened_mut());
        wipe(self.inverse.as_flattened_mut());
    }
}
