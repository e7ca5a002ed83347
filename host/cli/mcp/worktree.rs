//! The `worktree` argument. A server stays where it was started, while its agent may move on to
//! another worktree of the same repository.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use pcl_base::error::{Error, Result};
use pcl_base::git;
use pcl_base::project::Project;

/// The folder to run in, for a server that was started in `start`. `named` is a worktree, or a
/// folder of the project inside one.
pub fn resolve(start: &Path, named: &str) -> Result<PathBuf> {
    let project = Project::find_or_place(start);
    let worktrees = list(&project);
    let refusal = || {
        let known: Vec<_> = worktrees.iter().map(|path| path.display().to_string()).collect();
        let hint = if known.is_empty() {
            "this project is not in git, so leave `worktree` out".into()
        } else {
            format!("give one of these: {}", known.join(", "))
        };
        Error::usage("unknown_worktree", format!("{named} is not a worktree of this repository"))
            .hint(hint)
    };

    let mut folder = dunce::canonicalize(start.join(named)).map_err(|_| refusal())?;
    // The project may lie below the top of its repository.
    if worktrees.contains(&folder)
        && let Some(below) = below_top(&project.tree, &worktrees)
    {
        folder = dunce::canonicalize(folder.join(below)).map_err(|_| refusal())?;
    }
    // Another repository or project may lie inside a worktree.
    let is_ours = folder.is_dir()
        && below_top(&folder, &worktrees).is_some()
        && Project::find_or_place(&folder).root == project.root;
    if is_ours { Ok(folder) } else { Err(refusal()) }
}

/// The top folders of the repository's worktrees, as git knows them.
pub fn list(project: &Project) -> Vec<PathBuf> {
    // The main checkout is asked, since the server's own worktree may have been removed.
    let printed = git::output(&project.root, ["worktree", "list", "--porcelain"]);
    let mut worktrees = Vec::new();
    for entry in printed.unwrap_or_default().split_str("\n\n") {
        let is_bare = entry.lines().any(|line| line == b"bare");
        let path = entry.lines().next().and_then(|line| line.strip_prefix(b"worktree "));
        if let Some(path) = path.filter(|_| !is_bare)
            && let Ok(top) = dunce::canonicalize(path.to_path_lossy())
        {
            worktrees.push(top);
        }
    }
    worktrees
}

/// The way to `folder` from the innermost worktree that holds it.
fn below_top<'a>(folder: &'a Path, worktrees: &[PathBuf]) -> Option<&'a Path> {
    let top = folder.ancestors().find(|above| worktrees.iter().any(|top| top == above))?;
    folder.strip_prefix(top).ok()
}
