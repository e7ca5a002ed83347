//! Holds the log against the table, line by line and in constant memory.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};

use pcl_base::error::{IoContext, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::line;
use crate::{Store, event};

#[derive(Default)]
pub struct Comparison {
    pub events: u64,
    /// Lines that match their events, up to the first that does not.
    pub matching_lines: u64,
    /// The first line that is wrong. A log that only ends early has none.
    pub damage: Option<Damage>,
    /// Where the log ends, if it is sound and has every event.
    pub end: Option<Position>,
}

/// A place between two lines of the log, and the same place in the table.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Position {
    pub bytes: u64,
    events: u64,
    /// Of the event before it.
    rowid: i64,
    event_id: Option<String>,
}

impl Comparison {
    /// How many events a sound log has yet to get.
    pub fn behind(&self) -> u64 {
        if self.damage.is_some() { 0 } else { self.events - self.matching_lines }
    }
}

pub struct Damage {
    pub line: u64,
    pub problem: String,
}

/// Other writers space and order their keys differently, and old lines have no `sequence`.
#[derive(Deserialize, PartialEq)]
pub(super) struct Event {
    pub id: String,
    event_type: String,
    entity_type: String,
    entity_id: Option<String>,
    payload: Value,
    created_at: String,
    sequence: Option<u64>,
}

pub fn compare(store: &Store) -> Result<Comparison> {
    compare_from(store, &Position::default())
}

/// Takes the lines before `start` to match, unless the table no longer has that place.
pub fn compare_from(store: &Store, start: &Position) -> Result<Comparison> {
    if start.events > 0 && id_of_row(store, start.rowid)? != start.event_id {
        return compare(store);
    }
    let path = super::path(store);
    // The length is taken before the table is read, so lines of later commits are not seen.
    let log: Box<dyn Read> = match File::open(&path) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Box::new(io::empty()),
        file => {
            let mut file = file.reading(&path)?;
            let length = file.metadata().reading(&path)?.len();
            file.seek(SeekFrom::Start(start.bytes)).reading(&path)?;
            Box::new(file.take(length.saturating_sub(start.bytes)))
        }
    };
    let mut log = BufReader::with_capacity(1 << 16, log);
    let mut found =
        Comparison { events: start.events, matching_lines: start.events, ..Comparison::default() };
    let (mut bytes, mut has_whole_lines) = (start.bytes, true);
    let mut logged = Vec::new();
    let mut check = |expected: Option<&[u8]>| {
        found.events += u64::from(expected.is_some());
        logged.clear();
        if found.damage.is_some() || log.read_until(b'\n', &mut logged).reading(&path)? == 0 {
            return Ok(());
        }
        bytes += logged.len() as u64;
        has_whole_lines = logged.ends_with(b"\n");
        match expected {
            Some(whole) if whole == logged => found.matching_lines += 1,
            Some(whole) if whole.starts_with(&logged) => {}
            _ => match difference(store, &logged, expected)? {
                None => found.matching_lines += 1,
                Some(problem) => {
                    found.damage = Some(Damage { line: found.matching_lines + 1, problem })
                }
            },
        }
        Ok(())
    };
    let rowid = line::each_after(store, start.rowid, |expected| check(Some(expected)))?;
    check(None)?;
    if found.damage.is_none() && found.behind() == 0 && has_whole_lines {
        let event_id = id_of_row(store, rowid)?;
        found.end = Some(Position { bytes, events: found.events, rowid, event_id });
    }
    Ok(found)
}

fn id_of_row(store: &Store, rowid: i64) -> Result<Option<String>> {
    store.first("SELECT id FROM events WHERE rowid = ?", [rowid], |row| row.get(0))
}

fn difference(store: &Store, logged: &[u8], expected: Option<&[u8]>) -> Result<Option<String>> {
    let Ok(mut logged) = serde_json::from_slice::<Event>(logged) else {
        let what = if logged.trim_ascii().is_empty() {
            "is blank"
        } else {
            "is not an event in UTF-8 JSON"
        };
        return Ok(Some(what.into()));
    };
    let expected = expected.and_then(|line| serde_json::from_slice::<Event>(line).ok());
    let id = logged.id.clone();
    if let Some(expected) = expected.as_ref().filter(|expected| expected.id == id) {
        logged.sequence = logged.sequence.or(expected.sequence);
        return Ok(
            (logged != *expected).then(|| format!("differs from event {id} in the database"))
        );
    }
    let is_known = event::is_known(store, &id)?;
    Ok(Some(match expected {
        _ if !is_known => format!("holds event {id}, which the database does not have"),
        Some(expected) => format!("holds event {id} where {} belongs", expected.id),
        None => format!("repeats event {id}"),
    }))
}
