//! What is left to do for a task that is done, when its proof is not of the files here.

use std::collections::BTreeMap;

use pcl_base::error::Result;
use pcl_base::git;
use pcl_component::Guest;
use pcl_component::wit::proof::ProofState;
use pcl_store::records::{Task, TaskStatus, Workspace};
use pcl_store::{Id, Store};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Packet, TaskProof, landing, missing_here, worktree};

#[derive(Clone, PartialEq, Serialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Lapse {
    /// Its work is here, and its checks can run again.
    ProveAgain,
    /// Its work is on another branch or in another worktree, so running them here proves nothing.
    Unmerged {
        branch: Option<String>,
        /// Present if that branch is in this clone, and has the work committed.
        merge_command: Option<String>,
    },
}

impl Lapse {
    pub fn merge_command(&self) -> Option<String> {
        match self {
            Self::Unmerged { merge_command, .. } => merge_command.clone(),
            Self::ProveAgain => None,
        }
    }
}

/// The lapse of each of these tasks that has one.
pub fn lapses<'a>(
    guest: &Guest,
    store: &Store,
    tasks: impl IntoIterator<Item = (&'a Task, &'a TaskProof)>,
) -> Result<BTreeMap<Id, Lapse>> {
    use ProofState::{Damaged, Failed, Stale};
    let project = store.project();
    let (name, branch) = (worktree::name(project), worktree::branch(&project.tree));
    let mut lapses = BTreeMap::new();
    // Git is asked only about work that was checked somewhere else.
    let mut checked_elsewhere = Vec::new();
    let mut accepted = BTreeMap::new();
    for (task, proof) in tasks {
        if task.status != TaskStatus::Done || !matches!(proof.state, Stale | Failed | Damaged) {
            continue;
        }
        lapses.insert(task.id, Lapse::ProveAgain);
        if let Some(packet) = &proof.packet {
            let place = &packet.findings.repository;
            if place.worktree.as_ref() != Some(&name) || place.branch != branch {
                checked_elsewhere.push(task.clone());
                if proof.state == Stale {
                    accepted.insert(task.id, packet);
                }
            }
        }
    }
    for (task, branch) in missing_here(guest, store, &checked_elsewhere)? {
        let mut merge_command = None;
        if let Some((branch, packet)) = branch.as_deref().zip(accepted.get(&task))
            && has_work(guest, store, task, branch, packet)?
        {
            merge_command = shlex::try_quote(branch).ok().map(|it| format!("git merge {it}"));
        }
        lapses.insert(task, Lapse::Unmerged { branch, merge_command });
    }
    Ok(lapses)
}

fn has_work(guest: &Guest, store: &Store, task: Id, branch: &str, packet: &Packet) -> Result<bool> {
    let project = store.project();
    // git would take such a name for an option.
    if branch.starts_with('-') {
        return Ok(false);
    }
    let Some(tip) = git::resolve(&project.tree, &format!("refs/heads/{branch}")) else {
        return Ok(false);
    };
    if Workspace::of(store, task)?.is_some_and(|it| it.commit.as_ref() == Some(&tip)) {
        return Ok(true);
    }
    Ok(landing::on(guest, project, &tip, &[packet])? == [true])
}
