//! Runs a shell script within a time limit, and leaves none of its processes behind.

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use pcl_base::git;

use super::capture::{self, Capture, Captured};
use super::{interrupt, platform};

/// How soon an interrupt is noticed.
const POLL: Duration = Duration::from_millis(50);
/// Past this, the middle of the output is dropped.
pub const MOST_OUTPUT_BYTES: usize = 64 << 20;

pub struct Script<'a> {
    pub text: &'a str,
    /// Whether a failure on any line, or in any part of a pipe, fails the whole.
    pub is_strict: bool,
    pub folder: &'a Path,
    pub variables: Vec<(&'static str, OsString)>,
    /// The file to give it as stdin.
    pub input: Option<&'a Path>,
    pub time_limit: Duration,
    /// Up to two folders to remove should `pcl` be killed meanwhile.
    #[cfg_attr(windows, expect(dead_code, reason = "nothing of ours outlives `pcl` there"))]
    pub litter: Vec<&'a Path>,
}

pub struct Ended {
    /// Absent if it was ended by a signal, an interrupt or its time limit.
    pub exit_code: Option<i32>,
    pub timed_out: bool,
    pub duration: Duration,
    /// Both streams, in the order they were written, without colour codes.
    pub output: Captured,
}

impl Script<'_> {
    /// `watch` is called often while it runs. The caller must hold an [`interrupt::Catcher`].
    pub fn run(&self, mut watch: impl FnMut(&Capture)) -> io::Result<Ended> {
        let (reader, writer) = io::pipe()?;
        let started = Instant::now();
        let mut running = platform::Running::start(self, writer)?;
        let capture = capture::start(reader, MOST_OUTPUT_BYTES);
        let mut ending = None;
        while ending.is_none() && started.elapsed() < self.time_limit && !interrupt::is_requested()
        {
            watch(&capture);
            ending = running.wait(POLL)?;
        }
        let duration = started.elapsed();
        running.end_all()?;
        Ok(Ended {
            exit_code: ending.and_then(|ending| ending.exit_code),
            timed_out: ending.is_none() && duration >= self.time_limit,
            duration,
            output: capture.finish().without_colour(),
        })
    }

    /// Gives `shell` the script's folder and variables.
    pub(super) fn set_surroundings(&self, shell: &mut Command) {
        shell.current_dir(self.folder);
        shell.envs(self.variables.iter().cloned());
        // Inside a git hook, these would point the script's own git at the user's repository.
        for variable in git::REPOSITORY_VARIABLES {
            shell.env_remove(variable);
        }
    }
}
