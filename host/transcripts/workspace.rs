//! The folders whose sessions count: one project, its subfolders, and its other git worktrees.

use std::path::{Component, Path, PathBuf};

use pcl_base::git;
use pcl_base::project::Project;

use crate::commands::Tasks;

/// Where agents put scratch files, and the devices that they discard output to.
const SCRATCH_FOLDERS: [&str; 5] = ["/tmp", "/private", "/var/folders", "/var/tmp", "/dev"];
/// Where agents keep their own plans and notes.
const AGENTS_OWN_FOLDERS: [[&str; 2]; 2] = [[".claude", "plans"], [".claude", "projects"]];

pub struct Workspace {
    /// Stands for the workspace in its fingerprint. It is the same from any of its worktrees.
    pub root: PathBuf,
    pub(crate) folders: Vec<PathBuf>,
    pub(crate) tasks: Tasks,
}

impl Workspace {
    /// `named` need not exist: transcripts outlive their folders, and move between machines.
    pub fn find(current: &Path, named: Option<&Path>) -> Self {
        let typed = named.map(|named| current.join(named));
        let project = match &typed {
            Some(typed) => Project::at(&dunce::canonicalize(typed).unwrap_or(comparable(typed))),
            None => Project::find_or_place(current),
        };
        let tasks = Tasks::of(&project);
        let mut folders = in_other_worktrees(&project);
        folders.extend([project.tree, project.root.clone()]);
        folders.extend(typed);
        let mut folders: Vec<_> = folders.iter().map(|folder| comparable(folder)).collect();
        folders.dedup();
        Self { root: project.root, folders, tasks }
    }

    /// Whether a session that started in `folder` is ours, perhaps through a symbolic link.
    pub fn holds_folder(&self, folder: &Path) -> bool {
        if self.holds(&comparable(folder)) {
            return true;
        }
        if !folder.is_absolute() {
            return false;
        }
        match dunce::canonicalize(folder) {
            Ok(real) => self.holds(&comparable(&real)),
            Err(_) => self.was_usual_worktree(&comparable(folder)),
        }
    }

    /// Whether a session of ours works on the project when it uses `path`, which is [`comparable`].
    pub(crate) fn holds_file(&self, path: &Path) -> bool {
        let is_scratch = |path: &Path| SCRATCH_FOLDERS.iter().any(|it| path.starts_with(it));
        // A workspace as wide as a home or a disk also holds files of no project.
        let holder = self.folders.iter().find(|folder| path.starts_with(folder));
        match holder {
            Some(folder) => (is_scratch(folder) || !is_scratch(path)) && !is_agents_own(path),
            None => self.was_sibling_worktree(path) || self.was_usual_worktree(path),
        }
    }

    fn holds(&self, path: &Path) -> bool {
        self.folders.iter().any(|folder| path.starts_with(folder))
    }

    /// Git forgets a removed worktree, so it is known by where editors and agents put them.
    fn was_usual_worktree(&self, path: &Path) -> bool {
        let Some(name) = self.root.file_name().map(|name| name.to_string_lossy()) else {
            return false;
        };
        let beside = |suffix| self.root.with_file_name(format!("{name}{suffix}"));
        let is_beside = [".worktrees", "-worktrees"].iter().any(|it| path.starts_with(beside(it)));
        let parts: Vec<_> = path.iter().map(|part| part.to_string_lossy()).collect();
        let is_of_codex =
            parts.windows(4).any(|it| it[0] == ".codex" && it[1] == "worktrees" && it[3] == name);
        let is_of_claude = parts.windows(2).any(|it| it[0] == ".claude-worktrees" && it[1] == name);
        is_beside || is_of_codex || is_of_claude
    }

    /// Whether `path` is in a folder such as `shop-coupon`, beside `shop`, that is gone.
    fn was_sibling_worktree(&self, path: &Path) -> bool {
        let (Some(parent), Some(name)) = (self.root.parent(), self.root.file_name()) else {
            return false;
        };
        let Some(sibling) = path.strip_prefix(parent).ok().and_then(|rest| rest.iter().next())
        else {
            return false;
        };
        let suffix = sibling.as_encoded_bytes().strip_prefix(name.as_encoded_bytes());
        matches!(suffix, Some([b'-' | b'.' | b'_', ..])) && !parent.join(sibling).exists()
    }
}

fn is_agents_own(path: &Path) -> bool {
    let mut pairs = path.iter().zip(path.iter().skip(1));
    pairs.any(|(outer, inner)| AGENTS_OWN_FOLDERS.iter().any(|[a, b]| outer == *a && inner == *b))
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
pub(crate) fn comparable(path: &Path) -> PathBuf {
    let mut plain = PathBuf::with_capacity(path.as_os_str().len());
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
