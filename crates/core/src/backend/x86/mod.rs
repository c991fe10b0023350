//! The back ends for x86-64.

mod conveyor;
mod xmm;
mod ymm;
mod zmm;

pub(super) use self::{xmm::Xmm, ymm::Ymm, zmm::Zmm};
#[cfg(emulated)]
use super::pair::Pair;
use super::token::{Token, token};

token! {
    /// AES-NI without AVX.
    AesNi ["aes", "pclmulqdq", "sse4.1"] { Word = Xmm<Self>, Wide = Xmm<Self>, Arx = Xmm<Self> }
}

token! {
    /// AES-NI in its three-operand form, and 256-bit integers.
    AesNiAvx2 ["aes", "pclmulqdq", "avx2"] { Word = Xmm<Self>, Wide = Xmm<Self>, Arx = Ymm<Self> }
}

token! {
    /// Two AES blocks an instruction.
    Vaes256 ["aes", "pclmulqdq", "avx2", "vaes", "vpclmulqdq"] {
        Word = Xmm<Self>, Wide = Ymm<Self>, Arx = Ymm<Self>,
    }
}

token! {
    /// Four AES blocks an instruction.
    Vaes512 ["aes", "pclmulqdq", "avx2", "vaes", "vpclmulqdq", "avx512f", "avx512bw", "avx512vl"] {
        Word = Xmm<Self>, Wide = Zmm, Arx = Zmm,
    }
}

#[cfg(emulated)]
token! {
    /// The two-lane code on a CPU without VAES.
    Emulated256 ["aes", "pclmulqdq", "sse4.1"] {
        Word = Xmm<Self>, Wide = Pair<Xmm<Self>>, Arx = Self::Wide,
    }
}

#[cfg(emulated)]
token! {
    /// The four-lane code on a CPU without VAES.
    Emulated512 ["aes", "pclmulqdq", "sse4.1"] {
        Word = Xmm<Self>, Wide = Pair<Pair<Xmm<Self>>>, Arx = Self::Wide,
    }
}

/// A token that was checked for AES-NI, PCLMULQDQ and SSE4.1, which AVX2 includes.
pub(crate) trait HasAesNi: Token {
    /// Whether it was checked for AVX2 too.
    const AVX2: bool = false;

    /// The back end that has only those.
    #[cfg(emulated)]
    #[inline(always)]
    fn narrow(self) -> AesNi {
        AesNi(())
    }
}
impl HasAesNi for AesNi {}
impl HasAesNi for AesNiAvx2 {
    const AVX2: bool = true;
}
impl HasAesNi for Vaes256 {
    const AVX2: bool = true;
}
impl HasAesNi for Vaes512 {
    const AVX2: bool = true;
}
#[cfg(emulated)]
impl HasAesNi for Emulated256 {}
#[cfg(emulated)]
impl HasAesNi for Emulated512 {}

/// A token that was checked for AVX2 as well.
pub(crate) trait HasAvx2: HasAesNi {}
impl HasAvx2 for AesNiAvx2 {}
impl HasAvx2 for Vaes256 {}

impl From<Vaes256> for AesNiAvx2 {
    fn from(_: Vaes256) -> Self {
        Self(())
    }
}

impl From<Vaes512> for AesNiAvx2 {
    fn from(_: Vaes512) -> Self {
        Self(())
    }
}

/// Methods that are one instruction on two vectors.
macro_rules! instructions {
    ($($method:ident = $instruction:ident),* $(,)?) => {$(
        #[inline(always)]
        fn $method(self, other: Self) -> Self {
            // SAFETY: the vector holds a token for the instructions of its `impl`.
            Self(unsafe { $instruction(self.0, other.0) }, self.1)
        }
    )*};
}
use instructions;

/// [`ArxVector::transpose`](super::ArxVector::transpose), given the unpacking instructions.
macro_rules! transpose {
    ($low32:ident, $high32:ident, $low64:ident, $high64:ident) => {
        #[inline(always)]
        fn transpose([a, b, c, d]: [Self; 4]) -> [Self; 4] {
            // SAFETY: the vectors hold a token for the instructions of their `impl`.
            unsafe {
                let (ab_low, ab_high) = ($low32(a.0, b.0), $high32(a.0, b.0));
                let (cd_low, cd_high) = ($low32(c.0, d.0), $high32(c.0, d.0));
                [
                    Self($low64(ab_low, cd_low), a.1),
                    Self($high64(ab_low, cd_low), a.1),
                    Self($low64(ab_high, cd_high), a.1),
                    Self($high64(ab_high, cd_high), a.1),
                ]
            }
        }
    };
}
use transpose;
