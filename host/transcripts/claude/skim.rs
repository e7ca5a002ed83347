//! Finds the parts of Claude Code's lines that hold no event, without parsing them.
//!
//! A marker with bare quotes cannot occur inside a JSON string. A line that is laid out in any other
//! way is simply parsed whole.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use crate::reader::{Needed, find_early};
use crate::words::starts_with_any;

/// The fields that say what a record is come within this many bytes.
const HEADER_BYTES: usize = 1024;
/// Enough for a time and the id beside it.
const STAMP_BYTES: usize = 200;

/// How the longest of the records start that hold no event.
const UNUSED_RECORDS: [&str; 3] =
    [r#"{"type":"file-history-"#, r#"{"type":"api-request"#, r#"{"type":"call-started""#];

struct Markers {
    progress: Finder<'static>,
    next_record: Finder<'static>,
    details: Finder<'static>,
    history: Finder<'static>,
    timestamp: Finder<'static>,
    background: Finder<'static>,
    exit_code: Finder<'static>,
}

static MARKERS: LazyLock<Markers> = LazyLock::new(|| Markers {
    progress: Finder::new(r#""type":"progress","data":{"#),
    next_record: Finder::new(r#"{"parentUuid":"#),
    details: Finder::new(r#","toolUseResult":"#),
    history: Finder::new(r#","normalizedMessages":"#),
    timestamp: Finder::new(r#","timestamp":""#),
    background: Finder::new(r#"backgroundTaskId""#),
    exit_code: Finder::new(r#""exitCode":"#),
});

pub fn needed(line: &[u8], has_sub_agent_files: bool) -> Needed {
    if starts_with_any(line, &UNUSED_RECORDS) {
        return unless_torn(line, Needed::Nothing);
    }
    let Some(data) = progress_data(line) else { return without_details(line, "}") };
    if has_sub_agent_files
        || (data.starts_with(br#""type":""#) && !data.starts_with(br#""type":"agent"#))
    {
        return unless_torn(line, Needed::Nothing);
    }
    if !data.starts_with(br#""message":{"#) {
        return Needed::Whole;
    }
    // After a sub-agent's record comes all that it has said so far.
    let Some(length) = MARKERS.history.find(line) else { return Needed::Whole };
    match without_details(&line[..length], "}}}") {
        Needed::Whole => Needed::Start { length, closing: "}}" },
        shorter => shorter,
    }
}

pub fn wraps_a_message(line: &[u8]) -> bool {
    progress_data(line).is_some_and(|data| data.starts_with(br#""message":{"#))
}

fn progress_data(line: &[u8]) -> Option<&[u8]> {
    let start = find_early(line, HEADER_BYTES, &MARKERS.progress)?;
    Some(&line[start + MARKERS.progress.needle().len()..])
}

/// A result's details repeat its output or a whole file. They matter only for background commands.
fn without_details(line: &[u8], closing: &'static str) -> Needed {
    let Some(length) = MARKERS.details.find(line) else { return Needed::Whole };
    let (kept, details) = line.split_at(length);
    let has_time = MARKERS.timestamp.find(&kept[length.saturating_sub(STAMP_BYTES)..]).is_some();
    let is_of_qoder = details.starts_with(br#","toolUseResult":{"kind""#);
    let may_matter = is_of_qoder
        || MARKERS.background.find(details).is_some()
        || MARKERS.exit_code.find(details).is_some();
    if has_time && !may_matter {
        unless_torn(details, Needed::Start { length, closing })
    } else {
        Needed::Whole
    }
}

/// A line that runs into the next record is parsed, so that it is counted.
fn unless_torn(unread: &[u8], needed: Needed) -> Needed {
    if MARKERS.next_record.find(&unread[1..]).is_some() { Needed::Whole } else { needed }
}
