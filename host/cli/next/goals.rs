//! Which task of a goal or a project comes next, and what is left once none does.

use pcl_base::error::Result;
use pcl_store::records::{
    Blockers, Goal, Progress, Queue, Task, TaskStatus, Verification, WorkflowRun,
};
use pcl_store::{Record, Store};

use super::holder::owner_of;
use super::{Holder, Step, Target, people, runs, work};
use crate::proof::work::tasks_here;

rules! {
    START: 70, HumanDecision, "create_goal",   "A goal and its first task exist.";
    NAME:  59, Transition,    "name_owner",    "The step for your own task is shown.";
    COVER: 60, Transition,    "continue_goal", "The goal has a run with jobs.";
    CLOSE: 60, Transition,    "close_goal",    "The goal is closed.";
}

/// The step when there is nothing for `owner` to do.
pub fn begin(store: &Store, owner: Option<&str>) -> Result<Step> {
    let mut reason = String::from("Nothing is under way.");
    if let Some(other) = Queue::default().having(store, &[TaskStatus::InProgress])?
        && let Some(holder) = Holder::of(store, &other, owner)?
    {
        reason = format!("No task is free to take. {} is {holder}.", other.id);
    } else if let Some(last) = Task::last_closed(store)?
        && last.is_closed_without_proof(store)?
    {
        reason += &format!(" {} was closed without proof.", last.id);
    }
    Ok(START.step(None, reason, "pcl start '<what to do>'".into()))
}

/// Work that has begun in this worktree comes first, and then the queue. With no name to go by, a
/// task that has an owner may be somebody else's, so those without one come before it.
pub fn best_task(store: &Store, queue: Queue) -> Result<Option<Step>> {
    let mut begun = Vec::new();
    for task in tasks_here(store, queue.goal)? {
        let is_open_to_us = queue.owner.is_none_or(|us| owner_of(&task).is_none_or(|it| it == us));
        if is_open_to_us && Blockers::of(store, task.id)?.ended_goal.is_none() {
            begun.push(task);
        }
    }
    begun.sort_by_key(|task| owner_of(task) != queue.owner);
    if let Some(first) = begun.first()
        && owner_of(first) != queue.owner
        && begun.iter().any(|task| owner_of(task) != owner_of(first))
    {
        return Ok(Some(ask_who(&begun)));
    }

    let mut found = begun.into_iter().next();
    if found.is_none() && queue.owner.is_none() {
        found = Queue { owner: Some(""), ..queue }.ready(store)?;
    }
    if found.is_none() {
        found = queue.ready(store)?;
    }
    found.map(|task| work::task(store, task, queue.owner)).transpose()
}

/// Several agents share this worktree, and any guess would send most of them to another's task.
fn ask_who(begun: &[Task]) -> Step {
    const SHOWN: usize = 5;
    let mut named = Vec::new();
    for task in begun.iter().take(SHOWN) {
        named.push(format!("{} ({})", task.id, owner_of(task).unwrap_or_default()));
    }
    let reason = format!(
        "Several owners have tasks in progress here: {}. Say who you are, or give your task as the target.",
        named.join(", ")
    );
    NAME.step(None, reason, "pcl next --owner '<who you are>'".into())
}

impl Step {
    pub fn asks_for_owner(&self) -> bool {
        self.r#type == NAME.name
    }
}

/// With no task to work on: an open goal, else a task that is stuck outside any goal. What only
/// waits for others is passed over.
pub fn open_goal(store: &Store, owner: Option<&str>) -> Result<Option<Step>> {
    for open in Goal::open(store)? {
        let step = goal(store, open, owner)?;
        if !work::is_waiting(&step) {
            return Ok(Some(step));
        }
    }
    let stuck = stuck_task(store, Queue { goal: None, owner })?;
    Ok(stuck.filter(|step| !work::is_waiting(step)))
}

/// The step for any unfinished task. One that a person can take comes before waiting for others.
fn stuck_task(store: &Store, queue: Queue) -> Result<Option<Step>> {
    let of_anyone = Queue { owner: None, ..queue };
    let Some(stuck) = of_anyone.having(store, TaskStatus::UNFINISHED)? else { return Ok(None) };
    let step = work::task(store, stuck, queue.owner)?;
    if work::is_waiting(&step)
        && let Some(blocked) = queue.having(store, &[TaskStatus::Blocked])?
    {
        return work::task(store, blocked, queue.owner).map(Some);
    }
    Ok(Some(step))
}

pub fn goal(store: &Store, goal: Goal, owner: Option<&str>) -> Result<Step> {
    let (id, status) = (goal.id, goal.status);
    if !status.is_open() {
        return Ok(work::move_on(Target::Goal(goal), format!("{id} is {status}.")));
    }
    let (queue, runs) = (Queue { goal: Some(id), owner }, WorkflowRun::serving(store, id)?);
    if let Some(step) = people::decision_blocking(store, id)? {
        Ok(step)
    } else if let Some(active) = runs.iter().find(|run| run.status.is_active()) {
        runs::run(store, active.clone())
    } else if let Some(step) = best_task(store, queue)? {
        Ok(step)
    } else if let Some(step) = stuck_task(store, queue)? {
        Ok(step)
    } else {
        idle_goal(store, goal, runs)
    }
}

/// The step for a goal with no unfinished run or task.
fn idle_goal(store: &Store, goal: Goal, mut runs: Vec<WorkflowRun>) -> Result<Step> {
    let id = goal.id;
    let queue = Queue { goal: Some(id), owner: None };
    runs.retain(|run| run.status == Progress::Passed);
    let approval = Verification::newest_approval(store, &WorkflowRun::ids(&runs))?;
    let close = format!("pcl goal close {id} --summary 'Its work is done'");
    let unproved = Task::closed_without_proof(store, &Task::of(store, id)?)?.pop_first();
    let (rule, state, command) = if let Some(approval) = approval {
        (CLOSE, "has no work left", format!("{close} --verification {approval}"))
    } else if let Some(task) = unproved {
        let close = format!("{close} --evidence '{task} was closed without proof'");
        if let Some(step) = work::recheck(store, &Task::get(store, task)?)? {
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

pub fn is_closing(step: &Step) -> bool {
    step.r#type == CLOSE.name
}

pub fn is_idle(step: &Step) -> bool {
    step.r#type == START.name
}
