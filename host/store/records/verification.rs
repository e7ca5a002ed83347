//! Verifications: a verdict on a workflow run, with its reasons.

use pcl_base::error::{Error, Result};

use super::WorkflowRun;
use crate::row::{BY_NUMBER, Filter, record};
use crate::vocabulary::vocabulary;
use crate::{Id, Record, Store};

record! {
    Verification: Kind::Verification {
        workflow_run_id: Id,
        target_job_id: Option<Id>,
        verifier_role: String,
        rubric_json: String,
        result: Verdict,
        reasons_json: String,
        created_at: String,
    }
}

vocabulary! {
    pub enum Verdict {
        Approved,
        Rejected,
        NeedsHuman,
        Inconclusive,
    }
}

impl Verification {
    pub fn matching(store: &Store, run: Option<Id>, result: Option<Verdict>) -> Result<Vec<Self>> {
        Filter::default()
            .with("workflow_run_id", &run)
            .with("result", &result)
            .select(store, BY_NUMBER)
    }

    pub fn of_runs(store: &Store, runs: &[Id]) -> Result<Vec<Self>> {
        store.select_among("workflow_run_id", runs)
    }

    /// Those whose rubric may claim to follow a contract.
    pub fn with_versioned_rubric(store: &Store) -> Result<Vec<Self>> {
        store.select(&format!("WHERE instr(rubric_json, 'contract_version') {BY_NUMBER}"), [])
    }

    pub fn newest_approval(store: &Store, runs: &[Id]) -> Result<Option<Id>> {
        let all = Self::of_runs(store, runs)?;
        Ok(all.iter().rfind(|it| it.result == Verdict::Approved).map(|it| it.id))
    }

    /// The named verification, which must approve a run that served `subject`, a goal or a defect.
    pub fn approval_for(store: &Store, named: &str, subject: Id) -> Result<Self> {
        let found = Self::find(store, named)?;
        let Self { id, result, workflow_run_id: run, .. } = found;
        let refusal = if result != Verdict::Approved {
            Error::invalid_input(format!("{id} is {result}, not approved"))
                .hint("run `pcl verification list --result approved`")
        } else if !WorkflowRun::ids(&WorkflowRun::serving(store, subject)?).contains(&run) {
            Error::invalid_input(format!(
                "{id} is about {run}, which was not started for {subject}"
            ))
            .hint(format!("verify a run started with `--{} {subject}`", subject.kind.entity()))
        } else {
            return Ok(found);
        };
        Err(refusal
            .detail("verification_id", id)
            .detail("result", result)
            .detail("workflow_run_id", run)
            .detail(&subject.kind.id_key(), subject))
    }
}
