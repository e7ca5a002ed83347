//! The review of a task that `pcl run` proved on a branch which this worktree has not merged.

use pcl_base::error::Result;
use pcl_base::project::Project;
use pcl_base::{git, terminal};
use pcl_component::wit::proof::ProofState;
use pcl_store::records::{Task, Workspace};
use pcl_store::{Record, Store};

use super::{Details, recorded};
use crate::command::Invocation;
use crate::proof::{missing_here, proof_of};

/// `None` for any other task.
pub fn review(invocation: &Invocation, project: &Project, id: &str) -> Result<Option<Details>> {
    let store = Store::open(project)?;
    let task = Task::find(&store, id)?;
    let Some(Workspace { branch, commit: Some(commit), .. }) = Workspace::of(&store, task.id)?
    else {
        return Ok(None);
    };
    if missing_here(&invocation.guest, &store, std::slice::from_ref(&task))?.is_empty() {
        return Ok(None);
    }
    let mut proof = proof_of(invocation, &store, &[task.id])?.remove(0);
    // That commit holds exactly the files that were proved.
    let is_as_proved = git::resolve(&project.tree, &format!("refs/heads/{branch}")) == Some(commit);
    if is_as_proved && proof.has_passed() {
        proof.state = ProofState::Current;
    }
    terminal::warn(&format!("this is the work on {branch}, which is not merged here"));
    recorded(&invocation.guest, &task, &proof)
}
