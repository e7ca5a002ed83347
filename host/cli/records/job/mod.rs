//! Jobs: the steps of a workflow run that an agent carries out.

use clap::Args;
use pcl_base::clock::Now;
use pcl_base::error::Result;
use pcl_store::records::{Job, Progress, WorkflowRun};
use pcl_store::{EvidenceRow, Id, Kind, Record, Store};
use schemars::JsonSchema;
use serde::Serialize;

use super::common::{Many, One, View, cell, one_of};
use crate::command::{Invocation, Run, commands};
use crate::output::Page;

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

#[derive(Serialize, JsonSchema)]
pub struct JobView {
    #[serde(flatten)]
    pub job: Job,
    pub workflow_id: String,
    pub evidence: Vec<EvidenceRow>,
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
        let evidence = EvidenceRow::cited_by(store, &[job.id])?;
        Ok(Self {
            workflow_id: WorkflowRun::get(store, job.workflow_run_id)?.workflow_id,
            evidence_ids: EvidenceRow::ids(&evidence),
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
    #[arg(long, ignore_case = true, value_parser = one_of::<Progress>())]
    pub status: Option<Progress>,
}

impl Run for List {
    type Report = Many<JobView>;

    fn run(self, invocation: &Invocation) -> Result<Self::Report> {
        Many::load(invocation, |store| {
            let run = self.run.map(|run| store.require(Kind::Run, &run)).transpose()?;
            Job::matching(store, run, self.status)
        })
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
        let store = invocation.snapshot()?;
        let view = JobView::of(Job::find(&store, &self.id)?, &store, invocation.now)?;
        // The record is still worth showing when its prompt file is gone.
        let prompt = Some(exchange::read_prompt(&view.job, store.project()).unwrap_or_default());
        Ok(One(JobView { prompt, ..view }))
    }
}
