//! What a checker reports.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Problem {
    Branch,
    Address,
    Division,
    UnknownInstruction,
    /// A secret became public where the case did not say that it would.
    Unannounced,
    /// The case did not run as written, so it shows nothing.
    Broken(&'static str),
}

pub struct Finding {
    pub problem: Problem,
    /// Where it was, innermost first.
    pub place: String,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Branch => "a branch depends on a secret",
            Self::Address => "an address depends on a secret",
            Self::Division => "a division has a secret operand",
            Self::UnknownInstruction => "an instruction or import is unknown",
            Self::Unannounced => "something was published that the case did not announce",
            Self::Broken(reason) => reason,
        })
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n{}", self.problem, self.place)
    }
}

/// Whether `function` may hold the branch on a GCM tag. The verdict is public, but the crate that
/// reaches it branches before Sealwright can publish it.
pub fn judges_tags(function: &str) -> bool {
    function.ends_with("Gcm as sealwright::intermac::cipher::ChunkCipher>::open")
        || function.starts_with("<aes_gcm::") && function.ends_with("::decrypt_inout_detached")
        || function.starts_with("ring::aead::") && function.contains("open")
}
