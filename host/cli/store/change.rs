//! One command's transaction: its rows, its artifacts and its event commit together or not at all.

use std::cell::RefCell;
use std::ops::Deref;

use pcl_base::clock::Now;
use pcl_base::error::{Error, IoContext, Result};
use pcl_base::{json, terminal};
use rusqlite::params;
use serde::Serialize;

use super::artifact::Written;
use super::{Store, log, schema};
use crate::id::{Id, Kind};

pub struct Change<'a> {
    store: &'a Store,
    pub now: Now,
    pub(super) written: RefCell<Written>,
}

impl Store {
    /// Runs `work` in one `BEGIN IMMEDIATE` transaction, then brings the event log up to date.
    pub fn change<T>(&self, now: Now, work: impl FnOnce(&Change) -> Result<T>) -> Result<T> {
        let _no_migration = self.has_outbox().then(|| self.hold_off_migrations()).transpose()?;
        self.execute_batch("BEGIN IMMEDIATE")?;
        let change = Change { store: self, now, written: RefCell::default() };
        schema::read_version(self)?;
        schema::add_indexes(self)?;
        let result = work(&change)?;
        change.commit()?;
        // The write stands even if the log cannot follow; the next write catches it up.
        if let Err(behind) = log::catch_up(self, now) {
            terminal::warn(&format!("saved, but events.jsonl is behind: {behind}"));
        }
        Ok(result)
    }

    pub(super) fn has_outbox(&self) -> bool {
        self.version() >= schema::WITH_OUTBOX
    }

    /// The Python tool takes this lock exclusively to migrate.
    fn hold_off_migrations(&self) -> Result<std::fs::File> {
        let path = self.project().state("project.lock");
        let file = log::open_or_create(&path)?;
        file.lock_shared().writing(&path)?;
        Ok(file)
    }
}

impl Change<'_> {
    /// The id after the highest one of its kind.
    pub fn next_id(&self, kind: Kind) -> Result<Id> {
        let sql =
            format!("SELECT id FROM {} ORDER BY length(id) DESC, id DESC LIMIT 1", kind.table());
        let highest = self.first(&sql, [], |row| row.get::<_, Id>(0))?;
        Ok(Id { kind, number: highest.map_or(0, |id| id.number) + 1 })
    }

    /// Records what happened to a record, and returns the event's id.
    pub fn event(&self, event_type: &str, subject: Id, payload: &impl Serialize) -> Result<String> {
        self.event_about(event_type, subject.kind.entity(), Some(&subject.to_string()), payload)
    }

    /// Records what happened to something without a numbered id.
    pub fn event_about(
        &self,
        event_type: &str,
        entity_type: &str,
        entity_id: Option<&str>,
        payload: &impl Serialize,
    ) -> Result<String> {
        let (id, payload) = (random_id("EV")?, json::line(payload)?);
        let insert = if self.has_outbox() {
            "INSERT INTO events (id, event_type, entity_type, entity_id, payload_json, created_at, sequence)
             VALUES (?, ?, ?, ?, ?, ?, (SELECT ifnull(max(sequence), 0) + 1 FROM events))"
        } else {
            "INSERT INTO events (id, event_type, entity_type, entity_id, payload_json, created_at)
             VALUES (?, ?, ?, ?, ?, ?)"
        };
        let values = params![id, event_type, entity_type, entity_id, payload, self.now];
        self.prepare_cached(insert)?.execute(values)?;
        if self.has_outbox() {
            self.prepare_cached(
                "INSERT INTO outbox_records
                   (id, event_id, sink, idempotency_key, status, attempts, created_at, updated_at)
                 VALUES (?1, ?2, 'jsonl', 'jsonl:' || ?2, 'pending', 0, ?3, ?3)",
            )?
            .execute(params![random_id("OB")?, id, self.now])?;
        }
        Ok(id)
    }

    fn commit(self) -> Result<()> {
        self.written.borrow().sync_folders()?;
        self.execute_batch("COMMIT")?;
        self.written.take();
        Ok(())
    }
}

/// Undoes whatever did not commit.
impl Drop for Change<'_> {
    fn drop(&mut self) {
        self.written.take().discard(self.store);
        if !self.is_autocommit() {
            let _ = self.execute_batch("ROLLBACK");
        }
    }
}

impl Deref for Change<'_> {
    type Target = Store;

    fn deref(&self) -> &Store {
        self.store
    }
}

fn random_id(prefix: &str) -> Result<String> {
    let mut bytes = [0; 6];
    getrandom::fill(&mut bytes)
        .map_err(|cause| Error::data_store(format!("no random source: {cause}")))?;
    Ok(format!("{prefix}-{}", hex::encode_upper(bytes)))
}
