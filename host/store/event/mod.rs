//! Events: what happened to which record, written in the same transaction as the change itself.

use std::collections::BTreeMap;

use pcl_base::error::{Error, Result};
use pcl_base::json;
use rusqlite::{Params, params};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::{Id, Kind, Store, Transaction, Vocabulary};

mod payload;
mod types;

pub(crate) use payload::{ArtifactDigest, CheckReceived, Reported, RunCreated, StatusReport};
pub use payload::{
    Cites, Note, PackHandedOff, StartedAt, StatusChanged, TaskClaimed, TaskStatusChanged, TriedIn,
    WorkStarted,
};
pub use types::EventType;

/// What an event is about.
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    Record(Id),
    Project,
    /// Named by the evidence that records it.
    Checkpoint(Id),
    IndexRun(&'a str),
    /// Named by its file's stem.
    Migration(&'a str),
    SchemaVersion,
    Audit,
}

impl From<Id> for Subject<'_> {
    fn from(id: Id) -> Self {
        Self::Record(id)
    }
}

impl Subject<'_> {
    /// The columns `entity_type` and `entity_id`.
    fn entity(self) -> (&'static str, String) {
        match self {
            Self::Record(id) => (id.kind.entity(), id.to_string()),
            Self::Project => ("project", "project".into()),
            Self::Checkpoint(id) => ("checkpoint", id.to_string()),
            Self::IndexRun(id) => ("code_index_run", id.into()),
            Self::Migration(stem) => ("system", format!("migration:{stem}")),
            Self::SchemaVersion => ("system", "metadata:schema_version".into()),
            Self::Audit => ("system", "audit".into()),
        }
    }
}

impl Transaction<'_> {
    /// Records what happened, and returns the event's id.
    pub fn event<'a>(
        &self,
        event_type: EventType,
        subject: impl Into<Subject<'a>>,
        payload: &impl Serialize,
    ) -> Result<String> {
        self.append_event(event_type, subject.into(), &json::line(payload)?)
    }

    /// Keeps what was said with a request that changed nothing, such as a new reason for the same
    /// status. A mere repeat of what the record's newest event holds is not kept again.
    pub fn note(&self, record: Id, said: &impl Serialize) -> Result<()> {
        let mut said: Map<String, Value> = serde_json::from_value(serde_json::to_value(said)?)?;
        said.retain(|_, value| !value.is_null() && *value != "");
        let newest = Event::latest_about(self, record, 1)?.pop();
        let known: Value = newest.and_then(|event| event.payload()).unwrap_or_default();
        if said.iter().any(|(key, value)| known[key] != *value) {
            self.event(EventType::NoteAdded, record, &said)?;
        }
        Ok(())
    }

    fn append_event(
        &self,
        event_type: EventType,
        subject: Subject,
        payload: &str,
    ) -> Result<String> {
        let id = random_id("EV")?;
        let (entity_type, entity_id) = subject.entity();
        let insert = if self.has_outbox() {
            "INSERT INTO events (id, event_type, entity_type, entity_id, payload_json, created_at, sequence)
             VALUES (?, ?, ?, ?, ?, ?, (SELECT ifnull(max(sequence), 0) + 1 FROM events))"
        } else {
            "INSERT INTO events (id, event_type, entity_type, entity_id, payload_json, created_at)
             VALUES (?, ?, ?, ?, ?, ?)"
        };
        self.execute(
            insert,
            params![id, event_type, entity_type, entity_id, payload, self.time()],
        )?;
        if self.has_outbox() {
            self.execute(
                "INSERT INTO outbox_records
                   (id, event_id, sink, idempotency_key, status, attempts, created_at, updated_at)
                 VALUES (?1, ?2, 'jsonl', 'jsonl:' || ?2, 'pending', 0, ?3, ?3)",
                (random_id("OB")?, &id, self.time()),
            )?;
        }
        Ok(id)
    }
}

pub(crate) fn random_id(prefix: &str) -> Result<String> {
    let mut bytes = [0; 6];
    getrandom::fill(&mut bytes)
        .map_err(|cause| Error::data_store(format!("no random source: {cause}")))?;
    Ok(format!("{prefix}-{}", hex::encode_upper(bytes)))
}

/// A stored event. Its type stays text, since the Python tool writes others than ours.
#[derive(Serialize, JsonSchema)]
pub struct Event {
    pub id: String,
    pub event_type: String,
    pub entity_type: String,
    pub entity_id: Option<String>,
    pub payload_json: String,
    pub created_at: String,
    /// Its place in the order of all events. Times are whole seconds, so they cannot give that.
    #[serde(skip)]
    pub position: i64,
}

impl Event {
    /// The events of these records, oldest first.
    pub fn about(store: &Store, records: &[Id]) -> Result<Vec<Self>> {
        let subjects: Vec<_> = records.iter().map(|id| (id.kind.entity(), id)).collect();
        let source = "json_each(?) CROSS JOIN events ON entity_type = value ->> 0 AND entity_id = value ->> 1
                      ORDER BY events.rowid";
        Self::select(store, source, [json!(subjects)])
    }

    /// The last `count` events of one record, newest first.
    pub fn latest_about(store: &Store, record: Id, count: usize) -> Result<Vec<Self>> {
        let source = "events WHERE entity_type = ? AND entity_id = ? ORDER BY rowid DESC LIMIT ?";
        Self::select(store, source, (record.kind.entity(), record, count))
    }

    /// The last `count` events of the project, newest first.
    pub fn latest(store: &Store, count: usize) -> Result<Vec<Self>> {
        Self::select(store, "events ORDER BY rowid DESC LIMIT ?", [count])
    }

    /// One record's events of one type, oldest first.
    pub fn of_type_about(store: &Store, event_type: EventType, record: Id) -> Result<Vec<Self>> {
        let source =
            "events WHERE entity_type = ? AND entity_id = ? AND event_type = ? ORDER BY rowid";
        Self::select(store, source, (record.kind.entity(), record, event_type))
    }

    /// What a record's last event of one type holds.
    pub(crate) fn newest_payload<P: DeserializeOwned>(
        store: &Store,
        event_type: EventType,
        record: Id,
    ) -> Result<Option<P>> {
        Ok(Self::of_type_about(store, event_type, record)?.pop().and_then(|event| event.payload()))
    }

    /// For each task, what the last of its events of one type that can be read holds.
    pub(crate) fn newest_payload_by_task<P: DeserializeOwned>(
        store: &Store,
        event_type: EventType,
    ) -> Result<BTreeMap<Id, P>> {
        let mut payloads = BTreeMap::new();
        for event in Self::of_type_after(store, event_type, Kind::Task, 0)? {
            if let (Some(task), Some(payload)) = (event.record(), event.payload()) {
                payloads.insert(task, payload);
            }
        }
        Ok(payloads)
    }

    /// The events of one type, about any record of a kind, that came after `position`.
    pub(crate) fn of_type_after(
        store: &Store,
        event_type: EventType,
        kind: Kind,
        position: i64,
    ) -> Result<Vec<Self>> {
        let source =
            "events WHERE entity_type = ? AND event_type = ? AND rowid > ? ORDER BY +rowid";
        Self::select(store, source, (kind.entity(), event_type, position))
    }

    /// `source` is all that follows `FROM`.
    pub(crate) fn select(store: &Store, source: &str, params: impl Params) -> Result<Vec<Self>> {
        let sql = format!(
            "SELECT events.id, event_type, entity_type, entity_id, payload_json, created_at, events.rowid
             FROM {source}"
        );
        store.all(&sql, params, |row| {
            let (id, event_type, entity_type, entity_id, payload_json, created_at, position) =
                row.try_into()?;
            Ok(Self { id, event_type, entity_type, entity_id, payload_json, created_at, position })
        })
    }

    pub fn is(&self, event_type: EventType) -> bool {
        self.event_type == event_type.as_str()
    }

    /// The record that it is about, if that has a numbered id.
    pub fn record(&self) -> Option<Id> {
        Id::parse(self.entity_id.as_deref()?)
    }

    /// The payload as `P`, or `None` if it is damaged or has another shape.
    pub fn payload<P: DeserializeOwned>(&self) -> Option<P> {
        serde_json::from_str(&self.payload_json).ok()
    }

    /// The reason or summary that was given.
    pub fn note(&self) -> Option<Note> {
        #[derive(Deserialize)]
        struct Noted {
            #[serde(flatten)]
            note: Note,
        }
        self.payload::<Noted>().map(|noted| noted.note)
    }
}

/// The id of the last event, if there is one yet.
pub(crate) fn newest_id(store: &Store) -> Result<Option<String>> {
    if store.version() == 0 {
        return Ok(None);
    }
    store.first("SELECT id FROM events ORDER BY rowid DESC LIMIT 1", [], |row| row.get(0))
}

pub(crate) fn is_known(store: &Store, id: &str) -> Result<bool> {
    store.exists("SELECT 1 FROM events WHERE id = ?", [id])
}
