//! Features: what the product does for its users. Stories, tests and defects move their status.

use clap::Args;
use pcl_base::error::Result;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::citation::InlineEvidence;
use super::model::{
    BY_NUMBER, Created, Edit, Lifecycle, Many, Moved, Read, Record, Transition, Word, filled,
    lifecycle, listed, record, words,
};
use super::task::Level;
use crate::command::{Invocation, Run, commands};
use crate::id::{Id, Kind};
use crate::store::Change;

commands! {
    pub enum Command {
        /// Add a feature
        Add(Add),
        /// List features
        List(List),
        /// Show a feature
        #[command(after_help = "Example:\n  pcl feature read F-0001")]
        Read(Read<Feature>),
        /// Give a feature another status
        Status(SetStatus),
    }
}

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

words! {
    FeatureStatus {
        Discovered = "discovered", Specified = "specified", NeedsTest = "needs_test",
        NeedsFix = "needs_fix", Passing = "passing", Done = "done", Waived = "waived",
    }
}

// Any other change is allowed too, by `Feature::any_to`.
lifecycle! {
    Feature: FeatureStatus, |feature, now| feature.updated_at = now;
    SPECIFY:    Discovered             => Specified, "feature_status_updated";
    AWAIT_TEST: Discovered | Specified => NeedsTest, "feature_status_updated";
}

const STATUS_CLAIM: InlineEvidence =
    InlineEvidence::new("feature_status", "pcl feature status", "feature/{}/status");

listed!(Feature, "feature", "features": id, status, name, surface);

impl Feature {
    pub fn any_to(to: FeatureStatus) -> Transition<FeatureStatus> {
        Transition { from: FeatureStatus::ALL, to, ..Self::SPECIFY }
    }

    /// Follows a change to one of the feature's records, if there is a transition and it applies.
    /// Returns the status that the feature then has.
    pub fn follow(
        change: &Change,
        id: Id,
        transition: Option<Transition<FeatureStatus>>,
        reason: &str,
    ) -> Result<FeatureStatus> {
        let mut feature = Self::get(change, id)?;
        let status = feature.status;
        if let Some(transition) =
            transition.filter(|it| it.to != status && it.from.contains(&status))
        {
            feature.advance(change, transition, |_| Ok(json!({"reason": reason})))?;
        }
        Ok(feature.status)
    }
}

#[derive(Args)]
#[command(
    after_help = "Example:\n  pcl feature add --name \"Download an invoice\" --surface /invoices"
)]
pub struct Add {
    /// What users call it
    #[arg(long, allow_hyphen_values = true)]
    pub name: String,
    /// Where users meet it: a page, a command, an API
    #[arg(long, allow_hyphen_values = true)]
    pub surface: String,
    /// What it does
    #[arg(long, default_value_t, hide_default_value = true, allow_hyphen_values = true)]
    pub description: String,
    /// Where it was found
    #[arg(long, default_value_t, hide_default_value = true, allow_hyphen_values = true)]
    pub evidence: String,
}

impl Edit for Add {
    type Report = Created<Feature>;

    fn apply(self, change: &Change) -> Result<Self::Report> {
        let feature = Feature {
            id: change.next_id(Kind::Feature)?,
            name: filled("name", &self.name)?,
            surface: filled("surface", &self.surface)?,
            description: Some(self.description),
            status: FeatureStatus::Discovered,
            confidence: Level::Medium,
            created_at: change.now.to_string(),
            updated_at: change.now.to_string(),
        };
        feature.create(change, "feature_added", json!({"evidence": self.evidence}))
    }
}

#[derive(Args)]
#[command(
    after_help = "Example:\n  pcl feature status F-0001 --status done --summary Released --evidence v1.4"
)]
pub struct SetStatus {
    /// The feature to change
    pub id: String,
    /// discovered, specified, needs_test, needs_fix, passing, done or waived
    #[arg(long, default_value_t, hide_default_value = true)]
    pub status: String,
    /// What happened
    #[arg(long, default_value_t, hide_default_value = true, allow_hyphen_values = true)]
    pub summary: String,
    /// What shows it, such as a command's output or a commit
    #[arg(long, default_value_t, hide_default_value = true, allow_hyphen_values = true)]
    pub evidence: String,
}

#[derive(Serialize, JsonSchema)]
pub struct StatusChange {
    pub feature_id: Id,
    pub summary: String,
    pub evidence: String,
    pub evidence_id: Option<Id>,
    /// `manual`: a person set it, rather than a story, test or defect.
    pub source: &'static str,
}

impl Edit for SetStatus {
    type Report = Moved<FeatureStatus, StatusChange>;

    fn apply(self, change: &Change) -> Result<Self::Report> {
        let status = FeatureStatus::parse("status", &self.status)?;
        let mut feature = Feature::find(change, &self.id)?;
        let Self { summary, evidence, .. } = self;
        let mut detail = StatusChange {
            feature_id: feature.id,
            summary,
            evidence,
            evidence_id: None,
            source: "manual",
        };
        if feature.status == status {
            return Ok(feature.stay(detail));
        }
        feature.advance(change, Feature::any_to(status), |feature| {
            filled("summary", &detail.summary)?;
            let words = filled("evidence", &detail.evidence)?;
            detail.evidence_id = Some(STATUS_CLAIM.record(change, feature.id, &words)?);
            Ok(detail)
        })
    }
}

#[derive(Args, Default)]
#[command(after_help = "Example:\n  pcl feature list --status needs_test")]
pub struct List {
    /// Only features with this status
    #[arg(long)]
    pub status: Option<String>,
}

impl Run for List {
    type Report = Many<Feature>;

    fn run(self, invocation: &Invocation) -> Result<Self::Report> {
        Many::matching(
            invocation,
            &[("status", FeatureStatus::filter("status", self.status)?)],
            BY_NUMBER,
        )
    }
}
