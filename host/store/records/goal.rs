//! Goals: what tasks and workflow runs are for.

use pcl_base::error::Result;

use crate::Store;
use crate::lifecycle::lifecycle;
use crate::row::{BY_NUMBER, Filter, record};
use crate::vocabulary::{sql_list, vocabulary};

record! {
    Goal: Kind::Goal {
        title: String,
        status: GoalStatus,
        completion_json: String,
        stop_conditions_json: String,
        budget_json: String,
        created_at: String,
        updated_at: String,
    }
}

vocabulary! {
    pub enum GoalStatus {
        Open,
        Active,
        Blocked,
        Closed,
        Cancelled,
    }
}

lifecycle! {
    Goal: GoalStatus, |goal, now| goal.updated_at = now;
    CLOSE:  Open | Active | Blocked => Closed,    GoalClosed;
    CANCEL: Open | Active | Blocked => Cancelled, GoalCancelled;
}

impl GoalStatus {
    /// A goal in one of these can still get work.
    pub const OPEN: &[Self] = Goal::CLOSE.from;

    pub fn is_open(self) -> bool {
        Self::OPEN.contains(&self)
    }
}

impl Goal {
    pub fn matching(store: &Store, status: Option<GoalStatus>) -> Result<Vec<Self>> {
        Filter::default().with("status", &status).select(store, BY_NUMBER)
    }

    pub fn open(store: &Store) -> Result<Vec<Self>> {
        store.select_among("status", GoalStatus::OPEN)
    }

    pub fn open_count(store: &Store) -> Result<u32> {
        store.count(
            &format!("SELECT count(*) FROM goals WHERE status IN {}", sql_list(GoalStatus::OPEN)),
            [],
        )
    }

    pub fn oldest_open(store: &Store) -> Result<Option<Self>> {
        store.select_first(
            &format!("WHERE status IN {} {BY_NUMBER}", sql_list(GoalStatus::OPEN)),
            [],
        )
    }
}
