//! What `pcl run` did with a task: where it worked, and each start of an agent.
//!
//! Each change to one of these records is an event about the task that holds all of it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use pcl_base::error::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::event::Event;
use crate::vocabulary::vocabulary;
use crate::{EventType, EvidenceType, Id, Kind, NewEvidence, Role, Store, Transaction};

/// The worktree and the branch that were set aside for a task.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Workspace {
    pub branch: String,
    /// The top of the worktree.
    pub folder: PathBuf,
    /// The commit that the branch was made from.
    pub start: String,
    /// The commit that holds the proved work.
    pub commit: Option<String>,
}

/// One start of an agent, and what came of it.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Attempt {
    /// From 1, over all runs of the task.
    pub number: u32,
    /// The agent's name, or `command` for a shell line.
    pub agent: String,
    pub branch: String,
    pub started_at: String,
    pub outcome: AttemptOutcome,
    /// Why it did not prove the task, in one line, with secrets masked.
    pub problem: Option<String>,
    /// How long the agent ran.
    pub duration_ms: u64,
    pub exit_code: Option<i32>,
    /// Absent if the agent reported none.
    pub tokens: Option<Tokens>,
    /// The evidence that holds what the agent printed.
    pub log: Option<Id>,
    /// The packet of the `finish` that followed.
    pub packet: Option<Id>,
}

vocabulary! {
    pub enum AttemptOutcome {
        /// The agent is at work, unless the run was killed.
        Running,
        /// The agent has ended and the checks are running, unless the run was killed.
        Checking,
        Proved,
        /// `finish` did not accept the change.
        NotProved,
        /// The agent exited with an error, or left the task blocked.
        AgentFailed,
        TimedOut,
        Interrupted,
    }
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
pub struct Tokens {
    /// All that the model read, cached or not.
    pub input: u64,
    /// The part of `input` that was read from a cache.
    pub cached_input: u64,
    pub output: u64,
}

impl Workspace {
    pub fn of(store: &Store, task: Id) -> Result<Option<Self>> {
        Event::newest_payload(store, EventType::TaskWorkspaceRecorded, task)
    }

    /// The workspace of each task that has one.
    pub fn by_task(store: &Store) -> Result<BTreeMap<Id, Self>> {
        Event::newest_payload_by_task(store, EventType::TaskWorkspaceRecorded)
    }

    pub fn record(&self, tx: &Transaction, task: Id) -> Result<()> {
        tx.event(EventType::TaskWorkspaceRecorded, task, self).map(drop)
    }
}

impl Attempt {
    /// A task's attempts, oldest first.
    pub fn of(store: &Store, task: Id) -> Result<Vec<Self>> {
        let mut attempts: Vec<Self> = Vec::new();
        for event in Event::of_type_about(store, EventType::TaskAttemptRecorded, task)? {
            let Some(attempt) = event.payload::<Self>() else { continue };
            attempts.pop_if(|earlier| earlier.number == attempt.number);
            attempts.push(attempt);
        }
        Ok(attempts)
    }

    pub fn record(&self, tx: &Transaction, task: Id) -> Result<()> {
        tx.event(EventType::TaskAttemptRecorded, task, self).map(drop)
    }

    /// Stores what the agent printed, which must be masked already.
    pub fn keep_log(&mut self, tx: &Transaction, task: Id, log: &str) -> Result<()> {
        let id = tx.next_id(Kind::Evidence)?;
        let row = NewEvidence {
            id,
            evidence_type: EvidenceType::AgentLog,
            path: &Self::log_path(id),
            command: None,
            summary: &format!("{task}: attempt {} by {}", self.number, self.agent),
        };
        let payload = json!({"task_id": task, "attempt": self.number});
        tx.record_artifact(&row, log, EventType::AgentLogRecorded, payload)?;
        tx.link_evidence(id, task, Role::AgentLog)?;
        self.log = Some(id);
        Ok(())
    }

    /// Relative to the project's root.
    pub fn log_path(log: Id) -> String {
        format!(".project-loop/evidence/command-logs/{}-agent.log", log.file_stem())
    }
}

impl std::ops::AddAssign for Tokens {
    fn add_assign(&mut self, other: Self) {
        self.input = self.input.saturating_add(other.input);
        self.cached_input = self.cached_input.saturating_add(other.cached_input);
        self.output = self.output.saturating_add(other.output);
    }
}
