//! What is left to do for a task that is done, when its proof is not of the files here.

use std::collections::BTreeMap;

use pcl_base::error::Result;
use pcl_component::Guest;
use pcl_component::wit::proof::ProofState;
use pcl_store::records::{Task, TaskStatus};
use pcl_store::{Id, Store};
use schemars::JsonSchema;
use serde::Serialize;

use super::{TaskProof, missing_here, worktree};

#[derive(Clone, PartialEq, Serialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Lapse {
    /// Its work is here, and its checks can run again.
    ProveAgain,
    /// Its work is on another branch or in another worktree, so running them here proves nothing.
    Unmerged { branch: Option<String> },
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
    for (task, proof) in tasks {
        if task.status != TaskStatus::Done || !matches!(proof.state, Stale | Failed | Damaged) {
            continue;
        }
        lapses.insert(task.id, Lapse::ProveAgain);
        if let Some(packet) = &proof.packet {
            let place = &packet.findings.repository;
            if place.worktree.as_ref() != Some(&name) || place.branch != branch {
                checked_elsewhere.push(task.clone());
            }
        }
    }
    for (task, branch) in missing_here(guest, store, &checked_elsewhere)? {
        lapses.insert(task, Lapse::Unmerged { branch });
    }
    Ok(lapses)
}
