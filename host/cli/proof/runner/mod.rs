//! Runs one check in a shell, within a time limit, and reads what its test runner reports.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use pcl_base::error::{Error, Exit, Result};
use pcl_base::files;
use pcl_code::test_results::go;
use pcl_component::wit::comparison::TestRun;

mod capture;
pub mod interrupt;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod platform;
mod report_files;
mod reporting;
mod script;
mod strict;

pub use capture::Captured;
#[cfg(windows)]
pub use platform::bash_tools;
pub use reporting::runner_options;
pub use script::{Ended, Script};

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
    let _catcher = interrupt::catch();
    let ran = run_with_reports(command, setting);
    require_no_interrupt()?;
    ran.map_err(|cause| {
        Error::fault("finish_check_not_run", format!("cannot run a check: {cause}"))
            .hint("check that bash is installed, and that the temporary folder is writable")
    })
}

/// Call it before recording anything. Ctrl-C also ends a git of ours, whose silence may have been
/// taken for an answer.
pub fn require_no_interrupt() -> Result<()> {
    if interrupt::is_requested() {
        return Err(Error::new(Exit::Failed, "finish_interrupted", "the checks were interrupted")
            .hint("nothing was recorded; run the command again"));
    }
    Ok(())
}

fn run_with_reports(command: &str, setting: &Setting) -> io::Result<Ran> {
    let reporting = reporting::Reporting::arrange(command, setting)?;
    let mut litter: Vec<&Path> = vec![reporting.folder()];
    litter.extend(setting.scratch.as_deref());
    let script = Script {
        text: &reporting.command,
        is_strict: true,
        folder: &setting.folder,
        variables: setting.variables.iter().chain(&reporting.variables).cloned().collect(),
        input: None,
        time_limit: setting.time_limit,
        litter,
    };
    let Ended { exit_code, timed_out, duration, mut output } = script.run(|_| {})?;

    // Output that was cut is not read for test results. Only the exit code counts then.
    let whole_output =
        (output.dropped_bytes == 0).then(|| files::decode(&output.head).into_owned());
    let shows_go_events = reporting.asked_for_go_events;
    let report = reporting.collect(whole_output.as_deref(), setting);
    if let Some(events) = whole_output.filter(|_| shows_go_events) {
        output.head = go::events_as_text(&events).into_bytes();
    }
    Ok(Ran { tests: TestRun { exit_code, report }, timed_out, duration, output })
}

#[derive(Clone, Copy)]
struct Ending {
    /// Absent if a signal ended the script.
    exit_code: Option<i32>,
}
