//! The bars that a session bundle is drawn with.

use std::collections::BTreeMap;

use jiff::ToSpan;
use jiff::civil::Date;
use pcl_component::wit::sessions::{Changes, FactsLane, SessionAdmissionBinding, TokenUse};
use pcl_store::Id;

use crate::sessions::{RecordedBundle, wording};

/// More columns than this would be thinner than a finger on a phone.
const MOST_DAYS: i32 = 45;

pub struct Charts<'a> {
    pub evidence_id: Id,
    pub since: &'a str,
    pub until: &'a str,
    pub headline: String,
    pub findings: Vec<String>,
    pub funnel: Vec<Bar>,
    pub changes: Vec<Bar>,
    pub days: Vec<Day>,
    pub busiest_day: u64,
    pub cache_reads: u64,
}

pub struct Bar {
    pub label: &'static str,
    pub count: u32,
    pub percent: u64,
    pub tone: &'static str,
    /// What was dropped on the way to this stage.
    pub note: String,
}

/// Input counts what was sent afresh or written to a cache. Reads from a cache would dwarf both.
pub struct Day {
    pub date: Date,
    pub input: u64,
    pub output: u64,
}

impl<'a> Charts<'a> {
    pub fn of(recorded: &'a RecordedBundle) -> Option<Self> {
        let bundle = &recorded.bundle;
        let FactsLane { admission, work, tokens, .. } = bundle.facts.as_ref()?;
        let days = days(tokens);
        let findings = bundle.lead.iter().flat_map(|lead| &lead.findings);
        Some(Self {
            evidence_id: recorded.evidence_id,
            since: &bundle.scope.since,
            until: &bundle.scope.until,
            headline: wording::headline(bundle),
            findings: findings.map(wording::finding).collect(),
            funnel: admission.as_ref().map(funnel).unwrap_or_default(),
            changes: changes(&work.changes),
            busiest_day: days.iter().map(Day::total).max().unwrap_or(0),
            days,
            cache_reads: work.tokens.cache_read,
        })
    }
}

fn funnel(it: &SessionAdmissionBinding) -> Vec<Bar> {
    let stage = |label, count: u32, dropped: &[(u32, &str)]| {
        let dropped = dropped.iter().filter(|(count, _)| *count > 0);
        let notes: Vec<_> = dropped.map(|(count, why)| format!("\u{2212}{count} {why}")).collect();
        Bar { note: notes.join(", "), ..Bar::new(label, count, it.task_episodes, "accent") }
    };
    let not_candidates = [
        (it.no_request, "no request"),
        (it.self_analysis, "self-analysis"),
        (it.low_signal, "low signal"),
    ];
    vec![
        stage("Episodes", it.task_episodes, &[]),
        stage("Candidates", it.candidate_episodes, &not_candidates),
        stage("Distinct", it.distinct_requests, &[(it.duplicate_requests, "repeated")]),
        stage("Shown", it.emitted_candidates, &[(it.candidate_budget, "past the limit")]),
    ]
}

fn changes(it: &Changes) -> Vec<Bar> {
    vec![
        Bar::new("Check passed", it.passed, it.episodes, "good"),
        Bar::new("Left failing", it.failed, it.episodes, "bad"),
        Bar::new("Result unseen", it.unknown, it.episodes, "idle"),
        Bar::new("Unchecked", it.unchecked, it.episodes, "warn"),
    ]
}

/// The latest days, with the quiet ones between them, so that time runs evenly.
fn days(tokens: &[TokenUse]) -> Vec<Day> {
    let mut used = BTreeMap::<Date, (u64, u64)>::new();
    for TokenUse { day, tokens, .. } in tokens {
        let Ok(date) = day.parse() else { continue };
        let (input, output) = used.entry(date).or_default();
        *input = input.saturating_add(tokens.input).saturating_add(tokens.cache_write);
        *output = output.saturating_add(tokens.output);
    }
    let Some((&first, &last)) = used.keys().next().zip(used.keys().last()) else { return vec![] };
    let first = first.max(last.saturating_sub((MOST_DAYS - 1).days()));
    let day = |date| {
        let (input, output) = used.get(&date).copied().unwrap_or_default();
        Day { date, input, output }
    };
    first.series(1.day()).take_while(|date| *date <= last).map(day).collect()
}

impl Bar {
    fn new(label: &'static str, count: u32, whole: u32, tone: &'static str) -> Self {
        let percent = percent(count.into(), whole.into());
        Self { label, count, percent, tone, note: String::new() }
    }
}

impl Day {
    pub fn total(&self) -> u64 {
        self.input.saturating_add(self.output)
    }

    /// The heights of input and output, in hundredths of the busiest day.
    pub fn heights(&self, charts: &Charts) -> [u64; 2] {
        [self.input, self.output].map(|tokens| percent(tokens, charts.busiest_day))
    }
}

fn percent(part: u64, whole: u64) -> u64 {
    (u128::from(part) * 100).checked_div(whole.into()).map_or(0, |share| share.min(100) as u64)
}
