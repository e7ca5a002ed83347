//! Test cases: how a feature is checked, and how the last check went.

use pcl_base::error::Result;

use super::{Defect, Feature, FeatureStatus};
use crate::event::{Event, TriedIn};
use crate::lifecycle::lifecycle;
use crate::row::{BY_NUMBER, Filter, record};
use crate::vocabulary::vocabulary;
use crate::{Id, Kind, Store, Transaction};

record! {
    TestCase: Kind::Test {
        feature_id: Id,
        story_id: Option<Id>,
        r#type: String,
        scenario: String,
        expected: String,
        status: TestStatus,
        last_run_id: Option<Id>,
        evidence_id: Option<Id>,
        created_at: String,
        updated_at: String,
    }
}

vocabulary! {
    pub enum TestStatus {
        Planned,
        Missing,
        Passing,
        Failing,
        Blocked,
        Waived,
    }
}

vocabulary! {
    pub enum TestType {
        Unit,
        Integration,
        #[serde(rename = "e2e")]
        #[strum(serialize = "e2e")]
        EndToEnd,
        Manual,
        Smoke,
        Acceptance,
    }
}

lifecycle! {
    TestCase: TestStatus, |test, now| test.updated_at = now;
    PASS:    Planned | Missing | Failing | Blocked           => Passing, TestCasePassed;
    FAIL:    Planned | Missing | Passing | Blocked           => Failing, TestCaseFailed;
    BLOCK:   Planned | Missing | Passing | Failing           => Blocked, TestCaseBlocked;
    MISSING: Planned | Passing | Failing | Blocked           => Missing, TestCaseMarkedMissing;
    WAIVE:   Planned | Missing | Passing | Failing | Blocked => Waived,  TestCaseWaived;
}

/// A test case, and a run in which it was tried.
pub struct Trial {
    pub test: Id,
    pub run: Id,
}

impl TestCase {
    pub fn matching(
        store: &Store,
        feature: Option<Id>,
        story: Option<Id>,
        status: Option<TestStatus>,
    ) -> Result<Vec<Self>> {
        Filter::default()
            .with("feature_id", &feature)
            .with("story_id", &story)
            .with("status", &status)
            .select(store, BY_NUMBER)
    }

    pub fn of_feature(store: &Store, feature: Id) -> Result<Vec<Self>> {
        Self::matching(store, Some(feature), None, None)
    }

    pub fn trials(store: &Store) -> Result<Vec<Trial>> {
        let mut trials = Vec::new();
        for event in Event::select(store, "events WHERE entity_type = ?", [Kind::Test.entity()])? {
            let run = event.payload::<TriedIn>().and_then(|tried| tried.workflow_run_id);
            if let (Some(test), Some(run)) = (event.record(), run) {
                trials.push(Trial { test, run });
            }
        }
        Ok(trials)
    }

    /// A feature needs a fix while a defect is active or a test is failing, blocked or missing,
    /// and is passing once every test that counts is. Returns the status that it then has.
    pub fn update_feature(&self, tx: &Transaction) -> Result<FeatureStatus> {
        use TestStatus::{Blocked, Failing, Missing, Passing, Waived};
        let mut tests = Self::of_feature(tx, self.feature_id)?;
        tests.retain(|test| test.status != Waived);
        let is_broken = tests.iter().any(|test| matches!(test.status, Failing | Blocked | Missing))
            || Defect::of_feature(tx, self.feature_id)?.iter().any(Defect::is_active);
        let status = if is_broken {
            Some(FeatureStatus::NeedsFix)
        } else if !tests.is_empty() && tests.iter().all(|test| test.status == Passing) {
            Some(FeatureStatus::Passing)
        } else {
            None
        };
        Feature::follow(tx, self.feature_id, status.map(Feature::any_to), "test_case_status")
    }
}
