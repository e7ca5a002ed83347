//! Tells the worktrees of a repository apart, from the files that gitrepository-layout(5) describes.

use std::fs;
use std::path::{Path, PathBuf};

use pcl_base::git;
use pcl_base::project::Project;

/// The name of the main checkout. A linked worktree has the name that git gave it, which stays the
/// same when either is moved.
pub const MAIN: &str = ".";

pub fn name(project: &Project) -> String {
    let private = private_folder(top(project));
    let name = private.as_deref().and_then(Path::file_name);
    name.map_or(MAIN.into(), |name| name.to_string_lossy().into())
}

/// The top of the checkout, or the project's own folder outside git.
pub fn top(project: &Project) -> &Path {
    top_around(&project.tree).unwrap_or(&project.tree)
}

fn top_around(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|above| above.join(".git").exists())
}

/// The project's folder, from the top of the checkout.
pub fn prefix(project: &Project) -> &Path {
    project.tree.strip_prefix(top(project)).unwrap_or(Path::new(""))
}

/// The project's folder in the named worktree, unless that has been removed.
pub fn folder(project: &Project, wanted: &str) -> Option<PathBuf> {
    if wanted == name(project) {
        return Some(project.tree.clone());
    }
    let common = common_folder(project)?;
    let other_top = if wanted == MAIN {
        common.parent().filter(|_| common.ends_with(".git"))?.to_owned()
    } else {
        let private = common.join("worktrees").join(wanted);
        let dot_git = private.join(fs::read_to_string(private.join("gitdir")).ok()?.trim());
        dot_git.parent()?.to_owned()
    };
    dunce::canonicalize(other_top.join(prefix(project))).ok()
}

/// The project's folder in each worktree that still exists.
pub fn all_folders(project: &Project) -> Vec<PathBuf> {
    let mut names = vec![name(project), MAIN.into()];
    let listed = common_folder(project).and_then(|it| fs::read_dir(it.join("worktrees")).ok());
    for entry in listed.into_iter().flatten().flatten() {
        names.push(entry.file_name().to_string_lossy().into());
    }
    names.iter().filter_map(|name| folder(project, name)).collect()
}

/// Where git keeps what all worktrees share.
fn common_folder(project: &Project) -> Option<PathBuf> {
    let top = top(project);
    match private_folder(top) {
        Some(private) => Some(private.parent()?.parent()?.to_owned()),
        None => Some(top.join(".git")),
    }
}

/// The branch that is checked out, as a full name.
pub fn branch(folder: &Path) -> Option<String> {
    let top = top_around(folder)?;
    let private = linked_folder(top).unwrap_or_else(|| top.join(".git"));
    let head = fs::read_to_string(private.join("HEAD")).ok()?;
    // With reftables, this file names a placeholder.
    let branch = head.strip_prefix("ref: ")?.trim();
    (branch != "refs/heads/.invalid").then(|| branch.into())
}

pub fn is_linked(top: &Path) -> bool {
    private_folder(top).is_some()
}

/// Where git keeps the `HEAD` and index of a linked worktree.
pub fn private_folder(top: &Path) -> Option<PathBuf> {
    linked_folder(top).filter(|private| private.join("commondir").is_file())
}

/// What a `.git` file points to, in a linked worktree or a submodule.
fn linked_folder(top: &Path) -> Option<PathBuf> {
    dunce::canonicalize(git::linked_folder(top)?).ok()
}
