//! The line of the log that stands for a row of the events table.

use std::ops::ControlFlow;

use bstr::ByteSlice;
use pcl_base::error::Result;
use rusqlite::Row;
use serde::de::IgnoredAny;

use crate::Store;
use crate::query::failed;

/// JSON allows these raw, but Python's `splitlines` breaks at them.
const LINE_BREAKS: [(&str, &str); 5] = [
    ("\u{2028}", "\\u2028"),
    ("\u{2029}", "\\u2029"),
    ("\u{85}", "\\u0085"),
    ("\n", " "),
    ("\r", " "),
];

/// Visits the line, with its newline, of each event after `rowid`. Returns the last row.
pub fn each_after(
    store: &Store,
    mut rowid: i64,
    mut visit: impl FnMut(&[u8]) -> Result<()>,
) -> Result<i64> {
    let sequence = if store.has_outbox() { "sequence" } else { "NULL" };
    let sql = format!(
        "SELECT created_at, entity_id, entity_type, event_type, id, payload_json, {sequence}, rowid
         FROM events WHERE rowid > ? ORDER BY rowid"
    );
    let mut line = Vec::new();
    store.each(&sql, [rowid], |row| {
        render(row, &mut line)?;
        visit(&line)?;
        rowid = row.get(7).map_err(failed)?;
        Ok(ControlFlow::Continue(()))
    })?;
    Ok(rowid)
}

fn render(row: &Row, line: &mut Vec<u8>) -> Result<()> {
    let text = |column| row.get_ref(column).map(|value| value.as_str().ok()).map_err(failed);
    line.clear();
    let keys = ["created_at", "entity_id", "entity_type", "event_type", "id"];
    for (column, key) in keys.into_iter().enumerate() {
        line.extend([if column == 0 { "{\"" } else { ", \"" }, key, "\": "].concat().bytes());
        serde_json::to_writer(&mut *line, &text(column)?)?;
    }
    line.extend(b", \"payload\": ");
    // Copied as stored, since parsing and printing could round a number.
    match text(5)? {
        Some(json) if serde_json::from_str::<IgnoredAny>(json).is_ok() => line.extend(json.bytes()),
        other => serde_json::to_writer(&mut *line, &other)?,
    }
    if let Some(sequence) = row.get::<_, Option<i64>>(6).map_err(failed)? {
        line.extend(format!(", \"sequence\": {sequence}").bytes());
    }
    if !line.is_ascii() || line.find_byteset(b"\n\r").is_some() {
        for (raw, escaped) in LINE_BREAKS {
            *line = line.replace(raw, escaped);
        }
    }
    line.extend(b"}\n");
    Ok(())
}
