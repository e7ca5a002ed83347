//! Schema versions, which are shared with the Python tool.

use pcl_base::error::{Error, Result};
use pcl_base::files;
use pcl_migrations::{INDEXES, MIGRATIONS};
use schemars::JsonSchema;
use serde::Serialize;

use crate::event::Subject;
use crate::{EventType, Kind, Store, Transaction};

/// The first schema with every table that commands read.
pub const OLDEST_USABLE: u32 = 6;
/// The schema we create and migrate to. It brings `evidence_links`.
pub const CURRENT: u32 = 7;
/// Numbers its events and queues them for the log. We use it as found, and never migrate to it.
pub const WITH_OUTBOX: u32 = 8;

#[derive(Clone, Serialize, JsonSchema)]
pub struct Migration {
    pub version: u32,
    pub name: &'static str,
    pub filename: String,
    pub checksum: String,
    #[serde(skip)]
    sql: &'static str,
}

/// The migrations that follow `version`.
pub fn after(version: u32) -> Vec<Migration> {
    let mut migrations = every_migration();
    migrations.retain(|migration| migration.version > version);
    migrations
}

fn every_migration() -> Vec<Migration> {
    let mut migrations = Vec::new();
    for (version, (stem, sql)) in (1..).zip(MIGRATIONS) {
        migrations.push(Migration {
            version,
            name: &stem["001_".len()..],
            filename: format!("{stem}.sql"),
            checksum: files::sha256(sql.as_bytes()),
            sql,
        });
    }
    migrations
}

/// Applies what is pending, inside the caller's one transaction.
pub fn migrate(tx: &Transaction) -> Result<Vec<Migration>> {
    if tx.version() > 0 && applied_versions(tx)?.is_none_or(|versions| versions.is_empty()) {
        start_ledger(tx)?;
    }
    let pending = after(tx.version());
    for migration in &pending {
        tx.run_batch(migration.sql)?;
        note_applied(tx, migration)?;
        tx.version.set(migration.version);
        write_metadata(tx)?;
        let subject = Subject::Migration(migration.filename.trim_end_matches(".sql"));
        tx.event(EventType::MigrationApplied, subject, migration)?;
    }
    add_indexes(tx)?;
    Ok(pending)
}

/// The first releases of the Python tool stated their version but kept no ledger of migrations.
fn start_ledger(tx: &Transaction) -> Result<()> {
    tx.run_batch(
        "CREATE TABLE IF NOT EXISTS schema_migrations (
           version INTEGER PRIMARY KEY, name TEXT NOT NULL, checksum TEXT NOT NULL, applied_at TEXT NOT NULL)",
    )?;
    for migration in every_migration().iter().take(tx.version() as usize) {
        note_applied(tx, migration)?;
    }
    Ok(())
}

fn note_applied(tx: &Transaction, migration: &Migration) -> Result<()> {
    tx.execute(
        "INSERT INTO schema_migrations (version, name, checksum, applied_at) VALUES (?, ?, ?, ?)",
        (migration.version, migration.name, &migration.checksum, tx.time()),
    )?;
    Ok(())
}

/// The versions in the ledger, in order, or `None` if there is no ledger.
pub fn applied_versions(store: &Store) -> Result<Option<Vec<u32>>> {
    if !store.has_table("schema_migrations")? {
        return Ok(None);
    }
    let sql = "SELECT version FROM schema_migrations ORDER BY version";
    store.all(sql, [], |row| row.get(0)).map(Some)
}

/// The tables that a usable schema should have and this database lacks.
pub fn missing_tables(store: &Store) -> Result<Vec<&'static str>> {
    let mut expected: Vec<_> = Kind::ALL.iter().map(|kind| kind.table()).collect();
    expected.extend(["events", "workflows", "task_dependencies"]);
    if store.version() >= CURRENT {
        expected.push("evidence_links");
    }
    let mut missing = Vec::new();
    for table in expected {
        if !store.has_table(table)? {
            missing.push(table);
        }
    }
    Ok(missing)
}

/// The version that the `metadata` table states, which should be the highest applied.
pub fn stated_version(store: &Store) -> Result<Option<u32>> {
    if !store.has_table("metadata")? {
        return Ok(None);
    }
    let sql = "SELECT CAST(value AS INTEGER) FROM metadata WHERE key = 'schema_version'";
    store.first(sql, [], |row| row.get(0))
}

pub fn write_metadata(tx: &Transaction) -> Result<()> {
    tx.execute(
        "INSERT OR REPLACE INTO metadata (key, value) VALUES ('schema_version', ?), ('pcl_version', ?)",
        (tx.version().to_string(), env!("CARGO_PKG_VERSION")),
    )?;
    Ok(())
}

/// Notes the version in `store`, and refuses one that is newer than we know.
pub(crate) fn read_version(store: &Store) -> Result<()> {
    let (applied, stated) = store.snapshot(|| {
        let applied = applied_versions(store)?.and_then(|versions| versions.last().copied());
        Ok((applied, stated_version(store)?))
    })?;
    store.version.set(applied.or(stated).unwrap_or(0));
    let newest = applied.max(stated).unwrap_or(0);
    if newest <= WITH_OUTBOX {
        return Ok(());
    }
    let message = format!("this project has schema {newest}; this pcl knows up to {WITH_OUTBOX}");
    Err(Error::fault("schema_version_ahead", message)
        .hint("upgrade pcl")
        .detail("latest_version", WITH_OUTBOX)
        .detail("max_applied_version", applied)
        .detail("metadata_schema_version", stated))
}

/// Lets commands read schema 6 as if it were 7, without changing the file.
pub(crate) fn make_usable(store: &Store) -> Result<()> {
    match store.version() {
        CURRENT.. => Ok(()),
        OLDEST_USABLE => store.run_batch(
            "CREATE TEMP VIEW evidence_links AS
             SELECT rowid AS rowid, id AS evidence_id, 'task' AS target_type,
                    linked_task_id AS target_id, 'supporting' AS link_role, created_at
             FROM evidence WHERE linked_task_id NOT NULL",
        ),
        _ => Err(too_old(store, "migration_required", "this command")),
    }
}

/// A project that the Python tool made gets our indexes with our first write.
pub(crate) fn add_indexes(tx: &Transaction) -> Result<()> {
    if tx.version() >= OLDEST_USABLE {
        tx.run_batch(INDEXES)?;
    }
    Ok(())
}

pub(crate) fn too_old(store: &Store, code: &'static str, what: &str) -> Error {
    let found = store.version();
    Error::usage(code, format!("{what} needs schema {CURRENT}, and this project has {found}"))
        .hint("run `pcl migrate`")
        .detail("required_schema_version", CURRENT)
        .detail("command", "pcl migrate")
}
