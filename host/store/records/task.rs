//! Tasks: units of work with a priority and a status.

use pcl_base::error::Result;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

use super::{Goal, Level, TaskHistory};
use crate::event::{
    Event, Reported, StartedAt, StatusReport, TaskClaimed, TaskStatusChanged, WorkStarted,
};
use crate::lifecycle::lifecycle;
use crate::row::{BY_NUMBER, Filter, NEWEST_FIRST, record};
use crate::vocabulary::{sql_list, vocabulary};
use crate::{
    EventType, EvidenceType, Id, Kind, Lifecycle, Moved, Record, Role, Store, Transaction,
    Transition, Vocabulary,
};

record! {
    Task: Kind::Task {
        title: String,
        description: Option<String>,
        status: TaskStatus,
        /// Lower goes first.
        priority: i64,
        owner: Option<String>,
        risk: Option<Level>,
        effort: Option<String>,
        related_goal_id: Option<Id>,
        related_feature_id: Option<Id>,
        related_defect_id: Option<Id>,
        created_at: String,
        updated_at: String,
    }
}

vocabulary! {
    pub enum TaskStatus {
        Todo,
        Ready,
        InProgress,
        Blocked,
        Done,
        Cancelled,
        Waived,
    }
}

// `set_status` allows every other change.
lifecycle! {
    Task: TaskStatus, |task, now| task.updated_at = now;
    CLAIM: Todo | Ready => InProgress, TaskClaimed;
}

#[derive(Serialize, JsonSchema)]
pub struct FieldEdit {
    pub field: &'static str,
    pub from: Value,
    pub to: Value,
}

pub(super) const BY_URGENCY: &str = "ORDER BY priority, length(id), id";

impl TaskStatus {
    /// A task in one of these has not begun.
    pub const QUEUED: &[Self] = Task::CLAIM.from;
    pub const UNFINISHED: &[Self] = &[Self::Todo, Self::Ready, Self::InProgress, Self::Blocked];

    pub fn is_queued(self) -> bool {
        Self::QUEUED.contains(&self)
    }

    pub fn is_finished(self) -> bool {
        !Self::UNFINISHED.contains(&self)
    }
}

impl Task {
    pub const DEFAULT_PRIORITY: i64 = 100;

    /// A task with the next id and nothing but a title. It is not stored yet.
    pub fn titled(tx: &Transaction, title: String) -> Result<Self> {
        Ok(Self {
            id: tx.next_id(Kind::Task)?,
            title,
            description: Some(String::new()),
            status: TaskStatus::Todo,
            priority: Self::DEFAULT_PRIORITY,
            owner: None,
            risk: None,
            effort: None,
            related_goal_id: None,
            related_feature_id: None,
            related_defect_id: None,
            created_at: tx.time(),
            updated_at: tx.time(),
        })
    }

    /// The tasks that pass each given test, most urgent first.
    pub fn matching(
        store: &Store,
        status: Option<TaskStatus>,
        goal: Option<Id>,
        owner: Option<&str>,
    ) -> Result<Vec<Self>> {
        Filter::default()
            .with("status", &status)
            .with("related_goal_id", &goal)
            .with("owner", &owner)
            .select(store, BY_URGENCY)
    }

    /// The tasks of a goal, a feature or a defect, by number.
    pub fn of(store: &Store, record: Id) -> Result<Vec<Self>> {
        let column = match record.kind {
            Kind::Goal => "related_goal_id",
            Kind::Feature => "related_feature_id",
            Kind::Defect => "related_defect_id",
            _ => return Ok(Vec::new()),
        };
        store.select(&format!("WHERE {column} = ? {BY_NUMBER}"), [record])
    }

    /// The newest `count` other tasks of the same goal.
    pub fn siblings(&self, store: &Store, count: usize) -> Result<Vec<Self>> {
        let clauses = "WHERE related_goal_id = ? AND id != ? ORDER BY rowid DESC LIMIT ?";
        store.select(clauses, (self.related_goal_id, self.id, count))
    }

    /// The tasks with one of `statuses` that were created on or after `day`, newest first.
    pub fn ids_since(store: &Store, statuses: &[TaskStatus], day: &str) -> Result<Vec<Id>> {
        // Stored times begin with the day, so they compare as text.
        let statuses = sql_list(statuses);
        let sql = format!(
            "SELECT id FROM tasks WHERE status IN {statuses} AND created_at >= ? {NEWEST_FIRST}"
        );
        store.all(&sql, [day], |row| row.get(0))
    }

    /// The task that the newest completion packet is about.
    pub fn last_checked(store: &Store) -> Result<Option<Self>> {
        let clauses = format!(
            "WHERE id = (SELECT target_id FROM evidence_links WHERE link_role = ?
                         AND evidence_id = (SELECT id FROM evidence WHERE type = ? {NEWEST_FIRST} LIMIT 1))"
        );
        store.select_first(&clauses, (Role::Proof, EvidenceType::CompletionProof))
    }

    /// Puts a queued task in progress for `owner`.
    pub fn claim(&mut self, tx: &Transaction, owner: &str) -> Result<()> {
        self.claim_with_token(tx, owner, None)
    }

    pub(crate) fn claim_with_token(
        &mut self,
        tx: &Transaction,
        owner: &str,
        token: Option<String>,
    ) -> Result<()> {
        self.advance(tx, Self::CLAIM, |task| {
            let previous_owner = task.owner.replace(owner.into());
            Ok(TaskClaimed { owner: owner.into(), previous_owner, token })
        })?;
        Ok(())
    }

    /// Gives a task any status. Asking for the one it has changes nothing.
    pub fn set_status(
        &mut self,
        tx: &Transaction,
        to_status: TaskStatus,
        reason: &str,
    ) -> Result<Moved<TaskStatus, TaskStatusChanged>> {
        let detail =
            TaskStatusChanged { from_status: self.status, to_status, reason: reason.into() };
        if self.status == to_status {
            return Ok(self.unchanged(detail));
        }
        if to_status.is_queued() {
            self.undo_claim(tx)?;
        }
        let any = Transition {
            from: TaskStatus::ALL,
            to: to_status,
            event: EventType::TaskStatusChanged,
        };
        let moved = self.advance(tx, any, |_| Ok(detail))?;
        Goal::follow_tasks(tx, self.related_goal_id)?;
        Ok(moved)
    }

    /// Gives a task the status that it got in another clone or tracker.
    pub fn report_status(
        &mut self,
        tx: &Transaction,
        status: TaskStatus,
        by: &str,
        without_proof: bool,
    ) -> Result<()> {
        let reason = format!("Set by {by}.");
        let change = TaskStatusChanged { from_status: self.status, to_status: status, reason };
        let payload = StatusReport { change, without_proof };
        self.status = status;
        self.save(tx)?;
        let reported = Reported { payload, reported_by: by.into() };
        tx.event(EventType::TaskStatusChanged, self.id, &reported)?;
        Ok(())
    }

    /// Saves the fields in which it differs from `before`. The event keeps what they held.
    pub fn save_edits(&mut self, tx: &Transaction, before: &Self) -> Result<Vec<FieldEdit>> {
        let edits = self.edits_since(before);
        if !edits.is_empty() {
            self.updated_at = tx.time();
            self.save(tx)?;
            tx.event(EventType::TaskEdited, self.id, &json!({"edits": edits}))?;
        }
        Ok(edits)
    }

    pub(crate) fn edits_since(&self, before: &Self) -> Vec<FieldEdit> {
        let (old, new) = (json!(before), json!(self));
        let mut edits = Vec::new();
        for field in Self::columns() {
            if old[field] != new[field] {
                edits.push(FieldEdit { field, from: old[field].clone(), to: new[field].clone() });
            }
        }
        edits
    }

    /// The commit that was checked out when `start` first began it.
    pub fn started_at_revision(&self, store: &Store) -> Result<Option<String>> {
        let starts = Event::of_type_about(store, EventType::WorkStarted, self.id)?;
        let revision =
            |event: &Event| event.payload::<WorkStarted<StartedAt>>()?.receipt.repository_revision;
        Ok(starts.iter().find_map(revision))
    }

    /// A task that goes back in the queue is no longer reserved for whoever claimed it.
    fn undo_claim(&mut self, store: &Store) -> Result<()> {
        if let Some(claim) = TaskHistory::of(store, self.id)?.standing_claim()
            && self.owner.as_ref() == Some(&claim.owner)
        {
            self.owner = claim.previous_owner;
        }
        Ok(())
    }
}
