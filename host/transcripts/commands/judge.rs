//! Says how each part of a command went, from the one exit status and the one output that they share.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::path::Path;

use pcl_component::wit::sessions::Outcome::{self, Failed, Passed, Unknown};
use pcl_component::wit::sessions::{Cause, CheckKind, Lookup};

use super::flow::{DECIDING_CHAIN, View};
use super::printed::Printed;
use super::programs::Class;
use super::{Command, Part, PlannedCheck, Role};
use crate::cause;
use crate::places::FileKind;

/// Each check and each `echo` is looked for in the output, so that is done only for this many.
const MOST_SEARCHES: usize = 64;

/// Something that a command did.
#[derive(Debug, PartialEq)]
pub enum Effect<'a> {
    Write(FileKind),
    Check { kind: CheckKind, outcome: Outcome, part: Option<&'a Path> },
    Unclassified,
}

impl Command {
    /// Its effects in order, without those of parts that never ran. `succeeded` is its exit status,
    /// and `output` all that it printed; either may not be known.
    pub fn judge(&self, succeeded: Option<bool>, output: Option<&str>) -> Vec<Effect<'_>> {
        let judge = Judge::new(&self.parts, output);
        let mut chains = BTreeMap::<usize, Vec<usize>>::new();
        for (position, part) in self.parts.iter().enumerate() {
            chains.entry(part.flow.chain).or_default().push(position);
        }
        let mut effects = BTreeMap::new();
        for (chain, positions) in chains {
            let status = if chain == DECIDING_CHAIN { succeeded } else { None };
            judge.chain(&positions, status, &mut effects);
        }
        effects.into_values().collect()
    }
}

struct Judge<'c, 'o> {
    parts: &'c [Part],
    output: Option<&'o str>,
    /// Most commands are judged by their exit status, and their output is never read.
    printed: OnceCell<Printed>,
    /// The position and kind of each check.
    checks: Vec<(usize, CheckKind)>,
    can_follow_echoes: bool,
}

impl<'c, 'o> Judge<'c, 'o> {
    fn new(parts: &'c [Part], output: Option<&'o str>) -> Self {
        let (mut checks, mut echoes) = (Vec::new(), 0);
        for (position, part) in parts.iter().enumerate() {
            match &part.role {
                Role::Check(check) => checks.push((position, check.kind)),
                Role::Echo(_) => echoes += 1,
                _ => {}
            }
        }
        let can_follow_echoes = echoes <= MOST_SEARCHES;
        let output = output.filter(|_| checks.len() <= MOST_SEARCHES);
        Self { parts, output, printed: OnceCell::new(), checks, can_follow_echoes }
    }

    fn chain(
        &self,
        chain: &[usize],
        status: Option<bool>,
        effects: &mut BTreeMap<usize, Effect<'c>>,
    ) {
        let has_check = chain.iter().any(|it| matches!(self.parts[*it].role, Role::Check(_)));
        let mut status = status;
        let mut last_seen = None;
        if has_check && status.is_none() {
            status = self.echoed_status(chain);
        }
        if has_check && status != Some(true) {
            last_seen = self.last_seen_to_run(chain);
        }
        let last_fallible = chain.iter().copied().rfind(|it| self.can_fail(*it));

        for &position in chain {
            let Part { role, flow } = &self.parts[position];
            let evidence = if flow.is_piped {
                Status::Hidden
            } else if status == Some(true) || Some(position) < last_seen {
                Status::Succeeded
            } else if status.is_none() {
                Status::Hidden
            } else if Some(position) == last_fallible {
                Status::Failed
            } else {
                Status::ChainFailed
            };
            let effect = match role {
                Role::Write(kind) if evidence != Status::Failed => Some(Effect::Write(*kind)),
                Role::Unclassified(part) => self.unclassified(evidence, part.as_deref()),
                Role::Check(check) => self.check(position, check, evidence).map(|outcome| {
                    Effect::Check { kind: check.kind, outcome, part: check.part.as_deref() }
                }),
                _ => continue,
            };
            let has_failed = matches!(effect, None | Some(Effect::Check { outcome: Failed, .. }));
            if let Some(effect) = effect {
                effects.insert(position, effect);
            }
            if has_failed && !flow.is_piped && evidence != Status::Succeeded {
                return;
            }
        }
    }

    /// `None` if it never ran.
    fn check(&self, position: usize, check: &PlannedCheck, status: Status) -> Option<Outcome> {
        if self.finish_ran_nothing(check) {
            return None;
        }
        if status == Status::Succeeded {
            return Some(Passed);
        }
        let Some(printed) = self.printed() else {
            return Some(if status == Status::Failed { Failed } else { Unknown });
        };
        let stated = self.stated_result(position, check, printed);
        if stated.is_none() && printed.could_not_start() {
            return None;
        }
        let was_stopped = self.output.is_some_and(|output| cause::of(output) == Cause::TimedOut);
        let is_silent_pass = self.is_silent_pass(position, check, printed);
        Some(match (status, stated) {
            (_, Some(Failed)) => Failed,
            (Status::Failed | Status::ChainFailed, _) if was_stopped => Unknown,
            (Status::Failed, _) => Failed,
            (Status::Hidden, _) if let Some(outcome) = self.echoed_pipe_status(position) => outcome,
            (_, _) if printed.has_failed_task() && (stated.is_none() || self.checks.len() == 1) => {
                if self.another_check_failed(position, printed) {
                    Unknown
                } else {
                    Failed
                }
            }
            (_, Some(_)) if self.is_cut_short(position, printed) => Unknown,
            (_, Some(outcome)) => outcome,
            _ if is_silent_pass => Passed,
            // Something failed, and nothing after this check is seen to have run.
            (Status::ChainFailed, None) if self.is_likely_culprit(position, check) => Failed,
            _ => Unknown,
        })
    }

    /// A program of no known name is a test run after all if it prints a test runner's report.
    fn unclassified(&self, status: Status, part: Option<&'c Path>) -> Option<Effect<'c>> {
        let has_test_check = self.checks.iter().any(|(_, kind)| *kind == CheckKind::Test);
        let Some(printed) = self.printed().filter(|_| !has_test_check) else {
            return Some(Effect::Unclassified);
        };
        let outcome = match (printed.tests(), status) {
            (None, Status::Failed) if printed.could_not_start() => return None,
            (None, _) => return Some(Effect::Unclassified),
            (Some(_), Status::Failed) => Failed,
            (Some(outcome), _) => outcome,
        };
        Some(Effect::Check { kind: CheckKind::Test, outcome, part })
    }

    fn printed(&self) -> Option<&Printed> {
        let output = self.output?;
        Some(self.printed.get_or_init(|| Printed::read(output)))
    }

    /// What the output says in words that only this kind of check prints.
    fn own_result(&self, position: usize, kind: CheckKind, printed: &Printed) -> Option<Outcome> {
        match kind {
            CheckKind::Lint => printed.lint(),
            CheckKind::Build | CheckKind::Types => printed.build(),
            CheckKind::Test => {
                let is_test = |(_, kind): &&(usize, CheckKind)| *kind == CheckKind::Test;
                let tests = || self.checks.iter().filter(is_test);
                if printed.test_runs().len() < 2 || printed.test_runs().len() != tests().count() {
                    return printed.tests();
                }
                Some(printed.test_runs()[tests().position(|(at, _)| *at == position)?])
            }
        }
    }

    /// Linters and test runners compile too, and a task named `check` may run anything.
    fn stated_result(
        &self,
        position: usize,
        check: &PlannedCheck,
        printed: &Printed,
    ) -> Option<Outcome> {
        if matches!(check.class, Class::Finish { .. }) && printed.finish().is_some() {
            return printed.finish();
        }
        let own = self.own_result(position, check.kind, printed);
        if self.checks.len() > 1 {
            return own;
        }
        match check.kind {
            CheckKind::Test => own.or(printed.build().filter(|outcome| *outcome == Failed)),
            _ if [printed.lint(), printed.build(), printed.tests()].contains(&Some(Failed)) => {
                Some(Failed)
            }
            _ => own.or(printed.lint()).or(printed.build()).or(printed.tests()),
        }
    }

    fn another_check_failed(&self, position: usize, printed: &Printed) -> bool {
        let mut others = self.checks.iter().filter(|(at, _)| *at != position);
        others.any(|(at, kind)| self.own_result(*at, *kind, printed) == Some(Failed))
    }

    /// Compilers and linters say nothing when all is well, and so does a search for failures.
    fn is_silent_pass(&self, position: usize, check: &PlannedCheck, printed: &Printed) -> bool {
        let would_show_failure = match self.parts[position].flow.view {
            View::Errors => true,
            View::End | View::Head(_) => {
                check.kind != CheckKind::Test && !self.is_cut_short(position, printed)
            }
            View::Unknown => false,
        };
        if !would_show_failure || self.parts[position].flow.is_fallback {
            return false;
        }
        printed.build() != Some(Failed) && !printed.mentions_trouble()
    }

    /// Whether `head` may have cut off a later failure.
    fn is_cut_short(&self, position: usize, printed: &Printed) -> bool {
        match self.parts[position].flow.view {
            View::Head(lines) => self.checks.len() == 1 && printed.lines().count() >= lines,
            _ => false,
        }
    }

    fn is_likely_culprit(&self, position: usize, check: &PlannedCheck) -> bool {
        let has_later_check = self.checks.last().is_some_and(|(last, _)| *last > position);
        check.kind == CheckKind::Test
            || has_later_check
            || self.printed().is_some_and(|it| it.build() == Some(Failed))
    }

    /// `pcl finish` may only have printed a plan, or refused its arguments.
    fn finish_ran_nothing(&self, check: &PlannedCheck) -> bool {
        let Class::Finish { may_only_plan } = check.class else { return false };
        let Some(printed) = self.printed().filter(|it| it.finish().is_none()) else { return false };
        printed.own_lines().any(|line| {
            let is_plan = line.starts_with("1. ") || line.contains("remaining_steps");
            line.starts_with("error: ") || (may_only_plan && is_plan)
        })
    }

    fn can_fail(&self, position: usize) -> bool {
        let Part { role, flow } = &self.parts[position];
        let is_sure = matches!(role, Role::Echo(_) | Role::Harmless | Role::Lookup(Lookup::Read));
        !is_sure && !flow.is_piped
    }

    /// The last part of a chain that left its mark on the output. All before it have succeeded.
    fn last_seen_to_run(&self, chain: &[usize]) -> Option<usize> {
        let printed = self.printed()?;
        let compiles = |kind| matches!(kind, CheckKind::Build | CheckKind::Types);
        chain.iter().copied().rfind(|&position| match &self.parts[position].role {
            Role::Echo(text) => self.was_echoed(text),
            Role::Check(check) => {
                // What an earlier check of its kind printed is no sign of this one.
                let is_alike =
                    |other| other == check.kind || (compiles(other) && compiles(check.kind));
                let first_alike = self.checks.iter().find(|(_, kind)| is_alike(*kind));
                let is_first = first_alike.is_some_and(|(first, _)| *first == position);
                is_first && self.own_result(position, check.kind, printed).is_some()
            }
            _ => false,
        })
    }

    fn was_echoed(&self, text: &str) -> bool {
        let Some(printed) = self.printed().filter(|_| self.can_follow_echoes) else { return false };
        !text.is_empty() && printed.lines().any(|line| line.trim() == text.trim())
    }

    /// A chain's exit status, as `; echo "exit: $?"` or `|| echo failed` shows it.
    fn echoed_status(&self, chain: &[usize]) -> Option<bool> {
        let next = self.parts.get(chain.last()? + 1)?;
        let Role::Echo(text) = &next.role else { return None };
        if let Some((label, _)) = text.split_once("$?") {
            return self.echoed_number(label).map(|code| code == 0);
        }
        let is_plain = !text.is_empty() && !text.contains(['$', '\\']);
        let is_telling = next.flow.is_fallback && is_plain && self.can_follow_echoes;
        (is_telling && self.output.is_some()).then(|| !self.was_echoed(text))
    }

    /// The exit status of a check in a pipe, as `; echo ${PIPESTATUS[0]}` shows it.
    fn echoed_pipe_status(&self, position: usize) -> Option<Outcome> {
        let chain = self.parts[position].flow.chain;
        let next = self.parts[position..].iter().find(|part| part.flow.chain != chain)?;
        let Role::Echo(text) = &next.role else { return None };
        let (label, _) =
            text.split_once("${PIPESTATUS[0]}").or(text.split_once("${pipestatus[1]}"))?;
        self.echoed_number(label).map(|code| if code == 0 { Passed } else { Failed })
    }

    fn echoed_number(&self, label: &str) -> Option<u32> {
        let printed = self.printed().filter(|_| self.can_follow_echoes)?;
        let number = |line: &str| {
            let rest = line.strip_prefix(label)?;
            let digits = if label.is_empty() {
                rest
            } else {
                rest.split(|c: char| !c.is_ascii_digit()).next()?
            };
            digits.parse::<u32>().ok()
        };
        // Several checks may share a label, and then no number is surely this one's.
        let numbers: Vec<u32> = printed.lines().filter_map(number).collect();
        let first = *numbers.first()?;
        numbers.iter().all(|other| (*other == 0) == (first == 0)).then_some(first)
    }
}

/// What exit statuses say of one part.
#[derive(Clone, Copy, PartialEq)]
enum Status {
    Succeeded,
    Failed,
    /// It or a later part of its chain failed.
    ChainFailed,
    Hidden,
}
