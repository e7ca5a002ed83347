//! Workflow runs: a workflow's jobs, carried out once.

use std::collections::BTreeMap;

use pcl_base::error::Result;
use serde_json::json;

use super::Progress;
use crate::event::{Event, RunCreated};
use crate::lifecycle::lifecycle;
use crate::row::{NEWEST_FIRST, record};
use crate::{EventType, Id, Kind, Lifecycle, Record, Store, Transaction};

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

lifecycle! {
    WorkflowRun: Progress, |run, now| run.ended_at = (!run.status.is_active()).then_some(now);
    BEGIN:    Queued                     => Running,   WorkflowRunStarted;
    COMPLETE: Queued | Running | Blocked => Passed,    WorkflowRunCompleted;
    FAIL:     Queued | Running | Blocked => Failed,    WorkflowRunFailed;
    CANCEL:   Queued | Running | Blocked => Cancelled, WorkflowRunCancelled;
}

/// What is kept of the workflow file that a run was started from.
pub struct WorkflowHeader<'a> {
    pub id: &'a str,
    pub name: &'a str,
    pub r#type: &'a str,
    pub version: &'a str,
    pub path: Option<&'a str>,
}

impl WorkflowRun {
    /// Adds a queued run that serves a goal, a defect, both or neither.
    pub fn launch(
        tx: &Transaction,
        workflow: &WorkflowHeader,
        goal_id: Option<Id>,
        defect_id: Option<Id>,
    ) -> Result<Self> {
        tx.execute(
            "INSERT INTO workflows (id, name, type, template_path, version, created_at) VALUES (?1, ?2, ?3, ?4, ?5, ?6)
             ON CONFLICT (id) DO UPDATE SET name = ?2, type = ?3, template_path = ?4, version = ?5",
            (workflow.id, workflow.name, workflow.r#type, workflow.path, workflow.version, tx.time()),
        )?;
        let served = goal_id.into_iter().chain(defect_id);
        let labels: Vec<_> = served.map(|id| format!("{}={id}", id.kind.entity())).collect();
        let run = Self {
            id: tx.next_id(Kind::Run)?,
            goal_id,
            workflow_id: workflow.id.into(),
            status: Progress::Queued,
            iteration: 1,
            started_at: tx.time(),
            ended_at: None,
            summary: Some(labels.join(", ")),
        };
        run.insert(tx)?;
        let payload = RunCreated { workflow_id: workflow.id.into(), goal_id, defect_id };
        tx.event(EventType::WorkflowRunCreated, run.id, &payload)?;
        Ok(run)
    }

    /// Notes that work on a job has begun. Returns whether that began the run.
    pub fn begin(tx: &Transaction, id: Id) -> Result<bool> {
        let mut run = Self::get(tx, id)?;
        if run.status != Progress::Queued {
            return Ok(false);
        }
        run.advance(tx, Self::BEGIN, |_| Ok(json!({"started_at": tx.time()})))?;
        Ok(true)
    }

    pub fn active(store: &Store) -> Result<Vec<Self>> {
        store.select_among("status", Progress::ACTIVE)
    }

    /// Newest first.
    pub fn latest(store: &Store, count: usize) -> Result<Vec<Self>> {
        store.select(&format!("{NEWEST_FIRST} LIMIT ?"), [count])
    }

    /// The runs started for a goal or a defect, by number.
    pub fn serving(store: &Store, subject: Id) -> Result<Vec<Self>> {
        match subject.kind {
            Kind::Goal => store.select_among("goal_id", &[subject]),
            _ => Self::get_each(store, &Self::repairing(store, &[subject])?),
        }
    }

    /// The runs started for any of these defects.
    pub fn repairing(store: &Store, defects: &[Id]) -> Result<Vec<Id>> {
        if defects.is_empty() {
            return Ok(Vec::new());
        }
        let mut by_run = Self::defects_by_run(store)?;
        by_run.retain(|_, defect| defects.contains(defect));
        Ok(by_run.into_keys().collect())
    }

    /// The defect of each run that has one.
    pub(crate) fn defects_by_run(store: &Store) -> Result<BTreeMap<Id, Id>> {
        let mut by_run = BTreeMap::new();
        for event in Event::of_type_after(store, EventType::WorkflowRunCreated, Kind::Run, 0)? {
            let defect = event.payload::<RunCreated>().and_then(|created| created.defect_id);
            if let (Some(run), Some(defect)) = (event.record(), defect) {
                by_run.insert(run, defect);
            }
        }
        Ok(by_run)
    }
}
