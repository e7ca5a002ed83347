//! Features: what the product does for its users. Stories, tests and defects move their status.

use clap::Args;
use pcl_base::error::Result;
use pcl_store::event::Cites;
use pcl_store::records::{Feature, FeatureStatus, Level};
use pcl_store::{
    Created, EventType, EvidenceType, Id, InlineEvidence, Kind, Lifecycle, Moved, Record,
    Transaction, Vocabulary,
};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::common::{Edit, Many, Read, filled, listed};
use crate::command::{Invocation, Run, commands};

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

const STATUS_EVIDENCE: InlineEvidence =
    InlineEvidence::new(EvidenceType::FeatureStatus, "pcl feature status", "feature/{}/status");

listed!(Feature, "feature", "features": id, status, name, surface);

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

    fn apply(self, tx: &Transaction) -> Result<Self::Report> {
        let feature = Feature {
            id: tx.next_id(Kind::Feature)?,
            name: filled("name", &self.name)?,
            surface: filled("surface", &self.surface)?,
            description: Some(self.description),
            status: FeatureStatus::Discovered,
            confidence: Level::Medium,
            created_at: tx.time(),
            updated_at: tx.time(),
        };
        let detail = json!({"evidence": self.evidence});
        Ok(feature.create(tx, EventType::FeatureAdded, detail)?.record.into())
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
    #[serde(flatten)]
    pub cites: Cites,
    /// `manual`: a person set it, rather than a story, test or defect.
    pub source: &'static str,
}

impl Edit for SetStatus {
    type Report = Moved<FeatureStatus, StatusChange>;

    fn apply(self, tx: &Transaction) -> Result<Self::Report> {
        let status = FeatureStatus::parse("status", &self.status)?;
        let mut feature = Feature::find(tx, &self.id)?;
        let Self { summary, evidence, .. } = self;
        let mut detail = StatusChange {
            feature_id: feature.id,
            summary,
            evidence,
            cites: Cites::default(),
            source: "manual",
        };
        if feature.status == status {
            tx.note(feature.id, &json!({"summary": detail.summary, "evidence": detail.evidence}))?;
            return Ok(feature.unchanged(detail));
        }
        feature.advance(tx, Feature::any_to(status), |feature| {
            filled("summary", &detail.summary)?;
            let words = filled("evidence", &detail.evidence)?;
            detail.cites = STATUS_EVIDENCE.record(tx, feature.id, &words)?.into();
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
        let status = FeatureStatus::parse_optional("status", self.status)?;
        Many::load(invocation, |store| Feature::matching(store, status))
    }
}
