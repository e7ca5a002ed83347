//! The evidence table, which receipts, packets, bundles and recorded files all use.

use pcl_base::error::{Error, Result};
use pcl_base::files;
use rusqlite::Params;
use serde::Serialize;

use crate::event::{ArtifactDigest, Cites, Event};
use crate::row::{BY_NUMBER, NEWEST_FIRST, record};
use crate::vocabulary::vocabulary;
use crate::{EventType, Id, Kind, Record, Store, Transaction, Vocabulary};

mod bulk;
mod link;

pub use link::{Link, Role};

vocabulary! {
    /// The types that `pcl` records. A row's own type stays text, since the Python tool has others.
    pub enum EvidenceType {
        AdhocArtifact,
        AdhocBundle,
        AgentLog,
        AgentOutput,
        CheckLog,
        CheckpointReview,
        CompletionProof,
        ContextReceipt,
        DefectClose,
        DefectFix,
        DefectOpen,
        DefectWaiver,
        FeatureStatus,
        SessionBundle,
        #[serde(rename = "start-receipt/v1")]
        #[strum(serialize = "start-receipt/v1")]
        StartReceipt,
        TestCaseFail,
        TestCasePass,
        TestCaseWaiver,
    }
}

record! {
    /// Evidence as its table holds it, and as other records cite it.
    EvidenceRow: Kind::Evidence {
        r#type: String,
        path: String,
        command: Option<String>,
        summary: Option<String>,
        created_at: String,
        linked_task_id: Option<Id>,
    }
}

impl EvidenceRow {
    pub fn is(&self, evidence_type: EvidenceType) -> bool {
        self.r#type == evidence_type.as_str()
    }

    /// By number.
    pub fn of_type(store: &Store, evidence_type: EvidenceType) -> Result<Vec<Self>> {
        store.select(&format!("WHERE type = ? {BY_NUMBER}"), [evidence_type])
    }

    pub fn newest(store: &Store, evidence_type: EvidenceType) -> Result<Option<Self>> {
        store.select_first(&format!("WHERE type = ? {NEWEST_FIRST}"), [evidence_type])
    }

    pub fn at_path(store: &Store, evidence_type: EvidenceType, path: &str) -> Result<Option<Self>> {
        store.select_first("WHERE type = ? AND path = ?", (evidence_type, path))
    }

    /// The evidence that is linked to these records or named by their events, by number. A
    /// receipt is context, not a result, so it is left out.
    pub fn cited_by(store: &Store, records: &[Id]) -> Result<Vec<Self>> {
        Self::cited_in(store, records, &Event::about(store, records)?)
    }

    /// As [`EvidenceRow::cited_by`], for a caller that has the records' events already.
    pub fn cited_in(store: &Store, records: &[Id], events: &[Event]) -> Result<Vec<Self>> {
        let mut cited = Vec::new();
        for event in events {
            cited.extend(event.payload::<Cites>().and_then(|cites| cites.evidence_id));
        }
        let sql = "SELECT evidence_id FROM evidence_links
                   WHERE target_type = ? AND target_id = ? AND link_role != ?";
        for record in records {
            let params = (record.kind.entity(), record, Role::CodeContext);
            cited.extend(store.all(sql, params, |row| row.get::<_, Id>(0))?);
        }
        Self::get_each(store, &cited)
    }
}

/// Evidence with all that is needed to check it: its recorded digest, and what replaced it.
pub struct Evidence {
    pub id: Id,
    pub evidence_type: String,
    pub path: String,
    pub command: Option<String>,
    pub summary: Option<String>,
    pub created_at: String,
    pub superseded_by: Option<Id>,
    pub recorded_sha256: Option<String>,
}

impl Evidence {
    /// Every row, oldest first.
    pub fn all(store: &Store) -> Result<Vec<Self>> {
        Self::select(store, "true", [])
    }

    pub fn get(store: &Store, id: Id) -> Result<Self> {
        Self::get_if_present(store, id)?.ok_or_else(|| {
            Error::usage("evidence_not_found", format!("evidence {id} does not exist"))
                .hint("run `pcl evidence list`")
                .detail("evidence_id", id)
        })
    }

    pub fn get_if_present(store: &Store, id: Id) -> Result<Option<Self>> {
        Ok(Self::select(store, "id = ?", [id])?.pop())
    }

    /// Reads `text` as the id of existing evidence.
    pub fn find(store: &Store, text: &str) -> Result<Self> {
        let id = Kind::Evidence.parse(text);
        Self::get(store, id.map_err(|error| Error { code: "invalid_evidence_id", ..error })?)
    }

    /// What is linked to `target`, in one role or in any, by number.
    pub fn linked(store: &Store, target: Id, role: Option<Role>) -> Result<Vec<Self>> {
        let condition = "id IN (SELECT evidence_id FROM evidence_links
            WHERE target_type = ? AND target_id = ? AND link_role = ifnull(?, link_role))";
        Self::select(store, condition, (target.kind.entity(), target, role))
    }

    /// What `target` rests on: its supporting evidence that has not been superseded.
    pub fn supporting(store: &Store, target: Id) -> Result<Vec<Self>> {
        let mut linked = Self::linked(store, target, Some(Role::Supporting))?;
        linked.retain(|evidence| evidence.superseded_by.is_none());
        Ok(linked)
    }

    pub fn is(&self, evidence_type: EvidenceType) -> bool {
        self.evidence_type == evidence_type.as_str()
    }

    /// Whether its artifact lists files, as those of `evidence add` do.
    pub fn has_manifest(&self) -> bool {
        self.is(EvidenceType::AdhocArtifact) || self.is(EvidenceType::AdhocBundle)
    }

    /// The first event about a piece of evidence is the one that recorded it.
    fn select(store: &Store, condition: &str, params: impl Params) -> Result<Vec<Self>> {
        let sql = format!(
            "SELECT id, type, path, command, summary, created_at,
                    (SELECT evidence_id FROM evidence_links
                     WHERE target_type = 'evidence' AND target_id = evidence.id AND link_role = '{}'),
                    (SELECT payload_json FROM events
                     WHERE entity_type = 'evidence' AND entity_id = evidence.id ORDER BY rowid LIMIT 1)
             FROM evidence WHERE {condition} {BY_NUMBER}",
            Role::Supersedes
        );
        store.all(&sql, params, |row| {
            let payload = row.get_ref(7)?.as_str().unwrap_or_default();
            let digest = serde_json::from_str::<ArtifactDigest>(payload).ok();
            Ok(Self {
                id: row.get(0)?,
                evidence_type: row.get(1)?,
                path: row.get(2)?,
                command: row.get(3)?,
                summary: row.get(4)?,
                created_at: row.get(5)?,
                superseded_by: row.get(6)?,
                recorded_sha256: digest.map(|digest| digest.artifact_sha256),
            })
        })
    }
}

pub struct NewEvidence<'a> {
    pub id: Id,
    pub evidence_type: EvidenceType,
    /// Relative to the project root, or `inline:…`.
    pub path: &'a str,
    pub command: Option<&'a str>,
    pub summary: &'a str,
}

impl Transaction<'_> {
    /// Stores `contents` at the row's path. The event holds `payload` and the contents' digest.
    pub fn record_artifact<P: Serialize>(
        &self,
        new: &NewEvidence,
        contents: &str,
        event_type: EventType,
        payload: P,
    ) -> Result<()> {
        #[derive(Serialize)]
        struct Digested<P> {
            #[serde(flatten)]
            payload: P,
            #[serde(flatten)]
            digest: ArtifactDigest,
        }
        self.artifact(new.path, contents.as_bytes())?;
        self.insert_evidence(new)?;
        let digest = ArtifactDigest { artifact_sha256: files::sha256(contents.as_bytes()) };
        self.event(event_type, new.id, &Digested { payload, digest })?;
        Ok(())
    }

    pub fn insert_evidence(&self, new: &NewEvidence) -> Result<()> {
        self.execute(
            "INSERT INTO evidence (id, type, path, command, summary, created_at) VALUES (?, ?, ?, ?, ?, ?)",
            (new.id, new.evidence_type, new.path, new.command, new.summary, self.time()),
        )?;
        Ok(())
    }
}

/// A kind of evidence that is only a person's words, with no file behind it.
#[derive(Clone, Copy)]
pub struct InlineEvidence {
    evidence_type: EvidenceType,
    command: &'static str,
    /// Follows `inline:`, with `{}` for what the words are about.
    place: &'static str,
}

impl InlineEvidence {
    pub const fn new(
        evidence_type: EvidenceType,
        command: &'static str,
        place: &'static str,
    ) -> Self {
        Self { evidence_type, command, place }
    }

    pub fn record(self, tx: &Transaction, about: impl ToString, words: &str) -> Result<Id> {
        let id = tx.next_id(Kind::Evidence)?;
        tx.insert_evidence(&NewEvidence {
            id,
            evidence_type: self.evidence_type,
            path: &format!("inline:{}", self.place.replace("{}", &about.to_string())),
            command: Some(self.command),
            summary: words,
        })?;
        Ok(id)
    }
}
