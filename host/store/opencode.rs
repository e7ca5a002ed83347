//! Reads the database in which OpenCode keeps its sessions. It is another program's, so nothing is
//! written to it or beside it, and only the tables `session`, `message` and `part` are opened.

use std::io;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use rusqlite::{Connection, OpenFlags, Row};

pub struct OpencodeDatabase {
    path: PathBuf,
    /// Connections that no thread is using. Opening one parses the whole schema.
    idle: Mutex<Vec<Connection>>,
}

pub struct SessionRow {
    pub id: String,
    pub parent: Option<String>,
    pub folder: String,
    /// In Unix milliseconds.
    pub started: i64,
}

impl OpencodeDatabase {
    pub fn at(path: &Path) -> Self {
        Self { path: path.into(), idle: Mutex::default() }
    }

    pub fn sessions(&self) -> io::Result<Vec<SessionRow>> {
        self.with_connection(|connection| {
            let sql = "SELECT id, parent_id, directory, time_created FROM session ORDER BY id";
            let mut statement = connection.prepare(sql)?;
            let rows = statement.query_map([], |row| {
                let (id, parent, folder, started) = row.try_into()?;
                Ok(SessionRow { id, parent, folder, started })
            })?;
            rows.collect()
        })
    }

    /// When a session's last message between two moments began.
    pub fn last_message(
        &self,
        session: &str,
        between: RangeInclusive<i64>,
    ) -> io::Result<Option<i64>> {
        self.with_connection(|connection| {
            let sql = "SELECT max(time_created) FROM message
                       WHERE session_id = ? AND time_created BETWEEN ? AND ?";
            let values = (session, between.start(), between.end());
            connection.prepare_cached(sql)?.query_row(values, |row| row.get(0))
        })
    }

    /// Visits a session's messages in order, each as its JSON and that of its parts.
    pub fn each_message(
        &self,
        session: &str,
        visit: &mut dyn FnMut(&str, &[String]),
    ) -> io::Result<()> {
        self.with_connection(|connection| {
            // One transaction sees one state, and takes its locks once.
            let snapshot = connection.unchecked_transaction()?;
            let sql = "SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id";
            let mut messages = snapshot.prepare_cached(sql)?;
            let mut parts = snapshot
                .prepare_cached("SELECT data FROM part WHERE message_id = ? ORDER BY id")?;
            let mut rows = messages.query([session])?;
            while let Some(row) = rows.next()? {
                let id: String = row.get(0)?;
                let own = parts.query_map([id], |row| text(row, 0))?;
                visit(&text(row, 1)?, &own.collect::<rusqlite::Result<Vec<_>>>()?);
            }
            Ok(())
        })
    }

    fn with_connection<T>(
        &self,
        read: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> io::Result<T> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let unused = idle().pop();
        let connection = unused.map_or_else(|| self.connect(), Ok).map_err(io::Error::other)?;
        let result = read(&connection).map_err(io::Error::other);
        idle().push(connection);
        result
    }

    /// With no write-ahead log, OpenCode is not running, and a plain reader would create one.
    fn connect(&self) -> rusqlite::Result<Connection> {
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        if self.path.with_extension("db-wal").exists() {
            return Connection::open_with_flags(&self.path, flags);
        }
        let path = self.path.to_string_lossy();
        let escaped = path.replace('%', "%25").replace('?', "%3F").replace('#', "%23");
        let uri = format!("file:{escaped}?immutable=1");
        Connection::open_with_flags(uri, flags | OpenFlags::SQLITE_OPEN_URI)
    }
}

fn text(row: &Row, column: usize) -> rusqlite::Result<String> {
    let bytes = row.get_ref(column)?.as_bytes().unwrap_or_default();
    Ok(pcl_base::files::decode(bytes).into_owned())
}
