//! Defects: from the first report, through a verified repair, to closing.

use pcl_base::error::Result;

use super::{Feature, FeatureStatus, Severity};
use crate::lifecycle::lifecycle;
use crate::row::{BY_NUMBER, Filter, record};
use crate::vocabulary::vocabulary;
use crate::{Id, Store, Transaction};

record! {
    Defect: Kind::Defect {
        feature_id: Id,
        test_case_id: Option<Id>,
        severity: Severity,
        expected: String,
        actual: String,
        reproduction: Option<String>,
        status: DefectStatus,
        evidence_id: Option<Id>,
        created_at: String,
        updated_at: String,
    }
}

vocabulary! {
    pub enum DefectStatus {
        Open,
        Triaged,
        InProgress,
        Fixed,
        Verified,
        Closed,
        Waived,
    }
}

lifecycle! {
    Defect: DefectStatus, |defect, now| defect.updated_at = now;
    TRIAGE: Open       => Triaged,    DefectTriaged;
    START:  Triaged    => InProgress, DefectStarted;
    FIX:    InProgress => Fixed,      DefectFixed;
    VERIFY: Fixed      => Verified,   DefectVerified;
    CLOSE:  Verified   => Closed,     DefectClosed;
    WAIVE:  Open | Triaged | InProgress | Fixed | Verified => Waived, DefectWaived;
}

impl Defect {
    pub fn matching(
        store: &Store,
        feature: Option<Id>,
        status: Option<DefectStatus>,
    ) -> Result<Vec<Self>> {
        Filter::default()
            .with("feature_id", &feature)
            .with("status", &status)
            .select(store, BY_NUMBER)
    }

    pub fn of_feature(store: &Store, feature: Id) -> Result<Vec<Self>> {
        Self::matching(store, Some(feature), None)
    }

    pub fn active(store: &Store) -> Result<Vec<Self>> {
        store.select_among("status", Self::WAIVE.from)
    }

    pub fn is_active(&self) -> bool {
        Self::WAIVE.from.contains(&self.status)
    }

    /// A feature needs a fix while any defect is active. After that it is passing, or waived if
    /// all its defects were. Returns the status that it then has.
    pub fn update_feature(&self, tx: &Transaction) -> Result<FeatureStatus> {
        let defects = Self::of_feature(tx, self.feature_id)?;
        let status = if defects.iter().any(Self::is_active) {
            FeatureStatus::NeedsFix
        } else if defects.iter().all(|defect| defect.status == DefectStatus::Waived) {
            FeatureStatus::Waived
        } else {
            FeatureStatus::Passing
        };
        Feature::follow(tx, self.feature_id, Some(Feature::any_to(status)), "defect_lifecycle")
    }
}
