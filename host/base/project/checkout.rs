//! The git working tree around a folder.
//!
//! It is read from the files that gitrepository-layout(5) describes, so that commands which need
//! no git never start it.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use crate::{git, terminal};

pub struct Checkout {
    pub top: PathBuf,
    /// The main working tree; for the worktrees of a bare repository, the repository itself.
    pub main: PathBuf,
    /// The git directory of `top`.
    pub git_dir: PathBuf,
    /// Whether it is a linked worktree whose repository is no longer where its link says.
    pub is_stranded: bool,
}

impl Checkout {
    pub fn around(folder: &Path) -> Option<Self> {
        let mut submodule = None;
        for top in folder.ancestors() {
            let dot_git = top.join(".git");
            let Ok(found) = fs::metadata(&dot_git) else { continue };
            if found.is_dir() {
                return Some(Self::standing_alone(top, dot_git));
            }
            let git_dir = git::linked_folder(top).unwrap_or(dot_git);
            if git_dir.parent().is_some_and(|parent| parent.ends_with("worktrees")) {
                return Some(Self::linked(top, git_dir));
            }
            // A submodule belongs to the repository around it.
            submodule.get_or_insert(Self::standing_alone(top, git_dir));
        }
        submodule
    }

    fn standing_alone(top: &Path, git_dir: PathBuf) -> Self {
        Self { top: top.into(), main: top.into(), git_dir, is_stranded: false }
    }

    fn linked(top: &Path, mut git_dir: PathBuf) -> Self {
        if !git_dir.exists()
            && let Some(repaired) = repair_link(top, &git_dir)
        {
            git_dir = repaired;
        }
        match main_checkout(&git_dir) {
            Some(main) => Self { top: top.into(), main, git_dir, is_stranded: false },
            None => Self { is_stranded: !git_dir.exists(), ..Self::standing_alone(top, git_dir) },
        }
    }
}

fn main_checkout(git_dir: &Path) -> Option<PathBuf> {
    let common = fs::read_to_string(git_dir.join("commondir")).ok()?;
    let common = dunce::canonicalize(git_dir.join(common.trim())).ok()?;
    Some(if common.ends_with(".git") { common.parent()?.into() } else { common })
}

/// Has git link a worktree again after its main checkout was renamed, and returns the new git
/// directory. It does nothing unless exactly one repository nearby claims the worktree.
fn repair_link(worktree: &Path, old_git_dir: &Path) -> Option<PathBuf> {
    let name = old_git_dir.file_name()?;
    let old_main = old_git_dir.ancestors().nth(3)?;
    // The checkout is now beside its old place, or around the worktree if the two moved together.
    let mut candidates: Vec<PathBuf> = worktree.ancestors().skip(1).map(PathBuf::from).collect();
    for sibling in fs::read_dir(old_main.parent()?).into_iter().flatten().flatten() {
        candidates.push(sibling.path());
    }
    candidates.retain(|main| claims(main, name, worktree, old_main));
    candidates.sort();
    candidates.dedup();
    let [main] = candidates.as_slice() else { return None };
    git::output(main, [OsStr::new("worktree"), OsStr::new("repair"), worktree.as_os_str()]).ok()?;
    terminal::warn(&format!(
        "the main checkout has moved to {}; ran `git worktree repair` to link this worktree again",
        main.display()
    ));
    git::linked_folder(worktree)
}

/// Whether the repository at `main` has `worktree` on record, at its present or its former path.
fn claims(main: &Path, name: &OsStr, worktree: &Path, old_main: &Path) -> bool {
    let git_dir = main.join(".git/worktrees").join(name);
    let Ok(recorded) = fs::read_to_string(git_dir.join("gitdir")) else { return false };
    let former_path = match worktree.strip_prefix(main) {
        Ok(inside) => old_main.join(inside),
        Err(_) => worktree.into(),
    };
    Path::new(recorded.trim()) == former_path.join(".git")
}
