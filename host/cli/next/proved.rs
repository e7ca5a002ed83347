//! The steps for work that is done: prove it again, or merge it. Unlike the rest of `next`, these
//! look at the files and at git, so they are tried only when the records call for nothing else.

use bstr::ByteSlice;
use pcl_base::error::Result;
use pcl_base::git;
use pcl_base::json::spelled;
use pcl_store::records::{Task, TaskStatus, Workspace};
use pcl_store::{Id, Record, Role, Store};

use super::Step;
use super::work::target;
use crate::command::Invocation;
use crate::proof::{self, Lapse, prove_command, work, worktree};

/// How many of the latest closed tasks are looked at for a branch that awaits merging.
const RECENT_TASKS: usize = 20;

rules! {
    RENEW: 59, Transition,    "renew_proof",  "The checks have run on the files as they are.";
    MERGE: 60, HumanDecision, "merge_branch", "The task's work is on this branch.";
}

/// The step for a done task whose proof is not of the files here.
pub fn task(invocation: &Invocation, store: &Store, task: Task) -> Result<Option<Step>> {
    if task.status != TaskStatus::Done || store.newest_linked(task.id, Role::Proof)?.is_none() {
        return Ok(None);
    }
    first_lapse(invocation, store, vec![task], true)
}

/// The step before a goal closes. Its earlier tasks are stale by the work of later ones, so only
/// the one that was checked last says anything.
pub fn goal(invocation: &Invocation, store: &Store, goal: Id) -> Result<Option<Step>> {
    if let Some(step) = run_to_merge(invocation, store, Some(goal))? {
        return Ok(Some(step));
    }
    let mut checked = Vec::new();
    for task in Task::of(store, goal)? {
        if let Some(packet) = store.newest_linked(task.id, Role::Proof)? {
            checked.push((packet, task));
        }
    }
    match checked.into_iter().max_by_key(|(packet, _)| *packet) {
        Some((_, last)) => task(invocation, store, last),
        None => Ok(None),
    }
}

/// The step for the newest branch of `pcl run` that is proved and not merged. The newest of a chain
/// has the work of the rest.
pub fn run_to_merge(
    invocation: &Invocation,
    store: &Store,
    goal: Option<Id>,
) -> Result<Option<Step>> {
    let mut committed = Vec::new();
    for task in Task::latest_closed(store, RECENT_TASKS)? {
        if (goal.is_none() || task.related_goal_id == goal)
            && let Some(Workspace { commit: Some(commit), .. }) = Workspace::of(store, task.id)?
        {
            committed.push((task, commit));
        }
    }
    if committed.is_empty() {
        return Ok(None);
    }
    // One question to git rules out what was plainly merged. A squash takes more to recognise.
    let asked = ["for-each-ref", "--no-merged=HEAD", "--format=%(objectname)", "refs/heads/"];
    let tips = git::output(&store.project().tree, asked).unwrap_or_default();
    committed.retain(|(_, commit)| tips.contains_str(commit));
    let mut newest: Vec<Task> = committed.into_iter().map(|(task, _)| task).collect();
    let older = newest.split_off(newest.len().min(1));
    match first_lapse(invocation, store, newest, false)? {
        None => first_lapse(invocation, store, older, false),
        found => Ok(found),
    }
}

fn first_lapse(
    invocation: &Invocation,
    store: &Store,
    tasks: Vec<Task>,
    may_renew: bool,
) -> Result<Option<Step>> {
    if tasks.is_empty() {
        return Ok(None);
    }
    let proofs = proof::proof_of(invocation, store, &Task::ids(&tasks))?;
    // An agent in a worktree of its own is not the one to merge the work of others.
    let may_merge = worktree::name(store.project()) == worktree::MAIN;
    for (task, proof) in tasks.into_iter().zip(proofs) {
        let id = task.id;
        match proof::lapses(&invocation.guest, store, [(&task, &proof)])?.remove(&id) {
            Some(Lapse::ProveAgain) if may_renew && work::has_checks(store, id)? => {
                let reason = format!("{id} is done, and its proof is {}.", spelled(proof.state));
                return Ok(Some(RENEW.step(target(store, task)?, reason, prove_command(id))));
            }
            Some(Lapse::Unmerged { merge_command: Some(command), .. }) if may_merge => {
                let risks = if proof.risks.is_empty() { "" } else { " with risks" };
                let reason = format!("{id} is proved{risks}, and not merged yet: {}", task.title);
                let step = MERGE
                    .step(target(store, task)?, reason, command)
                    .safe_because("It changes only this checkout, and pushes nothing.");
                let review = format!("pcl review {id}");
                return Ok(Some(step.with_option(
                    "Request more evidence",
                    review,
                    "Nothing changes.",
                )));
            }
            _ => {}
        }
    }
    Ok(None)
}
