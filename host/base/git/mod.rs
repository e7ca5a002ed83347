//! Runs the user's `git` so that the answer is the same under any settings and inside any hook, and
//! so that git's index is never written.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::error::{Error, Result};

mod hook;
mod merge_base;

pub use hook::REPOSITORY_VARIABLES;
pub use merge_base::{AUTO_BASE, Base, DEFAULT_BRANCHES, merge_base};

/// Windows allows a command line 32,767 characters, and a path 260.
pub const PATHS_AT_ONCE: usize = if cfg!(windows) { 100 } else { 200 };

const SETTINGS: [&str; 8] = [
    // `git diff` would otherwise rewrite the index, even without optional locks.
    "diff.autoRefreshIndex=false",
    "diff.ignoreSubmodules=none",
    // Git for Windows looks for a setting's `/dev/null` below its own folder.
    if cfg!(windows) { "diff.orderFile=NUL" } else { "diff.orderFile=/dev/null" },
    "diff.relative=false",
    "i18n.logOutputEncoding=UTF-8",
    "log.follow=false",
    "log.showSignature=false",
    "status.showUntrackedFiles=normal",
];

/// Variables that change what a diff or a pathspec means.
const PREFERENCE_VARIABLES: [&str; 6] = [
    "GIT_DIFF_OPTS",
    "GIT_EXTERNAL_DIFF",
    "GIT_GLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
    "GIT_LITERAL_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
];

/// A git command for the repository around `folder`. It takes no locks and fetches nothing.
pub fn command(folder: &Path) -> Command {
    let mut git = Command::new("git");
    git.arg("-C").arg(folder).args(["--no-pager", "--no-optional-locks"]);
    for setting in SETTINGS {
        git.args(["-c", setting]);
    }
    git.env("GIT_NO_LAZY_FETCH", "1").env("LC_ALL", "C").stdin(Stdio::null());
    // Into a pipe, git would otherwise write each commit of a log by itself.
    git.env("GIT_FLUSH", "0");
    for variable in REPOSITORY_VARIABLES.into_iter().chain(PREFERENCE_VARIABLES) {
        git.env_remove(variable);
    }
    if let Some(index) = hook::index_for(folder) {
        git.env("GIT_INDEX_FILE", index);
    }
    git
}

/// Runs git in `folder` and returns what it printed.
pub fn output<S: AsRef<OsStr>>(
    folder: &Path,
    args: impl IntoIterator<Item = S>,
) -> Result<Vec<u8>> {
    let done = command(folder).args(args).output().map_err(cannot_run)?;
    if done.status.success() {
        return Ok(done.stdout);
    }
    // Warnings may come before the cause.
    let said = String::from_utf8_lossy(&done.stderr);
    let fatal = said.lines().find(|line| line.starts_with("fatal:"));
    let cause = fatal.or(said.lines().next()).unwrap_or("no message");
    let hint = if said.contains("lazy fetching") || said.contains("bad tree object") {
        "if this is a partial clone, the same `git diff` run by hand fetches what it lacks"
    } else {
        "run `git status` here to see what git needs"
    };
    Err(Error::invalid_input(format!("git failed: {cause}")).hint(hint))
}

pub fn cannot_run(cause: std::io::Error) -> Error {
    Error::invalid_input(format!("cannot run git: {cause}")).hint("install git and put it on PATH")
}

/// The commit that `revision` names, if any. The text is never read as an option.
pub fn resolve(folder: &Path, revision: &str) -> Option<String> {
    let commit = format!("{revision}^{{commit}}");
    answer(folder, &["rev-parse", "--quiet", "--verify", "--end-of-options", &commit])
}

/// The folder that the `.git` file at the top of a linked worktree or a submodule points to.
pub fn linked_folder(top: &Path) -> Option<PathBuf> {
    let link = fs::read_to_string(top.join(".git")).ok()?;
    Some(top.join(link.strip_prefix("gitdir:")?.trim()))
}

/// What git prints, trimmed, unless it fails.
pub fn answer(folder: &Path, args: &[impl AsRef<OsStr>]) -> Option<String> {
    let printed = output(folder, args).ok()?;
    Some(String::from_utf8_lossy(&printed).trim().to_owned())
}
