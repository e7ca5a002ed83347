//! Workflow runs, which the CLI calls `loop`: a workflow's jobs, carried out once.

use std::collections::BTreeMap;

use clap::{Args, Subcommand};
use pcl_base::error::{Error, Result};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::defect::Defect;
use super::goal::Goal;
use super::job::{Cancellation, Job};
use super::model::{
    Edit, Lifecycle, Moved, NEWEST_FIRST, Note, Record, Summary, View, lifecycle, listed, record,
    snapshot, words,
};
use super::verification::Verification;
use crate::command::{Invocation, Run, commands};
use crate::id::{Id, Kind};
use crate::output::{Page, Report};
use crate::store::{Change, Store};

mod launch;
mod prompt;
mod workflow;

pub use launch::Launch;
pub use workflow::BUILT_IN_WORKFLOWS;

const RECENT_RUNS: usize = 10;

commands! {
    pub enum Command {
        /// Show open goals, open defects and recent runs
        Status(Status),
        /// Start a run of a workflow, with a job for each agent step
        Run(Launch),
    }
    flatten { End(End) }
}

record! {
    WorkflowRun: Kind::Run {
        goal_id: Option<Id>,
        workflow_id: String,
        status: Progress,
        iteration: i64,
        started_at: String,
        ended_at: Option<String>,
        summary: Option<String>,
    }
}

words! {
    /// The status of a run or a job.
    Progress {
        Queued = "queued", Running = "running", Blocked = "blocked", Failed = "failed",
        Passed = "passed", Cancelled = "cancelled",
    }
}

lifecycle! {
    WorkflowRun: Progress, |run, now| run.ended_at = Some(now).filter(|_| !run.status.is_active());
    BEGIN:    Queued                     => Running,   "workflow_run_started";
    COMPLETE: Queued | Running | Blocked => Passed,    "workflow_run_completed";
    FAIL:     Queued | Running | Blocked => Failed,    "workflow_run_failed";
    CANCEL:   Queued | Running | Blocked => Cancelled, "workflow_run_cancelled";
}

listed!(WorkflowRun, "workflow_run", "workflow_runs": id, status, workflow_id, goal_id, summary);

impl Progress {
    pub const ACTIVE: &[Self] = WorkflowRun::CANCEL.from;

    pub fn is_active(self) -> bool {
        Self::ACTIVE.contains(&self)
    }
}

/// Each run and its defect. Only the event knows, since the table has no such column.
pub const RUN_DEFECTS: &str = "(SELECT entity_id AS run_id, payload_json ->> 'defect_id' AS defect_id FROM events
    WHERE entity_type = 'workflow_run' AND event_type = 'workflow_run_created' AND json_valid(payload_json))";

impl WorkflowRun {
    pub fn active(store: &Store) -> Result<Vec<Self>> {
        Self::among(store, "status", Progress::ACTIVE)
    }

    /// The runs started for a goal or a defect, by number.
    pub fn serving(store: &Store, subject: Id) -> Result<Vec<Self>> {
        match subject.kind {
            Kind::Goal => Self::among(store, "goal_id", &[subject]),
            _ => Self::among(store, "id", &Self::repairing(store, &[subject])?),
        }
    }

    pub fn repairing(store: &Store, defects: &[Id]) -> Result<Vec<Id>> {
        let sql = format!(
            "SELECT run_id FROM {RUN_DEFECTS} WHERE defect_id IN (SELECT value FROM json_each(?))"
        );
        store.all(&sql, [json!(defects)], |row| row.get(0))
    }

    pub fn jobs(&self, store: &Store) -> Result<Vec<Job>> {
        Job::among(store, "workflow_run_id", &[self.id])
    }

    /// Notes that work on a job has begun. Returns whether that began the run.
    pub fn begin(change: &Change, id: Id) -> Result<bool> {
        let mut run = Self::get(change, id)?;
        let waiting = run.status == Progress::Queued;
        if waiting {
            run.advance(change, Self::BEGIN, |_| {
                Ok(json!({"started_at": change.now.to_string()}))
            })?;
        }
        Ok(waiting)
    }
}

/// How many jobs have each status.
pub fn tally(jobs: &[Job]) -> BTreeMap<Progress, u32> {
    let mut counts = BTreeMap::new();
    jobs.iter().for_each(|job| *counts.entry(job.status).or_default() += 1);
    counts
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum End {
    /// Pass a run whose jobs passed and which has an approved verification
    #[command(after_help = "Example:\n  pcl loop complete WR-0001 --summary \"All covered\"")]
    Complete(Summary),
    /// Fail a run and cancel its unfinished jobs
    #[command(
        after_help = "Example:\n  pcl loop fail WR-0001 --summary \"The repair broke exports\""
    )]
    Fail(Summary),
    /// Cancel a run and its unfinished jobs
    #[command(after_help = "Example:\n  pcl loop cancel WR-0001 --summary \"Started by mistake\"")]
    Cancel(Summary),
}

#[derive(Serialize, JsonSchema)]
pub struct Ending {
    pub workflow_run_id: Id,
    #[serde(flatten)]
    pub note: Note,
    pub verification_id: Option<Id>,
    pub cancelled_jobs: Vec<Id>,
}

impl Edit for End {
    type Report = Moved<Progress, Ending>;

    fn apply(self, change: &Change) -> Result<Self::Report> {
        let (transition, said, cancellation) = match self {
            Self::Complete(said) => (WorkflowRun::COMPLETE, said, None),
            Self::Fail(said) => (WorkflowRun::FAIL, said, Some(Cancellation::RunFailed(None))),
            Self::Cancel(said) => (WorkflowRun::CANCEL, said, Some(Cancellation::RunCancelled)),
        };
        let (mut run, note) = said.load::<WorkflowRun>(change)?;
        run.advance(change, transition, |run| {
            run.summary = Some(note.text().into());
            let (verification_id, cancelled_jobs) = match cancellation {
                Some(cause) => (None, cause.cancel_rest(change, run.id, &note)?),
                None => (Some(require_approval(change, run)?), vec![]),
            };
            Ok(Ending { workflow_run_id: run.id, note, verification_id, cancelled_jobs })
        })
    }
}

fn require_approval(store: &Store, run: &WorkflowRun) -> Result<Id> {
    let (id, jobs) = (run.id, run.jobs(store)?);
    let refuse = |cause| {
        Error::invalid_input(format!("{id} cannot pass: {cause}")).detail("workflow_run_id", id)
    };
    if let Some(job) = jobs.iter().find(|job| job.status != Progress::Passed) {
        return Err(refuse(format!("its job {} is {}", job.id, job.status))
            .hint(format!("run `pcl jobs list --run {id}`"))
            .detail("job_statuses", tally(&jobs)));
    }
    Verification::newest_approval(store, &[id])?.ok_or_else(|| {
        refuse("it has no approved verification".into()).hint(format!(
            "run `pcl verification record --run {id} --result approved --reason \"...\"`"
        ))
    })
}

#[derive(Args, Default)]
#[command(after_help = "Example:\n  pcl loop status")]
pub struct Status {}

#[derive(Serialize, JsonSchema)]
pub struct Overview {
    pub open_goals: Vec<Goal>,
    pub open_defects: Vec<Defect>,
    /// Newest first.
    pub recent_workflow_runs: Vec<WorkflowRun>,
}

impl Run for Status {
    type Report = Overview;

    fn run(self, invocation: &Invocation) -> Result<Overview> {
        let store = snapshot(invocation)?;
        let recent = format!("{NEWEST_FIRST} LIMIT {RECENT_RUNS}");
        Ok(Overview {
            open_goals: Goal::among(&store, "status", Goal::CLOSE.from)?,
            open_defects: Defect::active(&store)?,
            recent_workflow_runs: WorkflowRun::select(&store, &recent, [])?,
        })
    }
}

impl Report for Overview {
    fn render(&self, page: &mut Page) {
        page.heading("Open goals");
        Goal::list(&self.open_goals, page);
        page.heading("Open defects");
        Defect::list(&self.open_defects, page);
        page.heading("Recent runs");
        WorkflowRun::list(&self.recent_workflow_runs, page);
    }
}
