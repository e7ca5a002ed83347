//! One command's transaction: its rows, its artifacts and its event commit together or not at all.

use std::cell::RefCell;
use std::fs::File;
use std::ops::Deref;

use pcl_base::clock::Now;
use pcl_base::error::{IoContext, Result};
use pcl_base::project::Backup;
use pcl_base::{files, terminal};

use crate::artifact::Written;
use crate::row::NEWEST_FIRST;
use crate::{Id, Kind, Store, event, log, schema};

/// The only way to write. It can also read whatever a [`Store`] can.
pub struct Transaction<'a> {
    store: &'a Store,
    pub now: Now,
    pub(crate) written: RefCell<Written>,
}

impl Store {
    /// Runs `work` in one `BEGIN IMMEDIATE` transaction, then brings the event log up to date.
    pub fn write<T>(&self, now: Now, work: impl FnOnce(&Transaction) -> Result<T>) -> Result<T> {
        let _migration_lock = self.hold_off_migrations()?;
        self.run_batch("BEGIN IMMEDIATE")?;
        let tx = Transaction { store: self, now, written: RefCell::default() };
        schema::read_version(self)?;
        schema::add_indexes(&tx)?;
        let previous_event = event::newest_id(self)?;
        log::set_aside_if_ahead(&tx)?;
        let result = work(&tx)?;
        tx.commit(previous_event)?;
        // The write stands even if the log cannot follow; the next write catches it up.
        if let Err(behind) = log::catch_up(self, now) {
            terminal::warn(&format!("saved, but events.jsonl is behind: {behind}"));
        }
        Ok(result)
    }

    /// Runs `work` as [`Store::write`] does, and then undoes all that it wrote.
    pub fn rehearse<T>(&self, now: Now, work: impl FnOnce(&Transaction) -> Result<T>) -> Result<T> {
        let _migration_lock = self.hold_off_migrations()?;
        self.run_batch("BEGIN IMMEDIATE")?;
        work(&Transaction { store: self, now, written: RefCell::default() })
    }

    pub(crate) fn has_outbox(&self) -> bool {
        self.version() >= schema::WITH_OUTBOX
    }

    /// From schema 8, the Python tool takes this lock exclusively to migrate.
    fn hold_off_migrations(&self) -> Result<Option<File>> {
        if !self.has_outbox() {
            return Ok(None);
        }
        let path = self.project().state("project.lock");
        let file = files::open_lock(&path)?;
        file.lock_shared().writing(&path)?;
        Ok(Some(file))
    }
}

impl Transaction<'_> {
    /// The id after the highest one of its kind.
    pub fn next_id(&self, kind: Kind) -> Result<Id> {
        let sql = format!("SELECT id FROM {} {NEWEST_FIRST} LIMIT 1", kind.table());
        let highest = self.first(&sql, [], |row| row.get::<_, Id>(0))?;
        Ok(Id { kind, number: highest.map_or(0, |id| id.number) + 1 })
    }

    /// `now` as rows store it.
    pub fn time(&self) -> String {
        self.now.to_string()
    }

    fn commit(self, previous_event: Option<String>) -> Result<()> {
        self.written.borrow().sync_folders()?;
        // Still under the write lock, so that backups are made in the order of the commits.
        if let Some(backup) = Backup::of(self.project()) {
            let newest_event = event::newest_id(&self)?.unwrap_or_default();
            let written = self.written.borrow();
            backup.update(&previous_event.unwrap_or_default(), &newest_event, written.to_back_up());
        }
        self.run_batch("COMMIT")?;
        self.written.take();
        Ok(())
    }
}

/// Undoes whatever did not commit.
impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        self.written.take().discard(self.store);
        if !self.connection.is_autocommit() {
            let _ = self.run_batch("ROLLBACK");
        }
    }
}

impl Deref for Transaction<'_> {
    type Target = Store;

    fn deref(&self) -> &Store {
        self.store
    }
}
