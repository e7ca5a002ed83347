//! Goals: what tasks and workflow runs are for.

use pcl_base::error::Result;

use crate::lifecycle::lifecycle;
use crate::row::{BY_NUMBER, Filter, record};
use crate::vocabulary::{sql_list, vocabulary};
use crate::{Kind, Store, Transaction};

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
    /// A goal with the next id and nothing but a title. It is not stored yet.
    pub fn titled(tx: &Transaction, title: String) -> Result<Self> {
        Ok(Self {
            id: tx.next_id(Kind::Goal)?,
            title,
            status: GoalStatus::Open,
            completion_json: "{}".into(),
            stop_conditions_json: "{}".into(),
            budget_json: "{}".into(),
            created_at: tx.time(),
            updated_at: tx.time(),
        })
    }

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
