//! Whole tables, row by row, for writing out.

use std::ops::ControlFlow;

use pcl_base::error::Result;
use rusqlite::types::ValueRef;

use crate::Store;
use crate::query::failed;

const TABLES: &str = "metadata schema_migrations events goals workflows workflow_runs agents agent_jobs \
    features user_stories test_cases tasks task_dependencies evidence defects decisions verifications \
    escalations evidence_links verification_feedback";

#[derive(Clone, Copy)]
pub struct Table(&'static str);

pub enum Cell<'a> {
    Null,
    Integer(i64),
    Real(f64),
    Text(&'a [u8]),
}

impl Table {
    pub fn all() -> impl Iterator<Item = Self> {
        TABLES.split(' ').map(Self)
    }

    pub fn name(self) -> &'static str {
        self.0
    }

    pub fn columns(self, store: &Store) -> Result<Vec<String>> {
        let statement = store.connection.prepare_cached(&self.query()).map_err(failed)?;
        Ok(statement.column_names().map(String::from).collect())
    }

    pub fn each_row(
        self,
        store: &Store,
        mut visit: impl FnMut(&[Cell]) -> Result<()>,
    ) -> Result<()> {
        store.each(&self.query(), [], |row| {
            let width = row.as_ref().column_count();
            let mut cells = Vec::with_capacity(width);
            for column in 0..width {
                cells.push(match row.get_ref(column).map_err(failed)? {
                    ValueRef::Null => Cell::Null,
                    ValueRef::Integer(number) => Cell::Integer(number),
                    ValueRef::Real(number) => Cell::Real(number),
                    ValueRef::Text(text) | ValueRef::Blob(text) => Cell::Text(text),
                });
            }
            visit(&cells)?;
            Ok(ControlFlow::Continue(()))
        })
    }

    fn query(self) -> String {
        format!("SELECT * FROM {}", self.0)
    }
}
