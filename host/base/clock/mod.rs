//! The time of a run. It is read once, at the edge, and passed down.

use std::fmt;
use std::str::FromStr;

use jiff::Timestamp;

pub mod typed;

/// A moment in whole seconds, shown and stored as `2026-07-06T01:30:00+00:00`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Now(Timestamp);

impl Now {
    pub fn from_clock() -> Self {
        Timestamp::now().into()
    }

    pub fn timestamp(self) -> Timestamp {
        self.0
    }

    pub fn unix_seconds(self) -> i64 {
        self.0.as_second()
    }
}

impl From<Timestamp> for Now {
    fn from(time: Timestamp) -> Self {
        Self(Timestamp::from_second(time.as_second()).unwrap_or(time))
    }
}

impl FromStr for Now {
    type Err = jiff::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.trim().parse::<Timestamp>().map(Self::from)
    }
}

impl fmt::Display for Now {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.strftime("%Y-%m-%dT%H:%M:%S+00:00").fmt(f)
    }
}
