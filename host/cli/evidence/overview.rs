//! The health of all the evidence at once, for lists, figures and `doctor`. In a large project only
//! what has changed is read again.

use std::collections::BTreeMap;

use pcl_base::error::Result;
use pcl_base::threads::beside;
use pcl_component::wit::drift::{AssessRequest, Assessment, Health};
use pcl_component::wit::receipts::Fault;
use pcl_store::{Evidence, EvidenceRow, Id, Record, Store};
use schemars::JsonSchema;
use serde::Serialize;

use super::memory::{self, Fresh, Memory, Subject};
use super::{BATCH, observe};
use crate::command::Invocation;
use crate::context;

#[derive(Serialize, JsonSchema)]
pub struct Assessed {
    #[serde(flatten)]
    pub row: EvidenceRow,
    pub superseded_by: Option<Id>,
    #[serde(flatten)]
    pub assessment: Assessment,
}

impl Assessed {
    /// Words with no file behind them, so there is nothing to check.
    pub fn is_claim(&self) -> bool {
        self.row.path.starts_with("inline:")
    }
}

/// Every piece of evidence, oldest first.
pub fn assess_all(invocation: &Invocation, store: &Store) -> Result<Vec<Assessed>> {
    let (project, count) = (store.project(), Evidence::count(store)?);
    let read = || store.snapshot(|| Ok((EvidenceRow::all(store)?, Evidence::replacements(store)?)));
    let (records, memory) = beside(read, || Memory::open(project, Subject::Health, count));
    let (rows, replacements) = records?;

    let sound = Assessment { health: Health::Ok, intact: true, findings: vec![], uncopied: None };
    let keys: Vec<u64> = rows.iter().map(key).collect();
    let assessments = memory.answers(&keys, &sound, |unknown| {
        let mut fresh = Vec::with_capacity(unknown.len());
        for batch in unknown.chunks(BATCH) {
            let ids: Vec<Id> = batch.iter().map(|position| rows[*position].id).collect();
            let evidence = observe::all(project, &Evidence::get_each(store, &ids)?);
            let request = AssessRequest { evidence };
            for (answer, seen) in
                invocation.guest.call(&request)?.into_iter().zip(&request.evidence)
            {
                fresh.push(Fresh { answer, files: observe::files_of(project, seen) });
            }
        }
        Ok(fresh)
    })?;

    let mut all = Vec::with_capacity(rows.len());
    for (row, assessment) in rows.into_iter().zip(assessments) {
        all.push(Assessed { superseded_by: replacements.get(&row.id).copied(), row, assessment });
    }
    Ok(all)
}

/// The fault of every receipt that has one.
pub fn receipt_faults(invocation: &Invocation, store: &Store) -> Result<BTreeMap<Id, Fault>> {
    let project = store.project();
    let memory = Memory::open(project, Subject::Receipts, Evidence::count(store)?);
    let ids = store.receipt_ids()?;
    // A receipt's path follows from its id, and is among the files of its answer.
    let keys: Vec<u64> = ids.iter().map(|id| id.number).collect();
    let faults = memory.answers(&keys, &None, |unknown| {
        let ids: Vec<Id> = unknown.iter().map(|position| ids[*position]).collect();
        let mut faults = BTreeMap::new();
        for fault in context::verify_receipts(invocation, store, &ids)? {
            faults.insert(fault.receipt_ref.evidence_id.as_deref().and_then(Id::parse), fault);
        }
        let mut fresh = Vec::new();
        for row in EvidenceRow::get_each(store, &ids)? {
            let files = vec![project.root.join(&row.path)];
            fresh.push(Fresh { answer: faults.remove(&Some(row.id)), files });
        }
        Ok(fresh)
    })?;
    Ok(ids.into_iter().zip(faults).filter_map(|(id, fault)| Some((id, fault?))).collect())
}

fn key(row: &EvidenceRow) -> u64 {
    memory::key(row.id.number, [&row.r#type, &row.path])
}
