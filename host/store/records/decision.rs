//! Decisions: questions that only a person can settle, and their answers.

use std::collections::BTreeMap;

use pcl_base::error::Result;
use serde_json::Value;

use crate::lifecycle::lifecycle;
use crate::row::{BY_NUMBER, Filter, NEWEST_FIRST, record};
use crate::vocabulary::vocabulary;
use crate::{Id, Kind, Store};

record! {
    Decision: Kind::Decision {
        status: DecisionStatus,
        question: String,
        recommendation: Option<String>,
        selected_option: Option<String>,
        reason: Option<String>,
        /// The records that wait for it, as a list of `{"type", "id"}`.
        blocks_json: String,
        created_at: String,
        resolved_at: Option<String>,
    }
}

vocabulary! {
    pub enum DecisionStatus {
        Open,
        Resolved,
        Waived,
    }
}

lifecycle! {
    Decision: DecisionStatus, |decision, now| decision.resolved_at = Some(now);
    RESOLVE: Open => Resolved, DecisionResolved;
    WAIVE:   Open => Waived,   DecisionWaived;
}

impl Decision {
    /// Newest first.
    pub fn matching(store: &Store, status: Option<DecisionStatus>) -> Result<Vec<Self>> {
        Filter::default().with("status", &status).select(store, NEWEST_FIRST)
    }

    pub fn open(store: &Store) -> Result<Vec<Self>> {
        store.select(&format!("WHERE status = ? {BY_NUMBER}"), [DecisionStatus::Open])
    }

    /// The decisions, open or not, that name a record as waiting for them, by number.
    pub fn naming(store: &Store, record: Id) -> Result<Vec<Self>> {
        let mut mentions: Vec<Self> =
            store.select(&format!("WHERE instr(blocks_json, ?) {BY_NUMBER}"), [record])?;
        mentions.retain(|decision| decision.blocks().contains(&record));
        Ok(mentions)
    }

    /// The decisions that a record still waits for, by number.
    pub fn open_for(store: &Store, record: Id) -> Result<Vec<Self>> {
        let mut decisions = Self::naming(store, record)?;
        decisions.retain(|decision| decision.status == DecisionStatus::Open);
        Ok(decisions)
    }

    /// The ids of `decisions` under each record that they name. No index leads that way.
    pub fn by_blocked_record(decisions: &[Self]) -> BTreeMap<Id, Vec<Id>> {
        let mut by_record = BTreeMap::<Id, Vec<Id>>::new();
        for decision in decisions {
            for record in decision.blocks() {
                by_record.entry(record).or_default().push(decision.id);
            }
        }
        by_record
    }

    /// The records that wait for it. Entries that name none are for strict validation to report.
    pub fn blocks(&self) -> Vec<Id> {
        let entries: Vec<Value> = serde_json::from_str(&self.blocks_json).unwrap_or_default();
        entries.iter().filter_map(Self::record_in).collect()
    }

    /// The record that an entry of `blocks_json` names, if it is one that can wait.
    pub fn record_in(entry: &Value) -> Option<Id> {
        let id = Id::parse(entry["id"].as_str()?)?;
        let can_wait = !matches!(id.kind, Kind::Agent | Kind::Decision | Kind::Feedback);
        (can_wait && entry["type"] == id.kind.entity()).then_some(id)
    }
}
