//! What only a task's events hold: its notes, who has it, and where it was imported from.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use pcl_base::error::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Source, Task, TaskStatus, Work};
use crate::event::{CheckReceived, Event, Reported, TaskClaimed, TaskStatusChanged};
use crate::vocabulary::sql_list;
use crate::{EventType, Id, Kind, Store, Transaction};

/// How the reasons begin that `finish` gives. They only point at the proof.
const REASONS_OF_FINISH: [&str; 2] = ["The checks in E-", "It closed with the risks in E-"];

/// Something that was said about a task: a note, or the reason for a status.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TaskNote {
    /// The same in every clone.
    pub id: String,
    pub text: String,
    /// The status that it is the reason for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<TaskStatus>,
    /// Absent if it was written in this clone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
    pub at: String,
    /// How many notes its writer could see. This orders the notes of one second.
    pub after: usize,
}

/// The payload of a note that was written here.
#[derive(Serialize, Deserialize)]
struct Written {
    text: String,
}

/// The events of one task, oldest first.
pub struct TaskHistory(pub(crate) Vec<Event>);

impl TaskHistory {
    pub fn of(store: &Store, task: Id) -> Result<Self> {
        let source = "events WHERE entity_type = 'task' AND entity_id = ? ORDER BY rowid";
        Event::select(store, source, [task]).map(Self)
    }

    /// The notes and reasons of every task that has any.
    pub fn notes_of_all(store: &Store) -> Result<BTreeMap<Id, Vec<TaskNote>>> {
        let types =
            sql_list(&[EventType::TaskNoted, EventType::NoteAdded, EventType::TaskStatusChanged]);
        let source = format!(
            "events WHERE entity_type = 'task' AND event_type IN {types} ORDER BY entity_id, rowid"
        );
        let mut histories = BTreeMap::<Id, Vec<Event>>::new();
        for event in Event::select(store, &source, [])? {
            if let Some(task) = event.record().filter(|id| id.kind == Kind::Task) {
                histories.entry(task).or_default().push(event);
            }
        }
        let mut notes = BTreeMap::new();
        for (task, events) in histories {
            let own = Self(events).notes();
            if !own.is_empty() {
                notes.insert(task, own);
            }
        }
        Ok(notes)
    }

    /// Its notes and reasons, oldest first, in the same order in every clone.
    pub fn notes(&self) -> Vec<TaskNote> {
        let mut notes = Vec::new();
        let mut seen = BTreeSet::new();
        for event in &self.0 {
            if let Some(note) = note_in(event, notes.len())
                && seen.insert(note.id.clone())
            {
                notes.push(note);
            }
        }
        notes.sort_by(|a, b| (&a.at, a.after, &a.id).cmp(&(&b.at, b.after, &b.id)));
        notes
    }

    /// Who has it in progress in another clone, or in the tracker that it was imported from.
    pub fn holder(&self) -> Option<String> {
        let event = self.newest_move()?;
        let reported = event.payload::<Reported<TaskStatusChanged>>()?;
        (reported.payload.to_status == TaskStatus::InProgress).then_some(reported.reported_by)
    }

    /// The checks that came from another clone, and that may not run here yet.
    pub fn unaccepted_checks(&self) -> Vec<String> {
        let work = self.newest(&[EventType::TaskWorkRecorded]).and_then(Event::payload::<Work>);
        let own_checks = work.unwrap_or_default().own_checks;
        let mut known: BTreeSet<String> = own_checks.into_iter().map(|it| it.command).collect();
        let mut unaccepted = Vec::new();
        for event in self.0.iter().filter(|event| event.is(EventType::TaskCheckReceived)) {
            if let Some(CheckReceived { command }) = event.payload()
                && known.insert(command.clone())
            {
                unaccepted.push(command);
            }
        }
        unaccepted
    }

    pub fn source(&self) -> Option<Source> {
        self.newest(&[EventType::TaskImported])?.payload()
    }

    /// The event that gave it its status, or with which it was last taken over.
    pub(crate) fn newest_move(&self) -> Option<&Event> {
        self.newest(&[EventType::TaskStatusChanged, EventType::TaskClaimed, EventType::WorkStarted])
    }

    /// The claim that it is under, unless it has gone back to the queue since.
    pub(crate) fn standing_claim(&self) -> Option<TaskClaimed> {
        for event in self.0.iter().rev() {
            if event.is(EventType::TaskClaimed) {
                return event.payload();
            }
            let change = event.payload::<TaskStatusChanged>();
            if change.is_some_and(|change| change.to_status.is_queued()) {
                break;
            }
        }
        None
    }

    fn newest(&self, types: &[EventType]) -> Option<&Event> {
        self.0.iter().rfind(|event| types.iter().any(|wanted| event.is(*wanted)))
    }
}

fn note_in(event: &Event, after: usize) -> Option<TaskNote> {
    #[derive(Deserialize)]
    struct Reason {
        reason: String,
        #[serde(alias = "to_status")]
        #[serde(rename = "for_status")]
        status: Option<TaskStatus>,
        reported_by: Option<String>,
    }

    let (text, status) = if event.is(EventType::TaskNoted) {
        if let Some(note) = event.payload::<TaskNote>() {
            return Some(note);
        }
        (event.payload::<Written>()?.text, None)
    } else if event.is(EventType::TaskStatusChanged) || event.is(EventType::NoteAdded) {
        let said = event.payload::<Reason>()?;
        // The reason for a status that was set elsewhere arrives as a note of its own.
        if said.reported_by.is_some() || is_automatic(&said.reason) {
            return None;
        }
        (said.reason, said.status)
    } else {
        return None;
    };
    let (id, at) = (event.id.clone(), event.created_at.clone());
    Some(TaskNote { id, text, status, by: None, at, after })
}

fn is_automatic(reason: &str) -> bool {
    reason.trim().is_empty()
        || reason == Task::STARTED
        || REASONS_OF_FINISH.iter().any(|start| reason.starts_with(start))
}

impl Task {
    /// The reason that `start` and `handoff` give.
    pub const STARTED: &str = "started";

    pub fn add_note(tx: &Transaction, task: Id, text: &str) -> Result<()> {
        tx.event(EventType::TaskNoted, task, &Written { text: text.into() })?;
        Ok(())
    }

    /// Keeps a new reason for the status that it has already.
    pub fn add_reason(&self, tx: &Transaction, reason: &str) -> Result<()> {
        let reason = reason.trim();
        if reason.is_empty() || self.status_reason(tx)?.as_deref() == Some(reason) {
            return Ok(());
        }
        let payload = serde_json::json!({"reason": reason, "for_status": self.status});
        tx.event(EventType::NoteAdded, self.id, &payload)?;
        Ok(())
    }

    /// What was last said about the status that it has.
    pub fn status_reason(&self, store: &Store) -> Result<Option<String>> {
        let notes = TaskHistory::of(store, self.id)?.notes();
        let newest = notes.into_iter().rfind(|note| note.status == Some(self.status));
        Ok(newest.map(|note| note.text))
    }
}

impl TaskNote {
    /// Keeps a note that was written in another clone or tracker.
    pub fn record(&self, tx: &Transaction, task: Id) -> Result<()> {
        tx.event(EventType::TaskNoted, task, self)?;
        Ok(())
    }
}

impl fmt::Display for TaskNote {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(status) = self.status {
            write!(f, "{status}: ")?;
        }
        f.write_str(&self.text)?;
        match &self.by {
            Some(author) => write!(f, " ({author})"),
            None => Ok(()),
        }
    }
}
