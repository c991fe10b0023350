//! What follows the core's whole blocks. The variants differ only here.
//!
//! A message is cut into a body, which the core takes, and a rest. The rest becomes a trailer.

use subtle::Choice;

use super::block::{Block, double, halve, pad, power, read, times, write};
use super::chain::{PLAIN, Progress};
use super::key::Key;
use super::xls::xls;
use crate::Error;
use crate::secret::{accepted, declassify, equal};

/// The most that [`Sealer::finish`](super::Sealer::finish) writes.
pub const MAX_TRAILER_LEN: usize = 33;

pub(super) type Trailer = [u8; MAX_TRAILER_LEN];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ending {
    V2,
    /// Also the paper's form.
    V1,
    Cope,
}

impl Ending {
    /// Refuses a message that is too short for COPE.
    pub(super) fn check_len(self, len: usize) -> Result<(), Error> {
        match self {
            Self::Cope if len < 16 => Err(Error::BufferLength),
            _ => Ok(()),
        }
    }

    /// The bytes of a message of `len` that make up its body.
    pub(super) const fn body_len(self, len: usize) -> usize {
        match self {
            Self::Cope if !len.is_multiple_of(16) => len.saturating_sub(16) / 16 * 16,
            _ => len / 16 * 16,
        }
    }

    /// The length of a message's ciphertext. It saturates, at a length that no buffer has.
    pub(super) const fn sealed_len(self, len: usize) -> usize {
        match self {
            Self::V2 if len == 0 || !len.is_multiple_of(16) => (len / 16 * 16).saturating_add(33),
            Self::V2 => len.saturating_add(17),
            Self::V1 => len.saturating_add(16),
            Self::Cope => len,
        }
    }

    /// The bytes of `ciphertext` that make up its body, if its form is right.
    pub(super) fn sealed_body_len(self, ciphertext: &[u8]) -> Result<usize, Error> {
        let len = ciphertext.len();
        match (self, ciphertext) {
            (Self::V2, [.., padded @ (0 | 1)]) if len >= 33 && len % 16 == 1 => {
                Ok(len - 17 - 16 * usize::from(*padded))
            }
            (Self::V1, _) if len >= 16 => Ok(self.body_len(len - 16)),
            (Self::Cope, _) => self.check_len(len).map(|()| self.body_len(len)),
            _ => Err(Error::Rejected),
        }
    }

    /// Turns `trailer`, which starts with the rest of a message of `len` bytes, into the rest of
    /// its ciphertext.
    pub(super) fn seal(self, key: &Key, at: &mut Progress, len: usize, trailer: &mut [u8]) {
        let s = len % 16;
        match self {
            Self::V2 => {
                let padded = len == 0 || s > 0;
                if padded {
                    write(at.encrypt(key, pad(&trailer[..s]), PADDED), trailer);
                }
                let end = &mut trailer[16 * usize::from(padded)..];
                write(at.tag_v2(key, padded), end);
                end[16] = padded.into();
            }
            Self::V1 if len < 16 => {
                at.switch_to_short_message();
                write(at.encrypt(key, pad(&trailer[..s]), PLAIN), trailer);
                trailer[16..].copy_from_slice(&at.tag_v1(key).to_be_bytes()[..s]);
            }
            Self::V1 => {
                write(at.tag_v1(key), &mut trailer[s..]);
                if s > 0 {
                    xls(key, Key::encrypt, at.z_v1(), trailer);
                }
            }
            Self::Cope if s > 0 => {
                write(read(trailer) ^ at.state, trailer);
                xls(key, Key::encrypt, at.z_cope(s), trailer);
            }
            Self::Cope => {}
        }
    }

    /// The inverse of [`Ending::seal`], after a body of `body_len` bytes. If the ciphertext is
    /// authentic, returns how many bytes at the start of `trailer` are the rest of the message.
    pub(super) fn open(
        self,
        key: &Key,
        at: &mut Progress,
        body_len: usize,
        trailer: &mut [u8],
    ) -> Option<usize> {
        let s = trailer.len() % 16;
        let (verdict, rest_len) = match self {
            Self::V2 if trailer.len() == 17 => (same(read(trailer), at.tag_v2(key, false)), 0),
            Self::V2 => {
                let block = at.decrypt(key, read(trailer), PADDED);
                write(block, trailer);
                let (is_padded, len) = unpad(block);
                let tag_fits = same(read(&trailer[16..]), at.tag_v2(key, true));
                (tag_fits & is_padded, len)
            }
            Self::V1 if body_len == 0 => {
                at.switch_to_short_message();
                let block = at.decrypt(key, read(trailer), PLAIN);
                write(block, trailer);
                let tag = at.tag_v1(key).to_be_bytes();
                let tag_fits = same(pad(&trailer[16..]), pad(&tag[..s]));
                (tag_fits & same(block, pad(&trailer[..s])), s)
            }
            Self::V1 => {
                if s > 0 {
                    xls(key, Key::decrypt, at.z_v1(), trailer);
                }
                (same(read(&trailer[s..]), at.tag_v1(key)), s)
            }
            Self::Cope => {
                if s > 0 {
                    xls(key, Key::decrypt, at.z_cope(s), trailer);
                    write(read(trailer) ^ at.state, trailer);
                }
                return Some(trailer.len());
            }
        };
        accepted(verdict).then(|| declassify(rest_len))
    }
}

/// What takes the place of [`PLAIN`] for a block that v2 has padded.
const PADDED: Block = times(PLAIN, 7);

impl Progress {
    fn encrypt(&mut self, key: &Key, block: Block, factor: Block) -> Block {
        self.sum ^= block;
        self.state ^= key.encrypt(block ^ times(self.mask, factor));
        self.mask = double(self.mask);
        key.encrypt(self.state) ^ self.mask
    }

    fn decrypt(&mut self, key: &Key, sealed: Block, factor: Block) -> Block {
        let mask = double(self.mask);
        let state = key.decrypt(sealed ^ mask);
        let block = key.decrypt(state ^ self.state) ^ times(self.mask, factor);
        (self.mask, self.state) = (mask, state);
        self.sum ^= block;
        block
    }

    /// Before any block, replaces L with 3^6 · L.
    fn switch_to_short_message(&mut self) {
        let l = times(self.mask, const { power(3, 6) });
        self.state ^= self.mask ^ l;
        self.mask = l;
    }

    #[inline(always)]
    fn unmasked_tag(&self, key: &Key, factor: Block) -> Block {
        let mask = times(times(halve(self.mask), const { power(3, 2) }), factor);
        key.encrypt(key.encrypt(self.sum ^ mask) ^ self.state)
    }

    fn tag_v1(&self, key: &Key) -> Block {
        self.unmasked_tag(key, 1) ^ times(halve(self.mask), 7)
    }

    fn tag_v2(&self, key: &Key, padded: bool) -> Block {
        self.unmasked_tag(key, if padded { 7 } else { 1 }) ^ times(self.mask, 7)
    }

    fn z_v1(&self) -> Block {
        times(halve(self.mask), const { power(7, 2) })
    }

    fn z_cope(&self, s: usize) -> Block {
        times(self.mask, power(7, s + 1))
    }
}

fn same(a: Block, b: Block) -> Choice {
    equal(&a.to_ne_bytes(), &b.to_ne_bytes())
}

/// Whether `block` is `pad(x)` for some `x`, and if so the length of `x`.
fn unpad(block: Block) -> (Choice, usize) {
    const TOP_BITS: Block = Block::from_ne_bytes([0x80; 16]);
    let lowest_bit = block & block.wrapping_neg();
    let zero_bytes = (lowest_bit.wrapping_sub(1) & TOP_BITS).count_ones() as usize;
    (
        !same(lowest_bit & TOP_BITS, 0),
        15usize.wrapping_sub(zero_bytes),
    )
}
