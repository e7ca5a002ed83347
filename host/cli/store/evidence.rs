//! The evidence table and its links, which receipts, packets and bundles all use.

use pcl_base::error::Result;
use pcl_base::files;
use rusqlite::params;
use serde::Serialize;

use super::{Change, Store, schema};
use crate::id::Id;

/// The type of a context receipt, and its role in the link to its task or job.
pub const RECEIPT_TYPE: &str = "context_receipt";
pub const RECEIPT_ROLE: &str = "code_context";
/// The role of a completion packet in the link to its task.
pub const PROOF_ROLE: &str = "proof";

/// In a query on `evidence`, the SHA-256 of a row's artifact, as the event that recorded it says.
pub const RECORDED_DIGEST: &str = "(SELECT payload_json ->> 'artifact_sha256' AS digest FROM events
    WHERE entity_type = 'evidence' AND entity_id = evidence.id AND json_valid(payload_json) AND digest NOT NULL
    ORDER BY rowid LIMIT 1)";

pub struct NewEvidence<'a> {
    pub id: Id,
    pub evidence_type: &'a str,
    /// Relative to the project root, or `inline:…`.
    pub path: &'a str,
    pub command: Option<&'a str>,
    pub summary: &'a str,
}

impl Change<'_> {
    /// Stores `contents` at the row's path. The event holds `payload` and the digest that
    /// [`Store::recorded_digest`] finds again.
    pub fn record_artifact<P: Serialize>(
        &self,
        new: &NewEvidence,
        contents: &str,
        event_type: &str,
        payload: P,
    ) -> Result<()> {
        #[derive(Serialize)]
        struct Digested<P> {
            #[serde(flatten)]
            payload: P,
            artifact_sha256: String,
        }
        self.artifact(new.path, contents.as_bytes())?;
        self.insert_evidence(new)?;
        let artifact_sha256 = files::sha256(contents.as_bytes());
        self.event(event_type, new.id, &Digested { payload, artifact_sha256 }).map(drop)
    }

    pub fn insert_evidence(&self, new: &NewEvidence) -> Result<()> {
        self.execute(
            "INSERT INTO evidence (id, type, path, command, summary, created_at) VALUES (?, ?, ?, ?, ?, ?)",
            params![new.id, new.evidence_type, new.path, new.command, new.summary, self.now],
        )?;
        Ok(())
    }

    /// Links evidence to a target in a role. Returns false if that link already stood.
    pub fn link_evidence(&self, evidence: Id, target: Id, role: &str) -> Result<bool> {
        self.require_links()?;
        let inserted = self.execute(
            "INSERT OR IGNORE INTO evidence_links (evidence_id, target_type, target_id, link_role, created_at)
             VALUES (?, ?, ?, ?, ?)",
            params![evidence, target.kind.entity(), target, role, self.now],
        )?;
        Ok(inserted == 1)
    }
}

impl Store {
    /// Fails on a schema that can show links but not take new ones.
    pub fn require_links(&self) -> Result<()> {
        match self.version() {
            schema::CURRENT.. => Ok(()),
            _ => {
                Err(schema::too_old(self, "evidence_links_requires_migration", "linking evidence"))
            }
        }
    }

    pub fn bound_receipt(&self, target: Id) -> Result<Option<Id>> {
        self.newest_linked(target, RECEIPT_ROLE)
    }

    /// The evidence most recently linked to `target` in `role`.
    pub fn newest_linked(&self, target: Id, role: &str) -> Result<Option<Id>> {
        self.first(
            "SELECT evidence_id FROM evidence_links WHERE target_type = ? AND target_id = ? AND link_role = ?
             ORDER BY length(evidence_id) DESC, evidence_id DESC LIMIT 1",
            params![target.kind.entity(), target, role],
            |row| row.get(0),
        )
    }

    pub fn recorded_digest(&self, evidence: Id) -> Result<Option<String>> {
        let sql = format!("SELECT {RECORDED_DIGEST} FROM (SELECT ? AS id) AS evidence");
        Ok(self.first(&sql, [evidence], |row| row.get(0))?.flatten())
    }
}
