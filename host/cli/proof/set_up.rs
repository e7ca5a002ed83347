//! What the set-up command of `pcl run` left in a worktree. Those files are no part of a task's
//! change, even where git does not ignore them.
//!
//! The record lies in git's private folder for the worktree, and so goes when the worktree does.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use pcl_base::error::Result;
use pcl_base::project::Project;
use pcl_base::{files, json};
use pcl_code::index::manifest::Stamp;
use serde::{Deserialize, Serialize};

use super::tree::Tree;
use super::worktree;

#[derive(Default, Serialize, Deserialize)]
pub struct SetUp {
    /// The SHA-256 of the command that last succeeded here.
    pub command_sha256: Option<String>,
    /// While the command runs, the files that had been changed before it began.
    pub changed_before: Option<BTreeSet<String>>,
    /// The untracked files that it made, with their digests.
    pub files: BTreeMap<String, String>,
}

impl SetUp {
    pub fn of(project: &Project) -> Self {
        let bytes = path(project).and_then(|path| files::read_artifact(&path).ok());
        bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
    }

    pub fn save(&self, project: &Project) -> Result<()> {
        let Some(path) = path(project) else { return Ok(()) };
        files::write_atomic(&path, json::line(self)?.as_bytes())
    }

    /// When the command last ended, as a file's time. It is 0 if none has run.
    pub fn ended_at(project: &Project) -> i64 {
        path(project).and_then(|path| Stamp::read(&path)).map_or(0, |stamp| stamp.changed_ns)
    }

    /// A file that was edited since has become part of the work.
    pub fn unchanged_files(&self, tree: &Tree) -> BTreeMap<String, String> {
        let mut now = tree.digests(self.files.keys().cloned().collect());
        now.retain(|path, digest| self.files.get(path) == Some(digest));
        now
    }
}

fn path(project: &Project) -> Option<PathBuf> {
    Some(worktree::private_folder(worktree::top(project))?.join("pcl-set-up.json"))
}
