//! Jobs: the steps of a workflow run that an agent carries out.

use std::collections::BTreeMap;

use pcl_base::clock::Now;
use pcl_base::error::Result;

use super::Progress;
use crate::lifecycle::lifecycle;
use crate::row::{BY_NUMBER, Filter, record};
use crate::{Id, Record, Store};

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
    LEASE:    Queued                              => Running,   JobLeased;
    RENEW:    Running                             => Running,   JobHeartbeat;
    RELEASE:  Running                             => Queued,    JobReleased;
    EXPIRE:   Running                             => Queued,    JobLeaseExpired;
    EXHAUST:  Running                             => Blocked,   JobLeaseExhausted;
    COMPLETE: Queued | Running | Blocked          => Passed,    AgentJobCompleted;
    INGEST:   Queued | Running | Blocked | Passed => Passed,    AgentOutputIngested;
    FAIL:     Queued | Running | Blocked          => Failed,    AgentJobFailed;
    CANCEL:   Queued | Running | Blocked          => Cancelled, AgentJobCancelled;
}

impl Job {
    pub fn matching(store: &Store, run: Option<Id>, status: Option<Progress>) -> Result<Vec<Self>> {
        Filter::default()
            .with("workflow_run_id", &run)
            .with("status", &status)
            .select(store, BY_NUMBER)
    }

    pub fn of_runs(store: &Store, runs: &[Id]) -> Result<Vec<Self>> {
        store.select_among("workflow_run_id", runs)
    }

    /// The jobs that an agent holds a live lease on.
    pub fn leased_by(store: &Store, agent: Id, now: Now) -> Result<Vec<Id>> {
        let running = format!("WHERE assigned_agent_id = ? AND status = ? {BY_NUMBER}");
        let mut jobs: Vec<Self> = store.select(&running, (agent, Progress::Running))?;
        jobs.retain(|job| job.lease_is_live(now) == Some(true));
        Ok(Self::ids(&jobs))
    }

    pub fn expired(store: &Store, now: Now) -> Result<Vec<Self>> {
        let mut jobs = Self::matching(store, None, Some(Progress::Running))?;
        jobs.retain(|job| job.lease_is_live(now) == Some(false));
        Ok(jobs)
    }

    /// `None` if it has no lease. A time that cannot be read counts as past, so that `jobs reap`
    /// mends it.
    pub fn lease_is_live(&self, now: Now) -> Option<bool> {
        if self.status != Progress::Running {
            return None;
        }
        let expiry = self.lease_expires_at.as_ref()?;
        Some(expiry.parse().is_ok_and(|expiry: Now| expiry > now))
    }

    pub fn counts_by_status(jobs: &[Self]) -> BTreeMap<Progress, u32> {
        let mut counts = BTreeMap::new();
        for job in jobs {
            *counts.entry(job.status).or_default() += 1;
        }
        counts
    }

    /// Only a running job has a lease. A job that was worked on has a start, and one that is over
    /// has an end.
    fn stamp(&mut self, now: String) {
        if self.status != Progress::Running {
            self.lease_expires_at = None;
            self.last_heartbeat_at = None;
        }
        if matches!(self.status, Progress::Running | Progress::Passed | Progress::Failed) {
            self.started_at.get_or_insert(now.clone());
        }
        self.ended_at = if self.status.is_active() { None } else { Some(now) };
    }
}
