//! Workflow runs, which the CLI calls `loop`: a workflow's jobs, carried out once.

use clap::{Args, Subcommand};
use pcl_base::error::{Error, Result};
use pcl_store::event::Note;
use pcl_store::records::{Defect, Goal, Job, Progress, Verification, WorkflowRun};
use pcl_store::{Id, Lifecycle, Moved, Store, Transaction};
use schemars::JsonSchema;
use serde::Serialize;

use super::common::{Edit, Summary, View, listed};
use super::job::Cancellation;
use crate::command::{Invocation, Run, commands};
use crate::output::{Page, Report};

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

listed!(WorkflowRun, "workflow_run", "workflow_runs": id, status, workflow_id, goal_id, summary);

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

    fn apply(self, tx: &Transaction) -> Result<Self::Report> {
        let (transition, args, cancellation) = match self {
            Self::Complete(args) => (WorkflowRun::COMPLETE, args, None),
            Self::Fail(args) => (WorkflowRun::FAIL, args, Some(Cancellation::RunFailed(None))),
            Self::Cancel(args) => (WorkflowRun::CANCEL, args, Some(Cancellation::RunCancelled)),
        };
        let (mut run, note) = args.load::<WorkflowRun>(tx)?;
        run.advance(tx, transition, |run| {
            run.summary = Some(note.text().into());
            let (verification_id, cancelled_jobs) = match cancellation {
                Some(cause) => (None, cause.cancel_rest(tx, run.id, &note)?),
                None => (Some(require_approval(tx, run)?), vec![]),
            };
            Ok(Ending { workflow_run_id: run.id, note, verification_id, cancelled_jobs })
        })
    }
}

fn require_approval(store: &Store, run: &WorkflowRun) -> Result<Id> {
    let (id, jobs) = (run.id, Job::of_runs(store, &[run.id])?);
    let refuse = |cause| {
        Error::invalid_input(format!("{id} cannot pass: {cause}")).detail("workflow_run_id", id)
    };
    if let Some(job) = jobs.iter().find(|job| job.status != Progress::Passed) {
        return Err(refuse(format!("its job {} is {}", job.id, job.status))
            .hint(format!("run `pcl jobs list --run {id}`"))
            .detail("job_statuses", Job::counts_by_status(&jobs)));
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
        let store = invocation.snapshot()?;
        Ok(Overview {
            open_goals: Goal::open(&store)?,
            open_defects: Defect::active(&store)?,
            recent_workflow_runs: WorkflowRun::latest(&store, RECENT_RUNS)?,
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
