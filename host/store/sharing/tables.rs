//! The tables of sync. They are made by the first one, and have a version of their own.

use std::collections::BTreeSet;

use pcl_base::error::{Error, Result};
use serde_json::json;

use super::{Sealed, SharedId};
use crate::{Store, Transaction};

const VERSION: u32 = 1;
const VERSION_KEY: &str = "pcl_sharing_version";

const SCHEMA: &str = "
    CREATE TABLE pcl_shared_records (
      id        TEXT PRIMARY KEY,
      shared_id TEXT NOT NULL UNIQUE,
      -- A digest of each field as it was last shared or received.
      digests   TEXT NOT NULL DEFAULT '{}'
    );
    CREATE TABLE pcl_shared_changes (
      position  INTEGER PRIMARY KEY,
      id        TEXT NOT NULL UNIQUE,
      shared_id TEXT NOT NULL,
      line      TEXT NOT NULL
    );
    CREATE INDEX pcl_shared_changes_record ON pcl_shared_changes(shared_id);
    CREATE TABLE pcl_remotes (
      name     TEXT PRIMARY KEY,
      tip      TEXT,
      compared INTEGER NOT NULL,
      lacking  TEXT NOT NULL
    );";

pub(super) fn exist(store: &Store) -> Result<bool> {
    store.has_table("pcl_shared_records")
}

/// Makes the tables if need be. Everything else in this module that writes needs them.
pub fn prepare(tx: &Transaction) -> Result<()> {
    tx.require_links()?;
    if !exist(tx)? {
        tx.run_batch(SCHEMA)?;
        return set_metadata(tx, VERSION_KEY, &VERSION.to_string());
    }
    if metadata(tx, VERSION_KEY)?.and_then(|it| it.parse().ok()) > Some(VERSION) {
        let message = "a newer pcl has synced this project";
        return Err(Error::fault("schema_version_ahead", message).hint("upgrade pcl"));
    }
    Ok(())
}

pub(super) fn metadata(store: &Store, key: &str) -> Result<Option<String>> {
    store.first("SELECT value FROM metadata WHERE key = ?", [key], |row| row.get(0))
}

/// Writes nothing if that is the value already, so that a sync with no news costs no commit.
pub(super) fn set_metadata(tx: &Transaction, key: &str, value: &str) -> Result<()> {
    if metadata(tx, key)?.as_deref() != Some(value) {
        tx.execute("INSERT OR REPLACE INTO metadata (key, value) VALUES (?, ?)", (key, value))?;
    }
    Ok(())
}

pub(super) fn is_kept(store: &Store, sealed: &Sealed) -> Result<bool> {
    store.exists("SELECT 1 FROM pcl_shared_changes WHERE id = ?", [&sealed.id])
}

/// Stores a change, unless it is known.
pub fn keep(tx: &Transaction, sealed: &Sealed) -> Result<()> {
    let sql = "INSERT OR IGNORE INTO pcl_shared_changes (id, shared_id, line) VALUES (?, ?, ?)";
    tx.execute(sql, (&sealed.id, sealed.change.record.as_str(), &sealed.line)).map(drop)
}

pub(super) fn changes_of(store: &Store, record: &SharedId) -> Result<Vec<Sealed>> {
    let sql = "SELECT id, line FROM pcl_shared_changes WHERE shared_id = ? ORDER BY position";
    unseal(store.all(sql, [record.as_str()], |row| row.try_into())?)
}

fn unseal(rows: Vec<(String, String)>) -> Result<Vec<Sealed>> {
    let mut changes = Vec::new();
    for (id, line) in rows {
        changes.push(Sealed { id, change: serde_json::from_str(&line)?, line });
    }
    Ok(changes)
}

/// What one remote was last seen to have.
#[derive(Default, PartialEq)]
pub struct RemoteState {
    /// The commit up to which it has been read.
    pub tip: Option<String>,
    /// At that commit it had every change up to this position, but for those that are `lacking`.
    compared: i64,
    lacking: Vec<i64>,
}

impl RemoteState {
    pub fn of(store: &Store, name: &str) -> Result<Self> {
        if !exist(store)? {
            return Ok(Self::default());
        }
        let sql = "SELECT tip, compared, lacking FROM pcl_remotes WHERE name = ?";
        let Some((tip, compared, lacking)) =
            store.first(sql, [name], |row| <(Option<String>, i64, String)>::try_from(row))?
        else {
            return Ok(Self::default());
        };
        Ok(Self { tip, compared, lacking: serde_json::from_str(&lacking)? })
    }

    /// Moves on to `tip`, which added the changes with the ids `seen`. Returns the changes that the
    /// remote still lacks, in the order in which they were made.
    pub fn advance(
        &mut self,
        store: &Store,
        tip: Option<String>,
        seen: &BTreeSet<String>,
    ) -> Result<Vec<Sealed>> {
        let sql = "SELECT position, id FROM pcl_shared_changes WHERE position > ?
                   UNION SELECT position, changes.id FROM json_each(?)
                         CROSS JOIN pcl_shared_changes AS changes ON position = value
                   ORDER BY position";
        let params = (self.compared, json!(self.lacking));
        let candidates: Vec<(i64, String)> = store.all(sql, params, |row| row.try_into())?;
        self.tip = tip;
        self.lacking.clear();
        for (position, id) in candidates {
            self.compared = self.compared.max(position);
            if !seen.contains(&id) {
                self.lacking.push(position);
            }
        }
        let sql = "SELECT changes.id, line FROM json_each(?)
                   CROSS JOIN pcl_shared_changes AS changes ON position = value";
        unseal(store.all(sql, [json!(self.lacking)], |row| row.try_into())?)
    }

    /// Notes that `tip` holds all that the remote lacked.
    pub fn delivered(&mut self, tip: String) {
        self.tip = Some(tip);
        self.lacking.clear();
    }

    pub fn save(&self, tx: &Transaction, name: &str) -> Result<()> {
        if Self::of(tx, name)? != *self {
            tx.execute(
                "INSERT OR REPLACE INTO pcl_remotes (name, tip, compared, lacking) VALUES (?, ?, ?, ?)",
                (name, &self.tip, self.compared, json!(self.lacking)),
            )?;
        }
        Ok(())
    }
}
