//! `task status` and `task claim`.

use clap::Args;
use pcl_base::error::{Error, Exit, Result};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::{Queue, Task, TaskStatus};
use crate::command::{Invocation, Run};
use crate::evidence;
use crate::id::Kind;
use crate::records::model::{
    Created, Edit, Lifecycle, Moved, Record, Transition, Word, filled, reference,
};
use crate::store::{Change, Store};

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

#[derive(Serialize, JsonSchema)]
pub struct StatusChange {
    pub from_status: TaskStatus,
    pub to_status: TaskStatus,
    pub reason: String,
}

impl Run for SetStatus {
    type Report = Moved<TaskStatus, StatusChange>;

    fn run(self, invocation: &Invocation) -> Result<Self::Report> {
        let store = Store::open(&invocation.project()?)?;
        let status = TaskStatus::parse("status", &self.status)?;
        store.change(invocation.now, |change| {
            let mut task = Task::find(change, &self.id)?;
            if status == TaskStatus::Done && task.status != status {
                evidence::require_intact(invocation, change, task.id)?;
            }
            set_status(change, &mut task, status, &self.reason)
        })
    }
}

/// Gives a task any status. Asking for the one it has changes nothing.
pub fn set_status(
    change: &Change,
    task: &mut Task,
    to_status: TaskStatus,
    reason: &str,
) -> Result<Moved<TaskStatus, StatusChange>> {
    let from_status = task.status;
    if from_status == to_status {
        return Ok(task.stay(StatusChange { from_status, to_status, reason: reason.into() }));
    }
    let any = Transition { from: TaskStatus::ALL, to: to_status, event: "task_status_changed" };
    task.advance(change, any, |task| {
        if Task::CLAIM.from.contains(&to_status) {
            undo_claim(change, task)?;
        }
        Ok(StatusChange { from_status, to_status, reason: filled("reason", reason)? })
    })
}

/// A task that goes back in the queue is no longer reserved for whoever claimed it.
fn undo_claim(change: &Change, task: &mut Task) -> Result<()> {
    let before_claim = change.first(
        "SELECT payload_json ->> 'previous_owner' FROM events
         WHERE entity_type = 'task' AND entity_id = ? AND event_type = ? ORDER BY rowid DESC",
        (task.id, Task::CLAIM.event),
        |row| row.get(0),
    )?;
    if let Some(owner) = before_claim {
        task.owner = owner;
    }
    Ok(())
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
}

impl Edit for Claim {
    type Report = Created<Task>;

    fn apply(self, change: &Change) -> Result<Self::Report> {
        let owner = filled("owner", &self.owner)?;
        let queue = Queue { goal: reference(change, Kind::Goal, self.goal)?, owner: Some(&owner) };
        let mut task = queue.ready(change)?.ok_or_else(|| {
            Error::new(Exit::Failed, "no_ready_task", format!("no task is ready for {owner}"))
                .hint("run `pcl next`")
        })?;
        task.advance(change, Task::CLAIM, |task| {
            Ok(json!({"previous_owner": task.owner.replace(owner.clone()), "owner": owner}))
        })?;
        Ok(Created { record: task, detail: () })
    }
}
