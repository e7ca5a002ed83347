//! Defects: from the first report, through a verified repair, to closing.

use clap::{Args, Subcommand};
use pcl_base::error::Result;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::citation::InlineEvidence;
use super::feature::{Feature, FeatureStatus};
use super::model::{
    BY_NUMBER, Created, Edit, Lifecycle, Many, Moved, Note, Read, Reason, Record, Summary, Word,
    filled, id_filter, lifecycle, listed, optional, record, reference, words,
};
use super::verification::Verification;
use crate::command::{Invocation, Run, commands};
use crate::id::{Id, Kind};
use crate::store::{Change, Store};

commands! {
    pub enum Command {
        /// Report a defect in a feature
        Open(Open),
        /// List defects
        List(List),
        /// Show a defect
        #[command(after_help = "Example:\n  pcl defect read D-0001")]
        Read(Read<Defect>),
    }
    flatten { Advance(Advance) }
}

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

words! {
    DefectStatus {
        Open = "open", Triaged = "triaged", InProgress = "in_progress", Fixed = "fixed",
        Verified = "verified", Closed = "closed", Waived = "waived",
    }
}

words! {
    /// The worst comes first.
    Severity { Critical = "critical", High = "high", Medium = "medium", Low = "low" }
}

lifecycle! {
    Defect: DefectStatus, |defect, now| defect.updated_at = now;
    TRIAGE: Open       => Triaged,    "defect_triaged";
    START:  Triaged    => InProgress, "defect_started";
    FIX:    InProgress => Fixed,      "defect_fixed";
    VERIFY: Fixed      => Verified,   "defect_verified";
    CLOSE:  Verified   => Closed,     "defect_closed";
    WAIVE:  Open | Triaged | InProgress | Fixed | Verified => Waived, "defect_waived";
}

const OPEN_CLAIM: InlineEvidence =
    InlineEvidence::new("defect_open", "pcl defect open", "defect/{}/open");
const FIX_CLAIM: InlineEvidence =
    InlineEvidence::new("defect_fix", "pcl defect fix", "defect/{}/fix");
const CLOSE_CLAIM: InlineEvidence =
    InlineEvidence::new("defect_close", "pcl defect close", "defect/{}/close");
const WAIVE_CLAIM: InlineEvidence =
    InlineEvidence::new("defect_waiver", "pcl defect waive", "defect/{}/waive");

listed!(Defect, "defect", "defects": id, status, severity, feature_id, actual);

impl Defect {
    pub fn is_active(&self) -> bool {
        Self::WAIVE.from.contains(&self.status)
    }

    pub fn active(store: &Store) -> Result<Vec<Self>> {
        Self::among(store, "status", Self::WAIVE.from)
    }
}

#[derive(Args)]
#[command(
    after_help = "Example:\n  pcl defect open --feature F-0001 --severity high --expected 1.01 --actual 1.00"
)]
pub struct Open {
    /// The feature that misbehaves
    #[arg(long)]
    pub feature: String,
    /// How much it matters
    #[arg(long, ignore_case = true)]
    pub severity: Severity,
    /// What should happen
    #[arg(long, allow_hyphen_values = true)]
    pub expected: String,
    /// What happens
    #[arg(long, allow_hyphen_values = true)]
    pub actual: String,
    /// The test case that found it
    #[arg(long)]
    pub test: Option<String>,
    /// How to make it happen
    #[arg(long, default_value_t, hide_default_value = true, allow_hyphen_values = true)]
    pub reproduction: String,
    /// What shows it, such as a command's output
    #[arg(long, default_value_t, hide_default_value = true, allow_hyphen_values = true)]
    pub evidence: String,
}

impl Edit for Open {
    type Report = Created<Defect>;

    fn apply(self, change: &Change) -> Result<Self::Report> {
        let id = change.next_id(Kind::Defect)?;
        let claimed = optional(&self.evidence).map(|words| OPEN_CLAIM.record(change, id, &words));
        let defect = Defect {
            id,
            feature_id: change.require(Kind::Feature, &self.feature)?,
            test_case_id: reference(change, Kind::Test, self.test)?,
            severity: self.severity,
            expected: filled("expected", &self.expected)?,
            actual: filled("actual", &self.actual)?,
            reproduction: Some(self.reproduction),
            status: DefectStatus::Open,
            evidence_id: claimed.transpose()?,
            created_at: change.now.to_string(),
            updated_at: change.now.to_string(),
        };
        let opened = defect.create(change, "defect_opened", json!({"evidence": self.evidence}))?;
        judge_feature(change, opened.record.feature_id)?;
        Ok(opened)
    }
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Advance {
    /// Accept a defect for repair
    #[command(after_help = "Example:\n  pcl defect triage D-0001 --summary \"Hits every invoice\"")]
    Triage(Summary),
    /// Begin the repair
    #[command(after_help = "Example:\n  pcl defect start D-0001 --summary \"Moving to decimals\"")]
    Start(Summary),
    /// Record the repair
    #[command(
        after_help = "Example:\n  pcl defect fix D-0001 --summary \"Uses decimals\" --evidence \"commit 4f2a\""
    )]
    Fix(Shown),
    /// Record that a run for this defect was approved
    #[command(
        after_help = "Example:\n  pcl defect verify D-0001 --summary Checked --verification V-0001"
    )]
    Verify {
        #[command(flatten)]
        said: Summary,
        /// An approved verification of a run started with `--defect`
        #[arg(long)]
        verification: String,
    },
    /// Close a verified defect
    #[command(
        after_help = "Example:\n  pcl defect close D-0001 --summary Released --evidence v1.4"
    )]
    Close(Shown),
    /// Leave a defect unrepaired
    #[command(after_help = "Example:\n  pcl defect waive D-0001 --reason \"The page is gone\"")]
    Waive {
        /// The record to change
        id: String,
        /// Why
        #[arg(long, default_value_t, hide_default_value = true, allow_hyphen_values = true)]
        reason: String,
    },
}

#[derive(Args)]
pub struct Shown {
    #[command(flatten)]
    pub said: Summary,
    /// What shows it, such as a command's output or a commit
    #[arg(long, default_value_t, hide_default_value = true, allow_hyphen_values = true)]
    pub evidence: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Advanced {
    pub defect_id: Id,
    #[serde(flatten)]
    pub note: Note,
    pub evidence: Option<String>,
    pub evidence_id: Option<Id>,
    pub verification_id: Option<Id>,
    pub workflow_run_id: Option<Id>,
    pub feature_id: Id,
    /// Set when the defect ends.
    pub feature_status: Option<FeatureStatus>,
}

impl Edit for Advance {
    type Report = Moved<DefectStatus, Advanced>;

    fn apply(self, change: &Change) -> Result<Self::Report> {
        let (transition, (mut defect, note), claim): (_, (Defect, _), _) = match &self {
            Self::Triage(said) => (Defect::TRIAGE, said.load(change)?, None),
            Self::Start(said) => (Defect::START, said.load(change)?, None),
            Self::Fix(it) => (Defect::FIX, it.said.load(change)?, Some((FIX_CLAIM, &it.evidence))),
            Self::Verify { said, .. } => (Defect::VERIFY, said.load(change)?, None),
            Self::Close(it) => {
                (Defect::CLOSE, it.said.load(change)?, Some((CLOSE_CLAIM, &it.evidence)))
            }
            Self::Waive { id, reason } => {
                let said = Reason { id: id.clone(), reason: reason.clone() };
                (Defect::WAIVE, said.load(change)?, Some((WAIVE_CLAIM, reason)))
            }
        };
        defect.advance(change, transition, |defect| {
            let evidence_id = claim
                .map(|(claim, words)| claim.record(change, defect.id, &filled("evidence", words)?))
                .transpose()?;
            defect.evidence_id = evidence_id.or(defect.evidence_id);
            let approval = match &self {
                Self::Verify { verification, .. } => {
                    Some(Verification::approval_for(change, verification, defect.id)?)
                }
                _ => None,
            };
            let judge = || judge_feature(change, defect.feature_id);
            Ok(Advanced {
                defect_id: defect.id,
                note,
                evidence: claim.map(|(_, words)| words.clone()),
                evidence_id,
                verification_id: approval.as_ref().map(|approval| approval.id),
                workflow_run_id: approval.map(|approval| approval.workflow_run_id),
                feature_id: defect.feature_id,
                feature_status: (!defect.is_active()).then(judge).transpose()?,
            })
        })
    }
}

/// A feature needs a fix while any defect is active. After that it is passing, or waived if all
/// its defects were.
fn judge_feature(change: &Change, feature: Id) -> Result<FeatureStatus> {
    let defects = Defect::among(change, "feature_id", &[feature])?;
    let status = if defects.iter().any(Defect::is_active) {
        FeatureStatus::NeedsFix
    } else if defects.iter().all(|defect| defect.status == DefectStatus::Waived) {
        FeatureStatus::Waived
    } else {
        FeatureStatus::Passing
    };
    Feature::follow(change, feature, Some(Feature::any_to(status)), "defect_lifecycle")
}

#[derive(Args, Default)]
#[command(after_help = "Example:\n  pcl defect list --status open")]
pub struct List {
    /// Only defects of this feature
    #[arg(long)]
    pub feature: Option<String>,
    /// Only defects with this status
    #[arg(long)]
    pub status: Option<String>,
}

impl Run for List {
    type Report = Many<Defect>;

    fn run(self, invocation: &Invocation) -> Result<Self::Report> {
        let filters = [
            ("feature_id", id_filter(Kind::Feature, self.feature)?),
            ("status", DefectStatus::filter("status", self.status)?),
        ];
        Many::matching(invocation, &filters, BY_NUMBER)
    }
}
