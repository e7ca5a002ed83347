//! Finds the cycles that many new dependencies make, without a search for each one.

use std::collections::BTreeSet;

use pcl_base::error::Result;

use super::Task;
use crate::{Id, Store};

/// A task that waits, and the task that comes first.
pub type Dependency = (Id, Id);

/// A task on the search's path, and its dependencies that are still to be followed.
struct Step {
    task: Id,
    unvisited: Vec<Id>,
}

impl Task {
    /// Those of `added`, which are stored already, that must go again so that no cycle is left.
    pub fn cycle_makers(store: &Store, added: &BTreeSet<Dependency>) -> Result<Vec<Dependency>> {
        let step = |task: Id| -> Result<Step> {
            Ok(Step { task, unvisited: Self::dependency_ids(store, task)? })
        };
        let mut dropped = BTreeSet::new();
        let mut clear = BTreeSet::new();
        for (start, _) in added {
            if clear.contains(start) {
                continue;
            }
            let mut path = vec![step(*start)?];
            let mut on_path = BTreeSet::from([*start]);
            while let Some(current) = path.last_mut() {
                let task = current.task;
                let Some(next) = current.unvisited.pop() else {
                    clear.insert(task);
                    on_path.remove(&task);
                    path.pop();
                    continue;
                };
                if clear.contains(&next) || dropped.contains(&(task, next)) {
                    continue;
                }
                if on_path.insert(next) {
                    path.push(step(next)?);
                    continue;
                }
                // The path has come back to `next`. Walk it backwards to the last new link.
                let mut link = (task, next);
                while !added.contains(&link) && link.0 != next {
                    path.pop();
                    on_path.remove(&link.0);
                    link = (path[path.len() - 1].task, link.0);
                }
                // A cycle with no new link was there before. It is for `validate` to report.
                dropped.insert(link);
            }
        }
        Ok(dropped.into_iter().filter(|link| added.contains(link)).collect())
    }
}
