//! The steps that are left before a task or a goal can close.

use pcl_base::clock::Now;
use pcl_base::error::Result;
use pcl_store::records::{Goal, GoalStatus, Queue, Task, TaskStatus, WorkflowRun};
use pcl_store::{Id, Record, Store};
use schemars::JsonSchema;
use serde::Serialize;

use super::Finish;
use crate::next::{self, Target as StepTarget};
use crate::output::Page;
use crate::proof::{prove_command, work};

#[derive(Serialize, JsonSchema)]
pub struct Plan {
    pub target: Target,
    pub finished: bool,
    pub next_command: Option<String>,
    pub remaining_steps: Vec<Step>,
}

#[derive(Serialize, JsonSchema)]
pub struct Target {
    pub task: Option<Id>,
    pub goal: Option<Id>,
    pub run: Option<Id>,
}

#[derive(Serialize, JsonSchema)]
pub struct Step {
    pub r#type: &'static str,
    pub command: String,
    pub reason: String,
    pub requires_human: bool,
    pub safe_to_run: bool,
}

impl Plan {
    pub(super) fn of(finish: &Finish, store: &Store, now: Now) -> Result<Self> {
        let run = finish.run.as_ref().map(|id| WorkflowRun::find(store, id)).transpose()?;
        let (task, goal) = match (&finish.task, &finish.goal, &run) {
            (Some(task), ..) => (Some(Task::find(store, task)?), None),
            (_, Some(goal), _) => (None, Some(Goal::find(store, goal)?.id)),
            (.., Some(run)) => (None, run.goal_id),
            _ => work_in_hand(store)?,
        };
        let target =
            Target { task: task.as_ref().map(Task::id), goal, run: run.as_ref().map(|it| it.id) };
        let remaining_steps = match (task, goal, run) {
            (Some(task), ..) if !task.status.is_finished() => vec![prove(store, &task)?],
            (_, Some(goal), _) => goal_steps(store, now, Goal::get(store, goal)?)?,
            (.., Some(run)) if run.status.is_active() => {
                vec![next::decide(store, now, None)?.into()]
            }
            _ => vec![],
        };
        let next_command = remaining_steps.first().map(|step| step.command.clone());
        Ok(Self { target, finished: remaining_steps.is_empty(), next_command, remaining_steps })
    }

    pub(super) fn nothing_left() -> Self {
        let target = Target { task: None, goal: None, run: None };
        Self { target, finished: true, next_command: None, remaining_steps: vec![] }
    }

    pub(super) fn render(&self, page: &mut Page) {
        if self.finished {
            page.line("Nothing is left to finish.");
        }
        for (number, step) in (1..).zip(&self.remaining_steps) {
            page.line(format_args!("{number}. {}", step.reason));
            page.line(format_args!("   {}", step.command));
        }
    }
}

/// The goal of the task in progress, or that task alone, or else whatever is still open.
fn work_in_hand(store: &Store) -> Result<(Option<Task>, Option<Id>)> {
    if let Some(task) = work::tasks_here(store, None)?.into_iter().next() {
        return Ok(match task.related_goal_id {
            Some(goal) => (None, Some(goal)),
            None => (Some(task), None),
        });
    }
    let waiting = [TaskStatus::Todo, TaskStatus::Ready, TaskStatus::Blocked];
    Ok(match Goal::oldest_open(store)? {
        Some(goal) => (None, Some(goal.id)),
        None => (Queue::default().having(store, &waiting)?, None),
    })
}

fn goal_steps(store: &Store, now: Now, goal: Goal) -> Result<Vec<Step>> {
    if !GoalStatus::OPEN.contains(&goal.status) {
        return Ok(vec![]);
    }
    let first = next::decide(store, now, Some(&goal.id.to_string()))?;
    let is_closing = first.r#type == "close_goal";
    let is_a_task = matches!(first.target, Some(StepTarget::Task { .. }));
    let mut steps = if is_a_task { vec![] } else { vec![first.into()] };
    for task in Task::of(store, goal.id)? {
        let lacks_proof = task.is_closed_without_proof(store)? && !is_closing;
        if lacks_proof || !task.status.is_finished() {
            steps.push(prove(store, &task)?);
        }
    }
    if !is_closing {
        let reason = format!("Then close {}; this prints the command, with its proof.", goal.id);
        let command = format!("pcl next --target {}", goal.id);
        steps.push(Step {
            r#type: "close_goal",
            command,
            reason,
            requires_human: false,
            safe_to_run: true,
        });
    }
    Ok(steps)
}

fn prove(store: &Store, task: &Task) -> Result<Step> {
    if let Some(step) = next::wait_for_holder(store, task, None)? {
        return Ok(step.into());
    }
    let Task { id, title, .. } = task;
    let reason = match task.status {
        TaskStatus::Done => {
            format!("Run the checks of {id}, which was closed without proof: {title}")
        }
        _ => format!("Run the checks, which close {id} if they pass: {title}"),
    };
    Ok(Step {
        r#type: "finish_task",
        command: prove_command(task.id),
        reason,
        requires_human: false,
        safe_to_run: false,
    })
}

impl From<next::Step> for Step {
    fn from(step: next::Step) -> Self {
        let next::Step { r#type, command, reason, requires_human, safe_to_run, .. } = step;
        Self { r#type, command, reason, requires_human, safe_to_run }
    }
}
