//! A row of the evidence table, with its recorded digest and what replaced it.

use pcl_base::error::{Error, Result};
use rusqlite::{Params, params};

use crate::id::{Id, Kind};
use crate::store::{RECORDED_DIGEST, Store};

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
        Self::select(store, "id = ?", [id])?.pop().ok_or_else(|| {
            Error::usage("evidence_not_found", format!("evidence {id} does not exist"))
                .hint("run `pcl evidence list`")
                .detail("evidence_id", id)
        })
    }

    /// Reads `text` as the id of existing evidence.
    pub fn find(store: &Store, text: &str) -> Result<Self> {
        let id = Kind::Evidence.parse(text);
        Self::get(store, id.map_err(|error| Error { code: "invalid_evidence_id", ..error })?)
    }

    /// What is linked to `target`, in one role or in any.
    pub fn linked(store: &Store, target: Id, role: Option<&str>) -> Result<Vec<Self>> {
        let condition = "id IN (SELECT evidence_id FROM evidence_links
            WHERE target_type = ? AND target_id = ? AND link_role = ifnull(?, link_role))";
        Self::select(store, condition, params![target.kind.entity(), target, role])
    }

    /// What `target` rests on: its supporting evidence that has not been superseded.
    pub fn supporting(store: &Store, target: Id) -> Result<Vec<Self>> {
        let mut linked = Self::linked(store, target, Some("supporting"))?;
        linked.retain(|evidence| evidence.superseded_by.is_none());
        Ok(linked)
    }

    /// Whether its artifact lists files, as those of `evidence add` do.
    pub fn has_manifest(&self) -> bool {
        super::manifest::is_listing(&self.evidence_type)
    }

    fn select(store: &Store, condition: &str, params: impl Params) -> Result<Vec<Self>> {
        let sql = format!(
            "SELECT id, type, path, command, summary, created_at,
                    (SELECT evidence_id FROM evidence_links WHERE target_type = 'evidence'
                     AND target_id = evidence.id AND link_role = 'supersedes'),
                {RECORDED_DIGEST}
             FROM evidence WHERE {condition} ORDER BY length(id), id"
        );
        store.all(&sql, params, |row| {
            Ok(Self {
                id: row.get(0)?,
                evidence_type: row.get(1)?,
                path: row.get(2)?,
                command: row.get(3)?,
                summary: row.get(4)?,
                created_at: row.get(5)?,
                superseded_by: row.get(6)?,
                recorded_sha256: row.get(7)?,
            })
        })
    }
}
