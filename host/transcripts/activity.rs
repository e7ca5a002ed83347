//! When each transcript was last active in a window, found without reading all of it.

use std::ops::{ControlFlow, Range, RangeInclusive};

use jiff::Timestamp;
use pcl_component::wit::sessions::Provider;
use rayon::prelude::*;

use crate::json::{self, shapes};
use crate::window::Window;
use crate::{Inventory, Transcript, lines};

/// Most transcripts end with a short record that has a time.
const FIRST_TAIL_BYTES: u64 = 2 << 10;

/// One of the workspace's transcripts, as a window sees it.
pub struct Activity {
    /// Its position in the inventory.
    pub transcript: usize,
    /// Its last activity in the window, in Unix milliseconds.
    pub last: Option<i64>,
    /// The thread that it works for, or whose session it continues.
    pub parent: Option<String>,
}

shapes! {
    Stamp { timestamp, ts, session_id as "sessionId" }
}

impl Inventory {
    pub fn activity(&self, window: Window) -> Vec<Activity> {
        let look = |&transcript: &usize| {
            let file = &self.transcripts[transcript];
            let mut named_session = None;
            let last = file.last_activity(window.millis(), &mut named_session);
            // A file under another name still belongs to the session that its records name.
            let continued = named_session.filter(|session| *session != file.head.thread);
            Activity { transcript, last, parent: file.head.parent.clone().or(continued) }
        };
        self.in_workspace.par_iter().map(look).collect()
    }
}

impl Transcript {
    /// The time of the last record in the window, found by reading more and more of the end. It does
    /// not change when the file grows past the window, so a bundle can be made again later.
    fn last_activity(
        &self,
        window: RangeInclusive<i64>,
        session: &mut Option<String>,
    ) -> Option<i64> {
        let started = self.head.started.filter(|started| started <= window.end())?;
        // One that fails here stays in, to be counted as unreadable when it is read.
        let if_unreadable = Some(started.max(*window.start()));
        if let Some(database) = &self.database {
            return database.last_message(&self.head.thread, window).unwrap_or(if_unreadable);
        }
        if self.is_compressed() && self.was_last_written_within(started..*window.start()) {
            return None;
        }
        let mut span = if self.is_compressed() { self.length } else { FIRST_TAIL_BYTES };
        loop {
            let start = self.length.saturating_sub(span);
            let (mut last, mut is_past_start) = (None, start == 0);
            let Ok(tail) = self.open(start) else { return if_unreadable };
            let chunk = span.clamp(1, lines::LARGE_CHUNK as u64) as usize;
            let faults = lines::each(tail, chunk, |line, _| {
                match self.stamp_of(line) {
                    Some((time, named)) if window.contains(&time) => {
                        last = last.max(Some(time));
                        *session = named.or(session.take());
                    }
                    Some((time, _)) => is_past_start |= time < *window.start(),
                    None => {}
                }
                ControlFlow::Continue(())
            });
            if faults.outcome.is_err() {
                return last.or(if_unreadable);
            }
            if last.is_some() || is_past_start {
                return last.or(Some(started).filter(|started| window.contains(started)));
            }
            span = span.saturating_mul(8);
        }
    }

    /// A record's time, and the session that it names.
    fn stamp_of(&self, line: &[u8]) -> Option<(i64, Option<String>)> {
        let names_session = matches!(self.provider, Provider::Claude | Provider::Qoder);
        // Codex starts each line with its time, and a whole document has it on a line of its own.
        let leading =
            line.strip_prefix(br#"{"timestamp":""#).or(line.strip_prefix(br#""timestamp": ""#));
        if !names_session && let Some(rest) = leading {
            let written = str::from_utf8(&rest[..memchr::memchr(b'"', rest)?]).ok()?;
            return Some((written.parse::<Timestamp>().ok()?.as_millisecond(), None));
        }
        let text = lines::text(line, &mut 0);
        let stamp: Stamp = json::parse(&text);
        let session = stamp.session_id.owned_word().filter(|_| names_session);
        Some((stamp.timestamp.or(stamp.ts).time()?, session))
    }

    /// This saves unpacking an archive only to learn that it ends before the window.
    fn was_last_written_within(&self, millis: Range<i64>) -> bool {
        let written = self.path.metadata().and_then(|metadata| metadata.modified()).ok();
        let written = written.and_then(|time| Timestamp::try_from(time).ok());
        written.is_some_and(|time| millis.contains(&time.as_millisecond()))
    }
}
