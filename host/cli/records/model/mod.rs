//! What all records share: a declared row, vocabularies, a table of status changes, and a view.

mod input;
mod lifecycle;
mod row;
mod view;
mod words;

pub use input::{filled, id_filter, json_text, optional, reference};
pub(crate) use lifecycle::lifecycle;
pub use lifecycle::{Lifecycle, Moved, Note, Reason, Summary, Transition};
use pcl_base::error::Result;
use pcl_base::terminal;
pub(crate) use row::record;
pub use row::{BY_NUMBER, NEWEST_FIRST, Record};
use schemars::JsonSchema;
pub(crate) use view::listed;
pub use view::{Created, Many, One, Read, View, cell};
pub use words::Word;
pub(crate) use words::words;

use crate::command::{Invocation, Run};
use crate::output::Report;
use crate::store::{Change, Store};

/// A command that is one change to the records. Another command can make it part of its own.
pub trait Edit {
    type Report: Report + JsonSchema + 'static;

    fn apply(self, change: &Change) -> Result<Self::Report>;
}

impl<T: Edit> Run for T {
    type Report = T::Report;

    fn run(self, invocation: &Invocation) -> Result<Self::Report> {
        Store::open(&invocation.project()?)?.change(invocation.now, |change| self.apply(change))
    }
}

/// For a change that is allowed, but leaves loose ends.
pub fn warn_of(loose_end: std::fmt::Arguments) {
    terminal::warn(&format!("{loose_end}, which `pcl validate --strict` will report"));
}

/// The store as of one moment. Writers wait until it is dropped.
pub fn snapshot(invocation: &Invocation) -> Result<Store> {
    let store = Store::open(&invocation.project()?)?;
    store.execute_batch("BEGIN")?;
    Ok(store)
}
