//! The environment that git gives a hook.
//!
//! It describes the hook's own repository, while we also ask about submodules and other worktrees.
//! So a folder alone chooses the repository. Only the index must be carried over: during
//! `git commit -a` or `git commit PATH`, what is about to be committed is in a temporary one.

use std::env;
use std::path::{Path, PathBuf};

/// The variables that tie git to one repository.
pub const REPOSITORY_VARIABLES: [&str; 8] = [
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_WORK_TREE",
];

/// The index that `GIT_INDEX_FILE` names, if it belongs to the work tree around `folder`.
pub fn index_for(folder: &Path) -> Option<PathBuf> {
    let named = env::var_os("GIT_INDEX_FILE").filter(|name| !name.is_empty())?;
    let started_in = env::current_dir().ok()?;
    // Git reads a relative name from the top of the work tree.
    let index = top(&started_in).unwrap_or(&started_in).join(named);

    let index_folder = index.parent()?;
    let owner = if index_folder.join("HEAD").is_file() {
        index_folder.to_owned()
    } else if let Some(named) = env::var_os("GIT_DIR") {
        started_in.join(named)
    } else {
        git_folder(&started_in)?
    };
    let is_ours = dunce::canonicalize(owner).ok()? == git_folder(folder)?;
    is_ours.then_some(index)
}

/// The folder that holds `HEAD` and the index of the work tree around `folder`.
pub fn git_folder(folder: &Path) -> Option<PathBuf> {
    let top = top(folder)?;
    let dot_git = top.join(".git");
    if dot_git.is_dir() {
        return dunce::canonicalize(dot_git).ok();
    }
    dunce::canonicalize(super::linked_folder(top)?).ok()
}

fn top(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|it| it.join(".git").exists())
}
