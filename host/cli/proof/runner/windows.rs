//! A script under `cmd`.

use std::fs::File;
use std::io::{self, PipeWriter};
use std::os::windows::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use super::{Ending, Script};

/// `cmd` has only the status of a pipe's last part, so a strict script may have no pipe.
pub fn shell(script: &Script) -> io::Result<Command> {
    let command = script.text;
    if script.is_strict && pcl_code::check_command::steps(command).iter().any(|step| step.is_piped)
    {
        return Err(io::Error::other("`cmd` would hide a failure inside a pipe"));
    }
    let lines: Vec<&str> = command.lines().filter(|line| !line.trim().is_empty()).collect();
    let mut shell = Command::new("cmd");
    shell.args(["/D", "/S", "/C"]).raw_arg(format!("\"{}\"", lines.join(" && ")));
    match script.input {
        Some(path) => shell.stdin(File::open(path)?),
        None => shell.stdin(Stdio::null()),
    };
    Ok(shell)
}

pub struct Running(Child);

impl Running {
    pub fn start(mut shell: Command, output: PipeWriter) -> io::Result<Self> {
        shell.stdout(output.try_clone()?).stderr(output).spawn().map(Self)
    }

    pub(super) fn wait(&mut self, longest: Duration) -> io::Result<Option<Ending>> {
        std::thread::sleep(longest);
        Ok(self.0.try_wait()?.map(|status| Ending { exit_code: status.code() }))
    }

    /// Ends the check and its descendants, if it is still running.
    pub fn end_all(mut self) -> io::Result<()> {
        if self.0.try_wait()?.is_none() {
            let id = self.0.id().to_string();
            let _ = Command::new("taskkill").args(["/T", "/F", "/PID", &id]).output();
            let _ = self.0.kill();
        }
        self.0.wait().map(drop)
    }
}

pub fn make_named_pipe(_: &Path) -> bool {
    false
}
