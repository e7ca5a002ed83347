//! Compares a check's tests with those at the base.
//!
//! The guest runs nothing. It goes through the comparison until it needs a trial that has not run,
//! asks for that, and starts over when the host returns with the result.

use std::collections::{BTreeMap, BTreeSet};

use crate::proof::role::{Role, role};
use crate::wit::comparison::TestStatus::{Failed, Passed, Skipped};
use crate::wit::comparison::{
    CompareRequest, CompareStep, Differences, Guest, TestReport, TestRun, TestStatus, TrialKind,
    TrialPlan,
};

mod matching;
pub mod need;
mod outcomes;
#[cfg(test)]
mod tests;

use outcomes::{Outcomes, TestId};

/// Past this many files, a filter is too long to pass to a runner.
const MOST_FOCUSED_FILES: usize = 50;

impl Guest for crate::Component {
    fn compare(request: CompareRequest) -> CompareStep {
        if !need::is_needed(&request) {
            return CompareStep::NotNeeded;
        }
        let mut found = no_differences();
        match Comparison::begin(&request).and_then(|it| it.conclude(&mut found)) {
            Ok(()) => {}
            Err(Stop::Needs(plan)) => return CompareStep::Run(plan),
            Err(Stop::Doubt(reason)) => found.doubt = Some(reason),
        }
        CompareStep::Done(found)
    }
}

/// Why the comparison goes no further.
enum Stop {
    Needs(TrialPlan),
    Doubt(String),
}

struct Comparison<'a> {
    request: &'a CompareRequest,
    base_run: &'a TestRun,
    base: Outcomes<'a>,
    now: Outcomes<'a>,
    /// Each test of the base, with what it is called now.
    successors: BTreeMap<TestId<'a>, TestId<'a>>,
}

/// Tests that pass now, and of which something is about to be said.
#[derive(Default)]
struct Claims<'a> {
    green: BTreeSet<TestId<'a>>,
    green_by_building: BTreeSet<TestId<'a>>,
    edited: BTreeSet<TestId<'a>>,
}

impl<'a> Comparison<'a> {
    fn begin(request: &'a CompareRequest) -> Result<Self, Stop> {
        let base_run = trial(request, TrialKind::Base, vec![])?;
        if base_run.exit_code.is_none() {
            return Err(doubt("the check did not finish at the base"));
        }
        let whole = |run| Outcomes::of_whole_check(&request.check, run);
        let (base, now) = match (&base_run.report, &request.now.report) {
            (Some(base), Some(now)) => (Outcomes::of(base), Outcomes::of(now)),
            (Some(base), None) => (Outcomes::of(base), Outcomes::default()),
            (None, Some(_)) => return Err(doubt("no test could be run at the base")),
            (None, None) => (whole(base_run), whole(&request.now)),
        };
        let successors = matching::successors(&base, &now, &request.renamed);
        Ok(Self { request, base_run, base, now, successors })
    }

    /// Adds each result to `found` only once it can be trusted.
    fn conclude(&self, found: &mut Differences) -> Result<(), Stop> {
        self.find_missing(found);
        let failing = self.now.with(Failed);
        let failed_before = self.failed_at_base();
        let new_failures = failing.iter().filter(|test| !failed_before.contains_key(test));
        found.newly_failing = names(new_failures);
        if !found.newly_failing.is_empty() {
            return Ok(());
        }
        if !failing.is_empty() && self.base_run.exit_code != self.request.now.exit_code {
            return Err(doubt("the check ends with another exit code at the base"));
        }

        let mut claims = Claims { edited: self.edited_to_pass()?, ..Claims::default() };
        self.find_green(&mut claims)?;
        let unsound = self.drop_claims_that_fail_the_control(&mut claims)?;
        found.edited = names(&claims.edited);
        found.turned_green = names(&claims.green);
        found.green_by_building = names(&claims.green_by_building);

        let has_new_tests = self.now.iter().any(|(test, _)| self.base.status(test).is_none());
        let shows_nothing = claims.green.is_empty() && claims.green_by_building.is_empty();
        if !failing.is_empty() || (has_new_tests && shows_nothing && unsound.is_empty()) {
            self.require_own_source()?;
        }
        // Beside a test that fails only in the scratch copy, another may fail for the same reason.
        let unsound_suites: BTreeSet<&str> = unsound.iter().map(|test| test.suite).collect();
        let trusted = failing.iter().filter(|test| !unsound_suites.contains(test.suite));
        found.already_failing = names(trusted);
        match unsound.first() {
            None => Ok(()),
            Some(test) => Err(Stop::Doubt(format!(
                "{test} passes here, but not in a scratch copy of the same files"
            ))),
        }
    }

    fn find_missing(&self, found: &mut Differences) {
        let Some(base_report) = &self.base_run.report else { return };
        let now_report = self.request.now.report.as_ref();
        if now_report.is_some_and(|report| report.stopped_early) {
            return;
        }
        if let Some(now_report) = now_report.filter(|report| !need::names_every_test(report)) {
            let [before, after] = [base_report, now_report].map(|it| it.counts);
            let fewer = (before.passed + before.failed).saturating_sub(after.passed + after.failed);
            if fewer > 0 {
                found.gone.push(format!("{fewer} of the tests, which the runner does not name"));
            }
            return;
        }
        let suites = self.now.suites();
        for (test, _) in self.base.iter().filter(|(_, status)| *status != Skipped) {
            let status = match self.successors.get(&test) {
                Some(successor) => self.now.status(*successor),
                None => self.now.suite_status(test),
            };
            // A suite that did not load, and now does, has no entry of its own any more.
            let loads_now = test.is_whole_suite() && suites.contains(test.suite);
            match status {
                Some(Skipped) => found.skipped.push(test.to_string()),
                None if !loads_now => found.gone.push(test.to_string()),
                _ => {}
            }
        }
    }

    /// Today's name of each test that failed at the base, with its name there.
    fn failed_at_base(&self) -> BTreeMap<TestId<'a>, TestId<'a>> {
        let failed = self.base.with(Failed).into_iter();
        failed.filter_map(|test| Some((*self.successors.get(&test)?, test))).collect()
    }

    /// Tests that failed at the base and pass now, but whose old text still fails on the new code.
    fn edited_to_pass(&self) -> Result<BTreeSet<TestId<'a>>, Stop> {
        let failed_before = self.failed_at_base();
        let mut mended = Vec::new();
        for test in self.now.with(Passed) {
            if let Some(old_name) = failed_before.get(&test) {
                mended.push((test, *old_name));
            } else if self.base.suite_status(test) == Some(Failed) {
                mended.push((test, test));
            }
        }
        if mended.is_empty() || !self.tests_changed() {
            return Ok(BTreeSet::new());
        }
        if self.code_changed() {
            let focus = focus_on(mended.iter().map(|(_, old_name)| old_name));
            let old_tests = self.outcomes(trial(self.request, TrialKind::OldTests, focus)?);
            mended.retain(|(_, old_name)| old_tests.status(*old_name) == Some(Failed));
        }
        Ok(mended.into_iter().map(|(test, _)| test).collect())
    }

    fn find_green(&self, claims: &mut Claims<'a>) -> Result<(), Stop> {
        if !self.code_changed() || self.now.with(Passed).is_empty() {
            return Ok(());
        }
        let mut new_tests = Outcomes::default();
        let mut did_not_build = false;
        if self.tests_changed() {
            let run = trial(self.request, TrialKind::NewTests, self.changed_suites())?;
            if run.exit_code.is_none() {
                return Err(doubt("the changed tests did not finish on the base's code"));
            }
            new_tests = self.outcomes(run);
            did_not_build = self.knows_runner() && run.report.is_none() && run.exit_code != Some(0);
        }
        let failed_before = self.failed_at_base();
        let known_at_base: BTreeSet<_> = self.successors.values().collect();
        for test in self.now.with(Passed) {
            if claims.edited.contains(&test) {
                continue;
            }
            let could_not_load = did_not_build
                || new_tests.suite_status(test) == Some(Failed)
                || self.base.suite_status(test) == Some(Failed);
            // An example in a doc comment goes with the code, so it was never tried at the base.
            let is_new = !known_at_base.contains(&test) && !test.suite.starts_with("Doc-tests");
            let claimed = match new_tests.status(test) {
                Some(Failed) => &mut claims.green,
                None if failed_before.contains_key(&test) => &mut claims.green,
                None if could_not_load && is_new => &mut claims.green_by_building,
                _ => continue,
            };
            claimed.insert(test);
        }
        Ok(())
    }

    /// A test may fail in the scratch copy for want of something that only the worktree has.
    /// Returns those that do.
    fn drop_claims_that_fail_the_control(
        &self,
        claims: &mut Claims<'a>,
    ) -> Result<Vec<TestId<'a>>, Stop> {
        let Claims { green, green_by_building, edited } = claims;
        let mut claimed = Vec::from_iter(green.iter().chain(&*green_by_building).copied());
        claimed.extend(edited.iter());
        if claimed.is_empty() {
            return Ok(claimed);
        }
        let control = self.outcomes(trial(self.request, TrialKind::Control, focus_on(&claimed))?);
        let is_sound = |test: &TestId<'a>| control.status(*test) == Some(Passed);
        for tests in [green, green_by_building, edited] {
            tests.retain(is_sound);
        }
        claimed.retain(|test| !is_sound(test));
        Ok(claimed)
    }

    /// An editable install or a stale build gives the base's tests today's code. Every new failure
    /// would then look like an old one.
    fn require_own_source(&self) -> Result<(), Stop> {
        if !self.request.changes.iter().any(|file| role(&file.path) == Role::Source) {
            return Ok(());
        }
        let broken = trial(self.request, TrialKind::BrokenSource, vec![])?;
        if broken.report.is_some() && self.outcomes(broken) == self.base {
            return Err(doubt(
                "the tests do not load the base's code, as with an editable install or a build \
                 that the check does not repeat",
            ));
        }
        Ok(())
    }

    fn outcomes(&self, run: &'a TestRun) -> Outcomes<'a> {
        match &run.report {
            _ if !self.knows_runner() => Outcomes::of_whole_check(&self.request.check, run),
            Some(report) => Outcomes::of(report),
            None => Outcomes::default(),
        }
    }

    fn knows_runner(&self) -> bool {
        self.base_run.report.is_some()
    }

    fn tests_changed(&self) -> bool {
        let mut changes = self.request.changes.iter();
        changes.any(|file| file.inline_tests_changed || role(&file.path) == Role::Test)
    }

    fn code_changed(&self) -> bool {
        let mut changes = self.request.changes.iter();
        changes.any(|file| !matches!(role(&file.path), Role::Test | Role::Prose))
    }

    /// The changed test files, unless a helper or fixture that any test may use changed too.
    fn changed_suites(&self) -> Vec<String> {
        let (files, suites) = (test_files(self.request), self.now.suites());
        let are_all_suites = files.iter().all(|file| suites.contains(file.as_str()));
        if are_all_suites && files.len() <= MOST_FOCUSED_FILES { files } else { vec![] }
    }
}

/// The run of a trial, or the request for it.
fn trial(request: &CompareRequest, kind: TrialKind, focus: Vec<String>) -> Result<&TestRun, Stop> {
    if let Some(trial) = request.trials.iter().find(|trial| trial.kind == kind) {
        return Ok(&trial.run);
    }
    if let Some(reason) = &request.unavailable {
        return Err(doubt(reason));
    }
    let mut files_to_break = Vec::new();
    if kind == TrialKind::BrokenSource {
        let sources = request.files.iter().filter(|path| role(path) == Role::Source);
        files_to_break = sources.cloned().collect();
    }
    Err(Stop::Needs(TrialPlan { kind, test_files: test_files(request), files_to_break, focus }))
}

fn test_files(request: &CompareRequest) -> Vec<String> {
    let paths = request.changes.iter().map(|file| &file.path);
    paths.filter(|path| role(path) == Role::Test).cloned().collect()
}

fn focus_on<'a: 'b, 'b>(tests: impl IntoIterator<Item = &'b TestId<'a>>) -> Vec<String> {
    let suites: BTreeSet<&str> = tests.into_iter().map(|test| test.suite).collect();
    if suites.contains("") || suites.len() > MOST_FOCUSED_FILES {
        return vec![];
    }
    suites.into_iter().map(String::from).collect()
}

fn names<'a: 'b, 'b>(tests: impl IntoIterator<Item = &'b TestId<'a>>) -> Vec<String> {
    tests.into_iter().map(TestId::to_string).collect()
}

/// The tests that ended this way, spelt as in [`Differences`].
pub fn tests_with(status: TestStatus, report: &TestReport) -> Vec<String> {
    names(&Outcomes::of(report).with(status))
}

fn doubt(reason: &str) -> Stop {
    Stop::Doubt(reason.into())
}

pub fn no_differences() -> Differences {
    Differences {
        doubt: None,
        turned_green: vec![],
        green_by_building: vec![],
        already_failing: vec![],
        newly_failing: vec![],
        gone: vec![],
        skipped: vec![],
        edited: vec![],
    }
}
