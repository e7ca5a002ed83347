//! Jobs at once, where some of them wait on git or SQLite.

use std::thread::ScopedJoinHandle;

/// Runs `other` on a thread of its own while `main` runs here. `rayon::join` would idle one of the
/// workers that `main` may need.
pub fn beside<A, B: Send>(main: impl FnOnce() -> A, other: impl FnOnce() -> B + Send) -> (A, B) {
    std::thread::scope(|threads| {
        let other = threads.spawn(other);
        (main(), wait_for(other))
    })
}

/// The thread's result. If it panicked, this one does too.
pub fn wait_for<T>(thread: ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
