//! Checkpoints: a person's look at the whole. They have no table, only events.

use pcl_base::error::Result;

use super::FeatureStatus;
use crate::event::{Event, StatusChanged};
use crate::vocabulary::vocabulary;
use crate::{EventType, Id, Kind, Store};

vocabulary! {
    pub enum ReviewType {
        Integration,
        Commit,
        Package,
        Release,
        Ux,
    }
}

/// The newest checkpoint, and what has been achieved since.
pub struct SinceCheckpoint {
    pub checkpoint: Option<Event>,
    /// By number.
    pub finished_features: Vec<Id>,
}

impl SinceCheckpoint {
    pub fn load(store: &Store) -> Result<Self> {
        let source = "events WHERE entity_type = 'checkpoint' ORDER BY +rowid DESC LIMIT 1";
        let checkpoint = Event::select(store, source, [])?.pop();
        let mut since = Self { checkpoint, finished_features: Vec::new() };
        for event in since.events(store, EventType::FeatureStatusUpdated, Kind::Feature)? {
            let change = event.payload::<StatusChanged<FeatureStatus, ()>>();
            if change.is_some_and(|change| change.status == FeatureStatus::Done) {
                since.finished_features.extend(event.record());
            }
        }
        since.finished_features.sort();
        since.finished_features.dedup();
        Ok(since)
    }

    pub fn passed_runs(&self, store: &Store) -> Result<usize> {
        Ok(self.events(store, EventType::WorkflowRunCompleted, Kind::Run)?.len())
    }

    fn events(&self, store: &Store, event_type: EventType, kind: Kind) -> Result<Vec<Event>> {
        let position = self.checkpoint.as_ref().map_or(0, |event| event.position);
        Event::of_type_after(store, event_type, kind, position)
    }
}
