//! What a task's work is measured against, and whether it closed on proof.

use std::collections::BTreeSet;

use pcl_base::error::Result;
use serde::{Deserialize, Serialize};

use super::{Task, TaskStatus};
use crate::event::{Event, Reported, StatusReport, TaskStatusChanged};
use crate::{EventType, Id, Kind, Record, Role, Store, Transaction};

/// Each change to it is an event that holds all of it.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Work {
    /// The commit that was checked out when the task began.
    pub base_revision: Option<String>,
    /// Where the work is done. Absent while the task has only been handed off.
    pub worktree: Option<String>,
    /// The project's checks when the task began, with their secrets masked.
    pub checks: Vec<NamedCheck>,
    /// The commands that were given to this task alone.
    pub own_checks: Vec<NamedCheck>,
    /// The commits that were made for it in worktrees that had it before.
    pub inherited_commits: Vec<String>,
    /// Whether it had no check of either kind when it began.
    pub began_unchecked: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct NamedCheck {
    pub name: String,
    pub command: String,
}

/// The payload of the event that records a completion packet.
#[derive(Serialize, Deserialize)]
pub struct ProofRecorded {
    pub task_id: Id,
    pub outcome: ProofOutcome,
    pub tree_sha256: String,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ProofOutcome {
    CompletedVerified,
    CompletedWithRisk,
    IncompleteValidation,
}

impl Work {
    pub fn of(store: &Store, task: Id) -> Result<Option<Self>> {
        Event::newest_payload(store, EventType::TaskWorkRecorded, task)
    }

    /// Does nothing if this is what the task has already.
    pub fn record(&self, tx: &Transaction, task: Id) -> Result<()> {
        if Self::of(tx, task)?.as_ref() != Some(self) {
            tx.event(EventType::TaskWorkRecorded, task, self)?;
        }
        Ok(())
    }
}

impl Task {
    /// Whether it is done on somebody's word: its checks never ran, last failed, or passed before
    /// it was reopened.
    pub fn is_closed_without_proof(&self, store: &Store) -> Result<bool> {
        if self.status != TaskStatus::Done {
            return Ok(false);
        }
        Ok(!has_standing_proof(store, self.id, store.newest_linked(self.id, Role::Proof)?)?)
    }

    /// Those of `tasks` for which [`Task::is_closed_without_proof`] holds.
    pub fn closed_without_proof(store: &Store, tasks: &[Self]) -> Result<BTreeSet<Id>> {
        let packets = store.linked_ids_by_target(Kind::Task, Some(Role::Proof))?;
        let mut unproved = BTreeSet::new();
        for task in tasks.iter().filter(|task| task.status == TaskStatus::Done) {
            let newest = packets.get(&task.id).and_then(|ids| ids.iter().max());
            if !has_standing_proof(store, task.id, newest.copied())? {
                unproved.insert(task.id);
            }
        }
        Ok(unproved)
    }

    /// The command that is recorded with a packet from another clone.
    pub const RECEIVED_BY: &str = "pcl sync";

    /// The tasks whose newest packet is only another clone's report: all, or `only` that one.
    pub fn with_reported_proof(store: &Store, only: Option<Id>) -> Result<BTreeSet<Id>> {
        let which = if only.is_some() { "target_id = ?1" } else { "?1 IS NULL" };
        let sql = format!(
            "SELECT target_id FROM (
               SELECT target_id, evidence_id, max(CAST(substr(evidence_id, 3) AS INTEGER))
               FROM evidence_links WHERE target_type = 'task' AND {which} AND link_role = ?2
               GROUP BY target_id)
             JOIN evidence ON id = evidence_id WHERE command = ?3"
        );
        let params = (only, Role::Proof, Self::RECEIVED_BY);
        Ok(store.all(&sql, params, |row| row.get(0))?.into_iter().collect())
    }

    /// The tasks that were closed here after the event at `position` and still are, in that order.
    pub fn closed_after(store: &Store, position: i64) -> Result<Vec<Self>> {
        // By position alone, since an index of subjects would visit every task's events.
        let source = "events NOT INDEXED WHERE rowid > ? AND event_type = ? ORDER BY rowid";
        let mut closed = Vec::new();
        for event in Event::select(store, source, (position, EventType::TaskStatusChanged))? {
            let change = event.payload::<TaskStatusChanged>();
            let is_ours = event.payload::<Reported<TaskStatusChanged>>().is_none();
            if is_ours && change.is_some_and(|change| change.to_status == TaskStatus::Done) {
                closed.extend(Self::get_each(store, event.record().as_slice())?);
            }
        }
        closed.retain(|task| task.status == TaskStatus::Done);
        Ok(closed)
    }

    /// The task that became done most recently.
    pub fn last_closed(store: &Store) -> Result<Option<Self>> {
        Ok(Self::latest_closed(store, 1)?.pop())
    }

    /// Those that became done most recently, the latest first.
    pub fn latest_closed(store: &Store, count: usize) -> Result<Vec<Self>> {
        let clauses = "WHERE status = ? ORDER BY updated_at DESC, rowid DESC LIMIT ?";
        store.select(clauses, (TaskStatus::Done, count))
    }
}

fn has_standing_proof(store: &Store, task: Id, newest_packet: Option<Id>) -> Result<bool> {
    let Some(packet) = newest_packet else { return Ok(false) };
    let recorded = Event::of_type_about(store, EventType::CompletionProofRecorded, packet)?.pop();
    let Some(recorded) = recorded else { return Ok(false) };
    let outcome = recorded.payload::<ProofRecorded>().map(|proof| proof.outcome);
    if outcome.is_none_or(|outcome| outcome == ProofOutcome::IncompleteValidation) {
        return Ok(false);
    }
    let mut stands = true;
    for event in Event::of_type_about(store, EventType::TaskStatusChanged, task)? {
        if event.position < recorded.position {
            continue;
        }
        match event.payload::<Reported<StatusReport>>().map(|reported| reported.payload) {
            Some(report) if report.change.to_status == TaskStatus::Done => {
                stands = !report.without_proof;
            }
            _ => {
                let change = event.payload::<TaskStatusChanged>();
                stands &= change.is_none_or(|it| it.from_status != TaskStatus::Done);
            }
        }
    }
    Ok(stands)
}
