//! The commit that a task's branch starts from: the base, with the work of its prerequisites.

use std::collections::{BTreeSet, VecDeque};

use pcl_base::error::{Error, Result};
use pcl_base::project::Project;
use pcl_component::Guest;
use pcl_store::records::{Task, TaskStatus, Workspace};
use pcl_store::{Id, Store};

use super::Settings;
use super::repository::Merged;
use crate::output::first_few;
use crate::proof::{Packet, landing, status, work};

/// The code of the errors which say that a prerequisite's work cannot be had yet.
pub const WORK_UNAVAILABLE: &str = "prerequisite_unavailable";

pub fn commit_for(
    settings: &Settings,
    guest: &Guest,
    store: &Store,
    task: &Task,
) -> Result<String> {
    let mut start = settings.base.clone();
    let mut seen = BTreeSet::new();
    let mut prerequisites = VecDeque::from(task.dependencies(store)?);
    while let Some(prerequisite) = prerequisites.pop_front() {
        if !seen.insert(prerequisite.id) {
            continue;
        }
        let (_, packet) = status::newest_packet(store, prerequisite.id)?;
        let is_done = prerequisite.status == TaskStatus::Done;
        if is_done {
            require_committed_by_run(store, prerequisite.id)?;
        }
        let Some(packet) = packet.filter(|_| is_done) else {
            // It has no work of its own that we know of, but those that it waited for may have.
            prerequisites.extend(prerequisite.dependencies(store)?);
            continue;
        };
        let missing = missing_work(settings, guest, store, prerequisite.id, &packet, &start)?;
        if let Some((branch, tip)) = missing {
            let message = format!("Merge {branch} for {}", task.id);
            start = match settings.repository.writer()?.merge(&start, &tip, &message)? {
                Merged::Commit(commit) => commit,
                Merged::Conflicts(paths) => return Err(conflict(prerequisite.id, &branch, &paths)),
            };
        }
    }
    Ok(start)
}

/// The branch and the commit that have the proved work, unless `start` has it already.
fn missing_work(
    settings: &Settings,
    guest: &Guest,
    store: &Store,
    task: Id,
    packet: &Packet,
    start: &str,
) -> Result<Option<(String, String)>> {
    let project = store.project();
    let has_it = |commit: &str| Ok::<_, Error>(landing::on(guest, project, commit, &[packet])?[0]);
    if has_it(start)? {
        return Ok(None);
    }
    let branch = packet.findings.repository.branch.as_deref();
    if let Some(branch) = branch.and_then(|name| name.strip_prefix("refs/heads/"))
        && let Some(tip) = settings.repository.tip(branch)
        && !settings.repository.is_ancestor(&tip, start)
    {
        // A branch of ours is the task's own, even after a reviewer has amended it.
        let is_ours = Workspace::of(store, task)?.is_some_and(|it| it.branch == branch);
        if is_ours || has_it(&tip)? {
            return Ok(Some((branch.into(), tip)));
        }
    }

    if packet.is_from_elsewhere() {
        return Err(Error::usage(
            WORK_UNAVAILABLE,
            format!("the work of {task} is in another clone"),
        )
        .hint("bring it into your branch; if it came in another form, use `pcl task undepend`"));
    }
    let home = work::elsewhere(store, task)?.unwrap_or_else(|| project.tree.clone());
    let there = Project { tree: home, ..project.clone() };
    if !packet.findings.changes.is_empty() && landing::in_worktree(guest, &there, &[packet])?[0] {
        return Err(not_committed(task, &there.tree));
    }
    // It was reworked or dropped. The pack tells the agent if the code is not there.
    Ok(None)
}

fn require_committed_by_run(store: &Store, task: Id) -> Result<()> {
    match Workspace::of(store, task)? {
        Some(workspace) if super::selection::holds_the_work(store, task, &workspace)? => {
            Err(not_committed(task, &workspace.folder)
                .hint(format!("`pcl run {task}` proves and commits it")))
        }
        _ => Ok(()),
    }
}

fn not_committed(task: Id, folder: &std::path::Path) -> Error {
    let message = format!("the work of {task} is only in {}", folder.display());
    Error::usage(WORK_UNAVAILABLE, message).hint("commit it on a branch there")
}

fn conflict(task: Id, branch: &str, paths: &[String]) -> Error {
    let files = if paths.is_empty() { "a file".into() } else { first_few(paths, 1) };
    let message = format!("the work of {task} on {branch} conflicts with the rest in {files}");
    Error::usage(WORK_UNAVAILABLE, message).hint("merge its prerequisites into your branch first")
}
