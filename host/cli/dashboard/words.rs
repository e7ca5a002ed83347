//! Names, numbers and times as the page writes them.

use pcl_store::records::AttemptOutcome;

use crate::sessions::wording;

/// `in_progress` as `in progress`.
pub fn spaced(name: impl ToString) -> String {
    name.to_string().replace('_', " ")
}

/// A name from the component as the commands print it, with spaces.
pub fn named(value: impl serde::Serialize) -> String {
    spaced(pcl_base::json::spelled(value))
}

/// A stored time to the minute, without its zone, which is always UTC.
pub fn minute(time: &str) -> String {
    time.get(..16).unwrap_or(time).replace('T', "\u{A0}")
}

pub fn day(time: &str) -> &str {
    time.get(..10).unwrap_or(time)
}

/// A count with its thousands set apart: `12,400`.
pub fn number(count: &(impl Copy + TryInto<u64>)) -> String {
    wording::number((*count).try_into().unwrap_or(0))
}

pub fn attempts(count: usize) -> String {
    wording::counted(count as u32, "attempt")
}

pub fn duration(milliseconds: &u64) -> String {
    let seconds = milliseconds / 1000;
    if seconds < 60 {
        return format!("{:.1} s", *milliseconds as f64 / 1000.0);
    }
    wording::duration(seconds)
}

pub fn short_commit(id: &str) -> &str {
    id.get(..10).unwrap_or(id)
}

pub fn outcome(outcome: AttemptOutcome) -> &'static str {
    match outcome {
        AttemptOutcome::Running => "agent at work",
        AttemptOutcome::Checking => "checking",
        AttemptOutcome::Proved => "proved",
        AttemptOutcome::NotProved => "not proved",
        AttemptOutcome::AgentFailed => "agent failed",
        AttemptOutcome::TimedOut => "timed out",
        AttemptOutcome::Interrupted => "interrupted",
    }
}

/// What happened, for the events whose own names would puzzle a newcomer.
pub fn event(event_type: &str) -> String {
    match event_type {
        "adhoc_evidence_recorded" => "evidence added".into(),
        "completion_proof_recorded" => "checks ran".into(),
        "context_receipt_recorded" => "files ranked".into(),
        "session_bundle_recorded" => "sessions reviewed".into(),
        "task_attempt_recorded" => "attempt on".into(),
        "task_noted" => "note on".into(),
        other => spaced(other),
    }
}
