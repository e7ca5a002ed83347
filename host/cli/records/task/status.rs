//! `task status` and `task claim`.

use clap::Args;
use pcl_base::error::{Error, Exit, Result};
use pcl_store::event::TaskStatusChanged;
use pcl_store::records::{Queue, Task, TaskStatus};
use pcl_store::{Created, Kind, Moved, Record, Store, Vocabulary};

use crate::command::{Invocation, Run};
use crate::proof::work::{Beginning, OwnChecks};
use crate::records::common::filled;
use crate::{evidence, sync};

#[derive(Args)]
#[command(
    after_help = "Example:\n  pcl task status T-0001 blocked --reason \"Needs the new API key\""
)]
pub struct SetStatus {
    /// The task to change
    pub id: String,
    /// todo, ready, in_progress, blocked, done, cancelled or waived
    pub status: String,
    /// Why
    #[arg(long, allow_hyphen_values = true)]
    pub reason: String,
}

impl Run for SetStatus {
    type Report = Moved<TaskStatus, TaskStatusChanged>;

    fn run(self, invocation: &Invocation) -> Result<Self::Report> {
        let store = Store::open(&invocation.project()?)?;
        let status = TaskStatus::parse("status", &self.status)?;
        store.write(invocation.now, |tx| {
            let mut task = Task::find(tx, &self.id)?;
            if status == TaskStatus::Done && task.status != status {
                evidence::require_intact(invocation, tx, task.id)?;
            }
            if task.status == status {
                task.add_reason(tx, &self.reason)?;
                return task.set_status(tx, status, &self.reason);
            }
            if status == TaskStatus::InProgress {
                let beginning =
                    Beginning::here(&invocation.guest, tx.project(), &OwnChecks::default())?;
                beginning.record(tx, &task)?;
            }
            task.set_status(tx, status, &filled("reason", &self.reason)?)
        })
    }
}

#[derive(Args)]
#[command(
    after_help = "Example:\n  while task=$(pcl task claim --owner agent-1); do pcl handoff \"$task\"; done"
)]
pub struct Claim {
    /// Who takes it; tasks of other owners are left alone
    #[arg(long)]
    pub owner: String,
    /// Only a task of this goal
    #[arg(long)]
    pub goal: Option<String>,
    /// Sync first, and claim through the remote, so that no other clone gets the same task
    #[arg(long, value_name = "REMOTE", num_args = 0..=1, default_missing_value = sync::DEFAULT_REMOTE)]
    pub sync: Option<String>,
    #[command(flatten)]
    pub own_checks: OwnChecks,
}

impl Run for Claim {
    type Report = Created<Task>;

    fn run(self, invocation: &Invocation) -> Result<Self::Report> {
        let owner = filled("owner", &self.owner)?;
        let store = match self.sync {
            Some(_) => sync::open_store(invocation)?,
            None => Store::open(&invocation.project()?)?,
        };
        let beginning = Beginning::here(&invocation.guest, store.project(), &self.own_checks)?;
        let pick = |store: &Store| {
            // An unset variable in `--goal "$GOAL"` must not claim a task of any goal.
            let goal =
                self.goal.as_ref().map(|text| store.require(Kind::Goal, text)).transpose()?;
            Queue { goal, owner: Some(&owner) }.ready(store)
        };
        let claimed = match &self.sync {
            Some(remote) => sync::claim(invocation, &store, remote, &owner, beginning, pick)?,
            None => store.write(invocation.now, |tx| {
                let Some(mut task) = pick(tx)? else { return Ok(None) };
                beginning.record(tx, &task)?;
                task.claim(tx, &owner)?;
                Ok(Some(task))
            })?,
        };
        let task = claimed.ok_or_else(|| {
            Error::new(Exit::Failed, "no_ready_task", format!("no task is ready for {owner}"))
                .hint("run `pcl next`")
        })?;
        Ok(task.into())
    }
}
