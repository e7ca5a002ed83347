//! Each task with what it waits for, what it was handed, what was tried and what proves it.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use pcl_base::error::Result;
use pcl_component::wit::proof::ProofState;
use pcl_component::wit::receipts::{BoundContext, BoundStatus, Candidate};
use pcl_store::records::{
    Attempt, AttemptOutcome, Blockers, Task, TaskHistory, TaskNote, TaskStatus,
};
use pcl_store::{Id, Kind, Role, Store};
use schemars::JsonSchema;
use serde::Serialize;

use crate::backlog::TaskLock;
use crate::command::Invocation;
use crate::context::{self, BoundReceipt};
use crate::next::Holder;
use crate::proof::{self, Lapse, TaskProof};
use crate::review;

/// The tasks whose receipt, review, notes and evidence are shown. They are most of a page's size.
pub const MOST_DETAILED: usize = 250;
/// The files that are shown with their reasons; `pcl receipt show` has those of the rest.
const RANKED_FILES: usize = 10;

#[derive(Serialize, JsonSchema)]
pub struct TaskEntry {
    #[serde(flatten)]
    pub task: Task,
    pub dependency_ids: Vec<Id>,
    pub dependent_ids: Vec<Id>,
    /// Its unfinished dependencies, the open decisions that hold it, and its goal if that ended.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub waiting_for: Vec<Id>,
    /// What was said when it was blocked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub blocked_because: Option<String>,
    /// Where it is in progress, if that is not here.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub elsewhere: Option<Holder>,
    /// Present if it is done on somebody's word alone.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub closed_without_proof: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proof: Option<Box<TaskProof>>,
    /// What is left to do, if it is done and its proof is not of the files here.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lapse: Option<Lapse>,
    /// Those of `pcl run`, oldest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub attempts: Vec<Attempt>,
    /// Present if the project is too large for the fields below to be given for this task.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub details_left_out: bool,
    /// What supports it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub evidence_ids: Vec<Id>,
    /// Oldest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<TaskNote>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub receipt: Option<Box<Receipt>>,
    /// As `pcl review` gives it, of the change that was last checked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub review: Option<Box<review::Details>>,
}

#[derive(Serialize, JsonSchema)]
pub struct Receipt {
    #[serde(flatten)]
    pub context: BoundContext,
    pub ranked_files: Vec<Candidate>,
    /// The paths of those that rank below them.
    pub other_files: Vec<String>,
}

/// Every task and its place among the others, most urgent first.
pub fn load(store: &Store) -> Result<Vec<TaskEntry>> {
    let mut dependencies = Task::all_dependencies(store)?;
    let mut dependents = Task::all_dependents(store)?;
    let mut blockers = Blockers::of_all(store)?;
    let tasks = Task::matching(store, None, None, None)?;
    let unproved = Task::closed_without_proof(store, &tasks)?;
    let mut entries = Vec::with_capacity(tasks.len());
    for task in tasks {
        let blockers = blockers.remove(&task.id).unwrap_or_default();
        let is_blocked = task.status == TaskStatus::Blocked;
        let elsewhere = Holder::of(store, &task, None)?;
        entries.push(TaskEntry {
            dependency_ids: dependencies.remove(&task.id).unwrap_or_default(),
            dependent_ids: dependents.remove(&task.id).unwrap_or_default(),
            waiting_for: if task.status.is_finished() {
                blockers.dependencies
            } else {
                blockers.ids()
            },
            blocked_because: if is_blocked { task.status_reason(store)? } else { None },
            closed_without_proof: unproved.contains(&task.id),
            proof: None,
            lapse: None,
            attempts: match &elsewhere {
                Some(_) => attempts(store, task.id)?,
                None => vec![],
            },
            elsewhere,
            details_left_out: true,
            evidence_ids: vec![],
            notes: vec![],
            receipt: None,
            review: None,
            task,
        });
    }
    Ok(entries)
}

/// Checks every proof against the disk, and adds the details of the tasks that matter most.
pub fn examine(invocation: &Invocation, store: &Store, tasks: &mut [TaskEntry]) -> Result<()> {
    add_proofs(invocation, store, tasks)?;
    let mut detailed: Vec<&mut TaskEntry> = tasks.iter_mut().collect();
    if detailed.len() > MOST_DETAILED {
        detailed.sort_by(|a, b| a.interest().cmp(&b.interest()));
        detailed.truncate(MOST_DETAILED);
    }
    let ids: Vec<Id> = detailed.iter().map(|entry| entry.task.id).collect();
    let receipts = context::bound_receipts(invocation, store, &ids)?;
    for (entry, receipt) in detailed.iter_mut().zip(receipts) {
        entry.details_left_out = false;
        entry.receipt = Receipt::of(receipt).map(Box::new);
        if let Some(proof) = &entry.proof {
            entry.review = review::recorded(&invocation.guest, &entry.task, proof)?.map(Box::new);
        }
    }
    store.snapshot(|| {
        for entry in detailed {
            let id = entry.task.id;
            entry.evidence_ids = store.linked_ids(id, Role::Supporting)?;
            entry.notes = TaskHistory::of(store, id)?.notes();
            entry.attempts = attempts(store, id)?;
        }
        Ok(())
    })
}

/// A run that was killed could not record that its last attempt ended.
fn attempts(store: &Store, task: Id) -> Result<Vec<Attempt>> {
    let mut attempts = Attempt::of(store, task)?;
    if let Some(last) = attempts.last_mut()
        && matches!(last.outcome, AttemptOutcome::Running | AttemptOutcome::Checking)
        && !TaskLock::is_held(store.project(), task)
    {
        last.outcome = AttemptOutcome::Interrupted;
    }
    Ok(attempts)
}

fn add_proofs(invocation: &Invocation, store: &Store, tasks: &mut [TaskEntry]) -> Result<()> {
    let checked: Vec<Id> =
        store.linked_ids_by_target(Kind::Task, Some(Role::Proof))?.into_keys().collect();
    let mut proofs = BTreeMap::new();
    for proof in proof::proof_of(invocation, store, &checked)? {
        proofs.insert(proof.task_id, proof);
    }
    let proved = tasks.iter().filter_map(|it| Some((&it.task, proofs.get(&it.task.id)?)));
    let mut lapses = proof::lapses(&invocation.guest, store, proved)?;
    for entry in tasks {
        entry.proof = proofs.remove(&entry.task.id).map(Box::new);
        entry.lapse = lapses.remove(&entry.task.id);
    }
    Ok(())
}

impl Receipt {
    fn of(BoundReceipt { readiness, mut candidates }: BoundReceipt) -> Option<Self> {
        let context = readiness.target_bound_code_context;
        if context.status == BoundStatus::Missing {
            return None;
        }
        let others = candidates.split_off(RANKED_FILES.min(candidates.len()));
        let other_files = others.into_iter().map(|candidate| candidate.path).collect();
        Some(Self { context, ranked_files: candidates, other_files })
    }

    pub fn has_changed(&self, path: &str) -> bool {
        self.context.changed_since_receipt.iter().any(|file| file.path == path)
    }
}

impl TaskEntry {
    /// Orders first what a person may have to act on, and then what changed last.
    fn interest(&self) -> impl Ord {
        let is_active = matches!(self.task.status, TaskStatus::InProgress | TaskStatus::Blocked)
            || self.proof_state() == ProofState::Failed
            || self.is_unmerged();
        (!is_active, Reverse((&self.task.updated_at, self.task.id)))
    }

    pub fn proof_state(&self) -> ProofState {
        self.proof.as_ref().map_or(ProofState::None, |proof| proof.state)
    }

    /// What it closed with.
    pub fn risks(&self) -> &[String] {
        match &self.proof {
            Some(proof) if proof.has_passed() => &proof.risks,
            _ => &[],
        }
    }

    /// Why its last checks did not pass, if they did not.
    pub fn failure(&self) -> Option<String> {
        let proof = self.proof.as_ref().filter(|proof| proof.state == ProofState::Failed)?;
        Some(proof.problems.first().cloned().unwrap_or_else(|| "its last checks failed".into()))
    }

    pub fn is_unmerged(&self) -> bool {
        self.proof_state() == ProofState::Stale
            && matches!(self.lapse, Some(Lapse::Unmerged { .. }))
    }

    /// The command that brings its proved work here.
    pub fn merge_command(&self) -> Option<String> {
        let Some(Lapse::Unmerged { branch: Some(branch) }) = &self.lapse else { return None };
        let is_mergeable = self.is_unmerged() && !branch.starts_with('-');
        let quoted = shlex::try_quote(branch).ok().filter(|_| is_mergeable)?;
        Some(format!("git merge {quoted}"))
    }

    pub fn is_being_attempted(&self) -> bool {
        matches!(self.elsewhere, Some(Holder::Run(_)))
    }

    /// The command that takes it up again, if `pcl run` left it unfinished.
    pub fn command_to_go_on(&self) -> Option<String> {
        match &self.elsewhere {
            Some(Holder::StoppedRun { command_to_go_on, .. }) => Some(command_to_go_on.clone()),
            _ => None,
        }
    }
}
