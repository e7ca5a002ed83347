//! Cuts a session into Episodes, and counts what each one holds.

use super::calendar::{day, day_number};
use super::digest::digest;
use super::ending::{Change, Ending};
use super::totals::{self, Total};
use crate::wit::sessions::*;

pub const PROJECTION: Projection = Projection { rules_version: 2, idle_gap_seconds: 30 * 60 };

const IDLE_GAP_MILLIS: u32 = PROJECTION.idle_gap_seconds * 1000;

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
    started: i64,
    request: Option<Request>,
    work: Work,
    breakdown: Breakdown,
    change: Change,
    busy_until: i64,
    active_millis: u64,
    /// The active time at the end of the last call or request. The next call is charged from here.
    charged_millis: u64,
    /// The latest call, to which any steps belong.
    last_call: LastCall,
    /// The searches and reads so far.
    lookups: Tally,
}

#[derive(Default)]
struct LastCall {
    /// Its cost, until a check with no result has been charged with it.
    millis: u64,
    has_ended: bool,
}

impl OpenEpisode {
    fn new(started: i64) -> Self {
        Self {
            started,
            request: None,
            work: Work { episodes: 1, ..Work::ZERO },
            breakdown: Breakdown::ZERO,
            change: Change::default(),
            busy_until: started,
            active_millis: 0,
            charged_millis: 0,
            last_call: LastCall::default(),
            lookups: Tally::ZERO,
        }
    }

    /// A request before any progress, or in the middle of a turn, only steers the same work.
    fn ends_before(&self, event: &Event) -> bool {
        let work = &self.work;
        let has_progress = work.edits > 0 || work.checks.runs > 0 || work.completions > 0;
        let is_new_turn = matches!(event.action, Action::Request(request) if !request.mid_turn);
        let silence = event.at.saturating_sub(self.busy_until);
        (is_new_turn && has_progress) || silence > IDLE_GAP_MILLIS.into()
    }

    fn add(&mut self, event: &Event) {
        self.advance(event.at);
        match &event.action {
            Action::Request(request) => {
                self.work.requests += 1;
                self.request.get_or_insert(*request);
                self.charged_millis = self.active_millis;
            }
            Action::Call(call) => {
                self.advance(event.at.saturating_add(call.millis.into()));
                self.add_call(call);
            }
            Action::Step(step) => self.add_step(*step),
            Action::SupervisedStart => self.change.supervise(),
            Action::Response(response) => self.work.tokens.add(&tokens(response)),
            Action::Completion => self.work.completions += 1,
            Action::Interruption => self.work.friction.interruptions += 1,
            Action::Compaction => self.work.friction.compactions += 1,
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
        let cost = Tally { count: 1, millis: self.active_millis - self.charged_millis };
        self.charged_millis = self.active_millis;
        self.last_call =
            LastCall { millis: cost.millis, has_ended: call.outcome != Outcome::Unknown };
        self.work.tool_calls += 1;
        if let Some(cause) = call.cause {
            self.add_cause(cause, call.tool, cost);
        }
        if let Some(lookup) = call.lookup {
            self.add_lookup(lookup, cost);
        }

        match call.outcome {
            Outcome::Cancelled => return,
            Outcome::Denied => {
                self.work.friction.denials += 1;
                return;
            }
            // With no check to blame, the call itself failed, and wrote nothing.
            Outcome::Failed if call.check.is_none() => {
                self.work.friction.failed_calls += 1;
                return;
            }
            Outcome::Failed if call.cause.is_some() => self.work.friction.failed_calls += 1,
            _ => {}
        }
        if call.writes {
            self.add_step(Step::CodeEdit);
        }
        if let Some(check) = call.check {
            self.add_step(Step::Check(check));
        }
    }

    fn add_cause(&mut self, cause: Cause, tool: Tool, cost: Tally) {
        let breakdown = &mut self.breakdown;
        match cause {
            Cause::EditBeforeRead => breakdown.edit_before_read.add(&cost),
            Cause::TextNotFound => breakdown.text_not_found.add(&cost),
            Cause::TextNotUnique => breakdown.text_not_unique.add(&cost),
            Cause::MissingFile => breakdown.missing_file.add(&cost),
            Cause::MissingProgram => breakdown.missing_program.add(&cost),
            Cause::TimedOut => breakdown.timed_out.add(&cost),
            Cause::RefusedByRule => breakdown.refused_by_rule.add(&cost),
            Cause::RefusedByPerson if tool == Tool::Plan => breakdown.plans_declined += 1,
            Cause::RefusedByPerson => breakdown.refused_by_person.add(&cost),
            Cause::Other => {}
        }
    }

    fn add_lookup(&mut self, lookup: Lookup, cost: Tally) {
        self.lookups.add(&cost);
        if lookup != Lookup::Search {
            self.breakdown.reads += 1;
        }
        if lookup == Lookup::RepeatedRead {
            self.breakdown.repeated_reads.add(&cost);
        }
    }

    fn add_step(&mut self, step: Step) {
        match step {
            Step::CodeEdit => {
                if !self.change.has_edit() {
                    self.breakdown.lookups_before_first_edit = self.lookups;
                }
                self.work.edits += 1;
                self.change.edit();
            }
            Step::ProseEdit => self.work.edits += 1,
            Step::Check(check) => self.add_check(check),
            Step::UnclassifiedCommand => {
                self.breakdown.unclassified_commands += 1;
                self.change.unclassified_command();
            }
        }
    }

    fn add_check(&mut self, check: Check) {
        self.change.check(check);
        self.work.checks.runs += 1;
        match check.outcome {
            Outcome::Passed => self.work.checks.passed += 1,
            Outcome::Failed => self.work.checks.failed += 1,
            Outcome::Denied | Outcome::Unknown | Outcome::Cancelled => {
                self.work.checks.unknown += 1;
                let millis = std::mem::take(&mut self.last_call.millis);
                self.breakdown.checks_without_result.add(&Tally { count: 1, millis });
                if self.last_call.has_ended {
                    self.breakdown.checks_with_hidden_status += 1;
                }
            }
        }
    }

    fn close(self) -> Episode {
        let Self { started, request, mut work, mut breakdown, change, active_millis, .. } = self;
        work.active_seconds = totals::seconds(active_millis);
        work.repair_loops = change.repair_loops();
        work.changes.episodes = change.has_edit().into();

        let whole_episode = Tally { count: 1, millis: active_millis };
        match change.ending() {
            None => breakdown.prose_episodes = (work.edits > 0).into(),
            Some(Ending::Passed) => work.changes.passed = 1,
            Some(Ending::Failed { tests }) => {
                work.changes.failed = 1;
                breakdown.changes_left_failing = whole_episode;
                breakdown.changes_left_failing_tests = tests.into();
            }
            Some(Ending::NoResult) => work.changes.unknown = 1,
            Some(Ending::Unclassified { commands }) => {
                work.changes.unknown = 1;
                breakdown.changes_unclassified = whole_episode;
                breakdown.commands_after_unclassified_changes = commands;
            }
            Some(Ending::Unchecked) => {
                work.changes.unchecked = 1;
                breakdown.changes_unchecked = whole_episode;
                breakdown.changes_checked_too_early = (work.checks.runs > 0).into();
            }
        }
        work.breakdown = Some(breakdown);
        Episode { started, request, work, fingerprint: None }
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
