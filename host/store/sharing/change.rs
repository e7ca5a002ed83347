//! What travels between clones: one line of JSON for each change, named by its digest.

use pcl_base::clock::Now;
use pcl_base::files;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::SharedId;
use crate::Kind;
use crate::event::TaskClaimed;
use crate::records::{GoalStatus, Level, Source, TaskNote, TaskStatus};

pub const LONGEST_LINE_BYTES: usize = 16 << 20;
pub const LONGEST_TEXT_BYTES: usize = 1 << 20;
pub const LONGEST_NAME_CHARS: usize = 200;
const ID_CHARS: usize = 32;
pub(super) const STATUS_FIELD: &str = "status";
pub(super) const PROOF_FIELD: &str = "proof";

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Change {
    pub record: SharedId,
    /// By its author's clock, which only settles edits that did not know of each other.
    pub at: String,
    /// The name that its author gave. Nothing vouches for it.
    pub by: String,
    /// Whether it is the record as it was made, which any edit outranks.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_unedited: bool,
    pub sets: Vec<Entry>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Entry {
    #[serde(flatten)]
    pub setting: Setting,
    /// The changes whose values for the same field its author had seen.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub replaces: Vec<String>,
}

/// A field and its value. Each dependency, check and note is a field of its own.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Setting {
    Title(String),
    CreatedAt(String),
    GoalStatus {
        status: GoalStatus,
        completion: String,
    },
    Budget(String),
    StopConditions(String),
    Description(String),
    Priority(i64),
    Owner(Option<String>),
    Risk(Option<Level>),
    Effort(Option<String>),
    Goal(Option<SharedId>),
    Status {
        status: TaskStatus,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        without_proof: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        claim: Option<TaskClaimed>,
    },
    WaitsFor {
        task: SharedId,
        waits: bool,
    },
    Check(String),
    Note(TaskNote),
    Source(Source),
    Proof(SharedProof),
}

/// A task's newest completion packet.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SharedProof {
    pub passed: bool,
    pub packet: Value,
    /// One for each of the packet's checks.
    pub logs: Vec<String>,
}

/// A valid change, with the exact line that is stored and passed on.
#[derive(Clone)]
pub struct Sealed {
    pub id: String,
    pub line: String,
    pub change: Change,
}

impl Sealed {
    /// Reads a line that anybody may have written. The error says what is wrong with it.
    pub fn read(line: &str) -> Result<Self, String> {
        if line.len() > LONGEST_LINE_BYTES {
            return Err(format!("it is over {} MiB", LONGEST_LINE_BYTES >> 20));
        }
        let mut change: Change =
            serde_json::from_str(line).map_err(|_| "it is not a change that this pcl knows")?;
        change.check()?;
        Ok(Self {
            id: files::sha256(line.as_bytes())[..ID_CHARS].into(),
            line: line.into(),
            change,
        })
    }
}

impl Change {
    /// Fails for whatever another clone would refuse.
    pub fn seal(&self) -> Result<Sealed, String> {
        Sealed::read(&serde_json::to_string(self).map_err(|cause| cause.to_string())?)
    }

    /// Whether its time is one at which the record's row was written.
    pub(super) fn is_of_the_row(&self) -> bool {
        !self.sets.iter().any(|entry| matches!(entry.setting, Setting::Proof(_)))
    }

    fn check(&mut self) -> Result<(), &'static str> {
        if !is_stored_time(&self.at) || self.by.chars().count() > LONGEST_NAME_CHARS {
            return Err("its time or its author is not valid");
        }
        let mut fields: Vec<String> = self.sets.iter().map(|it| it.setting.field()).collect();
        fields.sort();
        if fields.windows(2).any(|pair| pair[0] == pair[1]) {
            return Err("it sets a field twice");
        }
        for Entry { setting, .. } in &mut self.sets {
            if !setting.suits(&self.record) {
                return Err("it has a value that its record cannot have");
            }
            if setting.texts().iter().any(|text| text.len() > LONGEST_TEXT_BYTES) {
                return Err("one of its texts is too long");
            }
        }
        Ok(())
    }
}

impl Setting {
    /// Two settings with the same field compete.
    pub fn field(&self) -> String {
        let name = match self {
            Self::Title(_) => "title",
            Self::CreatedAt(_) => "created_at",
            Self::GoalStatus { .. } | Self::Status { .. } => STATUS_FIELD,
            Self::Budget(_) => "budget",
            Self::StopConditions(_) => "stop_conditions",
            Self::Description(_) => "description",
            Self::Priority(_) => "priority",
            Self::Owner(_) => "owner",
            Self::Risk(_) => "risk",
            Self::Effort(_) => "effort",
            Self::Goal(_) => "goal",
            Self::Source(_) => "source",
            Self::Proof(_) => PROOF_FIELD,
            Self::WaitsFor { task, .. } => return format!("{WAITS_FOR}{task}"),
            Self::Check(command) => return format!("check {}", files::sha256(command.as_bytes())),
            Self::Note(note) => return format!("note {}", note.id),
        };
        name.into()
    }

    /// All that people or their programs wrote in it, apart from a proof's packet.
    pub fn texts(&mut self) -> Vec<&mut String> {
        match self {
            Self::Title(text)
            | Self::Description(text)
            | Self::Check(text)
            | Self::Budget(text)
            | Self::StopConditions(text)
            | Self::GoalStatus { completion: text, .. } => vec![text],
            Self::Owner(text) | Self::Effort(text) => text.iter_mut().collect(),
            Self::Note(note) => note.by.iter_mut().chain([&mut note.text]).collect(),
            Self::Status { claim: Some(claim), .. } => {
                claim.previous_owner.iter_mut().chain([&mut claim.owner]).collect()
            }
            Self::Proof(proof) => proof.logs.iter_mut().collect(),
            _ => Vec::new(),
        }
    }

    /// Masking or cutting may have broken a value that holds JSON. It is then emptied.
    pub fn mend(&mut self) {
        if let Self::Budget(json)
        | Self::StopConditions(json)
        | Self::GoalStatus { completion: json, .. } = self
            && !is_json_object(json)
        {
            *json = "{}".into();
        }
    }

    /// Its value as a person reads it, if it is a text, a number or a word.
    pub fn value(&self) -> Option<String> {
        Some(match self {
            Self::Title(text)
            | Self::Description(text)
            | Self::Check(text)
            | Self::Budget(text)
            | Self::StopConditions(text) => text.clone(),
            Self::Owner(text) | Self::Effort(text) => text.clone().unwrap_or_default(),
            Self::GoalStatus { status, .. } => status.to_string(),
            Self::Status { status, .. } => status.to_string(),
            Self::Priority(priority) => priority.to_string(),
            Self::Risk(risk) => risk.map(|it| it.to_string()).unwrap_or_default(),
            Self::Goal(goal) => goal.as_ref().map(SharedId::to_string).unwrap_or_default(),
            Self::Note(note) => note.to_string(),
            Self::CreatedAt(_) | Self::WaitsFor { .. } | Self::Source(_) | Self::Proof(_) => {
                return None;
            }
        })
    }

    fn suits(&self, record: &SharedId) -> bool {
        let is_task = record.kind() == Kind::Task;
        match self {
            Self::Title(_) => true,
            Self::CreatedAt(time) => is_stored_time(time),
            Self::Budget(json)
            | Self::StopConditions(json)
            | Self::GoalStatus { completion: json, .. } => !is_task && is_json_object(json),
            Self::Goal(Some(goal)) => is_task && goal.kind() == Kind::Goal,
            Self::WaitsFor { task, .. } => is_task && task.kind() == Kind::Task && task != record,
            Self::Check(command) => {
                is_task
                    && command.trim() == command
                    && !command.is_empty()
                    && !command.starts_with('#')
            }
            Self::Note(note) => is_task && is_stored_time(&note.at),
            _ => is_task,
        }
    }
}

/// Begins the name of a dependency's field.
pub(super) const WAITS_FOR: &str = "waits_for ";

/// Times are compared as text, so only one spelling will do.
fn is_stored_time(text: &str) -> bool {
    stored_time(text).is_some_and(|time| time == text)
}

pub(super) fn stored_time(text: &str) -> Option<String> {
    Some(text.parse::<Now>().ok()?.to_string())
}

fn is_json_object(text: &str) -> bool {
    serde_json::from_str::<Map<String, Value>>(text).is_ok()
}
