//! What `read` shows of a goal or task that has been synced.

use pcl_base::error::Result;
use pcl_store::sharing::{Overruled, SharedId};
use pcl_store::{Id, Store};
use schemars::JsonSchema;
use serde::Serialize;

use super::dated;
use crate::output::Page;

#[derive(Serialize, JsonSchema)]
pub struct Shared {
    /// Its id in every clone. Present from its first sync on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shared_id: Option<SharedId>,
    /// Values that lost to another clone's, oldest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub overruled: Vec<Overruled>,
}

impl Shared {
    pub fn of(store: &Store, record: Id) -> Result<Self> {
        Ok(Self {
            shared_id: SharedId::of(store, record)?,
            overruled: Overruled::of(store, record)?,
        })
    }

    pub fn describe(&self, page: &mut Page) {
        if !self.overruled.is_empty() {
            page.heading("overruled by another clone");
        }
        for Overruled { at, field, value, by } in &self.overruled {
            dated(page, at, &format!("{field}: {value} ({by})"));
        }
    }
}
