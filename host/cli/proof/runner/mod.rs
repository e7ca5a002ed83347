//! Runs one check in a shell, within a time limit and a bound on what is kept of its output.

use std::io;
use std::path::Path;
use std::process::Stdio;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use pcl_base::error::{Error, Exit, Result};
use signal_hook::{consts, flag};
use wait_timeout::ChildExt;

mod capture;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod platform;

pub use capture::Captured;

/// How soon an interrupt is noticed.
const POLL: Duration = Duration::from_millis(50);

#[derive(Clone, Copy)]
pub struct Limits {
    pub time: Duration,
    pub output_bytes: usize,
}

pub struct Ran {
    pub exit_code: Option<i32>,
    pub timed_out: bool,
    pub duration: Duration,
    /// Both streams, in the order they were written.
    pub output: Captured,
}

pub fn run(command: &str, folder: &Path, limits: Limits) -> Result<Ran> {
    let signals = &*SIGNALS;
    signals.is_idle.store(false, SeqCst);
    let ran = supervise(command, folder, limits, &signals.is_interrupted);
    signals.is_idle.store(true, SeqCst);
    if signals.is_interrupted.swap(false, SeqCst) {
        return Err(Error::new(Exit::Failed, "finish_interrupted", "the checks were interrupted")
            .hint("nothing was recorded; run the command again"));
    }
    ran.map_err(|cause| {
        Error::fault("finish_check_not_run", format!("cannot run `{command}`: {cause}"))
            .hint("check that a shell is on PATH")
    })
}

fn supervise(command: &str, folder: &Path, limits: Limits, stop: &AtomicBool) -> io::Result<Ran> {
    let (reader, writer) = io::pipe()?;
    let started = Instant::now();
    let mut child = platform::shell(command)
        .current_dir(folder)
        .stdin(Stdio::null())
        .stdout(writer.try_clone()?)
        .stderr(writer)
        .spawn()?;
    let capture = capture::start(reader, limits.output_bytes);
    let mut status = None;
    while status.is_none() && started.elapsed() < limits.time && !stop.load(SeqCst) {
        status = child.wait_timeout(POLL)?;
    }
    let duration = started.elapsed();
    platform::end(&mut child, status.is_none());
    child.wait()?;
    let exit_code = status.and_then(|status| status.code());
    Ok(Ran { exit_code, timed_out: status.is_none(), duration, output: capture.finish() })
}

/// A check has its own process group, which Ctrl-C does not reach, so we must end it ourselves.
struct Signals {
    /// While true, signals have their default effect.
    is_idle: Arc<AtomicBool>,
    is_interrupted: Arc<AtomicBool>,
}

static SIGNALS: LazyLock<Signals> = LazyLock::new(|| {
    let signals = Signals { is_idle: Arc::new(true.into()), is_interrupted: Arc::default() };
    for signal in [consts::SIGINT, consts::SIGTERM] {
        let _ = flag::register_conditional_default(signal, signals.is_idle.clone())
            .and_then(|_| flag::register(signal, signals.is_interrupted.clone()));
    }
    signals
});
