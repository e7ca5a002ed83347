//! Questions about all the evidence at once.

use std::collections::BTreeMap;

use pcl_base::error::Result;
use serde_json::json;

use super::{Evidence, Role};
use crate::{Id, Kind, Store};

impl Evidence {
    pub fn count(store: &Store) -> Result<usize> {
        Ok(store.count("SELECT count(*) FROM evidence", [])? as usize)
    }

    /// Those of `ids` that exist, by number.
    pub fn get_each(store: &Store, ids: &[Id]) -> Result<Vec<Self>> {
        Self::select(store, "id IN (SELECT value FROM json_each(?))", [json!(ids)])
    }

    /// What took the place of each piece of evidence that was superseded.
    pub fn replacements(store: &Store) -> Result<BTreeMap<Id, Id>> {
        let mut replacements = BTreeMap::new();
        for (old, newer) in store.linked_ids_by_target(Kind::Evidence, Some(Role::Supersedes))? {
            replacements.insert(old, newer[0]);
        }
        Ok(replacements)
    }
}
