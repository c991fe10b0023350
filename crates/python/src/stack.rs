//! Stack for the calls that need more than a small thread has.

/// A post-quantum identity needs the most, about 110 KiB.
const ENOUGH: usize = 160 << 10;
/// Python code may run on it too, in a file object's methods.
const BORROWED: usize = 1 << 20;

/// Runs `work`, on a stack of its own if little of this thread's is left.
pub fn with_room<T>(work: impl FnOnce() -> T) -> T {
    /// Keeps the locals of `work` out of the caller's frame.
    #[inline(never)]
    fn apart<T>(work: impl FnOnce() -> T) -> T {
        work()
    }
    stacker::maybe_grow(ENOUGH, BORROWED, || apart(work))
}
