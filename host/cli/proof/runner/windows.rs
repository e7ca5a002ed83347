//! A script in the bash of Git for Windows, so that one `pcl.yaml` serves every system. It runs in
//! a job object, whose processes Windows ends when `pcl` does.

use std::fs::File;
use std::io::{self, PipeWriter, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use pcl_base::git;
use process_wrap::std::{ChildWrapper, CommandWrap, JobObject, KillOnDrop};
use tempfile::{NamedTempFile, TempPath};

use super::strict::{BASH_OPTIONS, stopping_at_failures};
use super::{Ending, Script};

pub struct Running {
    shell: Box<dyn ChildWrapper>,
    /// Bash splits a command line by other rules than Windows does, so the script is a file.
    _file: TempPath,
}

impl Running {
    pub fn start(script: &Script, output: PipeWriter) -> io::Result<Self> {
        let bash = find_bash(script.folder)?;
        let mut shell = Command::new(&bash);
        let mut file = NamedTempFile::with_prefix("pcl-script-")?;
        if script.is_strict {
            shell.args(BASH_OPTIONS);
            file.write_all(stopping_at_failures(script.text, &bash).as_bytes())?;
        } else {
            file.write_all(script.text.as_bytes())?;
        }
        let file = file.into_temp_path();
        shell.arg(&file).stdout(output.try_clone()?).stderr(output);
        match script.input {
            Some(path) => shell.stdin(File::open(path)?),
            None => shell.stdin(Stdio::null()),
        };
        script.set_surroundings(&mut shell);
        let shell = CommandWrap::from(shell).wrap(KillOnDrop).wrap(JobObject).spawn()?;
        Ok(Self { shell, _file: file })
    }

    /// Waits for the shell alone: the job lasts for as long as anything that it left running.
    pub(super) fn wait(&mut self, longest: Duration) -> io::Result<Option<Ending>> {
        std::thread::sleep(longest);
        Ok(self.shell.inner_mut().try_wait()?.map(|status| Ending { exit_code: status.code() }))
    }

    /// Ends every process of the job.
    pub fn end_all(mut self) -> io::Result<()> {
        self.shell.kill()
    }
}

/// The folder of `grep`, `sed` and the like, which that bash adds to `PATH`.
pub fn bash_tools(folder: &Path) -> Option<PathBuf> {
    Some(find_bash(folder).ok()?.parent()?.with_file_name("usr").join("bin"))
}

/// The `bash` on `PATH` is often WSL's, which runs in another system.
fn find_bash(folder: &Path) -> io::Result<PathBuf> {
    let git_programs =
        git::answer(folder, &["--exec-path"]).ok_or(io::Error::other("git did not run"))?;
    for installation in Path::new(&git_programs).ancestors() {
        let bash = installation.join("bin/bash.exe");
        if bash.is_file() {
            return Ok(bash);
        }
    }
    Err(io::Error::other("this git came without bash, which Git for Windows has"))
}

pub fn make_named_pipe(_: &Path) -> bool {
    false
}
