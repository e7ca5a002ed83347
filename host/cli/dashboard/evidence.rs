//! The evidence that the dashboard lists, and the figures about all of it.

use std::collections::BTreeSet;

use pcl_base::error::Result;
use pcl_base::project::Project;
use pcl_store::records::{Task, TaskStatus};
use pcl_store::{Id, Store};

use crate::command::Invocation;
use crate::evidence::{self, Assessed};
use crate::proof::kpi::{self, Ratio};

/// A page with more rows than these is slow to write and to open, and nobody reads them.
const MOST_RECENT: usize = 1000;
const MOST_LOST: usize = 200;

pub struct Examined {
    /// Oldest first.
    pub all: Vec<Assessed>,
    pub intact: Ratio,
    pub given_context: Ratio,
}

impl Examined {
    /// It opens a connection of its own, so that it can run beside the reading of the records.
    pub fn of(invocation: &Invocation, project: &Project) -> Result<Self> {
        let store = Store::open(project)?;
        let all = evidence::assess_all(invocation, &store)?;
        let begun = Task::ids_since(&store, &[TaskStatus::InProgress, TaskStatus::Done], "")?;
        let (given_context, _) = kpi::receipt_coverage(invocation, &store, &begun)?;
        Ok(Self { intact: kpi::intact_rate(&all), given_context, all })
    }

    /// The most recent, what is lost, and what is `cited`. Newest first.
    pub fn into_listed(self, cited: &BTreeSet<Id>) -> Vec<Assessed> {
        // Damage is worse than the loss of a file that was never copied, so it has its own room.
        let (mut damaged, mut uncopied) = (0, 0);
        let mut listed = Vec::new();
        for (position, it) in self.all.into_iter().rev().enumerate() {
            let mut is_listed = position < MOST_RECENT || cited.contains(&it.row.id);
            if it.is_lost() {
                let count =
                    if evidence::is_damaged(&it.assessment) { &mut damaged } else { &mut uncopied };
                *count += 1;
                is_listed |= *count <= MOST_LOST;
            }
            if is_listed {
                listed.push(it);
            }
        }
        listed
    }
}

impl Assessed {
    /// Whether it is still in use, and no longer intact.
    pub(super) fn is_lost(&self) -> bool {
        self.superseded_by.is_none() && !self.assessment.intact
    }
}
