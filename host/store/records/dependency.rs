//! Which tasks wait for which.

use std::collections::BTreeMap;

use pcl_base::error::Result;
use serde_json::{Value, json};

use super::Task;
use super::task::BY_URGENCY;
use crate::{EventType, Id, Store, Transaction};

impl Task {
    /// The tasks that it waits for, finished or not, most urgent first.
    pub fn dependencies(&self, store: &Store) -> Result<Vec<Self>> {
        let ids = "SELECT depends_on_task_id FROM task_dependencies WHERE task_id = ?";
        store.select(&format!("WHERE id IN ({ids}) {BY_URGENCY}"), [self.id])
    }

    /// The ids of the tasks that `task` waits for.
    pub fn dependency_ids(store: &Store, task: Id) -> Result<Vec<Id>> {
        let sql = "SELECT depends_on_task_id FROM task_dependencies WHERE task_id = ?";
        store.all(sql, [task], |row| row.get(0))
    }

    /// The tasks that wait for it, most urgent first.
    pub fn dependents(&self, store: &Store) -> Result<Vec<Self>> {
        let ids = "SELECT task_id FROM task_dependencies WHERE depends_on_task_id = ?";
        store.select(&format!("WHERE id IN ({ids}) {BY_URGENCY}"), [self.id])
    }

    /// The dependencies of each task that has any, by number.
    pub fn all_dependencies(store: &Store) -> Result<BTreeMap<Id, Vec<Id>>> {
        store.grouped_ids("SELECT task_id, depends_on_task_id FROM task_dependencies", [])
    }

    /// The dependents of each task that has any, by number.
    pub fn all_dependents(store: &Store) -> Result<BTreeMap<Id, Vec<Id>>> {
        store.grouped_ids("SELECT depends_on_task_id, task_id FROM task_dependencies", [])
    }

    /// Whether `task` is `other`, or waits for it through any chain.
    pub fn depends_on(store: &Store, task: Id, other: Id) -> Result<bool> {
        let sql = "WITH RECURSIVE chain(id) AS (
                     SELECT ?1 UNION SELECT depends_on_task_id FROM task_dependencies JOIN chain ON task_id = chain.id
                   ) SELECT 1 FROM chain WHERE id = ?2";
        store.exists(sql, (task, other))
    }

    /// Returns false, and logs no event, if `task` already waited for `dependency`.
    pub fn add_dependency(tx: &Transaction, task: Id, dependency: Id) -> Result<bool> {
        let sql =
            "INSERT OR IGNORE INTO task_dependencies (task_id, depends_on_task_id, created_at)
                   VALUES (?, ?, ?)";
        let is_new = tx.execute(sql, (task, dependency, tx.time()))? > 0;
        if is_new {
            tx.event(EventType::TaskDependencyAdded, task, &payload(task, dependency))?;
        }
        Ok(is_new)
    }

    /// Returns false if `task` did not wait for `dependency`.
    pub fn remove_dependency(tx: &Transaction, task: Id, dependency: Id) -> Result<bool> {
        let sql = "DELETE FROM task_dependencies WHERE task_id = ? AND depends_on_task_id = ?";
        let was_there = tx.execute(sql, (task, dependency))? > 0;
        if was_there {
            tx.event(EventType::TaskDependencyRemoved, task, &payload(task, dependency))?;
        }
        Ok(was_there)
    }
}

fn payload(task: Id, dependency: Id) -> Value {
    json!({"task_id": task, "depends_on_task_id": dependency})
}
