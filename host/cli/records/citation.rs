//! Evidence as other records cite it.

use pcl_base::error::Result;

use super::model::{Record, record};
use crate::id::{Id, Kind};
use crate::store::{Change, NewEvidence, Store};

record! {
    Citation: Kind::Evidence {
        r#type: String,
        path: String,
        command: Option<String>,
        summary: Option<String>,
        created_at: String,
        linked_task_id: Option<Id>,
    }
}

impl Citation {
    /// The evidence that is linked to these records or named by their events, by number. A
    /// receipt is context, not a result, so it is left out.
    pub fn cited_by(store: &Store, subjects: &[Id]) -> Result<Vec<Self>> {
        let sql = "SELECT payload_json ->> 'evidence_id' AS cited FROM events
                   WHERE entity_type = ?1 AND entity_id = ?2 AND json_valid(payload_json) AND cited NOT NULL
                   UNION ALL SELECT evidence_id FROM evidence_links
                   WHERE target_type = ?1 AND target_id = ?2 AND link_role != 'code_context'";
        let mut cited = Vec::new();
        for subject in subjects {
            cited.extend(
                store.all(sql, (subject.kind.entity(), subject), |row| row.get::<_, Id>(0))?,
            );
        }
        if cited.is_empty() { Ok(vec![]) } else { Self::among(store, "id", &cited) }
    }
}

/// A kind of evidence that is only a person's words: a claim, with no file behind it.
#[derive(Clone, Copy)]
pub struct InlineEvidence {
    pub evidence_type: &'static str,
    pub command: &'static str,
    /// Follows `inline:`, with `{}` for what the claim is about.
    pub place: &'static str,
}

impl InlineEvidence {
    pub const fn new(
        evidence_type: &'static str,
        command: &'static str,
        place: &'static str,
    ) -> Self {
        Self { evidence_type, command, place }
    }

    pub fn record(self, change: &Change, about: impl ToString, words: &str) -> Result<Id> {
        let id = change.next_id(Kind::Evidence)?;
        change.insert_evidence(&NewEvidence {
            id,
            evidence_type: self.evidence_type,
            path: &format!("inline:{}", self.place.replace("{}", &about.to_string())),
            command: Some(self.command),
            summary: words,
        })?;
        Ok(id)
    }
}
