//! The library against `tools/reference`: each opens what the other writes, and both give damaged
//! input the same verdict. The inputs are seeded; the library's own file keys and nonces are not.

mod channels;
mod common;
#[path = "../../../../tools/conformance/src/convert.rs"]
mod convert;
mod external;
mod files;
mod forged;
mod locked;
#[cfg(feature = "noise")]
mod noise;
mod push;
mod records;
mod signed;
mod slots;
mod text;
mod tokens;
mod typed;
