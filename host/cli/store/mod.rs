//! The project database. A command reads through [`Store`] and changes state in one [`Change`].

use std::cell::Cell;
use std::fs;
use std::ops::Deref;
use std::time::Duration;

use pcl_base::clock::Now;
use pcl_base::error::{Error, IoContext, Result};
use pcl_base::files;
use pcl_base::project::{self, Project};
use rusqlite::{Connection, OpenFlags, OptionalExtension, Params, Row};

use crate::id::{Id, Kind};

mod artifact;
mod change;
mod evidence;
pub mod log;
pub mod schema;

pub use change::Change;
pub use evidence::{NewEvidence, PROOF_ROLE, RECEIPT_ROLE, RECEIPT_TYPE, RECORDED_DIGEST};

const BUSY_TIMEOUT: Duration = Duration::from_secs(30);

pub struct Store {
    connection: Connection,
    project: Project,
    /// As last read. Each change reads it again, since another process may migrate meanwhile.
    version: Cell<u32>,
}

impl Store {
    /// Opens the database, refusing a schema that is too old to use or newer than we know.
    pub fn open(project: &Project) -> Result<Self> {
        Self::open_if_present(project)?.ok_or_else(|| project::not_initialized(&project.tree))
    }

    /// Opens the database, unless there is none or its creation has yet to commit.
    pub fn open_if_present(project: &Project) -> Result<Option<Self>> {
        if !project.database().is_file() {
            return Ok(None);
        }
        let store = Self::open_unmigrated(project)?;
        (store.version() > 0).then(|| store.into_usable()).transpose()
    }

    /// Turns what [`Store::open_unmigrated`] gave into what [`Store::open`] gives.
    pub fn into_usable(self) -> Result<Self> {
        schema::make_usable(&self).map(|()| self)
    }

    /// Opens the database at any schema we know, to inspect or migrate it.
    pub fn open_unmigrated(project: &Project) -> Result<Self> {
        Self::connect(project, OpenFlags::empty())
    }

    /// Opens the database, creating it at the current schema if need be.
    pub fn create(project: &Project, now: Now) -> Result<Self> {
        let folder = project.state("");
        fs::create_dir_all(&folder).writing(&folder)?;
        let store = Self::connect(project, OpenFlags::SQLITE_OPEN_CREATE)?;
        store.change(now, schema::migrate)?;
        Ok(store)
    }

    /// Opens the project's database. Where there is none, it creates only a `.project-loop/` that
    /// ignores itself, so the repository stays clean.
    pub fn open_or_create(project: &Project, now: Now) -> Result<Self> {
        if let Some(store) = Self::open_if_present(project)? {
            return Ok(store);
        }
        let ignore_file = project.state(".gitignore");
        if !ignore_file.exists() {
            files::write_atomic(&ignore_file, b"*\n")?;
        }
        Self::create(project, now)
    }

    /// SQLite falls back to reading when the file is write-protected.
    fn connect(project: &Project, extra: OpenFlags) -> Result<Self> {
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX | extra;
        let connection = Connection::open_with_flags(project.database(), flags)?;
        connection.busy_timeout(BUSY_TIMEOUT)?;
        connection.pragma_update(None, "foreign_keys", true)?;
        let store = Self { connection, project: project.clone(), version: Cell::new(0) };
        schema::read_version(&store)?;
        Ok(store)
    }

    pub fn project(&self) -> &Project {
        &self.project
    }

    /// The highest migration applied.
    pub fn version(&self) -> u32 {
        self.version.get()
    }

    /// For long work that should not begin unless its result can be recorded.
    pub fn require_writable(&self) -> Result<()> {
        if !self.is_readonly("main")? {
            return Ok(());
        }
        Err(Error::data_store("the database is read-only, so nothing can be recorded")
            .hint("make .project-loop/ writable"))
    }

    /// Runs `read` on one state of the database. Writers wait meanwhile, so keep it short.
    pub fn snapshot<T>(&self, read: impl FnOnce() -> Result<T>) -> Result<T> {
        let _transaction =
            self.is_autocommit().then(|| self.unchecked_transaction()).transpose()?;
        read()
    }

    /// Every row of a query.
    pub fn all<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        Ok(self.prepare_cached(sql)?.query_map(params, read)?.collect::<Result<_, _>>()?)
    }

    /// The first row of a query, if any.
    pub fn first<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        Ok(self.prepare_cached(sql)?.query_row(params, read).optional()?)
    }

    /// Whether `init` has run. A project that `handoff` made has state but no other files.
    pub fn is_set_up(&self) -> Result<bool> {
        let sql = "SELECT 1 FROM events WHERE entity_type = 'project' AND event_type = 'project_initialized'";
        Ok(self.first(sql, [], |_| Ok(()))?.is_some())
    }

    pub fn contains(&self, id: Id) -> Result<bool> {
        let sql = format!("SELECT 1 FROM {} WHERE id = ?", id.kind.table());
        Ok(self.first(&sql, [id], |_| Ok(()))?.is_some())
    }

    /// Reads `text` as the id of an existing record.
    pub fn require(&self, kind: Kind, text: &str) -> Result<Id> {
        let id = kind.parse(text)?;
        if self.contains(id)? {
            return Ok(id);
        }
        Err(Error::invalid_input(format!("{} {id} does not exist", kind.noun()))
            .hint(format!("run `{}`", kind.list_command()))
            .detail(&kind.id_key(), id))
    }
}

impl Deref for Store {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        &self.connection
    }
}
