//! Cuts a session into Episodes, and follows each one's edits and checks to see how it ended.

use super::digest::digest;
use super::totals::{self, Total};
use crate::wit::sessions::*;

pub const PROJECTION: Projection = Projection { rules_version: 1, idle_gap_seconds: 30 * 60 };

const IDLE_GAP_MILLIS: u32 = PROJECTION.idle_gap_seconds * 1000;
const DAY_MILLIS: i64 = 86_400_000;

pub fn cut(session: SessionEvents) -> SessionEpisodes {
    let SessionEvents { session, mut events } = session;
    events.sort_by_key(|event| event.at);

    let mut cut =
        SessionEpisodes { session, episodes: Vec::new(), tools: Vec::new(), tokens: Vec::new() };
    for same_day in events.chunk_by(|a, b| day_number(a.at) == day_number(b.at)) {
        let day = day(same_day[0].at);
        for event in same_day {
            match &event.action {
                Action::Call(call) => totals::add_tool_use(&mut cut.tools, &tool_use(call)),
                Action::Response(it) => {
                    totals::add_token_use(&mut cut.tokens, &day, it.model, &tokens(it));
                }
                _ => {}
            }
        }
    }

    let Some(first) = events.first() else { return cut };
    let mut open = OpenEpisode::new(first.at);
    for event in &events {
        if open.ends_before(event) {
            cut.episodes.push(open.close());
            open = OpenEpisode::new(event.at);
        }
        open.add(event);
    }
    cut.episodes.push(open.close());
    cut
}

pub fn policy_fingerprint(projection: &Projection) -> Fingerprint {
    digest("projection", &[projection])
}

/// An Episode that may still grow.
struct OpenEpisode {
    episode: Episode,
    busy_until: i64,
    active_millis: u64,
    /// By kind of check.
    check_states: [CheckState; 4],
}

/// What is known of one kind of check.
#[derive(Clone, Copy, Default)]
struct CheckState {
    /// Its latest result since the last edit.
    current: Option<Outcome>,
    /// It failed before an edit, and has not passed since.
    under_repair: bool,
}

impl OpenEpisode {
    fn new(started: i64) -> Self {
        let episode = Episode { started, request: None, work: Work { episodes: 1, ..Work::ZERO } };
        Self { episode, busy_until: started, active_millis: 0, check_states: Default::default() }
    }

    /// A request before any progress, or in the middle of a turn, only steers the same work.
    fn ends_before(&self, event: &Event) -> bool {
        let work = &self.episode.work;
        let has_progress = work.edits > 0 || work.checks.runs > 0 || work.completions > 0;
        let is_new_turn = matches!(event.action, Action::Request(request) if !request.mid_turn);
        let silence = event.at.saturating_sub(self.busy_until);
        (is_new_turn && has_progress) || silence > IDLE_GAP_MILLIS.into()
    }

    fn add(&mut self, event: &Event) {
        self.advance(event.at);
        let work = &mut self.episode.work;
        match &event.action {
            Action::Request(request) => {
                work.requests += 1;
                self.episode.request.get_or_insert(*request);
            }
            Action::Call(call) => {
                self.advance(event.at.saturating_add(call.millis.into()));
                self.add_call(call);
            }
            Action::Response(response) => work.tokens.add(&tokens(response)),
            Action::Completion => work.completions += 1,
            Action::Interruption => work.friction.interruptions += 1,
            Action::Compaction => work.friction.compactions += 1,
        }
    }

    /// A call that waits overnight for permission keeps its Episode open, but that is not work.
    fn advance(&mut self, to: i64) {
        if to > self.busy_until {
            self.active_millis += to.abs_diff(self.busy_until).min(IDLE_GAP_MILLIS.into());
            self.busy_until = to;
        }
    }

    fn add_call(&mut self, call: &Call) {
        let work = &mut self.episode.work;
        work.tool_calls += 1;
        if call.outcome == Outcome::Denied {
            work.friction.denials += 1;
            return;
        }
        // With a check in the same command, the failure is the check's and the write stands.
        if call.outcome == Outcome::Failed && call.check.is_none() {
            work.friction.failed_calls += 1;
            return;
        }
        if call.writes {
            work.edits += 1;
            for state in &mut self.check_states {
                state.under_repair |= state.current == Some(Outcome::Failed);
                state.current = None;
            }
        }
        let Some(check) = call.check else { return };
        let state = &mut self.check_states[check.kind as usize];
        work.checks.runs += 1;
        match check.outcome {
            Outcome::Passed => {
                work.checks.passed += 1;
                if state.under_repair {
                    work.repair_loops += 1;
                }
                *state = CheckState { current: Some(Outcome::Passed), under_repair: false };
            }
            Outcome::Failed => {
                work.checks.failed += 1;
                state.current = Some(Outcome::Failed);
            }
            Outcome::Denied | Outcome::Unknown => {
                work.checks.unknown += 1;
                state.current.get_or_insert(Outcome::Unknown);
            }
        }
    }

    fn close(self) -> Episode {
        let Self { mut episode, active_millis, check_states, .. } = self;
        episode.work.active_seconds = (active_millis / 1000).try_into().unwrap_or(u32::MAX);
        if episode.work.edits > 0 {
            let any = |outcome| check_states.iter().any(|it| it.current == Some(outcome));
            let changes = &mut episode.work.changes;
            changes.episodes = 1;
            if any(Outcome::Failed) {
                changes.failed = 1;
            } else if any(Outcome::Passed) {
                changes.passed = 1;
            } else if any(Outcome::Unknown) {
                changes.unknown = 1;
            } else {
                changes.unchecked = 1;
            }
        }
        episode
    }
}

fn tool_use(call: &Call) -> ToolUse {
    let unsuccessful = matches!(call.outcome, Outcome::Failed | Outcome::Denied).into();
    ToolUse {
        tool: call.tool,
        calls: 1,
        unsuccessful,
        millis: call.millis.min(IDLE_GAP_MILLIS).into(),
    }
}

fn tokens(response: &Response) -> Tokens {
    Tokens {
        responses: 1,
        input: response.input.into(),
        output: response.output.into(),
        cache_read: response.cache_read.into(),
        cache_write: response.cache_write.into(),
    }
}

fn day_number(millis: i64) -> i64 {
    millis.div_euclid(DAY_MILLIS)
}

/// The UTC date of a moment. Years are counted from March, which puts leap days last, and lengths
/// are scaled by 4 or 5 so that the averages of centuries, years and months are whole numbers.
pub fn day(millis: i64) -> String {
    const DAYS_IN_4_CENTURIES: i64 = 146_097;
    const DAYS_IN_4_YEARS: i64 = 1461;
    const DAYS_IN_5_MONTHS: i64 = 153;
    const MARCH_OF_YEAR_0: i64 = -719_468;

    let scaled = 4 * (day_number(millis) - MARCH_OF_YEAR_0) + 3;
    let century = scaled.div_euclid(DAYS_IN_4_CENTURIES);
    let day_of_century = scaled.rem_euclid(DAYS_IN_4_CENTURIES) / 4;

    let scaled = 4 * day_of_century + 3;
    let year = 100 * century + scaled / DAYS_IN_4_YEARS;
    let day_of_year = scaled % DAYS_IN_4_YEARS / 4;

    let scaled = 5 * day_of_year + 2;
    let month = 3 + scaled / DAYS_IN_5_MONTHS;
    let day = 1 + scaled % DAYS_IN_5_MONTHS / 5;

    let (year, month) = if month > 12 { (year + 1, month - 12) } else { (year, month) };
    format!("{year:04}-{month:02}-{day:02}")
}
