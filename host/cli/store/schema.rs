//! Schema versions, which are shared with the Python tool.

use pcl_base::error::{Error, Result};
use pcl_base::files;
use rusqlite::params;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Change, Store};

/// The first schema with every table that commands read.
pub const OLDEST_USABLE: u32 = 6;
/// The schema we create and migrate to. It brings `evidence_links`.
pub const CURRENT: u32 = 7;
/// Numbers its events and queues them for the log. We use it as found, and never migrate to it.
pub const WITH_OUTBOX: u32 = 8;

macro_rules! migrations {
    ($($stem:literal),*) => {
        [$(($stem, include_str!(concat!("../../../migrations/", $stem, ".sql")))),*]
    };
}

const MIGRATIONS: [(&str, &str); CURRENT as usize] = migrations![
    "001_initial",
    "002_tasks",
    "003_agent_registry",
    "004_code_index",
    "005_verification_feedback",
    "006_evidence_task_link",
    "007_evidence_links"
];

#[derive(Clone, Serialize, JsonSchema)]
pub struct Migration {
    pub version: u32,
    pub name: &'static str,
    pub filename: String,
    pub checksum: String,
    #[serde(skip)]
    pub sql: &'static str,
}

/// The migrations that follow `version`.
pub fn after(version: u32) -> Vec<Migration> {
    let describe = |(version, (stem, sql)): (u32, (&'static str, &'static str))| Migration {
        version,
        name: &stem["001_".len()..],
        filename: format!("{stem}.sql"),
        checksum: files::sha256(sql.as_bytes()),
        sql,
    };
    (1..).zip(MIGRATIONS).skip(version as usize).map(describe).collect()
}

/// Applies what is pending, inside the caller's one transaction.
pub fn migrate(change: &Change) -> Result<Vec<Migration>> {
    let pending = after(change.version());
    for migration in &pending {
        let Migration { version, name, filename, checksum, sql } = migration;
        change.execute_batch(sql)?;
        change.execute(
            "INSERT INTO schema_migrations (version, name, checksum, applied_at) VALUES (?, ?, ?, ?)",
            params![version, name, checksum, change.now],
        )?;
        change.version.set(*version);
        write_metadata(change)?;
        let subject = format!("migration:{}", filename.trim_end_matches(".sql"));
        change.event_about("migration_applied", "system", Some(&subject), migration)?;
    }
    add_indexes(change)?;
    Ok(pending)
}

/// The version that the `metadata` table states, which should be the highest applied.
pub fn stated_version(store: &Store) -> Result<Option<u32>> {
    if !store.table_exists(None, "metadata")? {
        return Ok(None);
    }
    let sql = "SELECT CAST(value AS INTEGER) FROM metadata WHERE key = 'schema_version'";
    store.first(sql, [], |row| row.get(0))
}

pub fn write_metadata(change: &Change) -> Result<()> {
    change.execute(
        "INSERT OR REPLACE INTO metadata (key, value) VALUES ('schema_version', ?), ('pcl_version', ?)",
        params![change.version().to_string(), env!("CARGO_PKG_VERSION")],
    )?;
    Ok(())
}

/// Notes the version in `store`, and refuses one that is newer than we know.
pub(super) fn read_version(store: &Store) -> Result<()> {
    let (applied, stated) = store.snapshot(|| {
        let sql = "SELECT ifnull(max(version), 0) FROM schema_migrations";
        let has_ledger = store.table_exists(None, "schema_migrations")?;
        let applied = if has_ledger { store.first(sql, [], |row| row.get(0))? } else { None };
        Ok((applied, stated_version(store)?))
    })?;
    // The first releases kept no ledger of migrations.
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
pub(super) fn make_usable(store: &Store) -> Result<()> {
    match store.version() {
        CURRENT.. => Ok(()),
        OLDEST_USABLE => Ok(store.execute_batch(
            "CREATE TEMP VIEW evidence_links AS
             SELECT rowid AS rowid, id AS evidence_id, 'task' AS target_type,
                    linked_task_id AS target_id, 'supporting' AS link_role, created_at
             FROM evidence WHERE linked_task_id NOT NULL",
        )?),
        _ => Err(too_old(store, "migration_required", "this command")),
    }
}

/// A project that the Python tool made gets our indexes with our first write.
pub(super) fn add_indexes(store: &Store) -> Result<()> {
    if store.version() >= OLDEST_USABLE {
        store.execute_batch(include_str!("../../../migrations/indexes.sql"))?;
    }
    Ok(())
}

pub(super) fn too_old(store: &Store, code: &'static str, what: &str) -> Error {
    let found = store.version();
    Error::usage(code, format!("{what} needs schema {CURRENT}, and this project has {found}"))
        .hint("run `pcl migrate`")
        .detail("required_schema_version", CURRENT)
        .detail("command", "pcl migrate")
}
