//! What the commands for all records share: reading flags, running one edit, and showing records.

use pcl_base::error::Result;
use pcl_base::terminal;
use pcl_store::{Store, Transaction};
use schemars::JsonSchema;

use crate::command::{Invocation, Run};
use crate::output::Report;

mod input;
mod view;

pub use input::{Reason, Summary, filled, id_filter, json_text, one_of, optional, reference};
pub(crate) use view::listed;
pub use view::{Many, One, Read, View, cell, dated, first_ids, list_overruled};

/// A command that is one edit of the records. Another command can make it part of its own.
pub trait Edit {
    type Report: Report + JsonSchema + 'static;

    fn apply(self, tx: &Transaction) -> Result<Self::Report>;
}

impl<T: Edit> Run for T {
    type Report = T::Report;

    fn run(self, invocation: &Invocation) -> Result<Self::Report> {
        Store::open(&invocation.project()?)?.write(invocation.now, |tx| self.apply(tx))
    }
}

/// For an edit that is allowed, but leaves loose ends.
pub fn warn_of(loose_end: std::fmt::Arguments) {
    terminal::warn(&format!("{loose_end}, which `pcl validate --strict` will report"));
}
