//! What needs a person: the one definition that `next`, `resume` and the dashboard ask.

use pcl_base::error::Result;

use super::{Decision, Escalation};
use crate::Store;

/// Each list has the most pressing first, and escalations come before decisions.
pub struct OpenQuestions {
    pub escalations: Vec<Escalation>,
    pub decisions: Vec<Decision>,
}

impl OpenQuestions {
    pub fn load(store: &Store) -> Result<Self> {
        Ok(Self { escalations: Escalation::open(store)?, decisions: Decision::open(store)? })
    }
}
