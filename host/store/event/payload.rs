//! The payloads, and parts of payloads, that are read back as state.
//!
//! Each is written and read through the same type, so a key cannot be renamed on one side only.
//! The rest of a payload is for people and other programs.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Id;
use crate::records::TaskStatus;

/// What every change of status holds.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct StatusChanged<S, D> {
    pub previous_status: S,
    pub status: S,
    #[serde(flatten)]
    pub detail: D,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct TaskStatusChanged {
    pub from_status: TaskStatus,
    pub to_status: TaskStatus,
    pub reason: String,
}

/// A change that was made in another clone or tracker.
#[derive(Serialize, Deserialize)]
pub(crate) struct Reported<P> {
    #[serde(flatten)]
    pub payload: P,
    pub reported_by: String,
}

/// A status from another clone or tracker.
#[derive(Serialize, Deserialize)]
pub(crate) struct StatusReport {
    #[serde(flatten)]
    pub change: TaskStatusChanged,
    /// Whether it is done on somebody's word, whatever proof came before.
    #[serde(default)]
    pub without_proof: bool,
}

/// A check from another clone, which does not run until it is accepted.
#[derive(Serialize, Deserialize)]
pub(crate) struct CheckReceived {
    pub command: String,
}

#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TaskClaimed {
    pub owner: String,
    pub previous_owner: Option<String>,
    /// Present if a remote has confirmed that no other clone has the task.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub token: Option<String>,
}

/// `receipt` is a `start-receipt/v1`, which includes [`StartedAt`].
#[derive(Serialize, Deserialize)]
pub struct WorkStarted<R> {
    #[serde(flatten)]
    pub cites: Cites,
    pub receipt: R,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct StartedAt {
    /// The commit that was checked out.
    pub repository_revision: Option<String>,
}

/// `held` says which sections and lines the pack had, and holds none of their text.
#[derive(Serialize, Deserialize)]
pub struct PackHandedOff<H> {
    pub held: H,
}

/// Only this event ties a run to its defect, since the table has no such column.
#[derive(Serialize, Deserialize)]
pub(crate) struct RunCreated {
    #[serde(default)]
    pub workflow_id: String,
    pub goal_id: Option<Id>,
    pub defect_id: Option<Id>,
}

/// Names the evidence that an event rests on.
#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
pub struct Cites {
    pub evidence_id: Option<Id>,
}

impl From<Id> for Cites {
    fn from(evidence: Id) -> Self {
        Self { evidence_id: Some(evidence) }
    }
}

/// Names the run in which a test case was tried.
#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
pub struct TriedIn {
    pub workflow_run_id: Option<Id>,
}

/// The SHA-256 of an artifact, in the event that recorded it.
#[derive(Serialize, Deserialize)]
pub(crate) struct ArtifactDigest {
    pub artifact_sha256: String,
}

/// What a person said about a change, under the name of the flag they said it with.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Note {
    Summary(String),
    Reason(String),
}

impl Note {
    pub fn text(&self) -> &str {
        let (Self::Summary(text) | Self::Reason(text)) = self;
        text
    }
}
