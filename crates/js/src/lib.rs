//! The library for JavaScript. Only the TypeScript in `../ts` calls this: it checks the types and
//! sizes of all arguments, so nothing here runs a caller's code or sees an exception.

mod access;
mod failure;
mod keys;
mod ranges;
mod records;
mod streams;
mod value;

use std::alloc::System;

use zeroizing_alloc::ZeroAlloc;

/// Every argument and result is copied through the module's memory, which JavaScript never gives
/// back. So all that is freed is wiped.
#[global_allocator]
static ALLOCATOR: ZeroAlloc<System> = ZeroAlloc(System);
