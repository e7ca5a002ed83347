//! How a job ends, and what that does to its run.

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use pcl_base::error::{Error, Result};
use pcl_store::event::{Cites, Note};
use pcl_store::records::{Job, Progress, WorkflowRun};
use pcl_store::{Id, Kind, Lifecycle, Moved, Record, Store, Transaction};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::exchange::locate;
use crate::command::{Invocation, Run};
use crate::records::common::{Summary, optional};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum End {
    /// Record that a job passed
    #[command(
        after_help = "Example:\n  pcl jobs complete J-0001 --summary \"Found the cause\" --evidence E-0002"
    )]
    Complete(Completion),
    /// Fail a job, which fails its run and cancels the run's other jobs
    #[command(after_help = "Example:\n  pcl jobs fail J-0001 --summary \"Cannot reproduce\"")]
    Fail(Summary),
    /// Cancel a job
    #[command(after_help = "Example:\n  pcl jobs cancel J-0001 --summary \"Done by hand\"")]
    Cancel(Summary),
}

#[derive(Args)]
pub struct Completion {
    #[command(flatten)]
    pub args: Summary,
    /// A file that the job produced
    #[arg(long)]
    pub output: Option<PathBuf>,
    /// The id of evidence that shows it
    #[arg(long)]
    pub evidence: Option<String>,
    /// Tokens the agent read
    #[arg(long)]
    pub token_input: Option<u32>,
    /// Tokens the agent wrote
    #[arg(long)]
    pub token_output: Option<u32>,
}

#[derive(Serialize, JsonSchema)]
pub struct Ending {
    pub job_id: Id,
    pub workflow_run_id: Id,
    #[serde(flatten)]
    pub note: Note,
    #[serde(flatten)]
    pub completed: Option<Completed>,
    pub cancelled_jobs: Vec<Id>,
}

#[derive(Serialize, JsonSchema)]
pub struct Completed {
    pub output_path: Option<String>,
    pub token_input: Option<i64>,
    pub token_output: Option<i64>,
    #[serde(flatten)]
    pub cites: Cites,
    pub latest_evidence_id: Option<Id>,
    /// Whether this was the first work on the run.
    pub workflow_started: bool,
}

impl Run for End {
    type Report = Moved<Progress, Ending>;

    fn run(self, invocation: &Invocation) -> Result<Self::Report> {
        let store = Store::open(&invocation.project()?)?;
        store.write(invocation.now, |tx| self.end(tx, &invocation.folder))
    }
}

impl End {
    fn end(&self, tx: &Transaction, folder: &Path) -> Result<Moved<Progress, Ending>> {
        let (transition, args) = match self {
            Self::Complete(completion) => (Job::COMPLETE, &completion.args),
            Self::Fail(args) => (Job::FAIL, args),
            Self::Cancel(args) => (Job::CANCEL, args),
        };
        let (mut job, note) = args.load::<Job>(tx)?;
        let (job_id, workflow_run_id) = (job.id, job.workflow_run_id);
        let ended = job.advance(tx, transition, |job| {
            job.summary = Some(note.text().into());
            let mut ending =
                Ending { job_id, workflow_run_id, note, completed: None, cancelled_jobs: vec![] };
            match self {
                Self::Complete(completion) => {
                    ending.completed = Some(completion.apply_to(job, tx, folder)?)
                }
                Self::Fail(_) => {
                    let cause = Cancellation::RunFailed(Some(job_id));
                    ending.cancelled_jobs = cause.cancel_rest(tx, workflow_run_id, &ending.note)?;
                }
                Self::Cancel(_) => {}
            }
            Ok(ending)
        })?;
        if job.status == Progress::Failed {
            let cancelled = &ended.change.detail.cancelled_jobs;
            WorkflowRun::get(tx, workflow_run_id)?.advance(tx, WorkflowRun::FAIL, |run| {
                run.summary = job.summary;
                Ok(json!({"failed_job_id": job_id, "summary": run.summary, "cancelled_jobs": cancelled}))
            })?;
        }
        Ok(ended)
    }
}

impl Completion {
    fn apply_to(&self, job: &mut Job, tx: &Transaction, folder: &Path) -> Result<Completed> {
        let evidence_id = self.evidence.as_ref().map(|id| cited_evidence(tx, id)).transpose()?;
        if let Some(output) = &self.output {
            let path = locate(tx.project(), folder, output)
                .map_err(|absent| absent.detail("output_path", output.to_string_lossy()))?;
            tx.adopt(&path);
            job.output_path = Some(path);
        }
        job.token_input = self.token_input.map(i64::from);
        job.token_output = self.token_output.map(i64::from);
        Ok(Completed {
            output_path: job.output_path.clone(),
            token_input: job.token_input,
            token_output: job.token_output,
            cites: Cites { evidence_id },
            latest_evidence_id: evidence_id,
            workflow_started: WorkflowRun::begin(tx, job.workflow_run_id)?,
        })
    }
}

fn cited_evidence(store: &Store, id: &str) -> Result<Id> {
    let code = match optional(id) {
        Some(_) => "job_completion_missing_evidence",
        None => "job_completion_empty_evidence",
    };
    store
        .require(Kind::Evidence, id)
        .map_err(|unknown| Error { code, ..unknown }.detail("field", "evidence"))
}

/// Why a run's unfinished jobs are cancelled.
#[derive(Clone, Copy)]
pub enum Cancellation {
    RunCancelled,
    /// With the job that failed it, if one did.
    RunFailed(Option<Id>),
}

impl Cancellation {
    pub fn cancel_rest(self, tx: &Transaction, run: Id, note: &Note) -> Result<Vec<Id>> {
        let mut payload = match self {
            Self::RunCancelled => json!({"cancelled_with_run": true}),
            Self::RunFailed(job) => {
                json!({"cancelled_with_run_failure": true, "failed_job_id": job})
            }
        };
        payload["workflow_run_id"] = json!(run);
        payload["summary"] = json!(note.text());
        let mut jobs = Job::of_runs(tx, &[run])?;
        jobs.retain(|job| job.status.is_active());
        for job in &mut jobs {
            job.summary = Some(note.text().into());
            job.advance(tx, Job::CANCEL, |_| Ok(&payload))?;
        }
        Ok(Job::ids(&jobs))
    }
}
