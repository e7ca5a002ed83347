//! The health of all the evidence at once, for lists, figures and `doctor`. In a large project only
//! what has changed is read again.

use std::collections::BTreeMap;

use pcl_base::error::Result;
use pcl_base::threads::beside;
use pcl_component::wit::drift::{AssessRequest, Assessment, Health};
use pcl_component::wit::receipts::Fault;
use pcl_store::{Evidence, EvidenceRow, EvidenceType, Id, Record, Store, Vocabulary};

use super::memory::{self, Fresh, Memory, Subject};
use super::{BATCH, observe};
use crate::command::Invocation;
use crate::context;

/// How one piece of evidence stands. It has none of the row's text, which most callers do not need.
#[derive(Clone)]
pub struct Standing {
    pub id: Id,
    /// Words with no file behind them, so there is nothing to check.
    pub is_claim: bool,
    pub is_receipt: bool,
    pub superseded_by: Option<Id>,
    pub assessment: Assessment,
}

impl Standing {
    /// Whether it is still in use, and no longer intact.
    pub fn is_lost(&self) -> bool {
        self.superseded_by.is_none() && !self.assessment.intact
    }
}

/// Every piece of evidence, by number.
pub struct Overview(pub Vec<Standing>);

impl Overview {
    pub fn of(invocation: &Invocation, store: &Store) -> Result<Self> {
        let (project, count) = (store.project(), Evidence::count(store)?);
        let (rows, memory) = beside(
            || store.snapshot(|| unassessed(store, count)),
            || Memory::open(project, Subject::Health, count),
        );
        let (keys, mut all): (Vec<u64>, Vec<Standing>) = rows?.into_iter().unzip();

        let unusual = memory.unusual_answers(&keys, &sound(), |unknown| {
            let mut fresh = Vec::with_capacity(unknown.len());
            for batch in unknown.chunks(BATCH) {
                let ids: Vec<Id> = batch.iter().map(|position| all[*position].id).collect();
                let evidence = observe::all(project, &Evidence::get_each(store, &ids)?);
                let request = AssessRequest { evidence };
                let answers = invocation.guest.call(&request)?;
                for (answer, seen) in answers.into_iter().zip(&request.evidence) {
                    fresh.push(Fresh { answer, files: observe::files_of(project, seen) });
                }
            }
            Ok(fresh)
        })?;
        for (position, assessment) in unusual {
            all[position].assessment = assessment;
        }
        Ok(Self(all))
    }

    /// `None` for evidence that was recorded after this was made.
    pub fn get(&self, id: Id) -> Option<&Standing> {
        let position = self.0.binary_search_by_key(&id, |standing| standing.id).ok()?;
        Some(&self.0[position])
    }
}

/// Each row, by number, with the key of its remembered answer.
fn unassessed(store: &Store, count: usize) -> Result<Vec<(u64, Standing)>> {
    let replacements = Evidence::replacements(store)?;
    let mut rows = Vec::with_capacity(count);
    Evidence::each_location(store, |id, evidence_type, path| {
        let standing = Standing {
            id,
            is_claim: path.starts_with("inline:"),
            is_receipt: evidence_type == EvidenceType::ContextReceipt.as_str(),
            superseded_by: replacements.get(&id).copied(),
            assessment: sound(),
        };
        rows.push((memory::key(id.number, [evidence_type, path]), standing));
    })?;
    rows.sort_unstable_by_key(|(_, standing)| standing.id);
    Ok(rows)
}

fn sound() -> Assessment {
    Assessment { health: Health::Ok, intact: true, findings: vec![], uncopied: None }
}

/// The fault of every receipt that has one.
pub fn receipt_faults(invocation: &Invocation, store: &Store) -> Result<BTreeMap<Id, Fault>> {
    let project = store.project();
    let memory = Memory::open(project, Subject::Receipts, Evidence::count(store)?);
    let ids = store.receipt_ids()?;
    // A receipt's path follows from its id, and is among the files of its answer.
    let keys: Vec<u64> = ids.iter().map(|id| id.number).collect();
    let unusual = memory.unusual_answers(&keys, &None, |unknown| {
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
    let mut faults = BTreeMap::new();
    for (position, fault) in unusual {
        if let Some(fault) = fault {
            faults.insert(ids[position], fault);
        }
    }
    Ok(faults)
}
