//! COPE and COPA against their reference, in one call, in pieces and on threads.

mod authenticated;
mod cope;
#[cfg(feature = "parallel")]
mod heap;
#[path = "../common/sample.rs"]
mod sample;

use sealwright_core::Error;
use sealwright_core::copa::{MAX_TRAILER_LEN, Sealer};

/// Lengths around a block, a row of 16 blocks, the 128 masks that make the rest, and one and two
/// turns of their ring of 144.
fn boundaries() -> impl Iterator<Item = usize> {
    let edges = [256, 1024, 2048, 2192, 2304, 2560, 4608];
    let near = |edge| [edge - 16, edge - 1, edge, edge + 1, edge + 16, edge + 31];
    (0..50).chain(edges.into_iter().flat_map(near))
}

/// Feeds `message` in pieces of the sizes in `cuts`, and then what is left.
fn in_pieces(mut sealer: Sealer, mut message: &[u8], cuts: &[usize]) -> Result<Vec<u8>, Error> {
    let mut sealed = Vec::new();
    for &cut in cuts.iter().chain(&[usize::MAX]) {
        let piece = message.split_off(..cut.min(message.len())).unwrap();
        // A refusal must take nothing, so that the piece can be given again.
        if let Err(refusal) = sealer.update(piece, &mut []) {
            assert_eq!(refusal, Error::BufferLength);
            let mut out = vec![0; piece.len() + 15];
            let len = sealer.update(piece, &mut out)?;
            sealed.extend(&out[..len]);
        }
    }
    sealed.extend(sealer.finish(&mut [0xee; MAX_TRAILER_LEN])?);
    Ok(sealed)
}

fn cuts() -> impl proptest::strategy::Strategy<Value = Vec<usize>> {
    proptest::collection::vec(proptest::prop_oneof![0..40usize, 0..900usize], 0..16)
}

/// Lengths for one thread, for whole pieces, and for a short last piece, each with threads to use.
#[cfg(feature = "parallel")]
fn threaded_cases() -> [(usize, std::num::NonZeroUsize); 4] {
    let cases = [
        (100, 8),
        (1 << 20, 2),
        ((1 << 20) + 21, 2),
        ((2 << 20) + 5003, 64),
    ];
    cases.map(|(len, threads)| (len, threads.try_into().unwrap()))
}
