//! Starting no more threads than the process can afford, and ending them with the call.

use std::hint::black_box;
use std::num::NonZero;
use std::thread;

/// The address space that a thread can take: its stack and buffers, and the 128 MiB that glibc maps
/// to give it a heap.
const THREAD_SPACE: usize = 136 << 20;

pub(crate) fn cores() -> usize {
    thread::available_parallelism().map_or(1, NonZero::get)
}

/// How many of `wanted` new threads to start. One that starts with no memory left aborts the
/// process, so under a limit such as `ulimit -v` there has to be room for all that it may take.
pub(crate) fn affordable(wanted: usize) -> usize {
    if crate::platform::IS_WEB {
        return 0;
    }
    let fits = |&count: &usize| has_room(count.saturating_mul(THREAD_SPACE));
    (1..=wanted).rev().find(fits).unwrap_or(0)
}

/// Whether the process's limits leave it this many bytes.
fn has_room(len: usize) -> bool {
    !is_limited() || can_allocate(len)
}

/// Asks for memory and gives it back untouched, before code that would abort without it.
pub(crate) fn can_allocate(len: usize) -> bool {
    let mut probe = Vec::<u8>::new();
    let granted = probe.try_reserve_exact(len).is_ok();
    black_box(&probe);
    granted
}

fn is_limited() -> bool {
    #[cfg(any(target_os = "linux", target_os = "macos", target_os = "freebsd"))]
    {
        use rustix::process::{Resource, getrlimit};
        [Resource::As, Resource::Data]
            .into_iter()
            .any(|resource| getrlimit(resource).current.is_some())
    }
    #[cfg(not(any(target_os = "linux", target_os = "macos", target_os = "freebsd")))]
    false
}

/// Runs `work` in a rayon pool of up to `wanted` threads, which have ended when this returns.
#[cfg(feature = "passphrase")]
pub(crate) fn in_pool<T: Send>(
    wanted: usize,
    work: impl FnOnce() -> T + Send,
) -> std::io::Result<T> {
    use std::io;
    /// A stack, and small allocations without a heap of the thread's own.
    const LEAST_SPACE: usize = 4 << 20;

    // Where no thread can start, rayon makes the caller its pool.
    if crate::platform::IS_WEB {
        return Ok(work());
    }
    let mut count = affordable(wanted).max(1);
    if !has_room(LEAST_SPACE) {
        return Err(io::ErrorKind::OutOfMemory.into());
    }
    loop {
        let mut handles = Vec::new();
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(count)
            .spawn_handler(|worker| {
                handles.push(thread::Builder::new().spawn(|| worker.run())?);
                Ok(())
            })
            .build();
        count = handles.len();
        // A pool that is dropped, or that could not be built, tells its threads to end.
        let join = || handles.into_iter().for_each(|handle| drop(handle.join()));
        match pool {
            Ok(pool) => {
                let result = pool.install(work);
                drop(pool);
                join();
                return Ok(result);
            }
            Err(error) if count == 0 => {
                return Err(io::Error::other(format!("cannot start a thread: {error}")));
            }
            Err(_) => join(),
        }
    }
}
