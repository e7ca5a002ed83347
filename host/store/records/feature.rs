//! Features: what the product does for its users. Stories, tests and defects move their status.

use std::collections::BTreeMap;

use pcl_base::error::Result;

use super::Level;
use crate::event::Note;
use crate::lifecycle::lifecycle;
use crate::row::{BY_NUMBER, Filter, record};
use crate::vocabulary::vocabulary;
use crate::{Id, Lifecycle, Record, Store, Transaction, Transition, Vocabulary};

record! {
    Feature: Kind::Feature {
        name: String,
        surface: String,
        description: Option<String>,
        status: FeatureStatus,
        confidence: Level,
        created_at: String,
        updated_at: String,
    }
}

vocabulary! {
    pub enum FeatureStatus {
        Discovered,
        Specified,
        NeedsTest,
        NeedsFix,
        Passing,
        Done,
        Waived,
    }
}

// Any other change is allowed too, by `Feature::any_to`.
lifecycle! {
    Feature: FeatureStatus, |feature, now| feature.updated_at = now;
    SPECIFY:    Discovered             => Specified, FeatureStatusUpdated;
    AWAIT_TEST: Discovered | Specified => NeedsTest, FeatureStatusUpdated;
}

impl Feature {
    pub fn matching(store: &Store, status: Option<FeatureStatus>) -> Result<Vec<Self>> {
        Filter::default().with("status", &status).select(store, BY_NUMBER)
    }

    /// The features that are not yet passing, done or waived.
    pub fn uncovered(store: &Store) -> Result<Vec<Self>> {
        use FeatureStatus::{Discovered, NeedsFix, NeedsTest, Specified};
        store.select_among("status", &[Discovered, Specified, NeedsTest, NeedsFix])
    }

    pub fn counts_by_status(store: &Store) -> Result<BTreeMap<FeatureStatus, u32>> {
        let sql = "SELECT status, count(*) FROM features GROUP BY status";
        Ok(store.all(sql, [], |row| row.try_into())?.into_iter().collect())
    }

    pub fn any_to(to: FeatureStatus) -> Transition<FeatureStatus> {
        Transition { from: FeatureStatus::ALL, to, ..Self::SPECIFY }
    }

    /// Follows a change to one of the feature's records, if there is a transition and it applies.
    /// Returns the status that the feature then has.
    pub fn follow(
        tx: &Transaction,
        id: Id,
        transition: Option<Transition<FeatureStatus>>,
        reason: &str,
    ) -> Result<FeatureStatus> {
        let mut feature = Self::get(tx, id)?;
        if let Some(transition) = transition
            && transition.to != feature.status
            && transition.from.contains(&feature.status)
        {
            feature.advance(tx, transition, |_| Ok(Note::Reason(reason.into())))?;
        }
        Ok(feature.status)
    }
}
