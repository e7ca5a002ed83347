//! Runs the user's `git`, for reading only.

use std::ffi::OsStr;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::error::{Error, Result};

/// A git command that takes no locks, starts no pager and fetches nothing.
fn command(folder: &Path) -> Command {
    let mut git = Command::new("git");
    git.arg("-C").arg(folder).args(["--no-pager", "--no-optional-locks"]);
    git.env("GIT_NO_LAZY_FETCH", "1").env("LC_ALL", "C").stdin(Stdio::null());
    // Into a pipe, git would otherwise write each commit of a log by itself.
    git.env("GIT_FLUSH", "0");
    // Hooks export these for their own repository; `folder` decides ours.
    for inherited in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
        git.env_remove(inherited);
    }
    git
}

/// Runs git in `folder` and returns what it printed.
pub fn output<S: AsRef<OsStr>>(
    folder: &Path,
    args: impl IntoIterator<Item = S>,
) -> Result<Vec<u8>> {
    let done = command(folder).args(args).output().map_err(|cause| {
        Error::invalid_input(format!("cannot run git: {cause}"))
            .hint("install git and put it on PATH")
    })?;
    if done.status.success() {
        return Ok(done.stdout);
    }
    let said = String::from_utf8_lossy(&done.stderr);
    Err(Error::invalid_input(format!(
        "git failed: {}",
        said.lines().next().unwrap_or("no message")
    ))
    .hint("run `git status` here to see what git needs"))
}

/// The commit that `revision` names, if any. The text is never read as an option.
pub fn resolve(folder: &Path, revision: &str) -> Option<String> {
    let commit = format!("{revision}^{{commit}}");
    let printed = output(folder, ["rev-parse", "--quiet", "--verify", "--end-of-options", &commit]);
    printed.ok().map(|id| String::from_utf8_lossy(&id).trim().to_owned())
}
