//! The slow checks that `doctor` and `audit` share, and that `validate` leaves out.

use std::path::PathBuf;

use pcl_base::error::Result;
use pcl_base::project::Project;
use pcl_base::threads::beside;
use pcl_store::Store;

use super::{Finding, orphans, rules};

/// One check that fails does not stop the other.
pub struct Upkeep {
    pub damage: Result<Vec<Finding>>,
    pub orphans: Result<Vec<PathBuf>>,
}

impl Upkeep {
    /// Checks on a connection of its own while `main` runs.
    pub fn during<T>(project: &Project, main: impl FnOnce() -> T) -> Result<(T, Self)> {
        let check = |own| Self {
            damage: rules::database(&own, rules::Pages::WithIndexes),
            orphans: orphans::find(&own),
        };
        let (done, upkeep) = beside(main, || Store::open(project).map(check));
        Ok((done, upkeep?))
    }
}
