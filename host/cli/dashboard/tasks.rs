//! Each task with what it waits for, what it was handed, what was tried and what proves it.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use pcl_base::error::Result;
use pcl_component::wit::proof::{ConcernCode, ProofState};
use pcl_component::wit::receipts::{BoundContext, BoundStatus, Candidate};
use pcl_store::records::{
    Attempt, AttemptOutcome, Blockers, Task, TaskHistory, TaskNote, TaskStatus,
};
use pcl_store::sharing::{Overruled, SharedId};
use pcl_store::{Id, Kind, Role, Store};
use schemars::JsonSchema;
use serde::Serialize;

use crate::backlog::TaskLock;
use crate::command::Invocation;
use crate::context::{self, BoundReceipt};
use crate::handoff::earlier_packs;
use crate::next::Holder;
use crate::proof::{self, Lapse, Packet, TaskProof};
use crate::review;

/// How many tasks have their receipt, review, notes and evidence shown, which are most of a page's
/// size. As many again that have not been worked on have their notes shown.
const MOST_DETAILED: usize = 250;
/// The files that are shown with their reasons; `pcl receipt show` has those of the rest.
const RANKED_FILES: usize = 10;

#[derive(Serialize, JsonSchema)]
pub struct TaskEntry {
    #[serde(flatten)]
    pub task: Task,
    /// Its id in every clone, once it has been shared.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shared_id: Option<SharedId>,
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
    /// Commands from another clone, which do not run until `task accept`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unaccepted_checks: Vec<String>,
    /// Values that lost to ones set at the same time in another clone.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub overruled: Vec<Overruled>,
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
    /// The paths of those that rank below them, and then of any others that an earlier pack quoted.
    pub other_files: Vec<String>,
}

/// Every task and its place among the others, most urgent first.
pub fn load(store: &Store) -> Result<Vec<TaskEntry>> {
    let mut dependencies = Task::all_dependencies(store)?;
    let mut dependents = Task::all_dependents(store)?;
    let mut blockers = Blockers::of_all(store)?;
    let mut shared_ids = SharedId::of_all(store)?;
    let tasks = Task::matching(store, None, None, None)?;
    let unproved = Task::closed_without_proof(store, &tasks)?;
    let mut entries = Vec::with_capacity(tasks.len());
    for task in tasks {
        let blockers = blockers.remove(&task.id).unwrap_or_default();
        let is_blocked = task.status == TaskStatus::Blocked;
        let elsewhere = Holder::of(store, &task, None)?;
        entries.push(TaskEntry {
            shared_id: shared_ids.remove(&task.id),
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
            unaccepted_checks: vec![],
            overruled: vec![],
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
    let mut detailed = choose_detailed(store, tasks)?;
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
            let history = TaskHistory::of(store, id)?;
            (entry.notes, entry.unaccepted_checks) = (history.notes(), history.unaccepted_checks());
            if entry.shared_id.is_some() {
                entry.overruled = Overruled::of(store, id)?;
            }
            if let Some(receipt) = &mut entry.receipt {
                for file in earlier_packs(store, id)?.into_iter().flat_map(|pack| pack.files) {
                    receipt.add_other_file(file.path);
                }
            }
            entry.attempts = attempts(store, id)?;
        }
        Ok(())
    })
}

/// Tasks that have been worked on have room of their own, so that an import does not crowd them out.
fn choose_detailed<'a>(
    store: &Store,
    tasks: &'a mut [TaskEntry],
) -> Result<Vec<&'a mut TaskEntry>> {
    if tasks.len() <= MOST_DETAILED {
        return Ok(tasks.iter_mut().collect());
    }
    let handed_off = store.linked_ids_by_target(Kind::Task, Some(Role::CodeContext))?;
    let (worked_on, untouched): (Vec<_>, Vec<_>) =
        tasks.iter_mut().partition(|it| it.proof.is_some() || handed_off.contains_key(&it.task.id));
    let mut chosen = Vec::new();
    for mut group in [worked_on, untouched] {
        group.sort_unstable_by(|a, b| a.interest().cmp(&b.interest()));
        group.truncate(MOST_DETAILED);
        chosen.append(&mut group);
    }
    Ok(chosen)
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

    fn add_other_file(&mut self, path: String) {
        let is_ranked = self.ranked_files.iter().any(|file| file.path == path);
        if !is_ranked && !self.other_files.contains(&path) {
            self.other_files.push(path);
        }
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

    /// What supports it, its newest receipt and proof, and the records of its attempts.
    pub fn all_evidence(&self) -> Vec<Id> {
        let mut ids = self.evidence_ids.clone();
        let receipt = self.receipt.as_ref().and_then(|it| it.context.receipt_ref.as_ref());
        ids.extend(receipt.and_then(|it| Id::parse(it.evidence_id.as_deref()?)));
        if let Some(proof) = &self.proof {
            ids.extend(proof.evidence_id);
            for check in proof.packet.iter().flat_map(|packet| &packet.findings.checks) {
                ids.extend(Id::parse(&check.evidence_id));
            }
        }
        for attempt in &self.attempts {
            ids.extend(attempt.log.into_iter().chain(attempt.packet));
        }
        ids
    }

    pub fn packet(&self) -> Option<&Packet> {
        self.proof.as_ref()?.packet.as_ref()
    }

    /// The first risk that it closed with. That another clone proved it has a badge of its own.
    pub fn first_risk(&self) -> Option<&str> {
        if !self.proof.as_ref()?.has_passed() {
            return None;
        }
        let mut risks = self.packet()?.findings.risks.iter();
        risks.find(|risk| risk.code != ConcernCode::ProvedElsewhere).map(|it| it.message.as_str())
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
        self.lapse.as_ref()?.merge_command()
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
