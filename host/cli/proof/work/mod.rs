//! Ties a task to its work: the commit it began on, its worktree and its checks.

use std::path::PathBuf;

use pcl_base::error::{Error, Result};
use pcl_base::git;
use pcl_base::project::Project;
use pcl_store::records::{Queue, Task, TaskHistory, TaskStatus, Work};
use pcl_store::{Evidence, Id, Role, Store};

use super::{own_base, worktree};

mod beginning;
mod checks;

pub use beginning::{Beginning, OwnChecks};
pub use checks::{TaskChecks, checks, checks_for_renewal, config_at, has_checks};

/// The folder of the other worktree that has this task, if there is one and it still exists.
pub fn elsewhere(store: &Store, task: Id) -> Result<Option<PathBuf>> {
    let project = store.project();
    let home = Work::of(store, task)?.and_then(|work| work.worktree);
    let other = home.filter(|home| *home != worktree::name(project));
    Ok(other.and_then(|home| worktree::folder(project, &home)))
}

/// The tasks in progress that no other worktree has, most urgent first.
pub fn tasks_here(store: &Store, goal: Option<Id>) -> Result<Vec<Task>> {
    let (mut own, mut free) = (Vec::new(), Vec::new());
    let here = worktree::name(store.project());
    for task in Task::matching(store, Some(TaskStatus::InProgress), goal, None)? {
        if TaskHistory::of(store, task.id)?.holder().is_some() {
            continue;
        }
        match Work::of(store, task.id)?.and_then(|work| work.worktree) {
            None => own.push(task),
            Some(home) if home == here => own.push(task),
            Some(home) if worktree::folder(store.project(), &home).is_none() => free.push(task),
            Some(_) => {}
        }
    }
    // The task of a worktree that was removed is anybody's, but comes second.
    Ok(if own.is_empty() { free } else { own })
}

/// As [`tasks_here`], without the tasks of worktrees that are gone.
pub fn own_tasks(store: &Store) -> Result<Vec<Task>> {
    let here = worktree::name(store.project());
    let mut own = Vec::new();
    for task in tasks_here(store, None)? {
        let home = Work::of(store, task.id)?.and_then(|work| work.worktree);
        if home.is_none_or(|home| home == here) {
            own.push(task);
        }
    }
    Ok(own)
}

/// The most urgent task in progress that no other worktree has, unless its goal has ended.
pub fn task_under_way(store: &Store, queue: Queue) -> Result<Option<Task>> {
    match queue.having(store, &[TaskStatus::InProgress])? {
        Some(task)
            if elsewhere(store, task.id)?.is_some()
                || TaskHistory::of(store, task.id)?.holder().is_some() =>
        {
            Ok(tasks_here(store, queue.goal)?.into_iter().next())
        }
        found => Ok(found),
    }
}

/// The commit that a task's change is measured from. `None` if the task has not begun.
pub fn base_of(store: &Store, task: &Task) -> Result<Option<String>> {
    let project = store.project();
    let work = match Work::of(store, task.id)? {
        Some(work) => work,
        None => Work { base_revision: traced_base(store, task)?, ..Work::default() },
    };
    base(project, &work, git::resolve(&project.tree, "HEAD").as_deref())
}

/// Where the work began, with what has come in from other branches. `None` if it began
/// before the first commit.
pub fn base(project: &Project, work: &Work, head: Option<&str>) -> Result<Option<String>> {
    let Some(began) = &work.base_revision else { return Ok(None) };
    // Going on without a base would leave the change unjudged.
    let Some(head) = head else {
        let message = format!("the task began on {began}, but no commit is checked out now");
        return Err(Error::invalid_input(message).hint("check out the branch that has its work"));
    };
    // What a removed worktree made looks from here like somebody else's.
    let is_gone = |home: &String| worktree::folder(project, home).is_none();
    let found = if work.worktree.as_ref().is_some_and(is_gone) {
        git::merge_base(&project.tree, began).ok().map(|base| base.commit)
    } else {
        own_base::find(&project.tree, began, head, &work.inherited_commits)
    };
    found.map(Some).ok_or_else(|| {
        Error::invalid_input(format!(
            "the task began on {began}, which this repository no longer has"
        ))
        .hint("say where its work begins with --base")
    })
}

/// The Python tool records no work, but leaves traces of where a task began.
fn traced_base(store: &Store, task: &Task) -> Result<Option<String>> {
    if let Some(revision) = task.started_at_revision(store)? {
        return Ok(Some(revision));
    }
    let receipts = Evidence::linked(store, task.id, Some(Role::CodeContext))?;
    let Some(first) = receipts.first() else { return Ok(None) };
    let before = format!("--before={}", first.created_at);
    let asked = ["rev-list", "-1", "--first-parent", &before, "HEAD", "--"];
    Ok(git::answer(&store.project().tree, &asked).filter(|commit| !commit.is_empty()))
}
