//! Escalations: work that has stopped until a person looks at it.

use pcl_base::error::Result;

use super::Severity;
use crate::lifecycle::lifecycle;
use crate::row::{Filter, NEWEST_FIRST, record};
use crate::vocabulary::vocabulary;
use crate::{Id, Store};

record! {
    Escalation: Kind::Escalation {
        workflow_run_id: Option<Id>,
        severity: Severity,
        question: String,
        recommendation: Option<String>,
        status: EscalationStatus,
        created_at: String,
        resolved_at: Option<String>,
    }
}

vocabulary! {
    pub enum EscalationStatus {
        Open,
        Resolved,
        Cancelled,
    }
}

lifecycle! {
    Escalation: EscalationStatus, |escalation, now| escalation.resolved_at = Some(now);
    RESOLVE: Open => Resolved,  EscalationResolved;
    CANCEL:  Open => Cancelled, EscalationCancelled;
}

impl Escalation {
    /// Newest first.
    pub fn matching(store: &Store, status: Option<EscalationStatus>) -> Result<Vec<Self>> {
        Filter::default().with("status", &status).select(store, NEWEST_FIRST)
    }

    /// The worst first, and then by number.
    pub fn open(store: &Store) -> Result<Vec<Self>> {
        let mut open: Vec<Self> = store.select_among("status", &[EscalationStatus::Open])?;
        open.sort_by_key(|escalation| escalation.severity);
        Ok(open)
    }

    pub fn of_runs(store: &Store, runs: &[Id]) -> Result<Vec<Self>> {
        store.select_among("workflow_run_id", runs)
    }

    /// Whether an escalation of `run` has had an event since `verification` was recorded.
    pub fn follows(store: &Store, run: Id, verification: Id) -> Result<bool> {
        let sql = "SELECT 1 FROM escalations JOIN events ON entity_type = 'escalation' AND entity_id = escalations.id
                   WHERE workflow_run_id = ? AND events.rowid > ifnull(
                     (SELECT min(rowid) FROM events WHERE entity_type = 'verification' AND entity_id = ?), 0)";
        store.exists(sql, (run, verification))
    }
}
