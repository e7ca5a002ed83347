//! The folders whose sessions count: one project, its subfolders, and its other git worktrees.

use std::borrow::Cow;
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
    /// As they were spelled.
    pub(crate) spelled_folders: Vec<PathBuf>,
    /// These two are [`comparable`].
    folders: Vec<PathBuf>,
    comparable_root: PathBuf,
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
        let mut spelled_folders = in_other_worktrees(&project);
        spelled_folders.extend([project.tree, project.root.clone()]);
        spelled_folders.extend(typed);
        let mut spelled_folders: Vec<_> = spelled_folders.iter().map(|it| plain(it)).collect();
        spelled_folders.dedup();
        let folders = spelled_folders.iter().map(|folder| comparable(folder)).collect();
        let comparable_root = comparable(&project.root);
        Self { root: project.root, spelled_folders, folders, comparable_root, tasks }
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
        let root = &self.comparable_root;
        let Some(name) = root.file_name().map(|name| name.to_string_lossy()) else {
            return false;
        };
        let beside = |suffix| root.with_file_name(format!("{name}{suffix}"));
        let is_beside = [".worktrees", "-worktrees"].iter().any(|it| path.starts_with(beside(it)));
        let parts: Vec<_> = path.iter().map(|part| part.to_string_lossy()).collect();
        let is_of_codex =
            parts.windows(4).any(|it| it[0] == ".codex" && it[1] == "worktrees" && it[3] == name);
        let is_of_claude = parts.windows(2).any(|it| it[0] == ".claude-worktrees" && it[1] == name);
        is_beside || is_of_codex || is_of_claude
    }

    /// Whether `path` is in a folder such as `shop-coupon`, beside `shop`, that is gone.
    fn was_sibling_worktree(&self, path: &Path) -> bool {
        let root = &self.comparable_root;
        let (Some(parent), Some(name)) = (root.parent(), root.file_name()) else {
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

/// One spelling for all the ways to write a path, found without touching the disk.
pub(crate) fn comparable(path: &Path) -> PathBuf {
    let mut path = plain(path);
    if cfg!(windows) {
        path.as_mut_os_str().make_ascii_lowercase();
    }
    path
}

/// Without `..`, and with the system's own separators.
fn plain(path: &Path) -> PathBuf {
    let mut plain = PathBuf::with_capacity(path.as_os_str().len());
    for part in dunce::simplified(path).components() {
        match part {
            Component::ParentDir => {
                plain.pop();
            }
            _ => plain.push(part),
        }
    }
    plain
}

/// On Windows, Git Bash writes `C:/work` as `/c/work`, and a `file:` address as `/C:/work`.
pub(crate) fn native_spelling(path: &str) -> Cow<'_, str> {
    match with_drive(path) {
        Some(native) if cfg!(windows) => native.into(),
        _ => path.into(),
    }
}

fn with_drive(path: &str) -> Option<String> {
    let below_root = path.strip_prefix('/')?;
    let (first, rest) = below_root.split_once('/').unwrap_or((below_root, ""));
    let letter = first.strip_suffix(':').unwrap_or(first);
    let is_drive = letter.len() == 1 && letter.starts_with(|c: char| c.is_ascii_alphabetic());
    is_drive.then(|| format!("{letter}:/{rest}"))
}

#[cfg(test)]
mod tests {
    use super::with_drive;

    #[test]
    fn a_drive_is_found_in_a_unix_spelling_of_a_windows_path() {
        assert_eq!(with_drive("/c/Users/me").as_deref(), Some("c:/Users/me"));
        assert_eq!(with_drive("/D:/shop").as_deref(), Some("D:/shop"));
        assert_eq!(with_drive("/c").as_deref(), Some("c:/"));
        assert_eq!(["/tmp/a", "c/a", "/", "/1/a"].map(with_drive), [None, None, None, None]);
    }
}
