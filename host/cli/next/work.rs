//! The step for one task: hand it off, prove it, or clear what stands in its way.

use std::collections::BTreeSet;

use pcl_base::error::Result;
use pcl_store::records::{Blockers, Decision, Goal, Task, TaskStatus};
use pcl_store::{Id, Record, Role, Store};

use super::holder::owner_of;
use super::{Holder, Rule, Step, Target, people};
use crate::proof::{prove_command, work};

rules! {
    HAND_OFF: 59, AgentSafe,     "work_on_task",        "The task has its own code context.";
    FINISH:   59, Transition,    "finish_task",         "The checks have run; if they passed, the task is done.";
    SET_UP:   59, Transition,    "set_up_checks",       "pcl.yaml holds the checks that were found.";
    NO_PROOF: 59, HumanDecision, "close_unproven_task", "The task is done, without proof.";
    RECHECK:  59, HumanDecision, "prove_closed_task",   "The checks have run on the task's work.";
    WAIT:     70, HumanDecision, "wait_for_worktree",   "The task is finished by whoever has it.";
    GO_ON:    60, HumanDecision, "resume_run",          "An agent has tried the task again.";
    UNBLOCK:  60, HumanDecision, "unblock_task",        "The task is back in the queue.";
    GIVE_UP:  60, HumanDecision, "cancel_task",         "The task is given up with its goal.";
    MOVE_ON:  70, AgentSafe,     "target_finished",     "The project's next step is shown.";
}

/// The step for a task that somebody else has. `None` for any other.
pub fn wait_for_holder(store: &Store, task: &Task, owner: Option<&str>) -> Result<Option<Step>> {
    let Some(holder) = Holder::of(store, task, owner)? else { return Ok(None) };
    let (Task { id, title, .. }, target) = (task, target(store, task.clone())?);
    if let Holder::StoppedRun { command_to_go_on, .. } = &holder {
        let reason = format!("{id} is {holder}. The task: {title}");
        let step = GO_ON.step(target, reason, command_to_go_on.clone());
        return Ok(Some(
            step.safe_because("The agent starts in a worktree of its own, and nothing is merged."),
        ));
    }
    let reason = format!("{id} is {holder}, so look for other work. The task: {title}");
    Ok(Some(WAIT.step(target, reason, "pcl next".into())))
}

pub fn is_waiting(step: &Step) -> bool {
    step.r#type == WAIT.name
}

pub fn move_on(target: Target, reason: String) -> Step {
    MOVE_ON.step(target, reason, "pcl next".into())
}

pub fn is_moving_on(step: &Step) -> bool {
    step.r#type == MOVE_ON.name
}

pub fn target(store: &Store, task: Task) -> Result<Target> {
    let goal = task.related_goal_id.map(|id| Goal::get(store, id)).transpose()?;
    Ok(Target::Task {
        dependency_ids: Task::ids(&task.dependencies(store)?),
        dependent_ids: Task::ids(&task.dependents(store)?),
        related_goal_status: goal.map(|goal| goal.status),
        task,
    })
}

/// The step for a task that was closed without proof, if any check could still give some.
pub fn recheck(store: &Store, task: &Task) -> Result<Option<Step>> {
    if !work::has_checks(store, task.id)? {
        return Ok(None);
    }
    let reason = format!("{} was closed without proof: {}", task.id, task.title);
    let step = RECHECK.step(target(store, task.clone())?, reason, prove_command(task.id));
    Ok(Some(step.safe_because("It runs only the checks of the project and the task.")))
}

pub fn task(store: &Store, named: Task, owner: Option<&str>) -> Result<Step> {
    let (task, blockers) = first_obstacle(store, named)?;
    let (id, status) = (task.id, task.status);
    let title = match owner_of(&task) {
        Some(other) if Some(other) != owner => format!("{} (owner: {other})", task.title),
        _ => task.title.clone(),
    };
    let is_unproved = task.is_closed_without_proof(store)?;
    let instead =
        if is_unproved { recheck(store, &task)? } else { wait_for_holder(store, &task, owner)? };
    if let Some(step) = instead {
        return Ok(step);
    }
    let target = target(store, task)?;
    if status.is_finished() {
        let how = if is_unproved { ", and closed without proof" } else { "" };
        return Ok(move_on(target, format!("{id} is {status}{how}.")));
    }
    if let Some(decision) = blockers.decisions.first() {
        return Ok(people::decide(Decision::get(store, *decision)?));
    }
    let set = |status| format!("pcl task status {id} {status} --reason '<why>'");
    if let Some(goal) = blockers.ended_goal
        && status.is_queued()
    {
        let reason = format!("{id} has not begun, and its goal {goal} has ended: {title}");
        let step = GIVE_UP.step(target, reason, set("cancelled"));
        return Ok(step.with_option(
            "Reject",
            set("in_progress"),
            "The task goes ahead all the same.",
        ));
    }
    if status == TaskStatus::Blocked {
        let step = UNBLOCK.step(target, format!("{id} is blocked: {title}"), set("ready"));
        return Ok(step.with_option("Reject", set("cancelled"), "The task is given up."));
    }
    if store.bound_receipt(id)?.is_none() && store.newest_linked(id, Role::Proof)?.is_none() {
        let reason = format!("{id} has not been handed off: {title}");
        return Ok(HAND_OFF.step(target, reason, format!("pcl handoff {id}")));
    }
    let state = if status.is_queued() { "has been handed off" } else { "is under way" };
    let (rule, advice, command) = how_to_prove(store, id)?;
    Ok(rule.step(target, format!("{id} {state}. {advice} The task: {title}"), command))
}

/// The rule, the advice and the command for a task that has been handed off.
fn how_to_prove(store: &Store, id: Id) -> Result<(Rule, String, String)> {
    Ok(if work::has_checks(store, id)? {
        let advice = match store.newest_linked(id, Role::Proof)? {
            Some(packet) => format!(
                "It is still open after the checks in {packet}. Mend what is left, then prove it."
            ),
            None => "When the work is done, prove it.".into(),
        };
        (FINISH, advice, prove_command(id))
    } else if !store.is_set_up()? {
        (
            SET_UP,
            "To prove it, this project needs checks, which `init` looks for.".into(),
            "pcl init".into(),
        )
    } else {
        let advice = "No check can prove it. Name one under `commands:` in pcl.yaml, or close it on your word.";
        (NO_PROOF, advice.into(), format!("pcl task status {id} done --reason '<how you know>'"))
    })
}

/// The task itself, unless it has not begun and waits for another; and what blocks that one.
fn first_obstacle(store: &Store, mut task: Task) -> Result<(Task, Blockers)> {
    // Only damaged records hold a cycle, but they must not hang this.
    let mut seen = BTreeSet::<Id>::new();
    loop {
        let blockers = Blockers::of(store, task.id)?;
        let dependencies = Task::get_each(store, &blockers.dependencies)?;
        match dependencies.into_iter().min_by_key(|dependency| dependency.priority) {
            Some(most_urgent) if task.status.is_queued() && seen.insert(task.id) => {
                task = most_urgent
            }
            _ => return Ok((task, blockers)),
        }
    }
}
