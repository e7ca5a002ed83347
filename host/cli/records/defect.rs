//! Defects: from the first report, through a verified repair, to closing.

use clap::{Args, Subcommand};
use pcl_base::error::Result;
use pcl_store::event::{Cites, Note};
use pcl_store::records::{Defect, DefectStatus, FeatureStatus, Severity, Verification};
use pcl_store::{
    Created, EventType, EvidenceType, Id, InlineEvidence, Kind, Lifecycle, Moved, Record,
    Transaction, Vocabulary,
};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::common::{
    Edit, Many, Read, Reason, Summary, filled, id_filter, listed, one_of, optional, reference,
};
use crate::command::{Invocation, Run, commands};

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

const OPEN_EVIDENCE: InlineEvidence =
    InlineEvidence::new(EvidenceType::DefectOpen, "pcl defect open", "defect/{}/open");
const FIX_EVIDENCE: InlineEvidence =
    InlineEvidence::new(EvidenceType::DefectFix, "pcl defect fix", "defect/{}/fix");
const CLOSE_EVIDENCE: InlineEvidence =
    InlineEvidence::new(EvidenceType::DefectClose, "pcl defect close", "defect/{}/close");
const WAIVE_EVIDENCE: InlineEvidence =
    InlineEvidence::new(EvidenceType::DefectWaiver, "pcl defect waive", "defect/{}/waive");

listed!(Defect, "defect", "defects": id, status, severity, feature_id, actual);

#[derive(Args)]
#[command(
    after_help = "Example:\n  pcl defect open --feature F-0001 --severity high --expected 1.01 --actual 1.00"
)]
pub struct Open {
    /// The feature that misbehaves
    #[arg(long)]
    pub feature: String,
    /// How much it matters
    #[arg(long, ignore_case = true, value_parser = one_of::<Severity>())]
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

    fn apply(self, tx: &Transaction) -> Result<Self::Report> {
        let id = tx.next_id(Kind::Defect)?;
        let claimed = optional(&self.evidence).map(|words| OPEN_EVIDENCE.record(tx, id, &words));
        let defect = Defect {
            id,
            feature_id: tx.require(Kind::Feature, &self.feature)?,
            test_case_id: reference(tx, Kind::Test, self.test)?,
            severity: self.severity,
            expected: filled("expected", &self.expected)?,
            actual: filled("actual", &self.actual)?,
            reproduction: Some(self.reproduction),
            status: DefectStatus::Open,
            evidence_id: claimed.transpose()?,
            created_at: tx.time(),
            updated_at: tx.time(),
        };
        let detail = json!({"evidence": self.evidence});
        let defect = defect.create(tx, EventType::DefectOpened, detail)?.record;
        defect.update_feature(tx)?;
        Ok(defect.into())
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
        args: Summary,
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
    pub args: Summary,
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
    #[serde(flatten)]
    pub cites: Cites,
    pub verification_id: Option<Id>,
    pub workflow_run_id: Option<Id>,
    pub feature_id: Id,
    /// Set when the defect ends.
    pub feature_status: Option<FeatureStatus>,
}

impl Edit for Advance {
    type Report = Moved<DefectStatus, Advanced>;

    fn apply(self, tx: &Transaction) -> Result<Self::Report> {
        let (transition, loaded) = match &self {
            Self::Triage(args) => (Defect::TRIAGE, args.load::<Defect>(tx)?),
            Self::Start(args) => (Defect::START, args.load(tx)?),
            Self::Fix(shown) => (Defect::FIX, shown.args.load(tx)?),
            Self::Verify { args, .. } => (Defect::VERIFY, args.load(tx)?),
            Self::Close(shown) => (Defect::CLOSE, shown.args.load(tx)?),
            Self::Waive { id, reason } => {
                (Defect::WAIVE, Reason { id: id.clone(), reason: reason.clone() }.load(tx)?)
            }
        };
        let (mut defect, note) = loaded;
        defect.advance(tx, transition, |defect| {
            let mut advanced = Advanced {
                defect_id: defect.id,
                note,
                evidence: None,
                cites: Cites::default(),
                verification_id: None,
                workflow_run_id: None,
                feature_id: defect.feature_id,
                feature_status: None,
            };
            if let Some((inline, words)) = self.evidence() {
                let id = inline.record(tx, defect.id, &filled("evidence", words)?)?;
                defect.evidence_id = Some(id);
                advanced.cites = id.into();
                advanced.evidence = Some(words.into());
            }
            if let Self::Verify { verification, .. } = &self {
                let approval = Verification::approval_for(tx, verification, defect.id)?;
                advanced.verification_id = Some(approval.id);
                advanced.workflow_run_id = Some(approval.workflow_run_id);
            }
            if !defect.is_active() {
                advanced.feature_status = Some(defect.update_feature(tx)?);
            }
            Ok(advanced)
        })
    }
}

impl Advance {
    /// The words that this step records as evidence, if it takes any.
    fn evidence(&self) -> Option<(InlineEvidence, &str)> {
        match self {
            Self::Fix(shown) => Some((FIX_EVIDENCE, &shown.evidence)),
            Self::Close(shown) => Some((CLOSE_EVIDENCE, &shown.evidence)),
            Self::Waive { reason, .. } => Some((WAIVE_EVIDENCE, reason)),
            Self::Triage(_) | Self::Start(_) | Self::Verify { .. } => None,
        }
    }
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
        let feature = id_filter(Kind::Feature, self.feature)?;
        let status = DefectStatus::parse_optional("status", self.status)?;
        Many::load(invocation, |store| Defect::matching(store, feature, status))
    }
}
