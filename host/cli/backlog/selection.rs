//! Which tasks a run takes, and which it must leave alone.

use pcl_base::error::Result;
use pcl_store::records::{
    Attempt, AttemptOutcome, Blockers, Task, TaskHistory, TaskStatus, Work, Workspace,
};
use pcl_store::{Id, Kind, Store};

use super::Backlog;
use super::report::{Ending, Verdict};
use super::task_files::DisposableMark;
use crate::proof::{work, worktree};

/// The tasks of a run, in the order they are preferred. Those that agents add meanwhile wait for
/// the next run, so that every run ends.
pub fn select(backlog: &Backlog, store: &Store) -> Result<Vec<Id>> {
    let mut selected = Vec::new();
    if !backlog.tasks.is_empty() {
        for text in &backlog.tasks {
            let id = store.require(Kind::Task, text)?;
            if !selected.contains(&id) {
                selected.push(id);
            }
        }
        return Ok(selected);
    }

    let goal = backlog.goal.as_ref().map(|text| store.require(Kind::Goal, text)).transpose()?;
    let workspaces = Workspace::by_task(store)?;
    let blockers = Blockers::of_all(store)?;
    let mut queued = Vec::new();
    for task in Task::matching(store, None, goal, None)? {
        let blockers = blockers.get(&task.id).filter(|_| !task.status.is_finished());
        let is_wanted = backlog.all || blockers.is_none();
        if !is_wanted || blockers.is_some_and(|it| it.ended_goal.is_some()) {
            continue;
        }
        if task.status.is_queued() {
            if task.owner.as_ref().is_none_or(|owner| owner == backlog.owner.trim()) {
                queued.push(task.id);
            }
        } else if let Some(workspace) = workspaces.get(&task.id)
            && is_left_unfinished(store, &task, workspace)?
        {
            selected.push(task.id);
        }
    }
    selected.extend(queued);
    if !backlog.all {
        selected.truncate(1);
    }
    Ok(selected)
}

/// Whether an earlier run has more to do for a task that has begun.
fn is_left_unfinished(store: &Store, task: &Task, workspace: &Workspace) -> Result<bool> {
    let is_being_removed = DisposableMark::of(store.project(), task.id).is_set();
    Ok(match task.status {
        TaskStatus::InProgress => is_at_home(store, task.id, workspace)?,
        TaskStatus::Done if is_being_removed => true,
        TaskStatus::Done if holds_the_work(store, task.id, workspace)? => {
            // A person who closes it without proof has given up on it. An agent may not.
            let last = Attempt::of(store, task.id)?.pop();
            last.is_some_and(|it| it.outcome == AttemptOutcome::Running)
                || !task.is_closed_without_proof(store)?
        }
        _ => false,
    })
}

/// Whether the task's work is in this workspace, and has not been committed by a run.
pub fn holds_the_work(store: &Store, task: Id, workspace: &Workspace) -> Result<bool> {
    Ok(workspace.commit.is_none()
        && workspace.folder.exists()
        && is_at_home(store, task, workspace)?)
}

/// Whether nobody has taken the task over since a run claimed it. The worktree may be gone.
pub fn is_at_home(store: &Store, task: Id, workspace: &Workspace) -> Result<bool> {
    let Some(home) = Work::of(store, task)?.and_then(|work| work.worktree) else {
        return Ok(false);
    };
    Ok(match worktree::folder(store.project(), &home) {
        Some(folder) => folder.starts_with(&workspace.folder),
        None => workspace.folder.ends_with(home),
    })
}

/// What to say of a task that this run cannot work on, if it is one.
pub fn reason_to_leave(store: &Store, task: &Task) -> Result<Option<Ending>> {
    let workspace = Workspace::of(store, task.id)?;
    match task.status {
        TaskStatus::Todo | TaskStatus::Ready => Ok(None),
        TaskStatus::InProgress => {
            if let Some(holder) = TaskHistory::of(store, task.id)?.holder() {
                return Ok(Some(Ending::because(Verdict::Elsewhere, format!("{holder} has it"))));
            }
            let Some(home) = work::elsewhere(store, task.id)? else { return Ok(None) };
            if workspace.is_some_and(|it| home.starts_with(it.folder)) {
                return Ok(None);
            }
            let problem = format!("it is in progress in {}", home.display());
            Ok(Some(Ending::because(Verdict::Elsewhere, problem)))
        }
        TaskStatus::Done => {
            if let Some(workspace) = workspace
                && (holds_the_work(store, task.id, &workspace)?
                    || is_left_unfinished(store, task, &workspace)?)
            {
                return Ok(None);
            }
            if task.is_closed_without_proof(store)? {
                return Ok(Some(Ending::because(
                    Verdict::NotProved,
                    "it was closed without proof",
                )));
            }
            Ok(Some(Verdict::Proved.into()))
        }
        _ => stopped_by_status(store, task).map(Some),
    }
}

/// For a task that a person or the agent has blocked, cancelled or put back.
pub fn stopped_by_status(store: &Store, task: &Task) -> Result<Ending> {
    let problem = match task.status_reason(store)? {
        Some(reason) => format!("it is {}: {reason}", task.status),
        None => format!("it is {}", task.status),
    };
    Ok(Ending::because(Verdict::Stopped, problem))
}
