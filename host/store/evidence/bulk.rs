//! Questions about all the evidence at once.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use pcl_base::error::Result;
use serde_json::json;

use super::{Evidence, Role};
use crate::query::failed;
use crate::{Id, Kind, Store};

impl Evidence {
    pub fn count(store: &Store) -> Result<usize> {
        Ok(store.count("SELECT count(*) FROM evidence", [])? as usize)
    }

    /// Gives `visit` the id, type and path of each row, in no order. It copies no text.
    pub fn each_location(store: &Store, mut visit: impl FnMut(Id, &str, &str)) -> Result<()> {
        store.each("SELECT id, type, path FROM evidence", [], |row| {
            let text = |column| row.get_ref(column).and_then(|value| Ok(value.as_str()?));
            visit(row.get(0).map_err(failed)?, text(1).map_err(failed)?, text(2).map_err(failed)?);
            Ok(ControlFlow::Continue(()))
        })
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
