//! Starts each task once its prerequisites are proved, with a limit on how many run at once.

use std::collections::{BTreeMap, BTreeSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc;
use std::thread;

use pcl_base::error::{Error, Result};
use pcl_store::records::{Blockers, Task};
use pcl_store::{Id, Record, Store};

use super::report::{Ending, Verdict};
use super::task_files::TaskLock;
use super::{Settings, checkout, selection, worker};
use crate::proof::progress::{announce, announce_for};
use crate::proof::runner::interrupt;

/// An agent that fails on this many tasks in a row is probably logged out or out of credit. The run
/// then starts no more, since each would be claimed and set up for nothing.
const MOST_AGENT_FAILURES: u32 = 3;

/// How each task ended, by number.
pub fn work_through(
    settings: &Settings,
    store: &Store,
    tasks: &[Id],
    jobs: usize,
) -> Result<BTreeMap<Id, Ending>> {
    let mut board = Board { pending: tasks.to_vec(), ..Board::default() };
    let (report_end, ends) = mpsc::channel();
    thread::scope(|threads| -> Result<()> {
        loop {
            for task in board.ready(store)? {
                let must_stop = interrupt::is_requested() || board.has_given_up();
                if must_stop || board.running.len() == jobs {
                    break;
                }
                let Some(lock) = TaskLock::take(store.project(), task)? else { continue };
                board.pending.retain(|other| *other != task);
                board.running.insert(task);
                let report_end = report_end.clone();
                threads.spawn(move || {
                    let ending = work_on(settings, task);
                    drop(lock);
                    let _ = report_end.send((task, ending));
                });
            }
            if board.running.is_empty() {
                return Ok(());
            }
            if let Ok((task, ending)) = ends.recv() {
                board.running.remove(&task);
                board.agent_failures =
                    if ending.has_agent_failed { board.agent_failures + 1 } else { 0 };
                board.endings.insert(task, ending);
            }
        }
    })?;
    checkout::remove_worktrees_folder(settings);

    let mut endings = BTreeMap::new();
    for task in &board.pending {
        endings.insert(*task, board.why_not_started(store, *task)?);
    }
    endings.extend(board.endings);
    Ok(endings)
}

/// One task's failure must not stop the others, nor leave the run waiting for its end.
fn work_on(settings: &Settings, task: Id) -> Ending {
    announce_for(task);
    let worked = catch_unwind(AssertUnwindSafe(|| worker::work_on(settings, task)))
        .unwrap_or_else(|_| Err(Error::fault("internal_error", "pcl failed; please report it")));
    match worked {
        Ok(ending) => ending,
        Err(_) if interrupt::is_requested() => Verdict::Interrupted.into(),
        Err(error) => {
            announce("Cannot go on");
            error.into()
        }
    }
}

#[derive(Default)]
struct Board {
    pending: Vec<Id>,
    running: BTreeSet<Id>,
    endings: BTreeMap<Id, Ending>,
    /// On how many of the tasks that ended last the agent failed.
    agent_failures: u32,
}

impl Board {
    fn has_given_up(&self) -> bool {
        self.agent_failures >= MOST_AGENT_FAILURES
    }

    fn ready(&self, store: &Store) -> Result<Vec<Id>> {
        let (mut blockers, dependencies) =
            store.snapshot(|| Ok((Blockers::of_all(store)?, Task::all_dependencies(store)?)))?;
        // A goal may have closed with a task whose work is yet to be committed.
        for task in Task::get_each(store, &self.pending)? {
            if task.status.is_finished() {
                blockers.remove(&task.id);
            }
        }
        let pending: BTreeSet<Id> = self.pending.iter().copied().collect();
        // A prerequisite is done a moment before its work is committed.
        let is_open = |task: &Id| pending.contains(task) || self.running.contains(task);
        let mut ready = self.pending.clone();
        ready.retain(|task| {
            !blockers.contains_key(task)
                && !dependencies.get(task).into_iter().flatten().any(is_open)
        });
        Ok(ready)
    }

    fn why_not_started(&self, store: &Store, id: Id) -> Result<Ending> {
        let task = Task::get(store, id)?;
        if TaskLock::take(store.project(), id)?.is_none() {
            return Ok(Ending::because(Verdict::Elsewhere, "another `pcl run` is working on it"));
        }
        if let Some(ending) = selection::reason_to_leave(store, &task)? {
            return Ok(ending);
        }
        let blockers = Blockers::of(store, id)?;
        if let Some(goal) = blockers.ended_goal {
            return Ok(Ending::because(Verdict::Stopped, format!("its goal {goal} has ended")));
        }
        let waits_for: Vec<String> = blockers.ids().iter().map(Id::to_string).collect();
        let problem = if !waits_for.is_empty() {
            format!("it waits for {}", waits_for.join(", "))
        } else if self.has_given_up() {
            format!(
                "it was not started, since the agent failed on {MOST_AGENT_FAILURES} tasks in a row"
            )
        } else {
            "it was not started".into()
        };
        Ok(Ending::because(Verdict::Waiting, problem))
    }
}
