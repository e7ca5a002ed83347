//! Dates, times and ages as people type them. Days, and times with no offset, are UTC.

use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, ToSpan};

/// The hint for text that [`moment`] cannot read.
pub const SPELLINGS: &str = "write it as 2026-08-01, 2026-08-01T09:30:00+02:00, 7d or yesterday";
/// Year first or with the month in words. `01/02/2026` is left out, since it has two readings.
const DATE_FORMATS: &[&str] =
    &["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y"];
/// Rules out two-digit years, which would read as the first century.
const EARLIEST_YEAR: i16 = 1000;

/// Which end of a whole day is meant.
#[derive(Clone, Copy)]
pub enum Edge {
    Start,
    End,
}

pub fn moment(text: &str, edge: Edge, now: Timestamp) -> Option<Timestamp> {
    let text = text.trim().to_ascii_lowercase().replace(',', "");
    let text = text.trim_end_matches(" utc");
    let now = now.to_zoned_datetime(TimeZone::UTC);
    let spelled = |format| Date::strptime(format, text).ok();
    let day = match text {
        "now" => return Some(now.timestamp()),
        "today" => Some(now.date()),
        "yesterday" => now.date().yesterday().ok(),
        _ if text.bytes().all(|byte| byte.is_ascii_digit()) => text.parse().ok(),
        _ => DATE_FORMATS.iter().find_map(spelled).filter(|day| day.year() >= EARLIEST_YEAR),
    };
    let local = match (day, edge) {
        (Some(day), Edge::Start) => day.at(0, 0, 0, 0),
        (Some(day), Edge::End) => day.tomorrow().ok()?.at(0, 0, 0, 0) - 1.millisecond(),
        (None, _) => {
            if let Ok(ago) = text.parse::<Span>() {
                return Some(now.checked_sub(ago.abs()).ok()?.timestamp());
            }
            if let Ok(exact) = text.parse() {
                return Some(exact);
            }
            text.parse::<DateTime>().ok()?
        }
    };
    TimeZone::UTC.to_timestamp(local).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str, edge: Edge) -> Option<String> {
        moment(text, edge, "2026-08-08T12:00:00Z".parse().unwrap()).map(|time| time.to_string())
    }

    #[test]
    fn a_day_is_whole_however_it_is_spelled() {
        for day in ["2026-08-01", " 2026/8/1", "20260801", "1 Aug 2026", "August 1, 2026"] {
            assert_eq!(read(day, Edge::Start).unwrap(), "2026-08-01T00:00:00Z", "{day}");
            assert_eq!(read(day, Edge::End).unwrap(), "2026-08-01T23:59:59.999Z", "{day}");
        }
        assert_eq!(read("Yesterday", Edge::Start).unwrap(), "2026-08-07T00:00:00Z");
    }

    #[test]
    fn moments_and_ages_are_exact() {
        let spellings = [
            "2026-08-01T14:00:00+02:00",
            "2026-08-01 12:00",
            "2026-08-01 12:00:00 UTC",
            "2026-08-01T12:00:00Z",
            "7d",
            "7D",
            "1w",
            "168h",
            "7 days ago",
        ];
        for text in spellings {
            assert_eq!(read(text, Edge::End).unwrap(), "2026-08-01T12:00:00Z", "{text}");
        }
    }

    #[test]
    fn ambiguous_and_impossible_dates_are_refused() {
        for text in
            ["01/02/2026", "01/02/26", "26-08-01", "2026-02-30", "7", "", "99999y", "9999-12-31"]
        {
            assert_eq!(read(text, Edge::End), None, "{text}");
        }
    }
}
