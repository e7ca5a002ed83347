//! Each task with what it waits for, what it was handed and what proves it.

use pcl_base::error::Result;
use pcl_component::wit::proof::ProofState;
use pcl_component::wit::receipts::{BoundContext, BoundStatus, Candidate};
use rustc_hash::{FxHashMap, FxHashSet};
use schemars::JsonSchema;
use serde::Serialize;

use crate::command::Invocation;
use crate::context::{self, BoundReceipt};
use crate::id::Id;
use crate::proof::{self, TaskProof};
use crate::records::model::Record;
use crate::records::task::{Task, TaskStatus};
use crate::store::Store;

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
    /// The dependencies that are not finished.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub waiting_for: Vec<Id>,
    /// What was said when it was blocked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub blocked_because: Option<String>,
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
    let mut tasks = Task::select(store, "", [])?;
    tasks.sort_by_key(|task| (task.priority, task.id));
    let unfinished: FxHashSet<Id> =
        tasks.iter().filter(|task| !task.status.is_finished()).map(|task| task.id).collect();
    let order = pairs(store, "SELECT task_id, depends_on_task_id FROM task_dependencies")?;
    let mut dependents = grouped(order.iter().map(|&(task, first)| (first, task)));
    let mut dependencies = grouped(order);
    let mut evidence = grouped(pairs(
        store,
        "SELECT target_id, evidence_id FROM evidence_links
         WHERE target_type = 'task' AND link_role = 'supporting'",
    )?);
    let entry = |task: Task| {
        let dependency_ids = dependencies.remove(&task.id).unwrap_or_default();
        let unmet = dependency_ids.iter().copied().filter(|id| unfinished.contains(id));
        Ok(TaskEntry {
            blocked_because: why_blocked(store, &task)?,
            waiting_for: unmet.collect(),
            dependency_ids,
            dependent_ids: dependents.remove(&task.id).unwrap_or_default(),
            evidence_ids: evidence.remove(&task.id).unwrap_or_default(),
            receipt: None,
            proof: None,
            task,
        })
    };
    tasks.into_iter().map(entry).collect()
}

fn why_blocked(store: &Store, task: &Task) -> Result<Option<String>> {
    if task.status != TaskStatus::Blocked {
        return Ok(None);
    }
    let sql = "SELECT payload_json ->> 'reason' FROM events
               WHERE entity_type = 'task' AND entity_id = ? AND event_type = 'task_status_changed'
               AND json_valid(payload_json) ORDER BY rowid DESC LIMIT 1";
    Ok(store.first(sql, [task.id], |row| Ok(row.get(0).ok()))?.flatten())
}

/// Checks receipts and proofs against the disk. Only a task with some link can have either.
pub fn examine(invocation: &Invocation, store: &Store, tasks: &mut [TaskEntry]) -> Result<()> {
    let sql = "SELECT target_id, evidence_id FROM evidence_links WHERE target_type = 'task'";
    let links = grouped(pairs(store, sql)?);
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

/// A row that names no valid id is left to `validate --strict`.
fn pairs(store: &Store, sql: &str) -> Result<Vec<(Id, Id)>> {
    let rows = store.all(sql, [], |row| Ok(<(Id, Id)>::try_from(row).ok()))?;
    Ok(rows.into_iter().flatten().collect())
}

fn grouped(pairs: impl IntoIterator<Item = (Id, Id)>) -> FxHashMap<Id, Vec<Id>> {
    let mut groups = FxHashMap::<Id, Vec<Id>>::default();
    pairs.into_iter().for_each(|(key, value)| groups.entry(key).or_default().push(value));
    groups.values_mut().for_each(|group| group.sort());
    groups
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
