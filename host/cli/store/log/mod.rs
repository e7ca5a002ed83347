//! `events.jsonl`, derived from the events table after each commit.
//!
//! Only committed events are written, so a kill can leave the log behind but never wrong.

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use pcl_base::clock::Now;
use pcl_base::error::{IoContext, Result};
use rusqlite::params;
use serde::Deserialize;

use super::Store;

mod compare;
mod line;

pub use compare::{Comparison, Damage, compare};

pub fn path(store: &Store) -> PathBuf {
    store.project().state("events.jsonl")
}

/// Appends every event after the last one in the file, and counts them. Foreign lines stay.
pub fn catch_up(store: &Store, now: Now) -> Result<u64> {
    Log::lock(store)?.catch_up(now)
}

/// Writes the log afresh, once `keep` has saved the old one. It is rewritten in place because
/// writers lock the file itself.
pub fn rebuild(store: &Store, now: Now, keep: impl FnOnce(&Path) -> Result<()>) -> Result<u64> {
    let log = Log::lock(store)?;
    keep(&log.path)?;
    log.truncate(0).writing(&log.path)?;
    log.catch_up(now)
}

pub(super) fn open_or_create(path: &Path) -> Result<File> {
    File::options().read(true).append(true).create(true).open(path).writing(path)
}

struct Log<'a> {
    store: &'a Store,
    path: PathBuf,
    file: File,
    /// The lock that the Python tool takes, on the schema that has one.
    _shared_lock: Option<File>,
}

/// Where the file ends.
#[derive(Default)]
struct End {
    length: u64,
    /// The row of the last line that the table knows, or 0.
    rowid: i64,
    /// What follows the last newline.
    open_line: Vec<u8>,
}

impl<'a> Log<'a> {
    fn lock(store: &'a Store) -> Result<Self> {
        let locked = |path: &Path| {
            let file = open_or_create(path)?;
            file.lock().writing(path).map(|()| file)
        };
        let shared =
            store.has_outbox().then(|| locked(&store.project().state("events-jsonl.lock")));
        let path = path(store);
        Ok(Self { store, _shared_lock: shared.transpose()?, file: locked(&path)?, path })
    }

    fn catch_up(&self, now: Now) -> Result<u64> {
        let (appended, last) = self.store.snapshot(|| {
            let end = self.find_end()?;
            // A full disk must not leave half a line for another program to append to.
            self.append_after(&end).inspect_err(|_| drop(self.truncate(end.length)))
        })?;
        if self.store.has_outbox() {
            self.file.sync_data().writing(&self.path)?;
            self.store.execute(
                "UPDATE outbox_records
                 SET status = 'delivered', attempts = attempts + 1, updated_at = ?1,
                     delivered_at = ?1, next_attempt_at = NULL, last_error = NULL
                 WHERE sink = 'jsonl' AND status IN ('pending', 'retry_wait', 'failed_needs_review')
                   AND (SELECT rowid FROM events WHERE id = event_id) <= ?2",
                params![now, last],
            )?;
        }
        Ok(appended)
    }

    /// Returns how many lines were written, and the row of the last event now in the log.
    fn append_after(&self, end: &End) -> Result<(u64, i64)> {
        let mut appended = 0;
        let mut out = BufWriter::with_capacity(1 << 16, &self.file);
        let mut open_line = end.open_line.as_slice();
        let last = line::each_after(self.store, end.rowid, |line| {
            // A line that a kill cut short is finished; any other open line is closed.
            let (close, rest) = line.strip_prefix(open_line).map_or(("\n", line), |it| ("", it));
            open_line = &[];
            appended += 1;
            [close.as_bytes(), rest].iter().try_for_each(|it| out.write_all(it)).writing(&self.path)
        })?;
        out.flush().writing(&self.path).map(|()| (appended, last))
    }

    /// Reads backwards in growing windows, so the usual cost is that of one line.
    fn find_end(&self) -> Result<End> {
        let length = self.file.metadata().reading(&self.path)?.len();
        let mut window = 4096;
        loop {
            let start = length.saturating_sub(window);
            let mut tail = vec![0; (length - start) as usize];
            let mut file = &self.file;
            let read = file.seek(SeekFrom::Start(start)).and_then(|_| file.read_exact(&mut tail));
            read.reading(&self.path)?;
            let mut lines = tail.rsplit(|byte| *byte == b'\n').peekable();
            let open_line = lines.peek().map_or(vec![], |line| line.to_vec());
            let rowid = lines.find_map(|line| self.row_of(line).transpose()).transpose()?;
            if rowid.is_some() || start == 0 {
                return Ok(End { length, rowid: rowid.unwrap_or(0), open_line });
            }
            window *= 8;
        }
    }

    fn row_of(&self, line: &[u8]) -> Result<Option<i64>> {
        #[derive(Deserialize)]
        struct Logged {
            id: String,
        }
        let Ok(Logged { id }) = serde_json::from_slice(line) else { return Ok(None) };
        self.store.first("SELECT rowid FROM events WHERE id = ?", [id], |row| row.get(0))
    }

    /// Windows cannot shorten a file through a handle that appends.
    fn truncate(&self, length: u64) -> io::Result<()> {
        File::options().write(true).open(&self.path)?.set_len(length)
    }
}
