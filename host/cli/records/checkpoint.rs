//! Checkpoints: a person's look at the whole, after several features were finished.

use std::collections::BTreeMap;

use clap::Args;
use pcl_base::error::Result;
use pcl_base::git;
use pcl_base::project::Project;
use pcl_store::event::{Event, Subject};
use pcl_store::records::{Feature, FeatureStatus, Goal, ReviewType, SinceCheckpoint};
use pcl_store::{EventType, EvidenceType, Id, InlineEvidence, Store, Vocabulary};
use schemars::JsonSchema;
use serde::Serialize;

use super::common::{cell, filled};
use crate::command::{Invocation, Run, commands};
use crate::output::{Page, Report};

/// This many finished features call for a checkpoint.
const THRESHOLD: usize = 5;
const REVIEW_EVIDENCE: InlineEvidence =
    InlineEvidence::new(EvidenceType::CheckpointReview, "pcl checkpoint record", "checkpoint/{}");

commands! {
    pub enum Command {
        /// Show what was finished since the last checkpoint
        Status(Status),
        /// Record a checkpoint
        Record(Review),
    }
}

#[derive(Args)]
#[command(after_help = "Example:\n  pcl checkpoint status")]
pub struct Status {}

#[derive(Serialize, JsonSchema)]
pub struct CheckpointStatus {
    pub checkpoint_recommended: bool,
    pub latest_checkpoint: Option<Latest>,
    #[serde(flatten)]
    pub since: Since,
}

#[derive(Serialize, JsonSchema)]
pub struct Latest {
    pub id: String,
    pub rowid: i64,
    pub created_at: String,
    pub payload_json: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Since {
    pub threshold: usize,
    pub completed_features_since_checkpoint: usize,
    pub completed_feature_ids_since_checkpoint: Vec<Id>,
    pub passed_workflow_runs_since_checkpoint: usize,
    pub feature_status_counts: BTreeMap<FeatureStatus, u32>,
    pub open_goal_count: u32,
    pub git: Worktree,
}

#[derive(Clone, Default, Serialize, JsonSchema)]
pub struct Worktree {
    pub available: bool,
    pub dirty_worktree: bool,
    pub dirty_file_count: usize,
    pub porcelain: Vec<String>,
}

impl Run for Status {
    type Report = CheckpointStatus;

    fn run(self, invocation: &Invocation) -> Result<CheckpointStatus> {
        let store = Store::open(&invocation.project()?)?;
        CheckpointStatus::of(&store, Worktree::of(store.project()))
    }
}

impl CheckpointStatus {
    /// The status, if it calls for a checkpoint. Only then is git run.
    pub fn if_due(store: &Store) -> Result<Option<Self>> {
        if SinceCheckpoint::load(store)?.finished_features.len() < THRESHOLD {
            return Ok(None);
        }
        Self::of(store, Worktree::of(store.project())).map(Some)
    }

    fn of(store: &Store, git: Worktree) -> Result<Self> {
        let work = SinceCheckpoint::load(store)?;
        let since = Since {
            threshold: THRESHOLD,
            completed_features_since_checkpoint: work.finished_features.len(),
            passed_workflow_runs_since_checkpoint: work.passed_runs(store)?,
            completed_feature_ids_since_checkpoint: work.finished_features,
            feature_status_counts: Feature::counts_by_status(store)?,
            open_goal_count: Goal::open_count(store)?,
            git,
        };
        Ok(Self {
            checkpoint_recommended: since.completed_features_since_checkpoint >= THRESHOLD,
            latest_checkpoint: work.checkpoint.map(Latest::from),
            since,
        })
    }
}

impl From<Event> for Latest {
    fn from(event: Event) -> Self {
        let Event { id, position, created_at, payload_json, .. } = event;
        Self { id, rowid: position, created_at, payload_json }
    }
}

impl Worktree {
    fn of(project: &Project) -> Self {
        if !project.has_git() {
            return Self::default();
        }
        let Ok(printed) = git::output(&project.tree, ["status", "--porcelain"]) else {
            return Self::default();
        };
        let porcelain: Vec<_> =
            String::from_utf8_lossy(&printed).lines().map(String::from).collect();
        Self {
            available: true,
            dirty_worktree: !porcelain.is_empty(),
            dirty_file_count: porcelain.len(),
            porcelain,
        }
    }
}

impl Report for CheckpointStatus {
    fn render(&self, page: &mut Page) {
        let since = &self.since;
        page.line(if self.checkpoint_recommended {
            "A checkpoint is due."
        } else {
            "No checkpoint is due."
        });
        page.fields([
            (
                "last checkpoint",
                cell(self.latest_checkpoint.as_ref().map(|latest| &latest.created_at)),
            ),
            (
                "features done since",
                format!("{} of {THRESHOLD}", since.completed_features_since_checkpoint),
            ),
            ("runs passed since", cell(since.passed_workflow_runs_since_checkpoint)),
            ("open goals", cell(since.open_goal_count)),
            ("uncommitted files", cell(since.git.available.then_some(since.git.dirty_file_count))),
        ]);
    }
}

#[derive(Args)]
#[command(
    after_help = "Example:\n  pcl checkpoint record --summary \"Billing holds together\" --evidence \"Tried v1.4\""
)]
pub struct Review {
    /// What you concluded
    #[arg(long, allow_hyphen_values = true)]
    pub summary: String,
    /// What you looked at
    #[arg(long, allow_hyphen_values = true)]
    pub evidence: String,
    /// integration, commit, package, release or ux
    #[arg(long, default_value = "integration")]
    pub review_type: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Reviewed {
    pub checkpoint_id: Id,
    pub event_id: String,
    #[serde(flatten)]
    pub checkpoint: Checkpoint,
    pub status_after: CheckpointStatus,
}

#[derive(Serialize, JsonSchema)]
pub struct Checkpoint {
    pub summary: String,
    pub evidence: String,
    pub evidence_id: Id,
    pub review_type: ReviewType,
    pub status_before: Since,
}

impl Run for Review {
    type Report = Reviewed;

    fn run(self, invocation: &Invocation) -> Result<Reviewed> {
        let store = Store::open(&invocation.project()?)?;
        let (summary, evidence) =
            (filled("summary", &self.summary)?, filled("evidence", &self.evidence)?);
        let review_type = ReviewType::parse("review_type", &self.review_type)?;
        let git = Worktree::of(store.project());
        store.write(invocation.now, |tx| {
            let status_before = CheckpointStatus::of(tx, git.clone())?.since;
            let evidence_id = REVIEW_EVIDENCE.record(tx, review_type, &evidence)?;
            let checkpoint =
                Checkpoint { summary, evidence, evidence_id, review_type, status_before };
            let subject = Subject::Checkpoint(evidence_id);
            let event_id = tx.event(EventType::CheckpointRecorded, subject, &checkpoint)?;
            Ok(Reviewed {
                checkpoint_id: evidence_id,
                event_id,
                checkpoint,
                status_after: CheckpointStatus::of(tx, git)?,
            })
        })
    }
}

impl Report for Reviewed {
    fn render(&self, page: &mut Page) {
        page.line(self.checkpoint_id);
    }
}
