//! `jobs reap`: takes jobs back from agents that went quiet.

use clap::Args;
use pcl_base::error::Result;
use pcl_store::records::{Agent, Escalation, Job, Progress, Severity};
use pcl_store::{Id, Lifecycle, Moved, Record, Transaction};
use schemars::JsonSchema;
use serde::Serialize;

use super::lease::Holder;
use crate::output::{Page, Report};
use crate::records::common::Edit;
use crate::records::escalation;

#[derive(Args)]
#[command(after_help = "Example:\n  pcl jobs reap")]
pub struct Reap {}

#[derive(Default, Serialize, JsonSchema)]
pub struct Reaped {
    pub max_lease_attempts: u32,
    /// Back in the queue.
    pub reaped: Vec<Moved<Progress, Lapse>>,
    pub reaped_job_ids: Vec<Id>,
    /// Out of attempts; each has an escalation.
    pub blocked: Vec<Moved<Progress, Lapse>>,
    pub blocked_job_ids: Vec<Id>,
    pub escalations: Vec<Raised>,
}

#[derive(Serialize, JsonSchema)]
pub struct Lapse {
    #[serde(flatten)]
    pub holder: Holder,
    pub agent_name: Option<String>,
    pub lease_expires_at: Option<String>,
    pub attempts: u32,
    pub max_lease_attempts: u32,
}

/// What `escalation open` prints.
#[derive(Serialize, JsonSchema)]
pub struct Raised {
    #[serde(flatten)]
    pub escalation: Escalation,
    pub ok: bool,
}

impl Edit for Reap {
    type Report = Reaped;

    fn apply(self, tx: &Transaction) -> Result<Reaped> {
        let max_lease_attempts = tx.project().config()?.work_loop.max_lease_attempts;
        let mut report = Reaped { max_lease_attempts, ..Reaped::default() };
        for mut job in Job::expired(tx, tx.now)? {
            job.attempts += 1;
            let agent = job.assigned_agent_id.map(|id| Agent::get(tx, id)).transpose()?;
            let lapse = Lapse {
                holder: Holder::of(&job),
                agent_name: agent.map(|agent| agent.name),
                lease_expires_at: job.lease_expires_at.clone(),
                attempts: job.attempts,
                max_lease_attempts,
            };
            if job.attempts < max_lease_attempts {
                report.reaped.push(job.advance(tx, Job::EXPIRE, |_| Ok(lapse))?);
                report.reaped_job_ids.push(job.id);
            } else {
                report.blocked.push(job.advance(tx, Job::EXHAUST, |_| Ok(lapse))?);
                report.blocked_job_ids.push(job.id);
                report.escalations.push(Raised { escalation: escalate(tx, &job)?, ok: true });
            }
        }
        Ok(report)
    }
}

fn escalate(tx: &Transaction, job: &Job) -> Result<Escalation> {
    let open = escalation::Open {
        severity: Severity::High,
        question: format!(
            "The lease on {} ran out {} times. Why does its agent stop?",
            job.id, job.attempts
        ),
        recommendation: format!("Look at the agent, then complete, fail or cancel {}.", job.id),
        run: Some(job.workflow_run_id.to_string()),
    };
    Ok(open.apply(tx)?.record)
}

impl Report for Reaped {
    fn render(&self, page: &mut Page) {
        if self.reaped.is_empty() && self.blocked.is_empty() {
            page.line("No lease has run out.");
        }
        for moved in self.reaped.iter().chain(&self.blocked) {
            moved.render(page);
        }
        for Raised { escalation, .. } in &self.escalations {
            page.line(format_args!("{}: {}", escalation.id, escalation.question));
        }
    }
}
