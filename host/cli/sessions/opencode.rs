//! Joins the reader of OpenCode's sessions to its database. The readers hold no SQL.

use std::io;
use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;

use pcl_store::opencode::{OpencodeDatabase, SessionRow};
use pcl_transcripts::opencode::{Database, Session};

pub fn open(path: &Path) -> Arc<dyn Database> {
    Arc::new(Sqlite(OpencodeDatabase::at(path)))
}

struct Sqlite(OpencodeDatabase);

impl Database for Sqlite {
    fn sessions(&self) -> io::Result<Vec<Session>> {
        let session =
            |SessionRow { id, parent, folder, started }| Session { id, parent, folder, started };
        Ok(self.0.sessions()?.into_iter().map(session).collect())
    }

    fn last_message(&self, session: &str, between: RangeInclusive<i64>) -> io::Result<Option<i64>> {
        self.0.last_message(session, between)
    }

    fn each_message(
        &self,
        session: &str,
        visit: &mut dyn FnMut(&str, &[String]),
    ) -> io::Result<()> {
        self.0.each_message(session, visit)
    }
}
