//! Whose a task is. Nobody is sent to work on a task that somebody else has.

use std::fmt;
use std::path::PathBuf;

use pcl_base::error::Result;
use pcl_store::Store;
use pcl_store::records::{Attempt, Task, TaskHistory, TaskStatus, Workspace};

use crate::backlog::TaskLock;
use crate::proof::work;

/// Who has a task, when that is not whoever asks.
pub enum Holder {
    Worktree(PathBuf),
    /// `pcl run` is working on it, in this worktree.
    Run(PathBuf),
    /// `pcl run` gave up or was stopped, and left its work in this worktree.
    StoppedRun {
        folder: PathBuf,
        command_to_go_on: String,
    },
    /// Somebody in another clone, or in the tracker that the task was imported from.
    Remote(String),
    Owner(String),
}

impl Holder {
    /// `asker` is the name of whoever asks, if they gave one.
    pub fn of(store: &Store, task: &Task, asker: Option<&str>) -> Result<Option<Self>> {
        if task.status.is_finished() {
            return Ok(None);
        }
        if task.status == TaskStatus::InProgress {
            if let Some(name) = TaskHistory::of(store, task.id)?.holder() {
                return Ok(Some(Self::Remote(name)));
            }
            if let Some(folder) = work::elsewhere(store, task.id)? {
                return Self::of_worktree(store, task, folder).map(Some);
            }
        }
        Ok(match (owner_of(task), asker) {
            (Some(owner), Some(asker)) if owner != asker => Some(Self::Owner(owner.into())),
            _ => None,
        })
    }

    fn of_worktree(store: &Store, task: &Task, folder: PathBuf) -> Result<Self> {
        let workspace = Workspace::of(store, task.id)?;
        if !workspace.is_some_and(|it| folder.starts_with(it.folder)) {
            return Ok(Self::Worktree(folder));
        }
        if TaskLock::is_held(store.project(), task.id) {
            return Ok(Self::Run(folder));
        }
        let mut command_to_go_on = format!("pcl run {}", task.id);
        if let Some(Attempt { agent, .. }) = Attempt::of(store, task.id)?.pop()
            && agent != "command"
        {
            command_to_go_on +=
                &format!(" --agent {}", shlex::try_quote(&agent).unwrap_or_default());
        }
        Ok(Self::StoppedRun { folder, command_to_go_on })
    }
}

/// A blank owner is no owner.
pub fn owner_of(task: &Task) -> Option<&str> {
    task.owner.as_deref().filter(|owner| !owner.is_empty())
}

/// It follows "T-0001 is".
impl fmt::Display for Holder {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Worktree(folder) => {
                write!(f, "in progress in the worktree at {}", folder.display())
            }
            Self::Run(folder) => write!(f, "being worked on by `pcl run`, in {}", folder.display()),
            Self::StoppedRun { folder, .. } => {
                write!(f, "unfinished in {}, where `pcl run` left it", folder.display())
            }
            Self::Remote(name) => write!(f, "in progress elsewhere, with {name}"),
            Self::Owner(name) => write!(f, "assigned to {name}"),
        }
    }
}

impl serde::Serialize for Holder {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
