//! The agents that jobs can be leased to.

use pcl_base::error::Result;

use crate::Store;
use crate::lifecycle::lifecycle;
use crate::row::{BY_NUMBER, Filter, record};
use crate::vocabulary::vocabulary;

record! {
    Agent: Kind::Agent {
        name: String,
        role: String,
        adapter: Adapter,
        max_concurrency: i64,
        status: AgentStatus,
        metadata_json: String,
        created_at: String,
        updated_at: String,
    }
}

vocabulary! {
    pub enum AgentStatus {
        Active,
        Paused,
        Retired,
    }
}

vocabulary! {
    pub enum Adapter {
        Manual,
        CodexExec,
        ClaudeManual,
        GenericShell,
    }
}

// `agent update` sets the other statuses.
lifecycle! {
    Agent: AgentStatus, |agent, now| agent.updated_at = now;
    RETIRE: Active | Paused => Retired, AgentRetired;
}

impl Agent {
    pub fn matching(store: &Store, status: Option<AgentStatus>) -> Result<Vec<Self>> {
        Filter::default().with("status", &status).select(store, BY_NUMBER)
    }

    pub fn named(store: &Store, name: &str) -> Result<Option<Self>> {
        store.select_first("WHERE name = ?", [name])
    }
}
