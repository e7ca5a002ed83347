//! Which diff to rank from, and getting it from git.

use std::path::Path;

use bstr::{BString, ByteSlice};
use pcl_base::error::{Error, Result};
use pcl_base::git;
use pcl_base::project::Project;
use schemars::JsonSchema;
use serde::Serialize;

pub mod patch;
pub mod supplied;

pub use patch::FileChange;

const DEFAULT_BRANCHES: [&str; 3] = ["origin/HEAD", "main", "master"];
/// With the first left on, git would rewrite the user's index file as a side effect. By the second,
/// it names a large file without comparing its lines, which are too many to rank from.
const SETTINGS: [&str; 4] = ["-c", "diff.autoRefreshIndex=false", "-c", "core.bigFileThreshold=8m"];
/// Flags that make the patch the same under any git configuration.
const PLAIN_PATCH: [&str; 10] = [
    "--no-ext-diff",
    "--no-textconv",
    "--no-color",
    "--relative",
    "--find-renames",
    "--unified=3",
    "--submodule=diff",
    "--ignore-submodules=untracked",
    "--src-prefix=a/",
    "--dst-prefix=b/",
];

/// Which of git's diffs to take. With none of these, it is the work tree against `HEAD`.
#[derive(Default)]
pub struct Mode {
    /// Compare with REF in place of HEAD; `auto` finds the default branch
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
    pub provenance: Provenance,
    /// The index knows the untracked files, and is still to add them.
    pub wants_untracked: bool,
}

/// Where a diff came from, and whether `pcl` can vouch that it matches the tree.
#[derive(Clone, Default, Serialize, JsonSchema)]
pub struct Provenance {
    pub source: &'static str,
    pub attestation: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command_shape: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<&'static str>,
    #[serde(flatten)]
    pub inferred_base: Option<InferredBase>,
    #[serde(flatten)]
    pub untracked: Option<Untracked>,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct InferredBase {
    base_ref: String,
    base_ref_resolution: &'static str,
    base_ref_attempted_refs: [&'static str; 3],
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Untracked {
    untracked_included: bool,
    untracked_command_shape: &'static str,
    pub untracked_count: usize,
}

impl Mode {
    /// Refuses flags that contradict each other, or that come without a diff from git.
    pub fn check(&self, asks_git: bool) -> Result<()> {
        let named = [
            ("staged", self.staged),
            ("unstaged", self.unstaged),
            ("all-changes", self.all_changes),
        ];
        let modes: Vec<_> =
            named.iter().filter(|(_, is_set)| *is_set).map(|(name, _)| *name).collect();
        let refuse = |cause, message: String, hint| {
            Err(Error::invalid_input(message).hint(hint).detail("mode_error", cause))
        };
        match (&modes[..], self.base.is_some()) {
            ([first, second, ..], _) => refuse(
                "mutually_exclusive_diff_modes",
                format!("--{first} and --{second} name different diffs"),
                "keep one of them",
            )
            .map_err(|error| error.detail("modes", &modes)),
            (modes, has_base) if !asks_git && (!modes.is_empty() || has_base || self.include_untracked) => refuse(
                "provided_diff_mode_conflict",
                "--base, --staged, --unstaged, --all-changes and --include-untracked choose a diff from git".into(),
                "use them with a bare `--diff`, without a file or `-`",
            ),
            (["unstaged"], true) => refuse(
                "base_unstaged_conflict",
                "--unstaged compares with the index, so it takes no --base".into(),
                "drop one of them",
            ),
            (["all-changes"], true) => refuse(
                "base_all_changes_conflict",
                "--all-changes compares with HEAD, so it takes no --base".into(),
                "use --base with --include-untracked",
            ),
            _ => Ok(()),
        }
        .map_err(|error| self.base.iter().fold(error, |error, base| error.detail("base_ref", base)))
    }

    fn base_ref(&self, tree: &Path) -> Result<Option<String>> {
        let Some(base) = self.base.as_deref() else { return Ok(None) };
        let names = if base == "auto" { &DEFAULT_BRANCHES[..] } else { &[base] };
        let found =
            names.iter().find(|name| git::resolve(tree, name).is_some()).ok_or_else(|| {
                Error::invalid_input(format!(
                    "--base: git has no commit called {}",
                    names.join(" or ")
                ))
                .hint("name a branch, tag or commit; `git branch --all` lists the branches")
                .detail("base_ref", base)
            })?;
        Ok(Some(found.to_string()))
    }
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
        let base_ref = mode.base_ref(tree)?;
        let base = base_ref.as_deref().unwrap_or("HEAD");
        let (label, selection) = match mode {
            Mode { staged: true, .. } => {
                (format!("staged-vs-{base}"), vec!["--cached", "--end-of-options", base])
            }
            Mode { unstaged: true, .. } => ("worktree-vs-index".into(), vec!["--ours"]),
            Mode { all_changes: true, .. } => {
                ("all-changes-vs-HEAD".into(), vec!["--end-of-options", base])
            }
            _ => (format!("worktree-vs-{base}"), vec!["--end-of-options", base]),
        };
        let diff = |selection: &[&str]| {
            git::output(
                tree,
                [&SETTINGS[..], &["diff"], &PLAIN_PATCH[..], selection, &["--"]].concat(),
            )
        };
        let printed = diff(&selection).or_else(|failure| {
            if mode.unstaged || git::resolve(tree, base).is_some() {
                return Err(failure);
            }
            // Before the first commit, everything is compared with the empty tree.
            let empty = git::output(tree, ["hash-object", "-t", "tree", "--stdin"])?;
            diff(&[&selection[..selection.len() - 1], &[empty.to_str_lossy().trim()]].concat())
        })?;

        let wants_untracked = mode.include_untracked || mode.all_changes;
        let inferred = base_ref.clone().filter(|_| mode.base.as_deref() == Some("auto"));
        let shown: Vec<_> =
            selection.iter().copied().filter(|flag| *flag != "--end-of-options").collect();
        Ok(Self {
            files: distinct(patch::parse(printed.lines()))?,
            source: label + if wants_untracked { "+untracked" } else { "" },
            provenance: Provenance {
                source: "local-git-worktree",
                attestation: "local-git",
                command_shape: Some(format!(
                    "git diff --no-ext-diff --no-textconv {} --",
                    shown.join(" ")
                )),
                note: inferred
                    .as_ref()
                    .map(|_| "The base is the first default branch that exists."),
                inferred_base: inferred.map(|base_ref| InferredBase {
                    base_ref,
                    base_ref_resolution: "auto",
                    base_ref_attempted_refs: DEFAULT_BRANCHES,
                }),
                ..Provenance::default()
            },
            base_ref,
            wants_untracked,
        })
    }

    pub fn add_untracked(&mut self, paths: &[BString]) -> Result<()> {
        let added = paths
            .iter()
            .map(|path| FileChange { is_untracked: true, ..FileChange::new(path.clone(), 'A') });
        self.files = distinct(added.chain(self.files.drain(..)).collect())?;
        self.provenance.untracked = Some(Untracked {
            untracked_included: true,
            untracked_command_shape: "git ls-files --others --exclude-standard -z --",
            untracked_count: paths.len(),
        });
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
    files.dedup_by(|later, first| {
        let is_same = later.path == first.path;
        if is_same {
            later.added.iter().for_each(|line| first.added.push(line));
            later.removed.iter().for_each(|line| first.removed.push(line));
            later.context.iter().for_each(|line| first.context.push(line));
            first.ranges.append(&mut later.ranges);
        }
        is_same
    });
    Ok(files)
}
