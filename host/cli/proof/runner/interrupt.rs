//! Ctrl-C and `SIGTERM`. What we run has its own process group, which they do not reach, so we
//! catch them and end it ourselves.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use signal_hook::{consts, flag};

struct Signals {
    /// While true, signals have their default effect.
    is_idle: Arc<AtomicBool>,
    is_requested: Arc<AtomicBool>,
    catchers: Mutex<usize>,
}

static SIGNALS: LazyLock<Signals> = LazyLock::new(|| {
    let signals = Signals {
        is_idle: Arc::new(true.into()),
        is_requested: Arc::default(),
        catchers: Mutex::new(0),
    };
    for signal in [consts::SIGINT, consts::SIGTERM] {
        let _ = flag::register_conditional_default(signal, signals.is_idle.clone())
            .and_then(|_| flag::register(signal, signals.is_requested.clone()));
    }
    signals
});

/// Signals are caught for as long as one of these lives, on any thread.
pub struct Catcher(());

pub fn catch() -> Catcher {
    let mut catchers = SIGNALS.catchers.lock().unwrap_or_else(PoisonError::into_inner);
    *catchers += 1;
    SIGNALS.is_idle.store(false, SeqCst);
    Catcher(())
}

/// Whether a signal has been caught. That holds until the last [`Catcher`] is dropped.
pub fn is_requested() -> bool {
    SIGNALS.is_requested.load(SeqCst)
}

impl Drop for Catcher {
    fn drop(&mut self) {
        let mut catchers = SIGNALS.catchers.lock().unwrap_or_else(PoisonError::into_inner);
        *catchers -= 1;
        if *catchers == 0 {
            SIGNALS.is_idle.store(true, SeqCst);
            SIGNALS.is_requested.store(false, SeqCst);
        }
    }
}
