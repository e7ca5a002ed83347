//! The short path: start, hand off, finish, close the goal.

use std::collections::BTreeSet;

use pcl_base::error::Result;
use pcl_store::records::{
    Blockers, Decision, Goal, Progress, Queue, Task, TaskStatus, Verification, WorkflowRun,
};
use pcl_store::{Id, Record, Role, Store};

use super::{Step, Target, people, runs};
use crate::proof::{prove_command, work};

rules! {
    START:    70, HumanDecision, "create_goal",         "A goal and its first task exist.";
    HAND_OFF: 59, AgentSafe,     "work_on_task",        "The task has its own code context.";
    FINISH:   59, Transition,    "finish_task",         "The checks have run; if they passed, the task is done.";
    SET_UP:   59, Transition,    "set_up_checks",       "pcl.yaml holds the checks that were found.";
    NO_PROOF: 59, HumanDecision, "close_unproven_task", "The task is done, without proof.";
    RECHECK:  59, HumanDecision, "prove_closed_task",   "The checks have run on the task's work.";
    WAIT:     70, HumanDecision, "wait_for_worktree",   "The task is finished in its own worktree.";
    UNBLOCK:  60, HumanDecision, "unblock_task",        "The task is back in the queue.";
    GIVE_UP:  60, HumanDecision, "cancel_task",         "The task is given up with its goal.";
    COVER:    60, Transition,    "continue_goal",       "The goal has a run with jobs.";
    CLOSE:    60, Transition,    "close_goal",          "The goal is closed.";
    MOVE_ON:  70, AgentSafe,     "target_finished",     "The project's next step is shown.";
}

pub fn begin(store: &Store) -> Result<Step> {
    let mut reason = String::from("Nothing is under way.");
    if let Some(last) = Task::last_closed(store)?
        && last.is_closed_without_proof(store)?
    {
        reason += &format!(" {} was closed without proof.", last.id);
    }
    Ok(START.step(None, reason, "pcl start '<what to do>'".into()))
}

/// The step for a task that another worktree is working on. `None` for any other.
pub fn wait_for_other_worktree(store: &Store, task: &Task) -> Result<Option<Step>> {
    if task.status != TaskStatus::InProgress {
        return Ok(None);
    }
    let Some(folder) = work::elsewhere(store, task.id)? else { return Ok(None) };
    let (id, folder) = (task.id, folder.display());
    let reason = format!("{id} is in progress in the worktree at {folder}: {}", task.title);
    Ok(Some(WAIT.step(target(store, task.clone())?, reason, format!("pcl resume --target {id}"))))
}

fn target(store: &Store, task: Task) -> Result<Target> {
    let goal = task.related_goal_id.map(|id| Goal::get(store, id)).transpose()?;
    Ok(Target::Task {
        dependency_ids: Task::ids(&task.dependencies(store)?),
        dependent_ids: Task::ids(&task.dependents(store)?),
        related_goal_status: goal.map(|goal| goal.status),
        task,
    })
}

/// The step for a task that was closed without proof, if any check could still give some.
fn recheck(store: &Store, task: &Task) -> Result<Option<Step>> {
    if !work::has_checks(store, task.id)? {
        return Ok(None);
    }
    let reason = format!("{} was closed without proof: {}", task.id, task.title);
    Ok(Some(RECHECK.step(target(store, task.clone())?, reason, prove_command(task.id))))
}

pub fn any_task(store: &Store) -> Result<Option<Step>> {
    best_task(store, Queue::default())
}

/// Work that has begun in this worktree comes first.
fn best_task(store: &Store, queue: Queue) -> Result<Option<Step>> {
    let found = match work::task_under_way(store, queue)? {
        None => queue.ready(store)?,
        begun => begun,
    };
    found.map(|found| task(store, found)).transpose()
}

/// With no task to work on: an open goal, else a task that is stuck outside any goal.
pub fn open_goal(store: &Store) -> Result<Option<Step>> {
    match Goal::oldest_open(store)? {
        Some(open) => goal(store, open).map(Some),
        None => stuck_task(store, Queue::default()),
    }
}

fn stuck_task(store: &Store, queue: Queue) -> Result<Option<Step>> {
    queue.having(store, TaskStatus::UNFINISHED)?.map(|stuck| task(store, stuck)).transpose()
}

pub fn task(store: &Store, named: Task) -> Result<Step> {
    let (task, blockers) = first_obstacle(store, named)?;
    let (id, title, status) = (task.id, task.title.clone(), task.status);
    let is_unproved = task.is_closed_without_proof(store)?;
    let instead =
        if is_unproved { recheck(store, &task)? } else { wait_for_other_worktree(store, &task)? };
    if let Some(step) = instead {
        return Ok(step);
    }
    let target = target(store, task)?;
    if status.is_finished() {
        let how = if is_unproved { ", and closed without proof" } else { "" };
        return Ok(MOVE_ON.step(target, format!("{id} is {status}{how}."), "pcl next".into()));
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
    prove(store, id, &title, target)
}

/// The step for a task that has been handed off.
fn prove(store: &Store, id: Id, title: &str, target: Target) -> Result<Step> {
    let (rule, advice, command) = if work::has_checks(store, id)? {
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
    };
    Ok(rule.step(target, format!("{id} is under way. {advice} The task: {title}"), command))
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

pub fn goal(store: &Store, goal: Goal) -> Result<Step> {
    let (id, status) = (goal.id, goal.status);
    if !status.is_open() {
        let reason = format!("{id} is {status}.");
        return Ok(MOVE_ON.step(Target::Goal(goal), reason, "pcl next".into()));
    }
    let (queue, runs) = (Queue { goal: Some(id), owner: None }, WorkflowRun::serving(store, id)?);
    if let Some(step) = people::decision_blocking(store, id)? {
        Ok(step)
    } else if let Some(active) = runs.iter().find(|run| run.status.is_active()) {
        runs::run(store, active.clone())
    } else if let Some(step) = best_task(store, queue)? {
        Ok(step)
    } else if let Some(step) = stuck_task(store, queue)? {
        Ok(step)
    } else {
        idle_goal(store, goal, queue, runs)
    }
}

/// The step for a goal with no unfinished run or task.
fn idle_goal(store: &Store, goal: Goal, queue: Queue, mut runs: Vec<WorkflowRun>) -> Result<Step> {
    let id = goal.id;
    runs.retain(|run| run.status == Progress::Passed);
    let approval = Verification::newest_approval(store, &WorkflowRun::ids(&runs))?;
    let close = format!("pcl goal close {id} --summary 'Its work is done'");
    let unproved = Task::closed_without_proof(store, &Task::of(store, id)?)?.pop_first();
    let (rule, state, command) = if let Some(approval) = approval {
        (CLOSE, "has no work left", format!("{close} --verification {approval}"))
    } else if let Some(task) = unproved {
        let close = format!("{close} --evidence '{task} was closed without proof'");
        if let Some(step) = recheck(store, &Task::get(store, task)?)? {
            return Ok(step.with_option("Reject", close, "The goal is closed all the same."));
        }
        (CLOSE, "has no work left, but a task that was closed without proof", close)
    } else if let Some(done) = queue.having(store, &[TaskStatus::Done])? {
        (CLOSE, "has no work left", format!("{close} --evidence '{} is done'", done.id))
    } else if queue.having(store, &[TaskStatus::Cancelled, TaskStatus::Waived])?.is_some() {
        let command = format!("pcl goal cancel {id} --summary 'Its tasks were given up'");
        (CLOSE, "has only tasks that were given up", command)
    } else {
        let command = format!("pcl loop run feature_coverage --goal {id}");
        (COVER, "needs a task, from `pcl start --goal`, or a run", command)
    };
    let reason = format!("{id} {state}: {}", goal.title);
    Ok(rule.step(Target::Goal(goal), reason, command))
}
