//! At the end of a turn: gathers what changed and how its proof stands. It runs no check.

use std::collections::BTreeSet;
use std::fs;

use bstr::{BString, ByteSlice};
use pcl_base::error::Result;
use pcl_base::git;
use pcl_base::project::Project;
use pcl_base::threads::beside;
use pcl_component::wit::hooks::{EditedFile, OpenTask, StopRequest, StopVerdict};
use pcl_store::records::{Task, Work};
use pcl_store::{Record, Store};

use super::conversation::{self, Conversation};
use super::payload::Payload;
use super::reply::Reply;
use crate::command::Invocation;
use crate::proof::changes::{self, TrackedChanges};
use crate::proof::listing::{self, Listed, Tracking};
use crate::proof::{status, work, worktree};
use crate::setup::Agent;

/// Each may cost a diff of its own.
const MOST_TASKS: usize = 5;

pub fn answer(
    invocation: &Invocation,
    project: &Project,
    agent: Agent,
    payload: &Payload,
    mut conversation: Conversation,
) -> Result<Reply> {
    let store = Store::open_if_present(project)?;
    let (Some(store), Some(turn)) = (store, &mut conversation.memory.turn) else {
        return Ok(Reply::Nothing);
    };
    let is_reported = !turn.tool_marks.is_empty() || conversation::reports_tools(project, agent);
    let has_used_no_tool = is_reported && turn.tool_marks.is_empty();
    let mut tasks = vec![];
    if !has_used_no_tool {
        tasks = open_tasks(invocation, &store, turn.after_event)?;
    }
    let verdict = invocation.guest.call(&StopRequest {
        began: turn.began,
        tool_marks: is_reported.then(|| turn.tool_marks.clone()),
        sent_back: turn.sent_back,
        is_paused: payload.is_paused(),
        last_words: payload.last_words(),
        tasks,
    })?;

    let reply = match verdict {
        StopVerdict::Defer => return Ok(Reply::Nothing),
        StopVerdict::SendBack(reason) => {
            turn.sent_back += 1;
            Reply::SendBack(invocation.guest.mask(&reason)?)
        }
        StopVerdict::LetGo => {
            conversation.begin_turn(Some(&store))?;
            Reply::Nothing
        }
        StopVerdict::GiveUp(notice) => {
            conversation.begin_turn(Some(&store))?;
            Reply::Notice(notice)
        }
    };
    // If the count cannot be stored this fails, and the agent goes free.
    conversation.save()?;
    Ok(reply)
}

fn open_tasks(invocation: &Invocation, store: &Store, after_event: i64) -> Result<Vec<OpenTask>> {
    let (guest, project) = (&*invocation.guest, store.project());
    let mut tasks = work::own_tasks(store)?;
    // With another task in progress, later edits are that one's.
    if tasks.is_empty() {
        tasks.extend(closed_here_since(store, after_event)?);
    }
    tasks.truncate(MOST_TASKS);
    if tasks.is_empty() {
        return Ok(vec![]);
    }
    let mut works = Vec::new();
    for task in &tasks {
        works.push(Work::of(store, task.id)?.unwrap_or_default());
    }

    let read_proofs = || -> Result<_> {
        let (proofs, tree) = status::with_tree(invocation, store, &Task::ids(&tasks))?;
        let files = match tree {
            Some(tree) => tree.listed(),
            None => listing::list(guest, project)?,
        };
        Ok((proofs, files))
    };
    let (read, tracked_changes) = beside(read_proofs, || tracked_changes(project, &works));
    let (proofs, files) = read?;

    let mut open_tasks = Vec::new();
    for (proof, tracked) in proofs.into_iter().zip(tracked_changes?) {
        let mut changed = changed_paths(project, &files, tracked);
        if let Some(packet) = &proof.packet {
            changed.retain(|path| !packet.byproducts.contains_key(&*path.to_str_lossy()));
        }
        open_tasks.push(OpenTask {
            id: proof.task_id.to_string(),
            has_checks: work::has_checks(store, proof.task_id)?,
            proof: proof.state,
            problems: proof.problems,
            files: changed.iter().filter_map(|path| edited_file(project, path)).collect(),
        });
    }
    Ok(open_tasks)
}

/// Closing a task must not be a way out: by `task status`, or by editing on after `finish`.
fn closed_here_since(store: &Store, after_event: i64) -> Result<Option<Task>> {
    let mut closed = Task::closed_after(store, after_event)?;
    let here = worktree::name(store.project());
    while let Some(task) = closed.pop() {
        if Work::of(store, task.id)?.is_some_and(|work| work.worktree.as_ref() == Some(&here)) {
            return Ok(Some(task));
        }
    }
    Ok(None)
}

/// What git says differs from the base of each task. There is nothing to ask outside git, or
/// before the first commit.
fn tracked_changes(project: &Project, works: &[Work]) -> Result<Vec<Option<TrackedChanges>>> {
    let head = project.has_git().then(|| git::resolve(&project.tree, "HEAD")).flatten();
    let mut all = Vec::new();
    for work in works {
        let base = work::base(project, work, head.as_deref())?.or(head.clone());
        all.push(base.map(|base| changes::tracked(project, &base)).transpose()?);
    }
    Ok(all)
}

/// This reads no file, unlike the list that `finish` makes.
fn changed_paths(
    project: &Project,
    files: &[Listed],
    tracked: Option<TrackedChanges>,
) -> BTreeSet<BString> {
    let has_base = tracked.is_some();
    let mut changed: BTreeSet<BString> = tracked.unwrap_or_default().into_keys().collect();
    changed.retain(|path| !listing::is_state(path));
    for Listed { path, tracking } in files {
        let is_new = !has_base || *tracking == Tracking::Untracked;
        if is_new && !changes::is_borrowed_config(project, path) {
            changed.insert(path.clone());
        }
    }
    changed
}

/// A removal shows in the time of the nearest folder that is left.
fn edited_file(project: &Project, path: &BString) -> Option<EditedFile> {
    let file = project.tree.join(path.to_path_lossy());
    let metadata = file.ancestors().find_map(|place| fs::symlink_metadata(place).ok())?;
    Some(EditedFile { path: path.to_string(), at: conversation::changed_at(&metadata) })
}
