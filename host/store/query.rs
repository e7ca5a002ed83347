//! The few ways in which this crate runs SQL. Each turns SQLite's errors into ours.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use pcl_base::error::{Error, MAKE_WRITABLE, Result};
use rusqlite::{ErrorCode, OptionalExtension, Params, Row};

use crate::{Id, Store, Transaction};

impl Store {
    /// Gives each row of a query to `visit`, until it breaks.
    pub(crate) fn each(
        &self,
        sql: &str,
        params: impl Params,
        mut visit: impl FnMut(&Row) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let mut statement = self.connection.prepare_cached(sql).map_err(failed)?;
        let mut rows = statement.query(params).map_err(failed)?;
        while let Some(row) = rows.next().map_err(failed)? {
            if visit(row)?.is_break() {
                break;
            }
        }
        Ok(())
    }

    /// Every row of a query.
    pub(crate) fn all<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        let mut statement = self.connection.prepare_cached(sql).map_err(failed)?;
        let rows = statement.query_map(params, read).map_err(failed)?;
        rows.collect::<rusqlite::Result<_>>().map_err(failed)
    }

    /// The first row of a query, if any.
    pub(crate) fn first<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        let mut statement = self.connection.prepare_cached(sql).map_err(failed)?;
        statement.query_row(params, read).optional().map_err(failed)
    }

    /// Rows of two ids, as the second ones by number under each first one. A row that holds
    /// anything else is left for validation to report.
    pub(crate) fn grouped_ids(
        &self,
        sql: &str,
        params: impl Params,
    ) -> Result<BTreeMap<Id, Vec<Id>>> {
        let rows = self.all(sql, params, |row| Ok(<(Id, Id)>::try_from(row).ok()))?;
        let mut pairs: Vec<(Id, Id)> = rows.into_iter().flatten().collect();
        pairs.sort();
        let mut groups = BTreeMap::<Id, Vec<Id>>::new();
        for (key, member) in pairs {
            groups.entry(key).or_default().push(member);
        }
        Ok(groups)
    }

    pub(crate) fn exists(&self, sql: &str, params: impl Params) -> Result<bool> {
        Ok(self.first(sql, params, |_| Ok(()))?.is_some())
    }

    /// The result of a `SELECT count(*)`.
    pub(crate) fn count(&self, sql: &str, params: impl Params) -> Result<u32> {
        Ok(self.first(sql, params, |row| row.get(0))?.unwrap_or(0))
    }

    /// Asks the database, since SQLite's cached schema misses what another process just created.
    pub(crate) fn has_table(&self, name: &str) -> Result<bool> {
        self.exists("SELECT 1 FROM sqlite_schema WHERE type = 'table' AND name = ?", [name])
    }

    pub(crate) fn run_batch(&self, sql: &str) -> Result<()> {
        self.connection.execute_batch(sql).map_err(failed)
    }
}

impl Transaction<'_> {
    /// Returns how many rows the statement changed.
    pub(crate) fn execute(&self, sql: &str, params: impl Params) -> Result<usize> {
        let mut statement = self.connection.prepare_cached(sql).map_err(failed)?;
        statement.execute(params).map_err(failed)
    }
}

pub(crate) fn failed(cause: rusqlite::Error) -> Error {
    let hint = match cause.sqlite_error_code() {
        Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure) => {
            "free some disk space, then run the command again"
        }
        Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen | ErrorCode::PermissionDenied) => {
            MAKE_WRITABLE
        }
        Some(ErrorCode::DatabaseBusy) => {
            "another process holds the database; run the command again"
        }
        _ => "run `pcl doctor`",
    };
    Error::data_store(format!("the project database failed: {cause}")).hint(hint)
}
