//! The stretch of time that a run covers, from dates as people type them. Days are UTC days, so
//! that a bundle is the same wherever it is made.

use std::ops::RangeInclusive;

use jiff::{SignedDuration, Timestamp};
use pcl_base::clock::typed::{self, Edge};
use pcl_base::error::{Error, Result};
use pcl_component::wit::sessions::Depth;

/// Both ends are inside it.
#[derive(Clone, Copy)]
pub struct Window {
    pub since: Timestamp,
    pub until: Timestamp,
}

impl Window {
    pub fn new(
        since: Option<&str>,
        until: Option<&str>,
        depth: Depth,
        now: Timestamp,
    ) -> Result<Self> {
        let days = match depth {
            Depth::Quick => 7,
            Depth::Normal => 30,
        };
        let read = |flag, text, edge| {
            typed::moment(text, edge, now).ok_or_else(|| {
                invalid(format!("{flag} is not a date that can be read in only one way"))
                    .hint(typed::SPELLINGS)
            })
        };
        let until = until.map_or(Ok(now), |text| read("--until", text, Edge::End))?;
        let usual =
            until.checked_sub(SignedDuration::from_hours(24 * days)).unwrap_or(Timestamp::MIN);
        let since = since.map_or(Ok(usual), |text| read("--since", text, Edge::Start))?;
        if since > until {
            return Err(invalid(format!("the window starts at {since}, after it ends at {until}"))
                .hint("give an earlier --since or a later --until"));
        }
        Ok(Self { since, until })
    }

    /// The window of the same length that ends where this one starts.
    pub fn before(self) -> Option<Self> {
        let until = self.since.checked_sub(SignedDuration::from_millis(1)).ok()?;
        let since = until.checked_sub(self.until.duration_since(self.since)).ok()?;
        Some(Self { since, until })
    }

    pub fn millis(self) -> RangeInclusive<i64> {
        self.since.as_millisecond()..=self.until.as_millisecond()
    }
}

fn invalid(message: String) -> Error {
    Error::usage("invalid_evidence_window", message)
}
