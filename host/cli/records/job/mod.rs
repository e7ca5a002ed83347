//! Jobs: the steps of a workflow run that an agent carries out.

use clap::Args;
use pcl_base::clock::Now;
use pcl_base::error::Result;
use schemars::JsonSchema;
use serde::Serialize;

use super::citation::Citation;
use super::model::{BY_NUMBER, Many, One, Record, View, cell, lifecycle, record, snapshot};
use super::run::{Progress, WorkflowRun};
use crate::command::{Invocation, Run, commands};
use crate::id::{Id, Kind};
use crate::output::Page;
use crate::store::Store;

mod end;
mod exchange;
mod lease;
mod reap;

pub use end::{Cancellation, End};
pub use exchange::{Ingest, PromptCommand, output_path, prompt_path, report_outline};

commands! {
    pub enum Command {
        /// List jobs
        List(List),
        /// Show a job and its prompt
        Read(Read),
        /// Reserve a queued job for an agent
        Assign(lease::Assign),
        /// Start a queued job for a limited time; no two callers get the same one
        Lease(lease::Lease),
        /// Extend a lease
        Heartbeat(lease::Heartbeat),
        /// Put a leased job back in the queue
        Release(lease::Release),
        /// Requeue jobs whose leases ran out, and escalate those that keep doing so
        Reap(reap::Reap),
    }
    flatten { End(End) }
}

record! {
    Job: Kind::Job {
        workflow_run_id: Id,
        role: String,
        status: Progress,
        worktree_path: Option<String>,
        prompt_path: Option<String>,
        output_path: Option<String>,
        token_input: Option<i64>,
        token_output: Option<i64>,
        started_at: Option<String>,
        ended_at: Option<String>,
        summary: Option<String>,
        assigned_agent_id: Option<Id>,
        lease_expires_at: Option<String>,
        last_heartbeat_at: Option<String>,
        /// How many of its leases ran out.
        attempts: u32,
    }
}

lifecycle! {
    Job: Progress, Job::stamp;
    LEASE:    Queued                              => Running,   "job_leased";
    RENEW:    Running                             => Running,   "job_heartbeat";
    RELEASE:  Running                             => Queued,    "job_released";
    EXPIRE:   Running                             => Queued,    "job_lease_expired";
    EXHAUST:  Running                             => Blocked,   "job_lease_exhausted";
    COMPLETE: Queued | Running | Blocked          => Passed,    "agent_job_completed";
    INGEST:   Queued | Running | Blocked | Passed => Passed,    "agent_output_ingested";
    FAIL:     Queued | Running | Blocked          => Failed,    "agent_job_failed";
    CANCEL:   Queued | Running | Blocked          => Cancelled, "agent_job_cancelled";
}

impl Job {
    /// Only a running job has a lease. A job that was worked on has a start, and one that is over
    /// has an end.
    fn stamp(&mut self, now: String) {
        if self.status != Progress::Running {
            (self.lease_expires_at, self.last_heartbeat_at) = (None, None);
        }
        if matches!(self.status, Progress::Running | Progress::Passed | Progress::Failed) {
            self.started_at.get_or_insert(now.clone());
        }
        self.ended_at = Some(now).filter(|_| !self.status.is_active());
    }

    /// A time that cannot be read counts as past, so that `jobs reap` mends it.
    pub fn lease_is_live(&self, now: Now) -> Option<bool> {
        let expiry = self.lease_expires_at.as_ref().filter(|_| self.status == Progress::Running)?;
        Some(expiry.parse().is_ok_and(|expiry: Now| expiry > now))
    }

    pub fn expired(store: &Store, now: Now) -> Result<Vec<Self>> {
        let mut jobs = Self::among(store, "status", &[Progress::Running])?;
        jobs.retain(|job| job.lease_is_live(now) == Some(false));
        Ok(jobs)
    }
}

#[derive(Serialize, JsonSchema)]
pub struct JobView {
    #[serde(flatten)]
    pub job: Job,
    pub workflow_id: String,
    pub evidence: Vec<Citation>,
    pub evidence_ids: Vec<Id>,
    pub latest_evidence_id: Option<Id>,
    pub latest_evidence_path: Option<String>,
    /// Left out of lists.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prompt: Option<String>,
}

impl View for JobView {
    type Record = Job;
    const KEYS: (&str, &str) = ("job", "jobs");

    fn of(job: Job, store: &Store, _: Now) -> Result<Self> {
        let evidence = Citation::cited_by(store, &[job.id])?;
        Ok(Self {
            workflow_id: WorkflowRun::get(store, job.workflow_run_id)?.workflow_id,
            evidence_ids: Citation::ids(&evidence),
            latest_evidence_id: evidence.last().map(|latest| latest.id),
            latest_evidence_path: evidence.last().map(|latest| latest.path.clone()),
            evidence,
            job,
            prompt: None,
        })
    }

    fn table(views: &[Self], page: &mut Page) {
        let row = |Self { job, .. }: &Self| {
            [
                cell(job.id),
                cell(job.status),
                cell(job.workflow_run_id),
                cell(&job.role),
                cell(job.assigned_agent_id),
                cell(&job.summary),
            ]
        };
        page.table(["ID", "STATUS", "RUN", "ROLE", "AGENT", "SUMMARY"], views.iter().map(row));
    }
}

#[derive(Args, Default)]
#[command(after_help = "Example:\n  pcl jobs list --run WR-0001 --status queued")]
pub struct List {
    /// Only jobs of this run
    #[arg(long)]
    pub run: Option<String>,
    /// Only jobs with this status
    #[arg(long, ignore_case = true)]
    pub status: Option<Progress>,
}

impl Run for List {
    type Report = Many<JobView>;

    fn run(self, invocation: &Invocation) -> Result<Self::Report> {
        let run = self.run.map(|run| snapshot(invocation)?.require(Kind::Run, &run)).transpose()?;
        let filters = [("workflow_run_id", run.map(cell)), ("status", self.status.map(cell))];
        Many::matching(invocation, &filters, BY_NUMBER)
    }
}

#[derive(Args)]
#[command(after_help = "Example:\n  pcl jobs read J-0001")]
pub struct Read {
    /// The job to show
    pub id: String,
}

impl Run for Read {
    type Report = One<JobView>;

    fn run(self, invocation: &Invocation) -> Result<Self::Report> {
        let store = snapshot(invocation)?;
        let view = JobView::of(Job::find(&store, &self.id)?, &store, invocation.now)?;
        // The record is still worth showing when its prompt file is gone.
        let prompt = Some(view.job.prompt(store.project()).unwrap_or_default());
        Ok(One(JobView { prompt, ..view }))
    }
}
