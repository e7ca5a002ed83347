//! Dependencies between tasks, and which task is ready because of them.

use clap::Args;
use pcl_base::error::{Error, Result};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Task, TaskStatus};
use crate::id::{Id, Kind};
use crate::output::{Page, Report};
use crate::records::model::{Edit, Record};
use crate::store::{Change, Store};

#[derive(Args)]
pub struct Pair {
    /// The task that waits
    pub id: String,
    /// The task that comes first
    #[arg(long)]
    pub on: String,
}

#[derive(Args)]
pub struct Depend {
    #[command(flatten)]
    pub pair: Pair,
}

#[derive(Args)]
pub struct Undepend {
    #[command(flatten)]
    pub pair: Pair,
}

#[derive(Serialize, JsonSchema)]
pub struct Dependency {
    pub task_id: Id,
    pub depends_on_task_id: Id,
    #[serde(skip)]
    stands: bool,
}

impl Edit for Depend {
    type Report = Dependency;

    fn apply(self, change: &Change) -> Result<Dependency> {
        let link = Dependency::named(change, &self.pair, true)?;
        let (task, first) = (link.task_id, link.depends_on_task_id);
        if waits_for(change, first, task)? {
            let cycle = format!("{task} cannot wait for {first}: that would make a cycle");
            return Err(link.refuse(cycle, first));
        }
        let added = change.execute(
            "INSERT OR IGNORE INTO task_dependencies (task_id, depends_on_task_id, created_at) VALUES (?, ?, ?)",
            (task, first, change.now),
        )?;
        if added == 0 {
            return Err(link.refuse(format!("{task} already waits for {first}"), task));
        }
        change.event("task_dependency_added", task, &link)?;
        Ok(link)
    }
}

impl Edit for Undepend {
    type Report = Dependency;

    fn apply(self, change: &Change) -> Result<Dependency> {
        let link = Dependency::named(change, &self.pair, false)?;
        let (task, first) = (link.task_id, link.depends_on_task_id);
        let sql = "DELETE FROM task_dependencies WHERE task_id = ? AND depends_on_task_id = ?";
        if change.execute(sql, (task, first))? == 0 {
            return Err(link.refuse(format!("{task} does not wait for {first}"), task));
        }
        change.event("task_dependency_removed", task, &link)?;
        Ok(link)
    }
}

impl Dependency {
    fn named(store: &Store, pair: &Pair, stands: bool) -> Result<Self> {
        let task_id = store.require(Kind::Task, &pair.id)?;
        Ok(Self { task_id, depends_on_task_id: store.require(Kind::Task, &pair.on)?, stands })
    }

    fn refuse(&self, message: String, look_at: Id) -> Error {
        Error::invalid_input(message)
            .hint(format!("run `pcl task read {look_at}` to see what it waits for"))
            .detail("task_id", self.task_id)
            .detail("depends_on_task_id", self.depends_on_task_id)
    }
}

impl Report for Dependency {
    fn render(&self, page: &mut Page) {
        let waits = if self.stands { "now waits" } else { "no longer waits" };
        page.line(format_args!("{} {waits} for {}", self.task_id, self.depends_on_task_id));
    }
}

/// Whether `task` is `other`, or waits for it through any chain.
fn waits_for(store: &Store, task: Id, other: Id) -> Result<bool> {
    let sql = "WITH RECURSIVE chain(id) AS (
                 SELECT ?1 UNION SELECT depends_on_task_id FROM task_dependencies JOIN chain ON task_id = chain.id
               ) SELECT 1 FROM chain WHERE id = ?2";
    Ok(store.first(sql, (task, other), |_| Ok(()))?.is_some())
}

/// Which tasks a search may pick. Tasks of a closed or cancelled goal are never picked.
#[derive(Clone, Copy, Default)]
pub struct Queue<'a> {
    pub goal: Option<Id>,
    /// Skips the tasks of other owners.
    pub owner: Option<&'a str>,
}

impl Queue<'_> {
    /// The most urgent task that has not begun and waits for nothing unfinished.
    pub fn ready(self, store: &Store) -> Result<Option<Task>> {
        let unblocked = format!("NOT EXISTS (SELECT 1 FROM {})", Task::UNMET_DEPENDENCIES);
        self.best(store, Task::CLAIM.from, &unblocked)
    }

    /// The most urgent task with one of these statuses.
    pub fn having(self, store: &Store, statuses: &[TaskStatus]) -> Result<Option<Task>> {
        self.best(store, statuses, "true")
    }

    /// Asks status by status, so that the index gives the order and the first match ends a search.
    fn best(self, store: &Store, statuses: &[TaskStatus], test: &str) -> Result<Option<Task>> {
        let in_goal = if self.goal.is_some() { "related_goal_id = ?2" } else { "?2 IS NULL" };
        let clauses = format!(
            "WHERE status = ?1 AND {in_goal} AND (?3 IS NULL OR ifnull(owner, ?3) = ?3) AND {test}
             AND NOT EXISTS (
               SELECT 1 FROM goals WHERE goals.id = related_goal_id AND goals.status IN ('closed', 'cancelled'))
             ORDER BY priority, rowid"
        );
        let mut found = Vec::new();
        for status in statuses {
            found.extend(Task::first(store, &clauses, (status, self.goal, self.owner))?);
        }
        Ok(found.into_iter().min_by_key(|task| (task.priority, task.id)))
    }
}
