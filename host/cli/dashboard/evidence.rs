//! The evidence that the dashboard lists, and the figures about all of it.

use std::collections::BTreeSet;

use pcl_base::error::Result;
use pcl_base::project::Project;
use pcl_component::wit::drift::Assessment;
use pcl_store::records::{Task, TaskStatus};
use pcl_store::{EvidenceRow, Id, Record, Store};
use schemars::JsonSchema;
use serde::Serialize;

use crate::command::Invocation;
use crate::evidence::{Overview, is_damaged};
use crate::proof::kpi::{self, Ratio};

/// A page with more rows than these is slow to write and to open, and nobody reads them.
const MOST_RECENT: usize = 1000;
const MOST_LOST: usize = 200;

#[derive(Serialize, JsonSchema)]
pub struct EvidenceEntry {
    #[serde(flatten)]
    pub row: EvidenceRow,
    pub superseded_by: Option<Id>,
    #[serde(flatten)]
    pub assessment: Assessment,
    #[serde(skip)]
    pub is_claim: bool,
    /// Whether it is still in use, and no longer intact.
    #[serde(skip)]
    pub is_lost: bool,
}

pub struct Examined {
    overview: Overview,
    pub intact: Ratio,
    pub given_context: Ratio,
}

impl Examined {
    /// It opens a connection of its own, so that it can run beside the reading of the records.
    pub fn of(invocation: &Invocation, project: &Project) -> Result<Self> {
        let store = Store::open(project)?;
        let overview = Overview::of(invocation, &store)?;
        let begun = Task::ids_since(&store, &[TaskStatus::InProgress, TaskStatus::Done], "")?;
        let (given_context, _) = kpi::receipt_coverage(invocation, &store, &begun)?;
        Ok(Self { intact: kpi::intact_rate(&overview.0), given_context, overview })
    }

    pub fn count(&self) -> usize {
        self.overview.0.len()
    }

    /// The most recent, what is lost, and what is `cited`. Newest first.
    pub fn listed(&self, store: &Store, cited: BTreeSet<Id>) -> Result<Vec<EvidenceEntry>> {
        let newest_first = || self.overview.0.iter().rev();
        let mut ids = Vec::from_iter(cited);
        ids.extend(newest_first().take(MOST_RECENT).map(|it| it.id));
        // Damage is worse than the loss of a file that was never copied, so each has its own room.
        let (damaged, uncopied): (Vec<_>, Vec<_>) =
            newest_first().filter(|it| it.is_lost()).partition(|it| is_damaged(&it.assessment));
        for lost in [damaged, uncopied] {
            ids.extend(lost.iter().take(MOST_LOST).map(|it| it.id));
        }

        let mut listed = Vec::new();
        for row in EvidenceRow::get_each(store, &ids)?.into_iter().rev() {
            let Some(standing) = self.overview.get(row.id) else { continue };
            listed.push(EvidenceEntry {
                row,
                superseded_by: standing.superseded_by,
                assessment: standing.assessment.clone(),
                is_claim: standing.is_claim,
                is_lost: standing.is_lost(),
            });
        }
        Ok(listed)
    }
}

impl EvidenceEntry {
    /// Its findings, without the id that each begins with.
    pub fn findings(&self) -> Vec<&str> {
        let own_id = format!("{}: ", self.row.id);
        let messages = self.assessment.findings.iter().map(|finding| finding.message.as_str());
        messages.map(|message| message.strip_prefix(&own_id).unwrap_or(message)).collect()
    }
}
