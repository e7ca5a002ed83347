//! Each task with what it waits for, what it was handed and what proves it.

use pcl_base::error::Result;
use pcl_component::wit::proof::ProofState;
use pcl_component::wit::receipts::{BoundContext, BoundStatus, Candidate};
use pcl_store::records::{Blockers, Task, TaskStatus};
use pcl_store::{Id, Kind, Role, Store};
use schemars::JsonSchema;
use serde::Serialize;

use crate::command::Invocation;
use crate::context::{self, BoundReceipt};
use crate::proof::{self, TaskProof};

/// As many as a pack lists; `pcl receipt show` has the rest.
const RANKED_FILES: usize = 10;
/// Bounds the memory that whole receipts take.
const RECEIPTS_AT_ONCE: usize = 256;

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
    /// Present if it is done on somebody's word alone.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub closed_without_proof: bool,
    /// What supports it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub evidence_ids: Vec<Id>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub receipt: Option<Box<Receipt>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proof: Option<Box<TaskProof>>,
}

#[derive(Serialize, JsonSchema)]
pub struct Receipt {
    #[serde(flatten)]
    pub context: BoundContext,
    pub ranked_files: Vec<Candidate>,
}

/// Every task and its place among the others, most urgent first.
pub fn load(store: &Store) -> Result<Vec<TaskEntry>> {
    let mut dependencies = Task::all_dependencies(store)?;
    let mut dependents = Task::all_dependents(store)?;
    let mut blockers = Blockers::of_all(store)?;
    let mut evidence = store.linked_ids_by_target(Kind::Task, Some(Role::Supporting))?;
    let mut entries = Vec::new();
    let tasks = Task::matching(store, None, None, None)?;
    let unproved = Task::closed_without_proof(store, &tasks)?;
    for task in tasks {
        let blockers = blockers.remove(&task.id).unwrap_or_default();
        let is_blocked = task.status == TaskStatus::Blocked;
        entries.push(TaskEntry {
            dependency_ids: dependencies.remove(&task.id).unwrap_or_default(),
            dependent_ids: dependents.remove(&task.id).unwrap_or_default(),
            waiting_for: if task.status.is_finished() {
                blockers.dependencies
            } else {
                blockers.ids()
            },
            blocked_because: if is_blocked { task.status_reason(store)? } else { None },
            evidence_ids: evidence.remove(&task.id).unwrap_or_default(),
            closed_without_proof: unproved.contains(&task.id),
            receipt: None,
            proof: None,
            task,
        });
    }
    Ok(entries)
}

/// Checks receipts and proofs against the disk. Only a task with some link can have either.
pub fn examine(invocation: &Invocation, store: &Store, tasks: &mut [TaskEntry]) -> Result<()> {
    let links = store.linked_ids_by_target(Kind::Task, None)?;
    let linked: Vec<_> = tasks.iter_mut().filter(|it| links.contains_key(&it.task.id)).collect();
    if linked.is_empty() {
        return Ok(());
    }
    let ids: Vec<Id> = linked.iter().map(|entry| entry.task.id).collect();
    let proofs = proof::proof_of(invocation, store, &ids)?;
    let mut receipts = Vec::new();
    for batch in ids.chunks(RECEIPTS_AT_ONCE) {
        receipts.extend(
            context::bound_receipts(invocation, store, batch)?.into_iter().map(Receipt::of),
        );
    }
    for ((entry, proof), receipt) in linked.into_iter().zip(proofs).zip(receipts) {
        entry.receipt = receipt;
        entry.proof = (proof.state != ProofState::None).then(|| Box::new(proof));
    }
    Ok(())
}

impl Receipt {
    fn of(BoundReceipt { readiness, mut candidates }: BoundReceipt) -> Option<Box<Self>> {
        candidates.truncate(RANKED_FILES);
        candidates.shrink_to_fit();
        let context = readiness.target_bound_code_context;
        (context.status != BoundStatus::Missing)
            .then(|| Box::new(Self { context, ranked_files: candidates }))
    }
}

impl TaskEntry {
    pub fn proof_state(&self) -> ProofState {
        self.proof.as_ref().map_or(ProofState::None, |proof| proof.state)
    }

    pub fn has_intact_receipt(&self) -> bool {
        self.receipt.as_ref().is_some_and(|it| it.context.status == BoundStatus::Present)
    }
}
