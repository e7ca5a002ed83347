//! Which task is ready: the one definition that `claim`, `next`, `resume` and the dashboard ask.
//!
//! A task is ready when it is queued and has no blockers.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use pcl_base::error::Result;
use rusqlite::Params;

use super::{Decision, GoalStatus, Task, TaskStatus};
use crate::query::failed;
use crate::vocabulary::sql_list;
use crate::{Id, Record, Store};

/// What keeps a task from being ready.
#[derive(Default)]
pub struct Blockers {
    /// The unfinished tasks that it waits for, by number.
    pub dependencies: Vec<Id>,
    /// The open decisions that name it or its goal.
    pub decisions: Vec<Id>,
    /// Its goal, if that is closed or cancelled.
    pub ended_goal: Option<Id>,
}

impl Blockers {
    pub fn of(store: &Store, task: Id) -> Result<Self> {
        let mut found = Self::default();
        each_task(store, "WHERE id = ?", [task], |_, blockers| {
            found = blockers;
            ControlFlow::Break(())
        })?;
        Ok(found)
    }

    /// The blockers of each task that has any.
    pub fn of_all(store: &Store) -> Result<BTreeMap<Id, Self>> {
        let mut found = BTreeMap::new();
        each_task(store, "", [], |task, blockers| {
            if !blockers.is_empty() {
                found.insert(task, blockers);
            }
            ControlFlow::Continue(())
        })?;
        Ok(found)
    }

    pub fn is_empty(&self) -> bool {
        self.dependencies.is_empty() && self.decisions.is_empty() && self.ended_goal.is_none()
    }

    pub fn ids(self) -> Vec<Id> {
        self.dependencies.into_iter().chain(self.decisions).chain(self.ended_goal).collect()
    }
}

/// Which tasks a search may pick.
#[derive(Clone, Copy, Default)]
pub struct Queue<'a> {
    pub goal: Option<Id>,
    /// Skips the tasks of other owners.
    pub owner: Option<&'a str>,
}

impl Queue<'_> {
    /// The most urgent task that is ready.
    pub fn ready(self, store: &Store) -> Result<Option<Task>> {
        self.most_urgent(store, TaskStatus::QUEUED, Blockers::is_empty)
    }

    /// The most urgent task that has one of these statuses, unless its goal has ended.
    pub fn having(self, store: &Store, statuses: &[TaskStatus]) -> Result<Option<Task>> {
        self.most_urgent(store, statuses, |blockers| blockers.ended_goal.is_none())
    }

    /// Asks status by status, so that the index gives the order and the first match ends a search.
    fn most_urgent(
        self,
        store: &Store,
        statuses: &[TaskStatus],
        is_wanted: fn(&Blockers) -> bool,
    ) -> Result<Option<Task>> {
        let in_goal = if self.goal.is_some() { "related_goal_id = ?2" } else { "?2 IS NULL" };
        let clauses = format!(
            "WHERE status = ?1 AND {in_goal} AND (?3 IS NULL OR ifnull(owner, ?3) = ?3)
             ORDER BY priority, rowid"
        );
        let mut found = Vec::new();
        for status in statuses {
            each_task(store, &clauses, (status, self.goal, self.owner), |task, blockers| {
                if !is_wanted(&blockers) {
                    return ControlFlow::Continue(());
                }
                found.push(task);
                ControlFlow::Break(())
            })?;
        }
        Ok(Task::get_each(store, &found)?.into_iter().min_by_key(|task| task.priority))
    }
}

/// Gives `visit` each task that `clauses` pick, with its blockers.
fn each_task(
    store: &Store,
    clauses: &str,
    params: impl Params,
    mut visit: impl FnMut(Id, Blockers) -> ControlFlow<()>,
) -> Result<()> {
    let open_decisions = Decision::by_blocked_record(&Decision::open(store)?);
    let sql = format!(
        "SELECT id, related_goal_id,
           (SELECT group_concat(dependency.id, ' ')
            FROM task_dependencies JOIN tasks AS dependency ON dependency.id = depends_on_task_id
            WHERE task_id = tasks.id AND +dependency.status IN {unfinished}),
           (SELECT id FROM goals WHERE goals.id = related_goal_id AND goals.status NOT IN {open})
         FROM tasks {clauses}",
        unfinished = sql_list(TaskStatus::UNFINISHED),
        open = sql_list(GoalStatus::OPEN),
    );
    store.each(&sql, params, |row| {
        let (task, goal, unfinished, ended_goal): (Id, Option<Id>, Option<String>, _) =
            row.try_into().map_err(failed)?;
        let mut dependencies: Vec<Id> =
            unfinished.unwrap_or_default().split(' ').filter_map(Id::parse).collect();
        dependencies.sort();
        let mut decisions = Vec::new();
        for record in [task].into_iter().chain(goal) {
            decisions.extend(open_decisions.get(&record).into_iter().flatten());
        }
        Ok(visit(task, Blockers { dependencies, decisions, ended_goal }))
    })
}
