//! Two jobs at once, where one of them waits on git or SQLite.

/// Runs `other` on a thread of its own while `main` runs here. `rayon::join` would idle one of the
/// workers that `main` may need.
pub fn beside<A, B: Send>(main: impl FnOnce() -> A, other: impl FnOnce() -> B + Send) -> (A, B) {
    std::thread::scope(|threads| {
        let other = threads.spawn(other);
        (main(), other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}
