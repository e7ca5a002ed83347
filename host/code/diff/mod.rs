//! Which diff to rank from, and getting it from git.

use std::path::Path;

use bstr::BString;
use pcl_base::error::{Error, Result};
use pcl_base::git;
use pcl_base::project::Project;
use pcl_component::wit::receipts::{Attestation, DiffProvenance};

mod compare;
pub mod patch;
pub mod supplied;

use compare::{Comparison, compare, empty_tree};
pub use patch::FileChange;

/// Which of git's diffs to take. With none of these, it is the work tree against `HEAD`.
#[derive(Default)]
pub struct Mode {
    /// Compare with the commit where HEAD left this one
    pub base: Option<String>,
    /// Take only staged changes
    pub staged: bool,
    /// Take only changes that are not staged
    pub unstaged: bool,
    /// Count untracked files as added
    pub include_untracked: bool,
    /// Take staged, unstaged and untracked changes
    pub all_changes: bool,
}

pub struct Diff {
    pub files: Vec<FileChange>,
    /// Such as `worktree-vs-HEAD` or `provided-diff`.
    pub source: String,
    pub base_ref: Option<String>,
    pub provenance: DiffProvenance,
    /// The index knows the untracked files, and is still to add them.
    pub wants_untracked: bool,
    /// Git lacks some earlier contents, as in a partial clone, so some files come without lines.
    pub lacks_contents: bool,
}

/// Where a diff came from and who vouches for it, with no further detail yet.
pub fn provenance(source: &str, attestation: Attestation) -> DiffProvenance {
    DiffProvenance {
        source: source.into(),
        attestation,
        command_shape: None,
        path: None,
        note: None,
        base_ref: None,
        base_ref_resolution: None,
        base_ref_attempted_refs: None,
        untracked_included: None,
        untracked_command_shape: None,
        untracked_count: None,
    }
}

impl Mode {
    /// Refuses flags that contradict each other, or that come without a diff from git.
    pub fn check(&self, asks_git: bool) -> Result<()> {
        let flags = [
            ("staged", self.staged),
            ("unstaged", self.unstaged),
            ("all-changes", self.all_changes),
        ];
        let modes: Vec<_> =
            flags.iter().filter(|(_, is_set)| *is_set).map(|(name, _)| *name).collect();
        let has_base = self.base.is_some();
        let chooses_a_diff = !modes.is_empty() || has_base || self.include_untracked;

        let mut error = if let [first, second, ..] = modes[..] {
            Error::invalid_input(format!("--{first} and --{second} name different diffs"))
                .hint("keep one of them")
                .detail("mode_error", "mutually_exclusive_diff_modes")
                .detail("modes", &modes)
        } else if chooses_a_diff && !asks_git {
            let flags = "--base, --staged, --unstaged, --all-changes and --include-untracked";
            Error::invalid_input(format!("{flags} choose a diff from git"))
                .hint("use them with a bare `--diff`, without a file or `-`")
                .detail("mode_error", "provided_diff_mode_conflict")
        } else if self.unstaged && has_base {
            Error::invalid_input("--unstaged compares with the index, so it takes no --base")
                .hint("drop one of them")
                .detail("mode_error", "base_unstaged_conflict")
        } else if self.all_changes && has_base {
            Error::invalid_input("--all-changes compares with HEAD, so it takes no --base")
                .hint("use --base with --include-untracked")
                .detail("mode_error", "base_all_changes_conflict")
        } else {
            return Ok(());
        };
        if let Some(base) = &self.base {
            error = error.detail("base_ref", base);
        }
        Err(error)
    }

    fn comparison<'a>(&self, base: &'a str) -> Comparison<'a> {
        if self.staged {
            Comparison::IndexWith(base)
        } else if self.unstaged {
            Comparison::WorkTreeWithIndex
        } else {
            Comparison::WorkTreeWith(base)
        }
    }

    /// The `diff_source` of a result.
    fn label(&self, base_name: &str) -> String {
        let label = if self.staged {
            format!("staged-vs-{base_name}")
        } else if self.unstaged {
            "worktree-vs-index".into()
        } else if self.all_changes {
            "all-changes-vs-HEAD".into()
        } else {
            format!("worktree-vs-{base_name}")
        };
        if self.wants_untracked() { label + "+untracked" } else { label }
    }

    fn wants_untracked(&self) -> bool {
        self.include_untracked || self.all_changes
    }

    /// The command that shows a person the same diff.
    fn command_shape(&self, base: &str) -> String {
        let states = match self.comparison(base) {
            Comparison::IndexWith(_) => format!("--cached {base}"),
            Comparison::WorkTreeWithIndex => "--ours".into(),
            _ => base.into(),
        };
        format!("git diff --no-ext-diff --no-textconv {states} --")
    }
}

/// The tracked files that differ between the work tree and `base`, the id of a commit or a tree.
/// With no base, that is all of them.
pub fn since(tree: &Path, base: Option<&str>) -> Result<Vec<FileChange>> {
    let base = match base {
        Some(id) if id.starts_with('-') => {
            return Err(Error::invalid_input(format!("`{id}` is not the id of a commit")));
        }
        Some(id) => id.to_owned(),
        None => empty_tree(tree)?,
    };
    Ok(compare(tree, Comparison::WorkTreeWith(&base))?.files)
}

impl Diff {
    pub fn from_git(project: &Project, mode: &Mode) -> Result<Self> {
        if !project.has_git() {
            return Err(Error::invalid_input(
                "this folder is not in a git repository, so there is no diff",
            )
            .hint("pass a patch with `--diff FILE`, or rank from a task with `--from-task`"));
        }
        let tree = &project.tree;
        let base = mode.base.as_deref().map(|name| git::merge_base(tree, name)).transpose()?;
        let (name, commit) = match &base {
            Some(base) => (base.name.as_str(), base.commit.as_str()),
            None => ("HEAD", "HEAD"),
        };
        let changes = match compare(tree, mode.comparison(commit)) {
            // Before the first commit, everything is new.
            Err(_) if git::resolve(tree, "HEAD").is_none() => {
                compare(tree, mode.comparison(&empty_tree(tree)?))?
            }
            compared => compared?,
        };

        let mut provenance = provenance("local-git-worktree", Attestation::LocalGit);
        provenance.command_shape = Some(mode.command_shape(commit));
        if mode.base.as_deref() == Some(git::AUTO_BASE) {
            provenance.note = Some("The base is the first default branch that exists.".into());
            provenance.base_ref = Some(name.into());
            provenance.base_ref_resolution = Some(git::AUTO_BASE.into());
            provenance.base_ref_attempted_refs =
                Some(git::DEFAULT_BRANCHES.map(String::from).into());
        }
        Ok(Self {
            files: changes.files,
            lacks_contents: changes.lacks_contents,
            source: mode.label(name),
            provenance,
            base_ref: base.map(|base| base.name),
            wants_untracked: mode.wants_untracked(),
        })
    }

    pub fn add_untracked(&mut self, paths: &[BString]) -> Result<()> {
        let added = paths
            .iter()
            .map(|path| FileChange { is_untracked: true, ..FileChange::new(path.clone(), 'A') });
        self.files = distinct(added.chain(self.files.drain(..)).collect())?;
        self.provenance.untracked_included = Some(true);
        self.provenance.untracked_command_shape =
            Some("git ls-files --others --exclude-standard -z --".into());
        self.provenance.untracked_count = Some(paths.len() as u32);
        Ok(())
    }
}

/// Orders by path and merges repeats, as a series of commits has them.
fn distinct(mut files: Vec<FileChange>) -> Result<Vec<FileChange>> {
    if files.len() > patch::MOST_FILES {
        let message = format!("the change has more than {} files", patch::MOST_FILES);
        return Err(Error::invalid_input(message)
            .hint("list build output in .gitignore, or compare with a nearer commit"));
    }
    files.sort_by(|a, b| a.path.cmp(&b.path));
    let mut merged: Vec<FileChange> = Vec::with_capacity(files.len());
    for file in files {
        match merged.last_mut() {
            Some(earlier) if earlier.path == file.path => earlier.absorb(file),
            _ => merged.push(file),
        }
    }
    Ok(merged)
}
