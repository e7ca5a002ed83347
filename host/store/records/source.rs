//! Where an imported task came from, and what it said there when it was last imported.

use std::collections::{BTreeMap, BTreeSet};

use pcl_base::error::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::event::Event;
use crate::{EventType, Id, Store, Transaction};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Source {
    /// Names the item in any export, such as `github:owner/repo#12` or `beads:bd-a1b2`.
    pub key: String,
    /// For an item of a checklist, a digest of the file's path.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// When the source says that the item last changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub updated_at: Option<String>,
    /// A digest of each field. Only a field that changes in the source is imported again, so
    /// what was edited here stays.
    pub digests: BTreeMap<String, String>,
    /// The dependencies that the item declared, by the field that did.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub links: BTreeMap<String, Links>,
}

/// Pairs of the key that waits and the key that comes first.
pub type Links = BTreeSet<(String, String)>;

impl Source {
    /// The source of every imported task.
    pub fn of_all(store: &Store) -> Result<BTreeMap<Id, Self>> {
        Event::newest_payload_by_task(store, EventType::TaskImported)
    }

    /// For a person to read. A checklist's keys are only digests.
    pub fn name(&self) -> &str {
        if self.file.is_some() { "a checklist" } else { &self.key }
    }

    pub fn record(&self, tx: &Transaction, task: Id) -> Result<()> {
        tx.event(EventType::TaskImported, task, self)?;
        Ok(())
    }
}
