//! `events.jsonl`, derived from the events table after each commit.
//!
//! Only committed events are written, so a kill can leave the log behind but never wrong.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use pcl_base::clock::Now;
use pcl_base::error::{IoContext, Result};
use pcl_base::project::Recovery;
use pcl_base::{files, terminal};
use serde::Deserialize;

use crate::query::failed;
use crate::{Store, Transaction, event};

mod compare;
mod line;

pub use compare::{Comparison, Damage, Position, compare, compare_from};

/// Enough of the end of the file to hold a usual line.
const FIRST_WINDOW: u64 = 4096;

pub fn path(store: &Store) -> PathBuf {
    store.project().state("events.jsonl")
}

/// Appends every event after the last one in the file, and counts them. Foreign lines stay.
pub fn catch_up(store: &Store, now: Now) -> Result<u64> {
    Log::lock(store)?.catch_up(now)
}

/// Writes the log afresh, after copying the old one into `recovery`. It is rewritten in place
/// because writers may lock the file itself.
pub fn rebuild(store: &Store, now: Now, recovery: &Recovery) -> Result<u64> {
    let log = Log::lock(store)?;
    let kept = recovery.folder().join("events.jsonl");
    fs::copy(&log.path, &kept).writing(&kept)?;
    File::options().write(true).open(&kept).and_then(|copy| copy.sync_all()).writing(&kept)?;
    log.truncate(0).writing(&log.path)?;
    log.catch_up(now)
}

/// When an older database has been put back, the log ends with events that it does not have. They
/// are all that is left of that work, so they are kept, and the log is made to match again.
pub(crate) fn set_aside_if_ahead(tx: &Transaction) -> Result<()> {
    // A log that cannot be read must not stop the write; catching up reports it.
    let Ok(Some(last)) = last_event(&path(tx)) else { return Ok(()) };
    if tx.version() == 0 || event::is_known(tx, &last)? {
        return Ok(());
    }
    let recovery = Recovery::new(tx.project(), tx.now)?;
    rebuild(tx, tx.now, &recovery)?;
    terminal::warn(&format!(
        "project.db is older than events.jsonl; carrying on from it, with the later events kept in {}",
        recovery.name()
    ));
    Ok(())
}

/// The id on the last line, if that is a whole event.
fn last_event(path: &Path) -> io::Result<Option<String>> {
    let file = File::open(path)?;
    let length = file.metadata()?.len();
    let mut window = FIRST_WINDOW;
    loop {
        let tail = read_tail(&file, length, window)?;
        let mut lines = tail.trim_ascii_end().rsplit(|byte| *byte == b'\n');
        let last_line = lines.next().unwrap_or_default();
        if lines.next().is_some() || window >= length {
            let event = serde_json::from_slice::<compare::Event>(last_line);
            return Ok(event.ok().map(|event| event.id));
        }
        window *= 8;
    }
}

/// The last `window` bytes of a file's first `length`.
fn read_tail(mut file: &File, length: u64, window: u64) -> io::Result<Vec<u8>> {
    let start = length.saturating_sub(window);
    let mut tail = vec![0; (length - start) as usize];
    file.seek(SeekFrom::Start(start))?;
    file.read_exact(&mut tail)?;
    Ok(tail)
}

struct Log<'a> {
    store: &'a Store,
    path: PathBuf,
    file: File,
    /// The Python tool locks this on the schema that has an outbox.
    _lock_file: Option<File>,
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
        // A lock on Windows bars every other handle, so the log could not be read or copied.
        let locks_log = !cfg!(windows);
        let mut _lock_file = None;
        if store.has_outbox() || !locks_log {
            let path = store.project().state("events-jsonl.lock");
            let file = files::open_lock(&path)?;
            file.lock().writing(&path)?;
            _lock_file = Some(file);
        }
        let path = path(store);
        let file = File::options().read(true).append(true).create(true).open(&path);
        let file = file.writing(&path)?;
        if locks_log {
            file.lock().writing(&path)?;
        }
        Ok(Self { store, path, file, _lock_file })
    }

    fn catch_up(&self, now: Now) -> Result<u64> {
        let (appended, last) = self.store.snapshot(|| {
            let end = self.find_end()?;
            // A full disk must not leave half a line for another program to append to.
            let appended = self.append_after(&end);
            if appended.is_err() {
                let _ = self.truncate(end.length);
            }
            appended
        })?;
        if self.store.has_outbox() {
            self.file.sync_data().writing(&self.path)?;
            self.store
                .connection
                .execute(
                    "UPDATE outbox_records
                 SET status = 'delivered', attempts = attempts + 1, updated_at = ?1,
                     delivered_at = ?1, next_attempt_at = NULL, last_error = NULL
                 WHERE sink = 'jsonl' AND status IN ('pending', 'retry_wait', 'failed_needs_review')
                   AND (SELECT rowid FROM events WHERE id = event_id) <= ?2",
                    (now.to_string(), last),
                )
                .map_err(failed)?;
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
            let rest = match line.strip_prefix(open_line) {
                Some(rest) => rest,
                None => {
                    out.write_all(b"\n").writing(&self.path)?;
                    line
                }
            };
            open_line = &[];
            appended += 1;
            out.write_all(rest).writing(&self.path)
        })?;
        out.flush().writing(&self.path)?;
        Ok((appended, last))
    }

    /// Reads backwards in growing windows, so the usual cost is that of one line.
    fn find_end(&self) -> Result<End> {
        let length = self.file.metadata().reading(&self.path)?.len();
        let mut window = FIRST_WINDOW;
        loop {
            let tail = read_tail(&self.file, length, window).reading(&self.path)?;
            let mut lines = tail.rsplit(|byte| *byte == b'\n').peekable();
            let open_line = lines.peek().map_or(vec![], |line| line.to_vec());
            for line in lines {
                if let Some(rowid) = self.row_of(line)? {
                    return Ok(End { length, rowid, open_line });
                }
            }
            if window >= length {
                return Ok(End { length, rowid: 0, open_line });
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
