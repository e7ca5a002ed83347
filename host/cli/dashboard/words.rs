//! Names, numbers and times as the page writes them.

use pcl_store::records::AttemptOutcome;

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
    time.get(..16).unwrap_or(time).replace('T', " ")
}

pub fn day(time: &str) -> &str {
    time.get(..10).unwrap_or(time)
}

/// A count with its thousands set apart: `12,400`.
pub fn number(count: &impl ToString) -> String {
    let digits = count.to_string();
    let mut text = String::new();
    for (position, digit) in digits.chars().enumerate() {
        if position > 0 && (digits.len() - position).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// Such as `1 file` or `3 files`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", number(&count), if count == 1 { "" } else { "s" })
}

pub fn duration(milliseconds: &u64) -> String {
    let seconds = milliseconds / 1000;
    if seconds < 60 {
        return format!("{:.1} s", *milliseconds as f64 / 1000.0);
    }
    format!("{} min {} s", seconds / 60, seconds % 60)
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
