//! The goal that `start` makes follows its tasks: it ends with the last, and reopens with any.

use pcl_base::error::Result;
use pcl_base::json;
use serde_json::{Map, Value, json};

use super::{Goal, GoalStatus, Task, TaskStatus, WorkflowRun};
use crate::vocabulary::sql_list;
use crate::{EventType, Id, Lifecycle, Record, Store, Transaction, Transition};

/// The `stop_conditions_json` of such a goal.
const FOLLOWS: &str = r#"{"ends_with_its_tasks": true}"#;
/// In `completion_json`, says that it ended by itself.
const HAS_FOLLOWED: &str = "ended_with_its_tasks";
const CLOSURE: &str = "closure";

const REOPEN: Transition<GoalStatus> = Transition {
    from: &[GoalStatus::Closed, GoalStatus::Cancelled],
    to: GoalStatus::Open,
    event: EventType::GoalReopened,
};

impl Goal {
    pub fn tie_to_its_tasks(&mut self, tx: &Transaction) -> Result<()> {
        self.stop_conditions_json = FOLLOWS.into();
        self.save(tx)
    }

    /// Ends or reopens the goal, if it follows its tasks and they call for that.
    pub fn follow_tasks(tx: &Transaction, goal: Option<Id>) -> Result<()> {
        let Some(id) = goal else { return Ok(()) };
        let Some(mut goal) = Self::get_if_present(tx, id)? else { return Ok(()) };
        if goal.stop_conditions_json != FOLLOWS {
            return Ok(());
        }
        if goal.has_unfinished_task(tx)? || goal.has_unproved_task(tx)? {
            goal.reopen_if_it_ended_itself(tx)
        } else if goal.status.is_open() {
            goal.end_with_tasks(tx)
        } else {
            Ok(())
        }
    }

    pub(crate) fn has_unfinished_task(&self, store: &Store) -> Result<bool> {
        let unfinished = sql_list(TaskStatus::UNFINISHED);
        let sql =
            format!("SELECT 1 FROM tasks WHERE related_goal_id = ? AND +status IN {unfinished}");
        store.exists(&sql, [self.id])
    }

    /// Whether somebody's word is enough is for a person to say.
    fn has_unproved_task(&self, store: &Store) -> Result<bool> {
        for task in Task::of(store, self.id)? {
            if task.is_closed_without_proof(store)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// What a person ended stays ended.
    pub fn reopen_if_it_ended_itself(&mut self, tx: &Transaction) -> Result<()> {
        if !self.has_ended_itself() {
            return Ok(());
        }
        let mut completion = self.completion();
        completion.remove(HAS_FOLLOWED);
        completion.remove(CLOSURE);
        self.completion_json = json::line(&completion)?;
        self.advance(tx, REOPEN, |_| Ok(Map::new()))?;
        Ok(())
    }

    pub fn has_ended_itself(&self) -> bool {
        !self.status.is_open() && self.completion().contains_key(HAS_FOLLOWED)
    }

    fn end_with_tasks(&mut self, tx: &Transaction) -> Result<()> {
        let tasks = Task::of(tx, self.id)?;
        let runs = WorkflowRun::serving(tx, self.id)?;
        if tasks.is_empty() || runs.iter().any(|run| run.status.is_active()) {
            return Ok(());
        }
        let mut completion = self.completion();
        completion.insert(HAS_FOLLOWED.into(), true.into());
        let (transition, detail) = if tasks.iter().any(|task| task.status == TaskStatus::Done) {
            let closure = json!({
                "summary": "Its last task is finished.",
                "evidence": "The proof of its tasks.",
                "verification_id": null,
            });
            completion.insert(CLOSURE.into(), closure.clone());
            (Self::CLOSE, closure)
        } else {
            (Self::CANCEL, json!({"summary": "All of its tasks were given up."}))
        };
        self.completion_json = json::line(&completion)?;
        self.advance(tx, transition, |_| Ok(detail))?;
        Ok(())
    }

    fn completion(&self) -> Map<String, Value> {
        serde_json::from_str(&self.completion_json).unwrap_or_default()
    }
}
