//! The folders whose sessions count: one project, its subfolders, and its other git worktrees.

use std::path::{Component, Path, PathBuf};

use pcl_base::git;
use pcl_base::project::Project;

pub struct Workspace {
    /// Stands for the workspace in its fingerprint. It is the same from any of its worktrees.
    pub root: PathBuf,
    folders: Vec<PathBuf>,
}

impl Workspace {
    /// `named` need not exist: transcripts outlive their folders, and move between machines.
    pub fn find(current: &Path, named: Option<&Path>) -> Self {
        let typed = named.map(|named| current.join(named));
        let project = match &typed {
            Some(typed) => Project::at(&dunce::canonicalize(typed).unwrap_or(comparable(typed))),
            None => Project::find_or_place(current),
        };
        let mut folders = in_other_worktrees(&project);
        folders.extend([project.tree, project.root.clone()].into_iter().chain(typed));
        Self { root: project.root, folders: folders.iter().map(|it| comparable(it)).collect() }
    }

    /// Whether a session that started in `folder` is ours, perhaps through a symbolic link.
    pub fn holds_folder(&self, folder: &Path) -> bool {
        let resolves_inside =
            || dunce::canonicalize(folder).is_ok_and(|real| self.holds(&comparable(&real)));
        self.holds(&comparable(folder)) || (folder.is_absolute() && resolves_inside())
    }

    /// Whether a session of ours that started in `folder` changes our code by writing `file`.
    pub fn holds_file(&self, file: &Path, folder: &Path) -> bool {
        let file = comparable(file);
        self.holds(&file) || file.starts_with(comparable(folder))
    }

    fn holds(&self, path: &Path) -> bool {
        self.folders.iter().any(|folder| path.starts_with(folder))
    }
}

/// The project's counterpart in every worktree that git still lists.
fn in_other_worktrees(project: &Project) -> Vec<PathBuf> {
    if !project.has_git() {
        return Vec::new();
    }
    let listed =
        git::output(&project.tree, ["worktree", "list", "--porcelain"]).unwrap_or_default();
    let listed = String::from_utf8_lossy(&listed);
    let tops: Vec<_> = listed.lines().filter_map(|line| line.strip_prefix("worktree ")).collect();
    let below = tops.iter().filter_map(|top| project.tree.strip_prefix(top).ok());
    let Some(below) = below.min_by_key(|below| below.components().count()) else {
        return Vec::new();
    };
    tops.iter().map(|top| Path::new(top).join(below)).collect()
}

/// Resolves `..` without touching the disk, and folds case where file names do.
fn comparable(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => {
                plain.pop();
            }
            _ if cfg!(windows) => plain.push(part.as_os_str().to_ascii_lowercase()),
            _ => plain.push(part),
        }
    }
    plain
}
