//! Decides how to review a task whose proof came from another clone.

use pcl_base::error::{Error, Result};
use pcl_base::git;
use pcl_base::project::Project;
use pcl_component::Guest;
use pcl_store::records::Task;

use super::{Details, recorded};
use crate::proof::{TaskProof, landing};

pub struct Received {
    pub task: Task,
    pub proof: TaskProof,
}

pub enum Approach {
    /// Its change is not here, so the page can only repeat the packet.
    Repeat(Box<Details>),
    /// Its change is here, and is judged afresh from this commit.
    JudgeFrom(String),
}

impl Received {
    /// `own_base` is what a review with no task would use.
    pub fn approach(
        &self,
        guest: &Guest,
        project: &Project,
        own_base: Option<String>,
        runs_checks: bool,
    ) -> Result<Approach> {
        let packets = Vec::from_iter(&self.proof.packet);
        let is_here = landing::in_worktree(guest, project, &packets)? == [true];
        // The sender's base could hide a commit, or name one with other checks to run. So it only
        // ever takes the review further back along our own history.
        let stated = packets.iter().find_map(|it| it.findings.repository.base_revision.as_deref());
        let older = own_base
            .as_deref()
            .zip(stated)
            .and_then(|(own, stated)| git::answer(&project.tree, &["merge-base", own, stated]));
        let base = if runs_checks { older.or(own_base) } else { older };
        if let Some(base) = base.filter(|_| is_here) {
            return Ok(Approach::JudgeFrom(base));
        }
        match recorded(guest, &self.task, &self.proof)? {
            Some(details) if !runs_checks => Ok(Approach::Repeat(Box::new(details))),
            _ => {
                let message = format!("this worktree does not have the work of {}", self.task.id);
                Err(Error::usage("work_not_here", message).hint("check out the branch that has it"))
            }
        }
    }
}
