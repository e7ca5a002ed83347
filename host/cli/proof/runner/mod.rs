//! Runs one check in a shell, within a time limit, and reads what its test runner reports.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use pcl_base::error::{Error, Exit, Result};
use pcl_base::{files, git};
use pcl_code::test_results::go;
use pcl_component::wit::comparison::TestRun;
use signal_hook::{consts, flag};

mod capture;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod platform;
mod report_files;
mod reporting;

pub use capture::Captured;
pub use reporting::runner_options;

/// How soon an interrupt is noticed.
const POLL: Duration = Duration::from_millis(50);
/// Output is read for test results up to this size. Past it, only the exit code counts.
const MOST_OUTPUT_BYTES: usize = 64 << 20;

/// Where and how a command runs.
#[derive(Clone, Default)]
pub struct Setting {
    pub folder: PathBuf,
    /// Folders below it that have a build of their own, and so their own reports.
    pub modules: Vec<PathBuf>,
    pub variables: Vec<(&'static str, OsString)>,
    /// If not empty, only these test files need to run. A runner may ignore it.
    pub focus: Vec<String>,
    pub time_limit: Duration,
    /// A folder to remove should `pcl` be killed meanwhile.
    pub scratch: Option<PathBuf>,
}

pub struct Ran {
    pub tests: TestRun,
    pub timed_out: bool,
    pub duration: Duration,
    /// Both streams, in the order they were written, without colour codes.
    pub output: Captured,
}

pub fn run(command: &str, setting: &Setting) -> Result<Ran> {
    let signals = &*SIGNALS;
    signals.is_idle.store(false, SeqCst);
    let ran = supervise(command, setting, &signals.is_interrupted);
    signals.is_idle.store(true, SeqCst);
    if signals.is_interrupted.swap(false, SeqCst) {
        return Err(Error::new(Exit::Failed, "finish_interrupted", "the checks were interrupted")
            .hint("nothing was recorded; run the command again"));
    }
    ran.map_err(|cause| {
        Error::fault("finish_check_not_run", format!("cannot run a check: {cause}"))
            .hint("check that bash is on PATH, and that the temporary folder is writable")
    })
}

fn supervise(command: &str, setting: &Setting, stop: &AtomicBool) -> io::Result<Ran> {
    let reporting = reporting::Reporting::arrange(command, setting)?;
    let mut litter: Vec<&Path> = vec![reporting.folder()];
    litter.extend(setting.scratch.as_deref());
    let mut shell = platform::shell(&reporting.command, &litter)?;
    shell.current_dir(&setting.folder);
    shell.envs(setting.variables.iter().chain(&reporting.variables).cloned());
    // Inside a git hook, these would point the tests' own git at the user's repository.
    for variable in git::REPOSITORY_VARIABLES {
        shell.env_remove(variable);
    }

    let (reader, writer) = io::pipe()?;
    let started = Instant::now();
    let mut running = platform::Running::start(shell, writer)?;
    let capture = capture::start(reader, MOST_OUTPUT_BYTES);
    let mut ending = None;
    while ending.is_none() && started.elapsed() < setting.time_limit && !stop.load(SeqCst) {
        ending = running.wait(POLL)?;
    }
    let duration = started.elapsed();
    running.end_all()?;

    let mut output = capture.finish().without_colour();
    let whole_output =
        (output.dropped_bytes == 0).then(|| files::decode(&output.head).into_owned());
    let shows_go_events = reporting.asked_for_go_events;
    let report = reporting.collect(whole_output.as_deref(), setting);
    if let Some(events) = whole_output.filter(|_| shows_go_events) {
        output.head = go::events_as_text(&events).into_bytes();
    }
    let exit_code = ending.and_then(|ending| ending.exit_code);
    Ok(Ran { tests: TestRun { exit_code, report }, timed_out: ending.is_none(), duration, output })
}

#[derive(Clone, Copy)]
struct Ending {
    /// Absent if a signal ended the check.
    exit_code: Option<i32>,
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
