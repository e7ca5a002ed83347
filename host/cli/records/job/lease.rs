//! Who works on a job, and for how long. One write transaction at a time makes a lease exclusive.

use clap::Args;
use jiff::SignedDuration;
use pcl_base::clock::Now;
use pcl_base::error::{Error, Result};
use pcl_store::event::Note;
use pcl_store::records::{Agent, AgentStatus, Job, Progress, WorkflowRun};
use pcl_store::{EventType, Id, Lifecycle, Moved, Record, Store, Transaction};
use schemars::JsonSchema;
use serde::Serialize;

use crate::output::{Page, Report};
use crate::records::common::{Edit, Reason, cell};

/// A year; a longer lease is a mistake in the unit.
const LONGEST_LEASE_SECONDS: i64 = 366 * 24 * 60 * 60;

#[derive(Args)]
#[command(after_help = "Example:\n  pcl jobs assign J-0001 --agent A-0001")]
pub struct Assign {
    /// The job to reserve
    pub id: String,
    /// The agent that gets it
    #[arg(long)]
    pub agent: String,
}

#[derive(Args)]
#[command(after_help = "Example:\n  pcl jobs lease J-0001 --agent A-0001 --ttl-seconds 600")]
pub struct Lease {
    /// The job to start
    pub id: String,
    /// The agent that works on it
    #[arg(long)]
    pub agent: String,
    #[command(flatten)]
    pub length: Length,
}

#[derive(Args)]
#[command(after_help = "Example:\n  pcl jobs heartbeat J-0001")]
pub struct Heartbeat {
    /// The leased job
    pub id: String,
    #[command(flatten)]
    pub length: Length,
}

#[derive(Args)]
#[command(after_help = "Example:\n  pcl jobs release J-0001 --reason \"Out of budget\"")]
pub struct Release {
    #[command(flatten)]
    pub args: Reason,
}

#[derive(Args)]
pub struct Length {
    /// How long the lease lasts [default: loop.lease_ttl_seconds in pcl.yaml]
    #[arg(long, allow_negative_numbers = true)]
    pub ttl_seconds: Option<i64>,
}

/// A job and its agent, under each name that events and reports use for it.
#[derive(Serialize, JsonSchema)]
pub struct Holder {
    pub job_id: Id,
    pub workflow_run_id: Id,
    pub agent_id: Option<Id>,
    pub assigned_agent_id: Option<Id>,
}

impl Holder {
    pub fn of(job: &Job) -> Self {
        let agent_id = job.assigned_agent_id;
        Self {
            job_id: job.id,
            workflow_run_id: job.workflow_run_id,
            agent_id,
            assigned_agent_id: agent_id,
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Assigned {
    #[serde(flatten)]
    pub holder: Holder,
    pub previous_agent_id: Option<Id>,
    pub assigned_at: String,
}

impl Edit for Assign {
    type Report = Assigned;

    fn apply(self, tx: &Transaction) -> Result<Assigned> {
        let mut job = Job::find(tx, &self.id)?;
        job.require(Job::LEASE.from, "be assigned")?;
        let previous_agent_id = job.assigned_agent_id.replace(active_agent(tx, &self.agent)?.id);
        job.save(tx)?;
        let assigned =
            Assigned { holder: Holder::of(&job), previous_agent_id, assigned_at: tx.time() };
        tx.event(EventType::JobAssigned, job.id, &assigned)?;
        Ok(assigned)
    }
}

impl Report for Assigned {
    fn render(&self, page: &mut Page) {
        let Holder { job_id, agent_id, .. } = self.holder;
        page.line(format_args!("{job_id} is assigned to {}", cell(agent_id)));
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Term {
    #[serde(flatten)]
    pub holder: Holder,
    pub ttl_seconds: i64,
    pub lease_expires_at: String,
    pub last_heartbeat_at: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Leased {
    #[serde(flatten)]
    pub term: Term,
    pub assigned_during_lease: bool,
    /// Whether this was the first work on the run.
    pub workflow_started: bool,
}

impl Edit for Lease {
    type Report = Moved<Progress, Leased>;

    fn apply(self, tx: &Transaction) -> Result<Self::Report> {
        Job::find(tx, &self.id)?.advance(tx, Job::LEASE, |job| {
            let agent = active_agent(tx, &self.agent)?;
            let reserved_for = job.assigned_agent_id.replace(agent.id);
            if let Some(other) = reserved_for.filter(|other| *other != agent.id) {
                return Err(Error::invalid_input(format!("{} is assigned to {other}", job.id))
                    .hint(format!(
                        "to take it over, run `pcl jobs assign {} --agent {}`",
                        job.id, agent.id
                    ))
                    .detail("job_id", job.id)
                    .detail("agent_id", agent.id)
                    .detail("assigned_agent_id", other));
            }
            let held = Job::leased_by(tx, agent.id, tx.now)?.len();
            if held as i64 >= agent.max_concurrency {
                return Err(Error::invalid_input(format!(
                    "{} holds as many leases as it may: {held}",
                    agent.id
                ))
                .hint("end or release one, or raise its --max-concurrency with `pcl agent update`")
                .detail("agent_id", agent.id)
                .detail("active_lease_count", held)
                .detail("max_concurrency", agent.max_concurrency));
            }
            Ok(Leased {
                term: self.length.grant(tx, job)?,
                assigned_during_lease: reserved_for.is_none(),
                workflow_started: WorkflowRun::begin(tx, job.workflow_run_id)?,
            })
        })
    }
}

impl Edit for Heartbeat {
    type Report = Term;

    fn apply(self, tx: &Transaction) -> Result<Term> {
        let mut job = Job::find(tx, &self.id)?;
        job.require(Job::RENEW.from, "have its lease extended")?;
        if job.lease_is_live(tx.now) != Some(true) {
            return Err(Error::invalid_input(format!("the lease on {} has run out", job.id))
                .hint("run `pcl jobs reap`, then lease the job again")
                .detail("job_id", job.id)
                .detail("lease_expires_at", job.lease_expires_at)
                .detail("command", "pcl jobs reap"));
        }
        Ok(job.advance(tx, Job::RENEW, |job| self.length.grant(tx, job))?.change.detail)
    }
}

impl Report for Term {
    fn render(&self, page: &mut Page) {
        page.line(format_args!("{} is leased until {}", self.holder.job_id, self.lease_expires_at));
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Released {
    #[serde(flatten)]
    pub holder: Holder,
    #[serde(flatten)]
    pub note: Note,
    pub released_at: String,
}

impl Edit for Release {
    type Report = Moved<Progress, Released>;

    fn apply(self, tx: &Transaction) -> Result<Self::Report> {
        let (mut job, note) = self.args.load::<Job>(tx)?;
        job.advance(tx, Job::RELEASE, |job| {
            Ok(Released { holder: Holder::of(job), note, released_at: tx.time() })
        })
    }
}

impl Length {
    fn grant(&self, tx: &Transaction, job: &mut Job) -> Result<Term> {
        let ttl_seconds = match self.ttl_seconds {
            Some(given) => given,
            None => tx.project().config()?.work_loop.lease_ttl_seconds.into(),
        };
        let expiry = match tx.now.timestamp().checked_add(SignedDuration::from_secs(ttl_seconds)) {
            Ok(expiry) if (0..=LONGEST_LEASE_SECONDS).contains(&ttl_seconds) => expiry,
            _ => {
                return Err(Error::invalid_input(format!(
                    "a lease cannot last {ttl_seconds} seconds"
                ))
                .hint(format!("give --ttl-seconds from 0 to {LONGEST_LEASE_SECONDS}"))
                .detail("ttl_seconds", ttl_seconds));
            }
        };
        let (lease_expires_at, last_heartbeat_at) = (Now::from(expiry).to_string(), tx.time());
        job.lease_expires_at = Some(lease_expires_at.clone());
        job.last_heartbeat_at = Some(last_heartbeat_at.clone());
        Ok(Term { holder: Holder::of(job), ttl_seconds, lease_expires_at, last_heartbeat_at })
    }
}

fn active_agent(store: &Store, id: &str) -> Result<Agent> {
    let agent = Agent::find(store, id)?;
    agent.require(&[AgentStatus::Active], "take a job")?;
    Ok(agent)
}
