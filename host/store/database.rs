//! Opening the project database, and reading it as of one moment.

use std::cell::Cell;
use std::time::Duration;

use pcl_base::clock::Now;
use pcl_base::error::{Error, MAKE_WRITABLE, Result};
use pcl_base::project::{self, Project};
use rusqlite::{Connection, OpenFlags};

use crate::query::failed;
use crate::{EventType, Id, Kind, schema};

const BUSY_TIMEOUT: Duration = Duration::from_secs(30);

pub struct Store {
    pub(crate) connection: Connection,
    project: Project,
    /// As last read. Each transaction reads it again, since another process may migrate meanwhile.
    pub(crate) version: Cell<u32>,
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
        if store.version() == 0 {
            return Ok(None);
        }
        store.into_usable().map(Some)
    }

    /// Turns what [`Store::open_unmigrated`] gave into what [`Store::open`] gives.
    pub fn into_usable(self) -> Result<Self> {
        schema::make_usable(&self)?;
        Ok(self)
    }

    /// Opens the database at any schema we know, to inspect or migrate it.
    pub fn open_unmigrated(project: &Project) -> Result<Self> {
        Self::connect(project, OpenFlags::empty())
    }

    /// Opens the database, creating it at the current schema if need be.
    pub fn open_or_create(project: &Project, now: Now) -> Result<Self> {
        if let Some(store) = Self::open_if_present(project)? {
            return Ok(store);
        }
        project.create_state_folder()?;
        let store = Self::connect(project, OpenFlags::SQLITE_OPEN_CREATE)?;
        store.write(now, schema::migrate)?;
        Ok(store)
    }

    /// Opens the database as of one moment. Writers wait until it is dropped.
    pub fn open_snapshot(project: &Project) -> Result<Self> {
        let store = Self::open(project)?;
        store.run_batch("BEGIN")?;
        Ok(store)
    }

    /// SQLite falls back to reading when the file is write-protected.
    fn connect(project: &Project, extra: OpenFlags) -> Result<Self> {
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX | extra;
        let connection = Connection::open_with_flags(project.database(), flags).map_err(failed)?;
        connection.busy_timeout(BUSY_TIMEOUT).map_err(failed)?;
        connection.pragma_update(None, "foreign_keys", true).map_err(failed)?;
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
        if !self.connection.is_readonly("main").map_err(failed)? {
            return Ok(());
        }
        Err(Error::data_store("the database is read-only, so nothing can be recorded")
            .hint(MAKE_WRITABLE))
    }

    /// Runs `read` on one state of the database. Writers wait meanwhile, so keep it short.
    pub fn snapshot<T>(&self, read: impl FnOnce() -> Result<T>) -> Result<T> {
        let mut _transaction = None;
        if self.connection.is_autocommit() {
            _transaction = Some(self.connection.unchecked_transaction().map_err(failed)?);
        }
        read()
    }

    /// Whether `init` has run. A project that `handoff` made has state but no other files.
    pub fn is_set_up(&self) -> Result<bool> {
        let sql = "SELECT 1 FROM events WHERE entity_type = 'project' AND event_type = ?";
        self.exists(sql, [EventType::ProjectInitialized])
    }

    pub fn contains(&self, id: Id) -> Result<bool> {
        self.exists(&format!("SELECT 1 FROM {} WHERE id = ?", id.kind.table()), [id])
    }

    /// Reads `text` as the id of an existing record.
    pub fn require(&self, kind: Kind, text: &str) -> Result<Id> {
        let id = self.resolve_as(kind, text)?;
        if self.contains(id)? {
            return Ok(id);
        }
        Err(Error::invalid_input(format!("{} {id} does not exist", kind.noun()))
            .hint(format!("run `{}`", kind.list_command()))
            .detail(&kind.id_key(), id))
    }
}
