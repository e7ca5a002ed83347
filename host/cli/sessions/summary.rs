//! The figures and findings of a bundle as plain text, for the terminal and the dashboard alike.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use pcl_component::wit::sessions::*;

use super::wording::{self, counted, duration, number, percent};

/// How many changes ended one way.
pub struct Ending {
    pub label: &'static str,
    pub count: u32,
    /// Of all changes, such as `67%`.
    pub percent: String,
}

/// A finding in words.
pub struct Advice {
    /// What happened and how often, beside the window before.
    pub what: String,
    /// The active time that it took or put in doubt.
    pub cost: String,
    pub cause: String,
    pub change: &'static str,
    /// The fingerprint of the Episode in which it cost the most.
    pub example: Option<String>,
}

/// In the order: passed, failing, no result, no check.
pub fn endings(changes: &Changes) -> [Ending; 4] {
    let ending = |label, count| Ending { label, count, percent: percent(count, changes.episodes) };
    [
        ending("passed", changes.passed),
        ending("failing", changes.failed),
        ending("unknown", changes.unknown),
        ending("no check", changes.unchecked),
    ]
}

/// How changes ended in the window before, if it had any.
pub fn window_before(bundle: &Bundle) -> Option<String> {
    let changes = bundle.review.as_ref()?.earlier?.changes;
    if changes.episodes == 0 {
        return None;
    }
    let shares = endings(&changes).map(|ending| format!("{} {}", ending.percent, ending.label));
    Some(format!("{}: {}", counted(changes.episodes, "change"), shares.join(", ")))
}

pub fn work(work: &Work) -> String {
    let mut parts = vec![
        format!("{} active", duration(work.active_seconds.into())),
        counted(work.tool_calls, "tool call"),
        counted(work.checks.runs, "check"),
    ];
    let unclassified = work.breakdown.map_or(0, |it| it.unclassified_commands);
    if unclassified > 0 {
        parts.push(counted(unclassified, "unclassified command"));
    }
    parts.join(", ")
}

pub fn tokens(tokens: &Tokens) -> String {
    let [input, output, read, written] =
        [tokens.input, tokens.output, tokens.cache_read, tokens.cache_write].map(number);
    format!("{input} input, {output} output, {read} cache read, {written} cache write")
}

/// The models that answered, the one that answered most first.
pub fn models(tokens: &[TokenUse]) -> Vec<String> {
    let mut responses = BTreeMap::<String, u64>::new();
    for row in tokens {
        *responses.entry(wording::model(row.model)).or_default() += u64::from(row.tokens.responses);
    }
    let mut names: Vec<String> = responses.keys().cloned().collect();
    names.sort_by_key(|name| Reverse(responses[name]));
    names
}

/// The findings, the costliest first. A bundle made under the first rules has none.
pub fn advice(bundle: &Bundle) -> Vec<Advice> {
    bundle.review.iter().flat_map(|review| &review.findings).map(advice_on).collect()
}

fn advice_on(finding: &CostlyPattern) -> Advice {
    let Share { count, out_of } = finding.share;
    let (noun, happened) = what_happened(finding.topic);
    let mut share = percent(count, out_of);
    if let Some(earlier) = finding.earlier {
        share += &format!(", was {}", percent(earlier.count, earlier.out_of));
    }
    Advice {
        what: format!("{} of {} {happened} ({share})", number(count), counted(out_of, noun)),
        cost: duration(finding.seconds.into()),
        cause: cause(finding.topic, count, finding.because.unwrap_or(count)),
        change: change(finding.topic),
        example: finding.example.clone(),
    }
}

fn what_happened(topic: Topic) -> (&'static str, &'static str) {
    match topic {
        Topic::ChangesLeftFailing => ("change", "ended with a check still failing"),
        Topic::ChangesUnchecked => ("change", "had no check after the last edit"),
        Topic::ChangesUnclassified => ("change", "may or may not have been checked"),
        Topic::ChecksWithoutResult => ("check", "showed no result"),
        Topic::EditBeforeRead => ("tool call", "failed as an edit before a read"),
        Topic::TextNotFound => ("tool call", "failed on the text to replace"),
        Topic::MissingFile => ("tool call", "failed on a missing file"),
        Topic::MissingProgram => ("tool call", "failed on a missing program or task"),
        Topic::TimedOut => ("tool call", "timed out"),
        Topic::RefusedByRule => ("tool call", "met a rule's refusal"),
        Topic::RefusedByPerson => ("tool call", "met a person's refusal"),
        Topic::RepeatedReads => ("read", "repeated an earlier one"),
        Topic::LookupsBeforeFirstEdit => ("tool call", "went to searching before the first edit"),
    }
}

fn cause(topic: Topic, count: u32, because: u32) -> String {
    // The parts that are not zero.
    let split = |these: &str, others: &str| {
        let parts = [(because, these), (count.saturating_sub(because), others)];
        let some = parts.iter().filter(|(count, _)| *count > 0);
        some.map(|(count, what)| format!("{} {what}", number(*count)))
            .collect::<Vec<_>>()
            .join("; ")
    };
    match topic {
        Topic::ChangesLeftFailing => split("with failing tests", "with lint, type or build errors"),
        Topic::ChangesUnchecked => split("edited again after a check", "never checked"),
        Topic::ChangesUnclassified => {
            format!("{} after the last edit", counted(because, "unclassified command"))
        }
        Topic::ChecksWithoutResult => {
            split("lost the exit status, as in a pipe", "never seen to end")
        }
        Topic::EditBeforeRead => "the file had not been read, or had changed since".into(),
        Topic::TextNotFound => split("with text not found", "with several matches"),
        Topic::MissingFile => "the path was guessed, or out of date".into(),
        Topic::MissingProgram => "the command is not installed, or has another name here".into(),
        Topic::TimedOut => "the command outlasted the agent's time limit".into(),
        Topic::RefusedByRule => "a permission rule, a hook or the sandbox said no".into(),
        Topic::RefusedByPerson => "the agent set out to do what was not wanted".into(),
        Topic::RepeatedReads => "the same lines again, with no change in between".into(),
        Topic::LookupsBeforeFirstEdit => {
            format!("{} searches and reads for each change", number(because))
        }
    }
}

fn change(topic: Topic) -> &'static str {
    match topic {
        Topic::ChangesLeftFailing => "Close tasks with `pcl finish`, which refuses a new failure.",
        Topic::ChangesUnchecked => "End each task with `pcl finish`, which checks the final files.",
        Topic::ChangesUnclassified => {
            "If any of those is a check, list it under `commands:` in pcl.yaml."
        }
        Topic::ChecksWithoutResult => {
            "In AGENTS.md, say to wait for checks and not to filter their output."
        }
        Topic::EditBeforeRead => {
            "In AGENTS.md, say to read a file before editing, and after formatting."
        }
        Topic::TextNotFound => {
            "In AGENTS.md, say to copy a few whole lines from a fresh read to edit."
        }
        Topic::MissingFile => "Give the agent real paths: start it from `pcl handoff TASK`.",
        Topic::MissingProgram => {
            "List the exact commands in AGENTS.md, and install what they need."
        }
        Topic::TimedOut => {
            "In AGENTS.md, name the slow commands and say to run them in the background."
        }
        Topic::RefusedByRule => {
            "Allow it in the permission rules, or say in AGENTS.md what to use instead."
        }
        Topic::RefusedByPerson => {
            "Write what you keep refusing into AGENTS.md, or ask for a plan first."
        }
        Topic::RepeatedReads => {
            "Give the agent the code up front: start it from `pcl handoff TASK`."
        }
        Topic::LookupsBeforeFirstEdit => {
            "Start from `pcl handoff TASK`, which ranks the files and quotes them."
        }
    }
}
