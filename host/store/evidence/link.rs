//! Links from evidence to other records. They are only ever added.

use std::collections::BTreeMap;

use pcl_base::error::Result;
use schemars::JsonSchema;
use serde::Serialize;

use crate::vocabulary::vocabulary;
use crate::{EvidenceType, Id, Kind, Store, Transaction, Vocabulary, schema};

vocabulary! {
    /// What a piece of evidence is to the record that it is linked to.
    pub enum Role {
        /// The record rests on it.
        Supporting,
        /// It shows that a feature or a test case was accepted.
        Acceptance,
        /// The receipt of a task or job.
        CodeContext,
        /// A task's completion packet.
        Proof,
        CheckLog,
        /// What an agent printed under `pcl run`.
        AgentLog,
        /// The Python tool's packet.
        CompletionPacket,
        SessionBundle,
        /// It takes the place of other evidence.
        Supersedes,
    }
}

/// A stored link. Its parts stay text, since the Python tool has other targets and roles.
#[derive(Serialize, JsonSchema)]
pub struct Link {
    pub target_type: String,
    pub target_id: String,
    pub role: String,
}

impl Link {
    pub fn is(&self, role: Role) -> bool {
        self.role == role.as_str()
    }
}

impl Transaction<'_> {
    /// Links evidence to a target in a role. Returns false if that link already stood.
    pub fn link_evidence(&self, evidence: Id, target: Id, role: Role) -> Result<bool> {
        self.require_links()?;
        let inserted = self.execute(
            "INSERT OR IGNORE INTO evidence_links (evidence_id, target_type, target_id, link_role, created_at)
             VALUES (?, ?, ?, ?, ?)",
            (evidence, target.kind.entity(), target, role, self.time()),
        )?;
        Ok(inserted == 1)
    }

    /// Links new evidence to the task it was recorded for, also in the column that schema 6 reads.
    pub fn support_task(&self, evidence: Id, task: Id) -> Result<()> {
        self.link_evidence(evidence, task, Role::Supporting)?;
        self.execute("UPDATE evidence SET linked_task_id = ? WHERE id = ?", [task, evidence])?;
        Ok(())
    }

    /// Retires `old`. `new` supports what it supported, so that no task is left resting on nothing.
    pub fn supersede(&self, old: Id, new: Id) -> Result<()> {
        self.link_evidence(new, old, Role::Supersedes)?;
        self.execute(
            "INSERT OR IGNORE INTO evidence_links (evidence_id, target_type, target_id, link_role, created_at)
             SELECT ?, target_type, target_id, link_role, ? FROM evidence_links
             WHERE evidence_id = ? AND link_role = ?",
            (new, self.time(), old, Role::Supporting),
        )?;
        Ok(())
    }
}

impl Store {
    /// Fails on a schema that can show links but not take new ones.
    pub fn require_links(&self) -> Result<()> {
        if self.version() >= schema::CURRENT {
            return Ok(());
        }
        Err(schema::too_old(self, "evidence_links_requires_migration", "linking evidence"))
    }

    /// The links of a piece of evidence, in the order they were made.
    pub fn links_of(&self, evidence: Id) -> Result<Vec<Link>> {
        let sql = "SELECT target_type, target_id, link_role FROM evidence_links
                   WHERE evidence_id = ? ORDER BY rowid";
        self.all(sql, [evidence], |row| {
            let (target_type, target_id, role) = row.try_into()?;
            Ok(Link { target_type, target_id, role })
        })
    }

    /// The evidence that is linked to `target` in `role`, in the order it was linked.
    pub fn linked_ids(&self, target: Id, role: Role) -> Result<Vec<Id>> {
        let sql = "SELECT evidence_id FROM evidence_links
                   WHERE target_type = ? AND target_id = ? AND link_role = ?
                   ORDER BY created_at, length(evidence_id), evidence_id";
        self.all(sql, (target.kind.entity(), target, role), |row| row.get(0))
    }

    /// The newest evidence that is linked to `target` in `role`.
    pub fn newest_linked(&self, target: Id, role: Role) -> Result<Option<Id>> {
        self.first(
            "SELECT evidence_id FROM evidence_links WHERE target_type = ? AND target_id = ? AND link_role = ?
             ORDER BY length(evidence_id) DESC, evidence_id DESC LIMIT 1",
            (target.kind.entity(), target, role),
            |row| row.get(0),
        )
    }

    pub fn bound_receipt(&self, target: Id) -> Result<Option<Id>> {
        self.newest_linked(target, Role::CodeContext)
    }

    /// All evidence that is a receipt by its type or by a link, by number.
    pub fn receipt_ids(&self) -> Result<Vec<Id>> {
        let sql = "SELECT id FROM evidence WHERE type = ?
                   UNION SELECT id FROM evidence_links JOIN evidence ON id = evidence_id WHERE link_role = ?";
        let params = (EvidenceType::ContextReceipt, Role::CodeContext);
        let mut ids: Vec<Id> = self.all(sql, params, |row| row.get(0))?;
        ids.sort();
        Ok(ids)
    }

    /// The evidence of each record of a kind that has any, in one role or in all, by number.
    pub fn linked_ids_by_target(
        &self,
        kind: Kind,
        role: Option<Role>,
    ) -> Result<BTreeMap<Id, Vec<Id>>> {
        let sql = "SELECT target_id, evidence_id FROM evidence_links
                   WHERE target_type = ? AND link_role = ifnull(?, link_role)";
        self.grouped_ids(sql, (kind.entity(), role))
    }
}
