//! The session report as charts. Its figures and words are those that `sessions bundle` prints.

use std::collections::BTreeMap;

use jiff::civil::Date;
use pcl_component::wit::sessions::{SessionAdmissionBinding, TokenUse, Tokens};
use pcl_store::Id;

use super::badges::Tone;
use crate::sessions::summary::{self, Advice, Ending};
use crate::sessions::{RecordedBundle, wording};

/// More columns than this would be too thin to see on a phone, so a column then holds several days.
const MOST_COLUMNS: usize = 45;

pub struct Charts<'a> {
    pub evidence_id: Id,
    pub since: &'a str,
    pub until: &'a str,
    pub headline: String,
    pub endings: Vec<(Ending, Tone)>,
    pub window_before: Option<String>,
    pub work: String,
    /// Absent for a bundle from before there were findings.
    pub advice: Option<Vec<Advice>>,
    pub funnel: Vec<Stage>,
    pub tokens: Tokens,
    /// Each day on which tokens were used, in order.
    pub days: Vec<(Date, Usage)>,
    pub days_per_column: usize,
    pub columns: Vec<Usage>,
}

/// How many Episodes are left after a step of the selection.
pub struct Stage {
    pub label: &'static str,
    pub count: u32,
    pub dropped: String,
}

#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub input: u64,
    pub output: u64,
    pub cache_write: u64,
    pub cache_read: u64,
}

impl<'a> Charts<'a> {
    pub fn of(recorded: &'a RecordedBundle) -> Option<Self> {
        let bundle = &recorded.bundle;
        let facts = bundle.facts.as_ref()?;
        let tones = [Tone::Good, Tone::Bad, Tone::Idle, Tone::Warn];
        let days = by_day(&facts.tokens);
        let (days_per_column, columns) = columns(&days);
        Some(Self {
            evidence_id: recorded.evidence_id,
            since: &bundle.scope.since,
            until: &bundle.scope.until,
            headline: wording::headline(bundle),
            endings: summary::endings(&facts.work.changes).into_iter().zip(tones).collect(),
            window_before: summary::window_before(bundle),
            work: summary::work(&facts.work),
            advice: bundle.review.as_ref().map(|_| summary::advice(bundle)),
            funnel: facts.admission.as_ref().map(funnel).unwrap_or_default(),
            tokens: facts.work.tokens,
            days,
            days_per_column,
            columns,
        })
    }

    /// The height of `tokens`, in hundredths of the tallest column.
    pub fn height(&self, tokens: &u64) -> String {
        let tallest = self.columns.iter().map(Usage::drawn).max().unwrap_or(0);
        hundredths(*tokens, tallest)
    }

    /// The width of a stage, in hundredths of the first.
    pub fn width(&self, stage: &Stage) -> String {
        hundredths(stage.count.into(), self.funnel[0].count.into())
    }
}

fn hundredths(part: u64, whole: u64) -> String {
    format!("{:.1}", 100.0 * part as f64 / whole.max(1) as f64)
}

fn funnel(it: &SessionAdmissionBinding) -> Vec<Stage> {
    let stage = |label, count, dropped: &[(u32, &str)]| {
        let mut reasons = Vec::new();
        for (count, why) in dropped.iter().filter(|(count, _)| *count > 0) {
            reasons.push(format!("\u{2212}{} {why}", wording::number(*count)));
        }
        Stage { label, count, dropped: reasons.join(", ") }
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
        stage("Listed", it.emitted_candidates, &[(it.candidate_budget, "past the limit")]),
    ]
}

fn by_day(uses: &[TokenUse]) -> Vec<(Date, Usage)> {
    let mut days = BTreeMap::<Date, Usage>::new();
    for TokenUse { day, tokens, .. } in uses {
        let Ok(date) = day.parse() else { continue };
        let Tokens { input, output, cache_write, cache_read, .. } = *tokens;
        days.entry(date).or_default().add(&Usage { input, output, cache_write, cache_read });
    }
    days.into_iter().collect()
}

/// Equal spans from the first day to the last, with the quiet ones, so that time runs evenly.
fn columns(days: &[(Date, Usage)]) -> (usize, Vec<Usage>) {
    let (Some((first, _)), Some((last, _))) = (days.first(), days.last()) else {
        return (1, vec![]);
    };
    let days_since_first = |date: &Date| (*date - *first).get_days() as usize;
    let length = days_since_first(last) + 1;
    let days_per_column = length.div_ceil(MOST_COLUMNS);
    let mut columns = vec![Usage::default(); length.div_ceil(days_per_column)];
    for (date, usage) in days {
        columns[days_since_first(date) / days_per_column].add(usage);
    }
    (days_per_column, columns)
}

impl Usage {
    fn add(&mut self, other: &Self) {
        self.input = self.input.saturating_add(other.input);
        self.output = self.output.saturating_add(other.output);
        self.cache_write = self.cache_write.saturating_add(other.cache_write);
        self.cache_read = self.cache_read.saturating_add(other.cache_read);
    }

    /// Reads from a cache would dwarf the rest, so they are not drawn.
    fn drawn(&self) -> u64 {
        self.input.saturating_add(self.output).saturating_add(self.cache_write)
    }
}
