//! What `--base` means in every command: the commit where this line of work left the named one.

use std::path::Path;

use super::{answer, hook, resolve};
use crate::error::{Error, Result};

/// The name that stands for the first of [`DEFAULT_BRANCHES`] that exists.
pub const AUTO_BASE: &str = "auto";
/// The last two are all that a CI checkout has.
pub const DEFAULT_BRANCHES: [&str; 5] =
    ["origin/HEAD", "main", "master", "origin/main", "origin/master"];

pub struct Base {
    /// As given, or the branch that `auto` stood for.
    pub name: String,
    /// The id of the merge base.
    pub commit: String,
}

/// The newest commit that `HEAD` shares with `name`. Comparing with it leaves out whatever `name`
/// has gained since, as `git diff NAME...` and a pull request do.
pub fn merge_base(tree: &Path, name: &str) -> Result<Base> {
    let names = if name == AUTO_BASE { &DEFAULT_BRANCHES[..] } else { &[name] };
    for name in names {
        if let Some(commit) = shared_commit(tree, name) {
            return Ok(Base { name: name.to_string(), commit });
        }
        if let Some(commit) = resolve(tree, name) {
            if !is_parent_of_head(tree, &commit) {
                return Err(no_shared_commit(tree, name));
            }
            return Ok(Base { name: name.to_string(), commit });
        }
    }
    let hint = if is_shallow(tree) {
        "this clone is shallow; run `git fetch --unshallow`, and fetch that branch"
    } else {
        "name a branch, tag or commit; `git branch --all` lists the branches"
    };
    Err(Error::invalid_input(format!("--base: git has no commit called {}", names.join(" or ")))
        .hint(hint)
        .detail("base_ref", name))
}

fn shared_commit(tree: &Path, name: &str) -> Option<String> {
    let mut args = vec!["merge-base", "--end-of-options", name, "HEAD"];
    // During a merge, the work tree already holds the other side's commits.
    if hook::git_folder(tree).is_some_and(|folder| folder.join("MERGE_HEAD").is_file()) {
        args.push("MERGE_HEAD");
    }
    answer(tree, &args)
}

/// A shallow clone hides the parents of its oldest commit, though the commit still names them. CI
/// checks out a pull request like that, as a merge onto the base.
fn is_parent_of_head(tree: &Path, commit: &str) -> bool {
    let head = answer(tree, &["cat-file", "commit", "HEAD"]).unwrap_or_default();
    let mut headers = head.lines().take_while(|line| !line.is_empty());
    headers.any(|line| line.strip_prefix("parent ") == Some(commit))
}

fn no_shared_commit(tree: &Path, name: &str) -> Error {
    let hint = if is_shallow(tree) {
        "this clone is shallow; run `git fetch --unshallow`"
    } else {
        "name the branch that this work started from"
    };
    Error::invalid_input(format!("--base: git finds no commit that HEAD shares with {name}"))
        .hint(hint)
        .detail("base_ref", name)
}

fn is_shallow(tree: &Path) -> bool {
    answer(tree, &["rev-parse", "--is-shallow-repository"]).is_some_and(|it| it == "true")
}
