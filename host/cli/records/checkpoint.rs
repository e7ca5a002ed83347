//! Checkpoints: a person's look at the whole, after several features were finished.

use std::collections::BTreeMap;

use clap::Args;
use pcl_base::error::Result;
use pcl_base::git;
use pcl_base::project::Project;
use schemars::JsonSchema;
use serde::Serialize;

use super::citation::InlineEvidence;
use super::feature::FeatureStatus;
use super::model::{Word, cell, filled, words};
use crate::command::{Invocation, Run, commands};
use crate::id::Id;
use crate::output::{Page, Report};
use crate::store::Store;

/// This many finished features call for a checkpoint.
const THRESHOLD: usize = 5;
const REVIEW_CLAIM: InlineEvidence =
    InlineEvidence::new("checkpoint_review", "pcl checkpoint record", "checkpoint/{}");

commands! {
    pub enum Command {
        /// Show what was finished since the last checkpoint
        Status(Status),
        /// Record a checkpoint
        Record(Review),
    }
}

words! {
    ReviewType {
        Integration = "integration", Commit = "commit", Package = "package", Release = "release", Ux = "ux",
    }
}

#[derive(Args)]
#[command(after_help = "Example:\n  pcl checkpoint status")]
pub struct Status {}

#[derive(Serialize, JsonSchema)]
pub struct Standing {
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
    pub passed_workflow_runs_since_checkpoint: u32,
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
    type Report = Standing;

    fn run(self, invocation: &Invocation) -> Result<Standing> {
        let store = Store::open(&invocation.project()?)?;
        Standing::of(&store, Worktree::of(store.project()))
    }
}

impl Standing {
    /// The standing if it calls for a checkpoint. Only then is git run.
    pub fn if_due(store: &Store) -> Result<Option<Self>> {
        let due = finished_features(store, latest(store)?.as_ref())?.len() >= THRESHOLD;
        due.then(|| Self::of(store, Worktree::of(store.project()))).transpose()
    }

    fn of(store: &Store, git: Worktree) -> Result<Self> {
        let latest_checkpoint = latest(store)?;
        let finished = finished_features(store, latest_checkpoint.as_ref())?;
        let by_status = "SELECT status, count(*) FROM features GROUP BY status";
        let since = Since {
            threshold: THRESHOLD,
            completed_features_since_checkpoint: finished.len(),
            passed_workflow_runs_since_checkpoint: store.query_row(
                "SELECT count(*) FROM events
                 WHERE entity_type = 'workflow_run' AND event_type = 'workflow_run_completed' AND rowid > ?",
                [latest_checkpoint.as_ref().map_or(0, |latest| latest.rowid)],
                |row| row.get(0),
            )?,
            feature_status_counts: store.all(by_status, [], |row| row.try_into())?.into_iter().collect(),
            open_goal_count: store.query_row(
                "SELECT count(*) FROM goals WHERE status IN ('open', 'active', 'blocked')",
                [],
                |row| row.get(0),
            )?,
            completed_feature_ids_since_checkpoint: finished,
            git,
        };
        let checkpoint_recommended = since.completed_features_since_checkpoint >= THRESHOLD;
        Ok(Self { checkpoint_recommended, latest_checkpoint, since })
    }
}

fn latest(store: &Store) -> Result<Option<Latest>> {
    store.first(
        "SELECT id, rowid, created_at, payload_json FROM events WHERE entity_type = 'checkpoint' ORDER BY +rowid DESC",
        [],
        |row| Ok(Latest { id: row.get(0)?, rowid: row.get(1)?, created_at: row.get(2)?, payload_json: row.get(3)? }),
    )
}

fn finished_features(store: &Store, since: Option<&Latest>) -> Result<Vec<Id>> {
    store.all(
        "SELECT DISTINCT entity_id FROM events
         WHERE entity_type = 'feature' AND event_type = 'feature_status_updated' AND rowid > ?
           AND json_valid(payload_json) AND payload_json ->> 'status' = 'done'
         ORDER BY length(entity_id), entity_id",
        [since.map_or(0, |latest| latest.rowid)],
        |row| row.get(0),
    )
}

impl Worktree {
    fn of(project: &Project) -> Self {
        let status =
            project.has_git().then(|| git::output(&project.tree, ["status", "--porcelain"]));
        let Some(Ok(printed)) = status else { return Self::default() };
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

impl Report for Standing {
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
    pub status_after: Standing,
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
        store.change(invocation.now, |change| {
            let status_before = Standing::of(change, git.clone())?.since;
            let evidence_id = REVIEW_CLAIM.record(change, review_type, &evidence)?;
            let checkpoint =
                Checkpoint { summary, evidence, evidence_id, review_type, status_before };
            let subject = evidence_id.to_string();
            let event_id = change.event_about(
                "checkpoint_recorded",
                "checkpoint",
                Some(&subject),
                &checkpoint,
            )?;
            Ok(Reviewed {
                checkpoint_id: evidence_id,
                event_id,
                checkpoint,
                status_after: Standing::of(change, git)?,
            })
        })
    }
}

impl Report for Reviewed {
    fn render(&self, page: &mut Page) {
        page.line(self.checkpoint_id);
    }
}
